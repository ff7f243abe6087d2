#include "mock/code/capacity.h"

enum {
    PROCESSOR_WARPS = 64,
    PROCESSOR_BLOCKS = 32,
    PROCESSOR_BLOCKS_IN_CLUSTERS = 8,
    PROCESSOR_REGISTERS = 65536,
    RESERVED_SHARED = 1024
};

static int warps_by_registers(int registers)
{
    /* Each quarter of a processor has its own registers, and hands them to warps 256 at a time. */
    return 4 * (int)(PROCESSOR_REGISTERS / 4 / round_up((size_t)registers * WARP, 256));
}

int cushim_mock_most_threads(const cushim_code_kernel *facts, int registers)
{
    const uint32_t *bound = facts->max_threads;
    size_t most = smaller(MAX_BLOCK_THREADS, (size_t)warps_by_registers(registers) * WARP);
    return (int)(bound[0] ? smaller(most, (size_t)bound[0] * bound[1] * bound[2]) : most);
}

/* A processor can give only certain amounts of its cache to shared memory. It takes the least amount that meets the
 * kernel's preference and holds one block. */
static size_t shared_capacity(const struct function *function, size_t block)
{
    static const size_t splits[] = {8, 16, 32, 64, 100, 132, 164, 196};
    int percent = function->attributes[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT];
    static const int preferred[] = {[CU_FUNC_CACHE_PREFER_NONE] = 100,
                                    [CU_FUNC_CACHE_PREFER_SHARED] = 100,
                                    [CU_FUNC_CACHE_PREFER_L1] = 0,
                                    [CU_FUNC_CACHE_PREFER_EQUAL] = 50};
    if (percent < 0)
        percent = preferred[function->cache_config ? function->cache_config : function->object.context->cache_config];
    for (size_t i = 0; i < COUNT(splits); i++) {
        if (splits[i] * KIB >= larger(block, (size_t)percent * PROCESSOR_SHARED / 100))
            return splits[i] * KIB;
    }
    return PROCESSOR_SHARED;
}

int cushim_mock_blocks_per_processor(const struct function *function, size_t threads, size_t dynamic_shared)
{
    const int *attributes = function->attributes;
    /* If a kernel's limit on dynamic shared memory is below the default, the driver ignores it here. A launch is still
     * held to it. */
    size_t allowed = larger((size_t)attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
                            DEFAULT_SHARED_BYTES - smaller(function->facts->shared_bytes, DEFAULT_SHARED_BYTES));
    if (!threads || threads > MAX_BLOCK_THREADS || dynamic_shared > allowed)
        return 0;
    size_t warps = smaller(PROCESSOR_WARPS, (size_t)warps_by_registers(attributes[CU_FUNC_ATTRIBUTE_NUM_REGS]));
    size_t shared = round_up(function->facts->shared_bytes + dynamic_shared + RESERVED_SHARED, 128);
    return (int)smaller(smaller(PROCESSOR_BLOCKS, warps * WARP / round_up(threads, WARP)),
                        shared_capacity(function, shared) / shared);
}

size_t cushim_mock_resident_clusters(const struct function *function, const struct launch *launch)
{
    size_t blocks = (size_t)cushim_mock_blocks_per_processor(function, volume(launch->block), launch->shared_bytes);
    return launch->cluster.x
               ? cushim_mock_clusters_at_once(volume(launch->cluster), smaller(blocks, PROCESSOR_BLOCKS_IN_CLUSTERS),
                                              launch->processors)
               : 0;
}
