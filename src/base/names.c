#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/index.h"

/* Small, so that a large module's slots stay in the cache. */
struct cushim_name_slot {
    uint32_t hash;
    uint32_t number; /* one more than the position; 0 where the slot is empty */
};

bool cushim_names_reserve(struct cushim_names *names, size_t count)
{
    *names = (struct cushim_names){0};
    if (count == 0 || count >= UINT32_MAX / 2)
        return count == 0;
    names->slot_count = 2 * count + 1;
    names->texts = calloc(count, sizeof *names->texts);
    names->slots = calloc(names->slot_count, sizeof *names->slots);
    if (!names->texts || !names->slots)
        cushim_names_free(names);
    return names->slots != NULL;
}

static uint32_t hash_of(const char *name)
{
    return (uint32_t)cushim_hash_bytes(name, strlen(name));
}

/* The slot that has this name, or the empty one where it belongs. */
static struct cushim_name_slot *slot_for(const struct cushim_names *names, const char *name, uint32_t hash)
{
    for (size_t i = hash % names->slot_count;; i = (i + 1) % names->slot_count) {
        struct cushim_name_slot *slot = &names->slots[i];
        if (!slot->number || (slot->hash == hash && strcmp(names->texts[slot->number - 1], name) == 0))
            return slot;
    }
}

void cushim_names_add(struct cushim_names *names, const char *name)
{
    uint32_t hash = hash_of(name);
    struct cushim_name_slot *slot = slot_for(names, name, hash);
    names->texts[names->count++] = name;
    if (!slot->number)
        *slot = (struct cushim_name_slot){hash, (uint32_t)names->count};
}

size_t cushim_names_find(const struct cushim_names *names, const char *name)
{
    uint32_t number = names->count ? slot_for(names, name, hash_of(name))->number : 0;
    return number ? number - 1 : CUSHIM_NO_SUCH_NAME;
}

void cushim_names_free(struct cushim_names *names)
{
    free(names->texts);
    free(names->slots);
    *names = (struct cushim_names){0};
}
