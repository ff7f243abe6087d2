/* What an image is, and how another folder makes one. */
#pragma once

#include "api/memory/buffer.h"
#include "api/texture/shape.h"

struct cushim_image {
    /* An image lives and ends as a buffer does: it is counted, holds its device, and waits for the streams that used
     * it. So a buffer with no address owns it. */
    cushim_buffer *life;
    cushim_image_config shape;
    CUmipmappedArray native;
    struct cushim_image_source {
        /* Makes the driver's object. The context is current. */
        cushim_status (*make)(const char *call, const cushim_image *image, CUmipmappedArray *native);
        cushim_status (*drop)(const char *call, void *memory); /* after the image has ended; may be NULL */
        void *memory;
        size_t offset;
    } source;
    unsigned level_count; /* that have a surface so far */
    struct cushim_level {
        CUarray array;
        CUsurfObject surface;
    } levels[];
};

/* Makes an image of a completed shape. It takes the source's memory over, even when it fails. */
cushim_status cushim_image_make(const char *call, cushim_device *device, const cushim_image_config *shape,
                                struct cushim_image_source source, cushim_image **image);
