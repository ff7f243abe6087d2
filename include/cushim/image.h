/** @file Images, which kernels read and write through surfaces, and the textures that sample them. */
#ifndef CUSHIM_IMAGE_H
#define CUSHIM_IMAGE_H

#include "buffer.h"

CUSHIM_BEGIN_DECLS

struct CUarray_st;
struct CUmipmappedArray_st;

/** Pixels in the GPU's own layout, with a surface for each level. It keeps its device alive. */
typedef struct cushim_image cushim_image;

/** How each channel of a pixel is stored. For a normalised or sRGB format, use the integer type of the same size. */
typedef enum {
    CUSHIM_CHANNEL_UINT8,
    CUSHIM_CHANNEL_UINT16,
    CUSHIM_CHANNEL_UINT32,
    CUSHIM_CHANNEL_INT8,
    CUSHIM_CHANNEL_INT16,
    CUSHIM_CHANNEL_INT32,
    CUSHIM_CHANNEL_FLOAT16,
    CUSHIM_CHANNEL_FLOAT32
} cushim_channel_type;

/** Flags of cushim_image_config. */
enum {
    CUSHIM_IMAGE_LAYERED = 1,         /**< `depth` counts layers */
    CUSHIM_IMAGE_CUBE = 2,            /**< `depth` counts faces: 6, or with layers a multiple of 6 */
    CUSHIM_IMAGE_COLOR_ATTACHMENT = 4 /**< another API made it for use as a colour attachment */
};

/** The shape and format of an image. With only a width and a height it is RGBA8 with one level. */
typedef struct {
    size_t width, height, depth; /**< of level 0, in pixels. For 2D, depth is 0; for 1D, height is 0 too */
    unsigned levels;             /**< 0 means 1 */
    unsigned channels;           /**< 1, 2 or 4; 0 means 4 */
    cushim_channel_type type;
    unsigned flags; /**< CUSHIM_IMAGE_* */
    unsigned char reserved[56];
} cushim_image_config;
CUSHIM_ASSERT_SIZE(cushim_image_config, 96);

/** A CUsurfObject or cudaSurfaceObject_t: pass it to a kernel, which reads and writes pixels through it. */
typedef unsigned long long cushim_surface;

/**
 * Make an image. Its pixels are undefined until they are written.
 *
 * @retval CUSHIM_ERROR_ARGUMENT     @p config describes no valid image
 * @retval CUDA_ERROR_INVALID_VALUE  the image is larger than the GPU allows; the message has the limits
 */
CUSHIM_API cushim_status cushim_image_create(cushim_device *device, const cushim_image_config *config,
                                             cushim_image **image);

/**
 * Write a whole level from the host's memory, after the earlier work of @p stream. Returns when the copy is done.
 *
 * The level's slices, layers or faces follow one another, as more rows.
 *
 * @param pitch  in bytes, from the start of one row to that of the next; 0 for packed rows. For rows that are stored
 *               bottom-up it is negative, as in cushim_rows.
 * @retval CUSHIM_ERROR_ARGUMENT  there is no such level, the pitch is less than a row, or the stream is capturing
 */
CUSHIM_API cushim_status cushim_image_write(cushim_image *image, unsigned level, const void *pixels, size_t pitch,
                                            cushim_stream stream);

/** As cushim_image_write(), the other way. The bytes between rows are left alone. */
CUSHIM_API cushim_status cushim_image_read(const cushim_image *image, unsigned level, void *pixels, size_t pitch,
                                           cushim_stream stream);

/**
 * As cushim_image_write(), from rows that start at @p offset in a buffer. Returns at once, and can be captured.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  there is no such level, the pitch is less than a row, or the rows leave the buffer
 */
CUSHIM_API cushim_status cushim_image_copy_from_buffer(cushim_image *image, unsigned level, const cushim_buffer *buffer,
                                                       size_t offset, size_t pitch, cushim_stream stream);

/** As cushim_image_copy_from_buffer(), the other way. */
CUSHIM_API cushim_status cushim_image_copy_to_buffer(const cushim_image *image, unsigned level, cushim_buffer *buffer,
                                                     size_t offset, size_t pitch, cushim_stream stream);

/** The surface of a level, which lives as long as the image; 0 if there is no such level. */
CUSHIM_API cushim_surface cushim_image_surface(const cushim_image *image, unsigned level);

/** The CUarray of a level, for raw copies and textures; NULL if there is no such level. */
CUSHIM_API struct CUarray_st *cushim_image_array(const cushim_image *image, unsigned level);

/** The CUmipmappedArray, for raw calls. */
CUSHIM_API struct CUmipmappedArray_st *cushim_image_native(const cushim_image *image);

/** Destroy an image. Once its textures are gone too, it is freed, after a wait for the GPU's pending work. */
CUSHIM_API cushim_status cushim_image_destroy(cushim_image *image);

/** A way for kernels to sample an image or a buffer, which it keeps alive. It sees later changes to the pixels. */
typedef struct cushim_texture cushim_texture;

/** Flags of cushim_texture_config. */
enum {
    CUSHIM_TEXTURE_LINEAR = 1,     /**< blend the nearest pixels and levels, where the default takes the nearest one */
    CUSHIM_TEXTURE_NORMALISED = 2, /**< coordinates run from 0 to 1, where the default counts pixels */
    CUSHIM_TEXTURE_AS_FLOAT = 4    /**< 8-bit and 16-bit integers read as floats from 0 to 1, or from -1 if signed */
};

/** What a sample outside the pixels gives. */
typedef enum {
    CUSHIM_EDGE_CLAMP,  /**< the nearest pixel */
    CUSHIM_EDGE_WRAP,   /**< the pixels repeat; needs CUSHIM_TEXTURE_NORMALISED */
    CUSHIM_EDGE_MIRROR, /**< they repeat, with every other copy flipped; needs CUSHIM_TEXTURE_NORMALISED */
    CUSHIM_EDGE_BORDER  /**< zero */
} cushim_texture_edge;

/** How to sample. Zeroed, it gives the nearest pixel as it is stored. */
typedef struct {
    unsigned flags; /**< CUSHIM_TEXTURE_* */
    cushim_texture_edge edge;
    unsigned char reserved[56];
} cushim_texture_config;
CUSHIM_ASSERT_SIZE(cushim_texture_config, 64);

/**
 * Make a texture of an image. With CUSHIM_TEXTURE_NORMALISED it has all of the image's levels, and without, the first.
 *
 * @param config  may be NULL
 * @retval CUSHIM_ERROR_ARGUMENT  the GPU would silently ignore part of @p config, such as a filter for integers that
 *                                are not read as floats
 */
CUSHIM_API cushim_status cushim_texture_create(cushim_image *image, const cushim_texture_config *config,
                                               cushim_texture **texture);

/**
 * Make a texture over the rows at the start of a buffer, with no copy. A buffer from cushim_buffer_create_2d() suits.
 *
 * @param shape  the width, height, channels and type. With no height the texture is for tex1Dfetch, and @p config may
 *               have only CUSHIM_TEXTURE_AS_FLOAT.
 * @param pitch  in bytes; 0 for packed rows
 * @retval CUSHIM_ERROR_ARGUMENT     as cushim_texture_create(), or the rows leave the buffer
 * @retval CUDA_ERROR_INVALID_VALUE  the address or the pitch is not aligned as the GPU needs; the message says how
 */
CUSHIM_API cushim_status cushim_texture_create_over_buffer(cushim_buffer *buffer, const cushim_image_config *shape,
                                                           size_t pitch, const cushim_texture_config *config,
                                                           cushim_texture **texture);

/** The CUtexObject: pass it to a kernel that takes a cudaTextureObject_t. */
CUSHIM_API unsigned long long cushim_texture_native(const cushim_texture *texture);

/** Destroy a texture, after waiting for the GPU's pending work. */
CUSHIM_API cushim_status cushim_texture_destroy(cushim_texture *texture);

CUSHIM_END_DECLS

#endif
