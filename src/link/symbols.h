/* The modules of a link, and which of their declarations stand for the same function or variable. */
#pragma once

#include "base/index.h"
#include "link/outline.h"
#include "link/text.h"

typedef struct link_part {
    struct link_part *next;
    char *name, *text;
    ptx_outline outline;
    size_t number;
    bool is_machine_code; /**< the text only lists the symbols of a cubin */
    bool is_needed;
} link_part;

typedef struct {
    link_part *part;
    const outline_item *item;
} link_mention;

typedef struct link_symbol {
    struct cushim_link link;
    const link_part *scope; /**< NULL if every module sees it */
    link_mention first, definition;
    bool is_renamed, is_reached;
    struct link_symbol *next_reached;
} link_symbol;

/** Zeroed, it is empty. It must not be moved. A call that fails has written to the log, or else has run out of memory.
 */
typedef struct {
    link_part *first, *last;
    struct cushim_index symbols;
    link_text log;      /**< a line for each error, in the words of NVIDIA's linker, which programs look for */
    bool runs_from_ptx; /**< once resolved: it has no kernel, or one in PTX, and none of those calls machine code */
} link_set;

/** @p text must have passed cushim_ptx_check_part. The set takes it over, even on failure. */
bool cushim_link_add(link_set *set, const char *name, link_text text, bool is_machine_code);

/** Checks that all that is needed is defined, and decides which local symbols get new names. Add nothing after it. */
bool cushim_link_resolve(link_set *set);

/** What this name stands for in the module, or NULL. */
link_symbol *cushim_link_find(const link_set *set, const link_part *part, const ptx_token *name);

void cushim_link_free(link_set *set);
