/* How many of a kernel's blocks and clusters the GPU holds at once. */
#pragma once

#include "mock/code/function.h"
#include "mock/code/kernel_work.h"

enum {
    WARP = 32,
    MAX_BLOCK_THREADS = 1024,
    DEFAULT_SHARED_BYTES = 48 * 1024,
    PROCESSOR_SHARED = 228 * 1024,
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16
};

/* SIZE_MAX if it would overflow. */
static inline size_t volume(cushim_dim dim)
{
    size_t product;
    return CUSHIM_MULTIPLY_OVERFLOWS((size_t)dim.x * dim.y, dim.z, &product) ? SIZE_MAX : product;
}

int cushim_mock_most_threads(const cushim_code_kernel *facts, int registers);
int cushim_mock_blocks_per_processor(const struct function *function, size_t threads, size_t dynamic_shared);
/* The launch must have been through cushim_mock_settle_cluster. */
size_t cushim_mock_resident_clusters(const struct function *function, const struct launch *launch);
