#include "loader/symbol_list.h"

#include <stdlib.h>

#include "os/text.h"

cushim_symbol *cushim_symbol_list_copy(const cushim_symbol *list)
{
    size_t count = 0, name_bytes = 0;
    for (; list[count].name; count++)
        name_bytes += strlen(list[count].name) + 1;

    cushim_symbol *copy = malloc((count + 1) * sizeof *copy + name_bytes);
    if (!copy)
        return NULL;
    char *name = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = (cushim_symbol){name, list[i].function};
        name = stpcpy(name, list[i].name) + 1;
    }
    copy[count] = (cushim_symbol){0};
    return copy;
}

const cushim_symbol *cushim_symbol_list_find(const cushim_symbol *list, const char *name)
{
    for (; list && list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list;
    return NULL;
}
