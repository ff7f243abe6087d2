#include "image/cubin.h"
#include "image/fatbin.h"
#include "image/ptx.h"

#include <stdlib.h>

/* Copies the image if it is not 8-byte aligned, because the driver reads its 64-bit fields in place. */
static bool keep_aligned(const void *data, size_t size, cushim_code_image *image, cushim_code_error *error)
{
    if ((uintptr_t)data % sizeof(uint64_t) != 0) {
        image->owned = malloc(size);
        if (!image->owned)
            return FAIL_NO_MEMORY(error);
        data = memcpy(image->owned, data, size);
    }
    image->data = data;
    image->size = size;
    return true;
}

bool cushim_code_prepare(const void *data, size_t size, cushim_code_image *image, cushim_code_error *error)
{
    *image = (cushim_code_image){0};
    cushim_code_kind kind = cushim_code_identify(data, size, error);
    cubin_file cubin;
    bool ready = false;
    switch (kind) {
    case CUSHIM_CODE_PTX:
        ready = cushim_ptx_clean(data, size, image, error);
        break;
    case CUSHIM_CODE_CUBIN:
        ready = cushim_cubin_open(data, size, &cubin, error) && keep_aligned(data, size, image, error);
        break;
    case CUSHIM_CODE_FATBIN:
        ready = cushim_fatbin_validate(data, size, error) && keep_aligned(data, size, image, error);
        break;
    case CUSHIM_CODE_WRAPPER:
        return FAIL(error, NOT_AN_IMAGE, "the image is nvcc's fatbin wrapper: pass the fatbin that it points to");
    case CUSHIM_CODE_OTHER:
        break;
    }
    if (ready)
        image->kind = kind;
    return ready;
}

bool cushim_code_prepare_unrecognised(const void *data, size_t size, cushim_code_image *image, cushim_code_error *error)
{
    enum {
        ROOM_FOR_A_HEADER = 256
    };
    void *copy = calloc(1, size + ROOM_FOR_A_HEADER);
    if (!copy)
        return FAIL_NO_MEMORY(error);
    *image = (cushim_code_image){CUSHIM_CODE_OTHER, memcpy(copy, data, size), size, copy};
    return true;
}
