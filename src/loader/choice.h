/* Which driver this copy of cushim uses: a table, a library given by path, or the one that the search finds. */
#pragma once

#include <cushim/driver.h>

#include "loader/report.h"

/* Both search for the driver, unless a search has just failed. Neither changes errno. */
bool cushim_choice_has_driver(void);
cushim_function cushim_choice_resolve(const char *exact_name);

/* Whether there is a driver already. It never searches. */
bool cushim_choice_is_made(void);

/* The library that calls go to. NULL for a table, or while none is loaded. */
void *cushim_choice_library(void);

/* Searches again unless there is a driver already. */
bool cushim_choice_search(struct cushim_report *report);

/* Call this with the result of a library's cuInit. If the result shows a misfit (see misfit.h) and the choice is not
 * final, the next driver takes its place. True if the choice is no longer this library. */
bool cushim_choice_move_past(void *library, int init_result);

/* Keeps the present driver for good. Call it once the program holds function pointers into that library. */
void cushim_choice_make_final(void);

/* A change leaves the slots as they were: follow it with cushim_table_reset. The lists are taken over, and may be NULL.
 */
void cushim_choice_set_library(void *library);
void cushim_choice_set_table(cushim_symbol *symbols);
void cushim_choice_set_overrides(cushim_symbol *symbols);

bool cushim_choice_has_table(void);
bool cushim_choice_has_lists(void);

/* Whether the overrides or the table have the name. An entry may hold NULL, which hides the symbol. */
bool cushim_choice_listed(const char *exact_name, cushim_function *function);
