/* Finding an item of a fixed list by its name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUSHIM_NO_SUCH_NAME SIZE_MAX

/* Zeroed, it is empty. */
struct cushim_names {
    const char **texts;
    struct cushim_name_slot *slots; /* under half full, and probed in turn */
    size_t count, slot_count;
};

/* Makes room for all the names that will be added. False when out of memory. */
bool cushim_names_reserve(struct cushim_names *names, size_t count);

/* The name is not copied. Its position is the number of names that were added before it. */
void cushim_names_add(struct cushim_names *names, const char *name);

/* The first position that has this name, or CUSHIM_NO_SUCH_NAME. */
size_t cushim_names_find(const struct cushim_names *names, const char *name);

void cushim_names_free(struct cushim_names *names);
