/* Device memory whose rows are padded as suits the GPU. */
#include "api/core/scope.h"
#include "api/memory/buffer.h"
#include "api/memory/buffer_create.h"

/* The widest access that a kernel can make. */
#define ELEMENT_SIZE 16

static cushim_status allocate_rows(const char *call, size_t width, size_t height, size_t *pitch, cushim_buffer *draft)
{
    cushim_status status = CUSHIM_CALL(call, cuMemAllocPitch_v2, &draft->address, pitch, width, height, ELEMENT_SIZE);
    if (status == CUDA_ERROR_OUT_OF_MEMORY || status == CUDA_ERROR_INVALID_VALUE) {
        cushim_buffer_explain_full(draft->device, width * height);
        cushim_fail_append(". Each of the %zu rows of %zu bytes also takes padding", height, width);
    }
    draft->size = *pitch * height;
    return status;
}

cushim_status cushim_buffer_create_2d(cushim_device *device, size_t width, size_t height, size_t *pitch,
                                      cushim_buffer **buffer)
{
    if (pitch)
        *pitch = 0;
    if (buffer)
        *buffer = NULL;
    if (!pitch || !buffer)
        return cushim_fail_null(__func__, buffer ? "the output for the pitch" : "the output");
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if (width == 0 || height == 0)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the %s is 0: a buffer has at least 1 byte",
                           width ? "height" : "width");
    /* This also keeps the padded size from wrapping around, since no GPU pads a row by 4 KiB. */
    if (width > PTRDIFF_MAX || height > PTRDIFF_MAX / (width + 4096))
        return cushim_fail(__func__, CUDA_ERROR_OUT_OF_MEMORY,
                           "%zu rows of %zu bytes are more than any memory holds: check whether either was negative",
                           height, width);

    cushim_buffer draft = {.device = device, .class = &cushim_device_memory_class};
    size_t chosen = 0;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = allocate_rows(__func__, width, height, &chosen, &draft);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        status = cushim_buffer_adopt(__func__, &draft, buffer);
    if (status == CUSHIM_OK)
        *pitch = chosen;
    return status;
}
