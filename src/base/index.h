/* A hash index over links that lie inside the items. It holds no keys: the caller compares the items that it gives. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/chain.h"

struct cushim_link {
    struct cushim_link *next, **previous; /* in its bucket */
    struct chain_link by_age;             /* walking by age follows the heap's order, so it misses the cache less */
    size_t hash;
};

/* Zeroed, it is empty, and an empty one holds no memory. It must not be moved while it has links. */
struct cushim_index {
    struct cushim_link **buckets, *only_bucket;
    struct chain by_age;
    size_t mask, count;
};

size_t cushim_hash_bytes(const void *bytes, size_t size);
size_t cushim_hash_number(uint64_t number);

/* Never fails: without memory to grow, the index only gets slower. */
void cushim_index_add(struct cushim_index *index, struct cushim_link *link, size_t hash);
void cushim_index_remove(struct cushim_index *index, struct cushim_link *link);

/* The links with this hash, ending in NULL. */
struct cushim_link *cushim_index_first(const struct cushim_index *index, size_t hash);
struct cushim_link *cushim_index_next(const struct cushim_link *link);

/* Empties the index, giving each link to @p dispose unless that is NULL. */
void cushim_index_clear(struct cushim_index *index, void (*dispose)(struct cushim_link *));
