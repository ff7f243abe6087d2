/* What a pool is, and what the rest of the API needs to know about its buffers. */
#pragma once

#include <cushim/pool.h>

#include "api/memory/buffer.h"
#include "os/lock.h"

/* Driver 580 can crash a process that imports an allocation of about 4 GiB or more from a pool. This leaves a margin.
 */
#define CUSHIM_LARGEST_SHARED_FROM_A_POOL ((uint64_t)2 << 30)

struct cushim_pool {
    cushim_device *device;
    CUmemoryPool native; /* NULL if the pool works by plain allocation */
    size_t limit;
    bool shareable;
    atomic_size_t holds;     /* one for each byte of its buffers, and one for the user's handle */
    cushim_mutex lock;       /* guards its buffers' marks */
    _Atomic uint32_t number; /* by which its handles name it; 0 until the first export */
};

/* Counts @p size bytes as used, and retains the pool. Refuses them if they would pass its limit. */
cushim_status cushim_pool_charge(const char *call, cushim_pool *pool, size_t size);
cushim_status cushim_pool_refund(const char *call, cushim_pool *pool, size_t size);

/* These three take a root whose origin is CUSHIM_BUFFER_POOLED. */
cushim_pool *cushim_pool_of(const cushim_buffer *root);
bool cushim_pool_buffer_is_plain(const cushim_buffer *root);
bool cushim_pool_buffer_is_a_graphs(const cushim_buffer *root);
