/* Copying a level of an image to and from rows, which are in a buffer or at the caller's pointer. */
#include "api/core/driver_log.h"
#include "api/memory/buffer_create.h"
#include "api/memory/rows_check.h"
#include "api/memory/transfer.h"
#include "api/memory/transfer_2d.h"
#include "api/texture/image.h"

struct level_copy {
    const cushim_image *image;
    unsigned level;
    bool into_image;
    struct cushim_level_size size;
    struct cushim_transfer rows; /* the image's side of it is unused */
    cushim_stream stream;
};

static struct cushim_side *other_side(struct level_copy *copy)
{
    return copy->into_image ? &copy->rows.from : &copy->rows.to;
}

static cushim_status plan(const char *call, struct level_copy *copy, size_t pitch)
{
    if (!copy->image)
        return cushim_fail_null(call, "the image");
    unsigned levels = copy->image->level_count;
    if (copy->level >= levels)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the image has no level %u: pass 0 to %u", copy->level,
                           levels - 1);
    copy->size = cushim_shape_level(&copy->image->shape, copy->level);
    copy->rows.width = copy->size.row_bytes;
    copy->rows.height = copy->size.height * copy->size.depth;
    return cushim_rows_read_pitch(call, "the pitch", &copy->rows, pitch, &other_side(copy)->pitch);
}

/* Queues one driver copy of a box that starts at @p first_row of the level. The pitch must be positive. */
static CUresult queue_box(const struct level_copy *copy, struct cushim_side side, size_t first_row,
                          struct cushim_level_size box)
{
    CUDA_MEMCPY3D native = {.WidthInBytes = box.row_bytes, .Height = box.height, .Depth = box.depth};
#define DESCRIBE(image_end, rows_end)                                 \
    native.image_end##MemoryType = CU_MEMORYTYPE_ARRAY;               \
    native.image_end##Array = copy->image->levels[copy->level].array; \
    native.image_end##Y = first_row % copy->size.height;              \
    native.image_end##Z = first_row / copy->size.height;              \
    native.rows_end##MemoryType = cushim_side_memory_type(side);      \
    native.rows_end##Host = cushim_side_pointer(side, 0);             \
    native.rows_end##Device = side.first;                             \
    native.rows_end##Pitch = (size_t)side.pitch;                      \
    native.rows_end##Height = box.height
    if (copy->into_image) {
        DESCRIBE(dst, src);
    } else {
        DESCRIBE(src, dst);
    }
#undef DESCRIBE
    return CU(cuMemcpy3DAsync_v2)(&native, copy->stream);
}

/* The driver has no negative pitch, so bottom-up rows go one at a time. */
static cushim_status queue_level(const char *call, const struct level_copy *copy, struct cushim_side side)
{
    CUresult result = side.pitch > 0 ? queue_box(copy, side, 0, copy->size) : CUDA_SUCCESS;
    for (size_t row = 0; side.pitch < 0 && result == CUDA_SUCCESS && row < copy->rows.height; row++) {
        struct cushim_side one = cushim_side_from(side, row);
        one.pitch = (ptrdiff_t)copy->rows.width;
        result = queue_box(copy, one, row, (struct cushim_level_size){copy->rows.width, 1, 1});
    }
    return cushim_checked(call, "cuMemcpy3DAsync_v2", result);
}

/* A buffer's copies take what an image's cannot: bottom-up rows at speed, and memory that is only partly registered. */
static cushim_status copy_through_a_buffer(const char *call, struct level_copy copy)
{
    cushim_buffer packed = {.device = copy.image->life->device, .size = copy.rows.width * copy.rows.height};
    cushim_status status = cushim_buffer_allocate_on_gpu(call, &packed);
    if (status != CUSHIM_OK)
        return status;
    struct cushim_side side = {&packed, packed.address, (ptrdiff_t)copy.rows.width};
    *(copy.into_image ? &copy.rows.to : &copy.rows.from) = side;
    if (!copy.into_image)
        status = queue_level(call, &copy, side);
    if (status == CUSHIM_OK)
        status = cushim_transfer_and_wait(call, &packed, &copy.rows, copy.stream);
    if (status == CUSHIM_OK && copy.into_image)
        status = queue_level(call, &copy, side);
    /* The free does not wait for a stream of another context. */
    CU(cuStreamSynchronize)(copy.stream);
    return cushim_last_failure(status, cushim_buffer_give_back(call, &packed));
}

static cushim_status copy_with_host(const char *call, struct level_copy copy, const void *pixels, size_t pitch)
{
    struct cushim_side *side = other_side(&copy);
    cushim_status status = plan(call, &copy, pitch);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_at_pointer(call, "the pointer to the pixels", &copy.rows, side, pixels);
    if (status != CUSHIM_OK)
        return status;
    struct cushim_scope scope;
    status = cushim_transfer_begin(call, copy.image->life, copy.stream, true, &scope);
    if (status == CUSHIM_OK) {
        CUresult result = side->pitch > 0 ? queue_box(&copy, *side, 0, copy.size) : CUDA_ERROR_INVALID_VALUE;
        if (result == CUDA_ERROR_INVALID_VALUE)
            cushim_driver_log_skip();
        status = result == CUDA_ERROR_INVALID_VALUE ? copy_through_a_buffer(call, copy)
                                                    : cushim_checked(call, "cuMemcpy3DAsync_v2", result);
    }
    return cushim_transfer_end(call, status, copy.stream, true, &scope);
}

static cushim_status copy_with_buffer(const char *call, struct level_copy copy, const cushim_buffer *buffer,
                                      size_t offset, size_t pitch)
{
    struct cushim_side *side = other_side(&copy);
    cushim_status status = plan(call, &copy, pitch);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(call, "the buffer", &copy.rows, side, buffer, offset);
    if (status != CUSHIM_OK)
        return status;
    cushim_device *device = copy.image->life->device;
    struct cushim_scope scope = {0};
    if (buffer->device != device)
        status = cushim_check_not_lost(call, buffer->device);
    if (status == CUSHIM_OK)
        status = cushim_transfer_begin(call, copy.image->life, copy.stream, false, &scope);
    if (status == CUSHIM_OK)
        status = cushim_buffer_note_stream(call, buffer, device, copy.stream);
    if (status == CUSHIM_OK)
        status = queue_level(call, &copy, *side);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_image_write(cushim_image *image, unsigned level, const void *pixels, size_t pitch,
                                 cushim_stream stream)
{
    return copy_with_host(__func__, (struct level_copy){image, level, true, .stream = stream}, pixels, pitch);
}

cushim_status cushim_image_read(const cushim_image *image, unsigned level, void *pixels, size_t pitch,
                                cushim_stream stream)
{
    return copy_with_host(__func__, (struct level_copy){image, level, false, .stream = stream}, pixels, pitch);
}

cushim_status cushim_image_copy_from_buffer(cushim_image *image, unsigned level, const cushim_buffer *buffer,
                                            size_t offset, size_t pitch, cushim_stream stream)
{
    return copy_with_buffer(__func__, (struct level_copy){image, level, true, .stream = stream}, buffer, offset, pitch);
}

cushim_status cushim_image_copy_to_buffer(const cushim_image *image, unsigned level, cushim_buffer *buffer,
                                          size_t offset, size_t pitch, cushim_stream stream)
{
    return copy_with_buffer(__func__, (struct level_copy){image, level, false, .stream = stream}, buffer, offset,
                            pitch);
}
