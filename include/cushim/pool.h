/**
 * @file Device memory that is made and freed in stream order, without waiting for other streams.
 *
 * If the GPU lacks CUSHIM_FEATURE_POOLS, the same calls work by plain allocation, and freeing waits. So does a buffer
 * of over 2 GiB from a shareable pool. See also docs/memory.md.
 */
#ifndef CUSHIM_POOL_H
#define CUSHIM_POOL_H

#include "buffer.h"

CUSHIM_BEGIN_DECLS

struct CUmemPoolHandle_st;

/** A store of device memory. What is freed stays in it, for later buffers, until it is trimmed or destroyed. */
typedef struct cushim_pool cushim_pool;

/** Flags of cushim_pool_config. */
enum {
    CUSHIM_POOL_SHAREABLE = 1 /**< its buffers can be exported. A peer that has one handle can reach the whole pool */
};

/** How to make a pool. Zero it for the defaults. */
typedef struct {
    size_t limit;   /**< the most bytes that its buffers may have together; 0 for no limit */
    unsigned flags; /**< CUSHIM_POOL_* */
    unsigned char reserved[52];
} cushim_pool_config;
CUSHIM_ASSERT_SIZE(cushim_pool_config, 64);

/**
 * Make a pool, which starts with no memory. It keeps its device alive.
 *
 * @param config  NULL for the defaults
 */
CUSHIM_API cushim_status cushim_pool_create(cushim_device *device, const cushim_pool_config *config,
                                            cushim_pool **pool);

/**
 * Learn how much memory a pool has. Either output may be NULL.
 *
 * @param used  the sum of the sizes of its buffers
 * @param held  what it has taken from the GPU, in use or not
 */
CUSHIM_API cushim_status cushim_pool_usage(const cushim_pool *pool, size_t *used, size_t *held);

/**
 * Give unused memory back to the GPU, down to about @p keep bytes held.
 *
 * Memory that was freed on a stream counts as unused only after a wait for that stream.
 */
CUSHIM_API cushim_status cushim_pool_trim(cushim_pool *pool, size_t keep);

/** The CUmemoryPool, for raw calls. NULL if the pool works by plain allocation. */
CUSHIM_API struct CUmemPoolHandle_st *cushim_pool_native(const cushim_pool *pool);

/** Destroy a pool. Its buffers stay valid, and its memory goes back to the GPU with the last of them. */
CUSHIM_API cushim_status cushim_pool_destroy(cushim_pool *pool);

/**
 * Make a buffer that the stream's later work can use. Returns at once. The memory is not zeroed.
 *
 * Another stream or process may use the buffer once it has waited for this point of @p stream.
 *
 * If @p stream is capturing, each launch of the graph allocates the memory, at the same address. Give such a buffer to
 * cushim_buffer_destroy_async() before the capture ends, so that each launch also frees it. It cannot be exported.
 *
 * @retval CUSHIM_ERROR_ARGUMENT     @p size is 0
 * @retval CUDA_ERROR_OUT_OF_MEMORY  the pool is at its limit, or the GPU is full; the message says which
 */
CUSHIM_API cushim_status cushim_buffer_create_async(cushim_pool *pool, size_t size, cushim_stream stream,
                                                    cushim_buffer **buffer);

/**
 * Destroy a buffer, and free its memory after the stream's earlier work.
 *
 * For a pool's buffer this returns at once. It does not wait for other streams: if one uses the buffer, make @p stream
 * wait for it first. If the buffer has slices, the last of them to be destroyed frees the memory, after the earlier
 * work of every stream that was given here. For a buffer that is not a pool's, this may wait as cushim_buffer_destroy()
 * does. That call takes a pool's buffer too, and waits for the whole device; after it has taken a slice, so does this.
 *
 * If @p stream is capturing, the graph can still use the buffer at every launch. Memory that the graph does not
 * allocate itself is kept for it: see docs/memory.md for how long.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  @p stream is capturing, and the memory is registered. The buffer is still destroyed
 */
CUSHIM_API cushim_status cushim_buffer_destroy_async(cushim_buffer *buffer, cushim_stream stream);

CUSHIM_END_DECLS

#endif
