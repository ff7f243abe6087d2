#include "ptx/machine/map.h"

#include <stdbool.h>
#include <stdlib.h>

struct ptx_map_entry {
    uint64_t key, value;
    uint32_t more_key;
    bool used;
};

static struct ptx_map_entry *place_of(const ptx_map *map, uint64_t key, uint32_t more_key)
{
    for (uint64_t i = scramble(scramble(key) + more_key);; i++) {
        struct ptx_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->used || (entry->key == key && entry->more_key == more_key))
            return entry;
    }
}

static bool grow(ptx_map *map)
{
    ptx_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 64};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].used)
            *place_of(&larger, map->entries[i].key, map->entries[i].more_key) = map->entries[i];
    }
    free(map->entries);
    *map = larger;
    return true;
}

uint64_t *cushim_ptx_map_at(ptx_map *map, uint64_t key, uint32_t more_key)
{
    if (map->count >= map->capacity / 2 && !grow(map))
        return NULL;
    struct ptx_map_entry *entry = place_of(map, key, more_key);
    if (!entry->used) {
        *entry = (struct ptx_map_entry){.key = key, .more_key = more_key, .used = true};
        map->count++;
    }
    return &entry->value;
}

void cushim_ptx_map_free(ptx_map *map)
{
    free(map->entries);
    *map = (ptx_map){0};
}
