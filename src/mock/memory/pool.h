/* What a pool and the memory that it hands out share. */
#pragma once

#include "mock/memory/allocation.h"

#define RESERVE_UNIT (32 * MIB)

struct pool {
    struct object object;
    struct device *device;
    bool on_host, exportable, imported;
    size_t limit, uncounted;
    void *last_freed;
    uint64_t last_freed_by;
    struct access access;
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

CUresult cushim_mock_pool(CUmemoryPool handle, struct pool **pool);
CUresult cushim_mock_current_pool(struct device *device, struct pool **pool);
void cushim_mock_trim_pool(struct pool *pool, uint64_t keep);
/* A pool goes on counting what cuMemFree took until it next hands out or trims memory. */
void cushim_mock_recount_pool(struct pool *pool);
