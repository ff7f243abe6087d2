/* The program's own lists of symbols: the table of cushim_driver_use, and the overrides. */
#pragma once

#include <cushim/driver.h>

/* One block, names included, for free(). NULL when out of memory. */
cushim_symbol *cushim_symbol_list_copy(const cushim_symbol *list);

/* The first entry of that name, or NULL. The list may be NULL. */
const cushim_symbol *cushim_symbol_list_find(const cushim_symbol *list, const char *name);
