#include "mock/base/list.h"

#include <stdlib.h>
#include <string.h>

#include "mock/base/size.h"

bool cushim_mock_list_add(struct list *list, void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = larger(4, 2 * list->capacity);
        void **items = realloc(list->items, capacity * sizeof *items);
        if (!items)
            return false;
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return true;
}

static size_t index_of(const struct list *list, const void *item)
{
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i] == item)
            return i;
    }
    return list->count;
}

bool cushim_mock_list_has(const struct list *list, const void *item)
{
    return index_of(list, item) < list->count;
}

bool cushim_mock_list_add_all(struct list *list, const struct list *other)
{
    for (size_t i = 0; i < other->count; i++) {
        if (!cushim_mock_list_add(list, other->items[i]))
            return false;
    }
    return true;
}

void cushim_mock_list_erase(struct list *list, size_t index)
{
    list->count--;
    memmove(list->items + index, list->items + index + 1, (list->count - index) * sizeof *list->items);
}

bool cushim_mock_list_remove(struct list *list, const void *item)
{
    size_t index = index_of(list, item);
    if (index == list->count)
        return false;
    cushim_mock_list_erase(list, index);
    return true;
}

void cushim_mock_list_clear(struct list *list)
{
    free(list->items);
    *list = (struct list){0};
}
