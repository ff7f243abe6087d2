#include "link/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(link_text *text, size_t length)
{
    text->failed |= length > CUSHIM_CODE_MAX_SIZE - text->size;
    if (text->failed || text->size + length < text->room)
        return !text->failed;
    size_t room = 2 * (text->size + length) + 64;
    char *data = realloc(text->data, room);
    if (data)
        *text = (link_text){data, text->size, room, false};
    text->failed = !data;
    return data != NULL;
}

void cushim_text_add(link_text *text, const char *start, size_t length)
{
    if (!make_room(text, length))
        return;
    memcpy(text->data + text->size, start, length);
    text->size += length;
    text->data[text->size] = '\0';
}

void cushim_text_print(link_text *text, const char *format, ...)
{
    /* If the first try does not fit, it has measured the text for the second. */
    for (size_t length = 0; make_room(text, length);) {
        va_list arguments;
        va_start(arguments, format);
        size_t room = text->room - text->size;
        length = (size_t)vsnprintf(text->data + text->size, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            text->size += length;
            return;
        }
    }
}

bool cushim_text_finish(link_text *text, cushim_code_error *error)
{
    cushim_text_add(text, "", 0);
    if (!text->failed)
        return true;
    free(text->data);
    *text = (link_text){0};
    return FAIL_NO_MEMORY(error);
}
