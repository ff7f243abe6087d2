/* Memory pools, and their count of what is in use. */
#pragma once

#include "mock/memory/heap.h"

#define RESERVE_UNIT (32 * MIB)

struct pool {
    struct object object;
    struct device *device;
    CUmemLocation location;
    bool on_host; /* its memory is pinned there */
    bool managed, exportable, was_exported;
    struct pool_file file; /* if it is exportable or imported */
    size_t imports;        /* how many times it is open; 0 unless it was imported */
    struct cushim_span *imported_memory;
    size_t resident; /* the bytes of its memory that is in use, or whose free is still queued */
    size_t limit;
    size_t uncounted;       /* bytes that cuMemFree has freed, but that still count as in use */
    void *last_freed;       /* the handle of the memory */
    uint64_t last_freed_by; /* the id of the stream */
    struct access access;
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

CUresult cushim_mock_new_pool(struct device *device, struct pool **pool);
/* Takes the descriptor over, which may be -1. If this fails, it deletes the pool. */
CUresult cushim_mock_give_pool_a_file(struct pool *pool, int fd);
CUresult cushim_mock_pool(CUmemoryPool handle, struct pool **pool);
CUresult cushim_mock_current_pool(struct device *device, struct pool **pool);
/* Gives new memory the kind, location and access that the pool has. */
void cushim_mock_take_after_pool(struct memory *memory, const struct pool *pool);
bool cushim_mock_is_exportable_pool(const void *handle);
void cushim_mock_free_default_pools(void);

/* Makes pooled memory, which counts as freed until a pool or a graph hands it out. @p pool is NULL for a graph's. */
CUresult cushim_mock_set_aside(struct device *device, size_t size, struct pool *pool, struct memory **memory);
/* Hands pooled memory out, or frees it. Freed memory is deleted unless something holds it. */
void cushim_mock_set_freed(struct memory *memory, bool freed);

/* For cuMemFree. As in the driver, the pool counts the memory as in use until it next hands out or trims memory. At
 * that point, call cushim_mock_recount_pool. */
void cushim_mock_free_pooled_now(struct memory *memory);
void cushim_mock_recount_pool(struct pool *pool);
