/* Text that grows. */
#pragma once

#include "image/error.h"

/** Zeroed, it is empty. After a failure it takes nothing more, so a writer need check only at the end. */
typedef struct {
    char *data; /**< terminated */
    size_t size, room;
    bool failed;
} link_text;

void cushim_text_add(link_text *text, const char *start, size_t length);
CUSHIM_PRINTF(2) void cushim_text_print(link_text *text, const char *format, ...);

/** If anything could not be added, this frees the text and fails. */
bool cushim_text_finish(link_text *text, cushim_code_error *error);
