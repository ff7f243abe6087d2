#include "base/names.h"

#include <stdlib.h>
#include <string.h>

struct cushim_name {
    struct cushim_link link;
    const char *text;
};

bool cushim_names_reserve(struct cushim_names *names, size_t count)
{
    *names = (struct cushim_names){.entries = count ? calloc(count, sizeof *names->entries) : NULL};
    return names->entries || count == 0;
}

static size_t find(const struct cushim_names *names, const char *name, size_t hash)
{
    for (struct cushim_link *link = cushim_index_first(&names->index, hash); link; link = cushim_index_next(link)) {
        const struct cushim_name *entry = CUSHIM_ITEM(link, struct cushim_name, link);
        if (strcmp(entry->text, name) == 0)
            return (size_t)(entry - names->entries);
    }
    return CUSHIM_NO_SUCH_NAME;
}

void cushim_names_add(struct cushim_names *names, const char *name)
{
    size_t hash = cushim_hash_bytes(name, strlen(name));
    struct cushim_name *entry = &names->entries[names->count++];
    entry->text = name;
    if (find(names, name, hash) == CUSHIM_NO_SUCH_NAME)
        cushim_index_add(&names->index, &entry->link, hash);
}

size_t cushim_names_find(const struct cushim_names *names, const char *name)
{
    return find(names, name, cushim_hash_bytes(name, strlen(name)));
}

void cushim_names_free(struct cushim_names *names)
{
    cushim_index_clear(&names->index, NULL);
    free(names->entries);
    *names = (struct cushim_names){0};
}
