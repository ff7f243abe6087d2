/* A growable array of pointers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it is empty. */
struct list {
    void **items;
    size_t count, capacity;
};

/* Both give false when out of memory. */
bool cushim_mock_list_add(struct list *list, void *item);
bool cushim_mock_list_add_all(struct list *list, const struct list *other);

bool cushim_mock_list_has(const struct list *list, const void *item);
void cushim_mock_list_erase(struct list *list, size_t index);
bool cushim_mock_list_remove(struct list *list, const void *item);
void cushim_mock_list_clear(struct list *list);
