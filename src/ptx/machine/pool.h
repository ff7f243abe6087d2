/* Memory that is freed all at once. */
#pragma once

#include <stddef.h>

/** Zeroed, it is empty. */
typedef struct {
    struct ptx_slab *slabs;
    unsigned char *next;
    size_t left;
} ptx_pool;

/** Zeroed bytes, or NULL. A size that is a multiple of 64 is aligned to that. */
void *cushim_ptx_pool_take(ptx_pool *pool, size_t size);
void cushim_ptx_pool_free(ptx_pool *pool);
