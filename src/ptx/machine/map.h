/* A hash table from one number to another. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/** Zeroed, it is empty. */
typedef struct {
    struct ptx_map_entry *entries;
    size_t count, capacity;
} ptx_map;

/** The value of a key, which is 0 if the key is new. The next call may move it. NULL when out of memory. */
uint64_t *cushim_ptx_map_at(ptx_map *map, uint64_t key, uint32_t more_key);
void cushim_ptx_map_free(ptx_map *map);

static inline uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15u;
    return bits ^ bits >> 29;
}
