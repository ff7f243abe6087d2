/**
 * @file Memory and semaphores from Vulkan and the like, by their opaque file descriptors.
 *
 * The caller always keeps its descriptor, and may close it as soon as the call returns. The device must be the GPU that
 * made the memory or semaphore: pass Vulkan's deviceUUID to cushim_device_open_uuid().
 */
#ifndef CUSHIM_EXTERNAL_H
#define CUSHIM_EXTERNAL_H

#include "buffer.h"

CUSHIM_BEGIN_DECLS

struct CUarray_st;
struct CUextMemory_st;
struct CUextSemaphore_st;
struct CUmipmappedArray_st;

/** Another API's allocation, from which buffers and images are mapped. It keeps its device alive. */
typedef struct cushim_external cushim_external;

/** Flags of cushim_external_import(). */
enum {
    CUSHIM_EXTERNAL_DEDICATED = 1 /**< it was allocated for one image or buffer (VkMemoryDedicatedAllocateInfo) */
};

/**
 * Import memory.
 *
 * @param size   of the whole allocation: Vulkan's allocationSize
 * @param flags  0 or CUSHIM_EXTERNAL_DEDICATED, as it was allocated
 * @retval CUSHIM_ERROR_ARGUMENT  @p fd is not open, @p size is 0, or a flag is unknown
 * @retval CUDA_ERROR_UNKNOWN     the driver's answer to a descriptor that is not this GPU's memory
 */
CUSHIM_API cushim_status cushim_external_import(cushim_device *device, int fd, size_t size, unsigned flags,
                                                cushim_external **external);

/**
 * Make later mappings come from other memory, as after a resize. Earlier mappings keep the old memory.
 *
 * The arguments and errors are those of cushim_external_import(). On failure nothing changes.
 */
CUSHIM_API cushim_status cushim_external_reimport(cushim_external *external, int fd, size_t size, unsigned flags);

/**
 * Make a buffer of a range of the memory. It keeps the memory alive.
 *
 * Ranges may overlap. The buffers of one import share a mapping, which is freed when the last of them is destroyed.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  the range is empty, or leaves the memory
 */
CUSHIM_API cushim_status cushim_external_map(cushim_external *external, size_t offset, size_t size,
                                             cushim_buffer **buffer);

/** The CUexternalMemory, for raw calls. It is valid until the next reimport. */
CUSHIM_API struct CUextMemory_st *cushim_external_native(const cushim_external *external);

/** Destroy the import. Buffers and images that were mapped from it stay valid. */
CUSHIM_API cushim_status cushim_external_destroy(cushim_external *external);

/** An image with optimal tiling, mapped from external memory, which it keeps alive. Map a linear one as a buffer. */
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
    CUSHIM_IMAGE_COLOR_ATTACHMENT = 4 /**< the other API made it for use as a colour attachment */
};

/** An image as the other API made it. With only a width and a height it is RGBA8 with one level. */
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
 * Map an image, and make a surface for each of its levels.
 *
 * @param offset  where the other API bound the image in the memory
 * @retval CUSHIM_ERROR_ARGUMENT  @p config describes no valid image, or its pixels would not fit in the memory
 */
CUSHIM_API cushim_status cushim_external_map_image(cushim_external *external, size_t offset,
                                                   const cushim_image_config *config, cushim_image **image);

/** The surface of a level, which lives as long as the image; 0 if there is no such level. */
CUSHIM_API cushim_surface cushim_image_surface(const cushim_image *image, unsigned level);

/** The CUarray of a level, for raw copies and textures; NULL if there is no such level. */
CUSHIM_API struct CUarray_st *cushim_image_array(const cushim_image *image, unsigned level);

/** The CUmipmappedArray, for raw calls. */
CUSHIM_API struct CUmipmappedArray_st *cushim_image_native(const cushim_image *image);

/** Destroy an image and its surfaces, after waiting for the GPU's pending work. */
CUSHIM_API cushim_status cushim_image_destroy(cushim_image *image);

/** Another API's semaphore. It keeps its device alive. Waits and signals are queued, and return at once. */
typedef struct cushim_semaphore cushim_semaphore;

/** The kind that the other API made. */
typedef enum {
    CUSHIM_SEMAPHORE_BINARY,  /**< each wait uses up one signal, which must be queued before it */
    CUSHIM_SEMAPHORE_TIMELINE /**< a count that only rises; a wait may be queued before its signal */
} cushim_semaphore_kind;

/**
 * Import a semaphore.
 *
 * @retval CUSHIM_ERROR_ARGUMENT        @p fd is not open, or @p kind is unknown
 * @retval CUSHIM_ERROR_DRIVER_TOO_OLD  a timeline needs driver 11.2
 * @retval CUDA_ERROR_UNKNOWN           the driver's answer to a descriptor that is not this GPU's semaphore
 */
CUSHIM_API cushim_status cushim_semaphore_import(cushim_device *device, cushim_semaphore_kind kind, int fd,
                                                 cushim_semaphore **semaphore);

/** Make the later work of @p stream wait for the count to reach @p value. A binary semaphore ignores the value. */
CUSHIM_API cushim_status cushim_semaphore_wait(cushim_semaphore *semaphore, uint64_t value, cushim_stream stream);

/** Set the count to @p value after the earlier work of @p stream. A binary semaphore ignores the value. */
CUSHIM_API cushim_status cushim_semaphore_signal(cushim_semaphore *semaphore, uint64_t value, cushim_stream stream);

/** The CUexternalSemaphore, for raw calls. */
CUSHIM_API struct CUextSemaphore_st *cushim_semaphore_native(const cushim_semaphore *semaphore);

/** Destroy a semaphore. The driver requires that the waits and signals queued on it have finished. */
CUSHIM_API cushim_status cushim_semaphore_destroy(cushim_semaphore *semaphore);

CUSHIM_END_DECLS

#endif
