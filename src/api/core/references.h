/* A count of an object's owners. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_size_t cushim_references;

static inline void cushim_references_add(cushim_references *references)
{
    atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* Whether that was the last. */
static inline bool cushim_references_drop(cushim_references *references)
{
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* For an object that is found in a list, where it stays for a while after its count has reached zero. */
static inline bool cushim_references_add_if_live(cushim_references *references)
{
    size_t count = atomic_load(references);
    while (count != 0 && !atomic_compare_exchange_weak(references, &count, count + 1))
        continue;
    return count != 0;
}
