/* Writing the modules of a link as one PTX module. */
#pragma once

#include "link/symbols.h"

/**
 * Appends the text of a resolved set. Each symbol is declared where it is first named, and defined once. The first
 * module keeps its line numbers, and debug sections are left out.
 */
void cushim_link_merge(const link_set *set, link_text *text);
