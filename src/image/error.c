#include "image/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void cushim_code_report(cushim_code_error *error, cushim_code_fault fault, size_t line, const char *format, ...)
{
    if (!error)
        return;
    error->fault = fault;
    error->unrecognised = false;
    error->line = line;
    size_t used = line ? (size_t)snprintf(error->text, sizeof error->text, "line %zu of the PTX: ", line) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);

    /* The text quotes the input, and ends up on terminals and in logs. */
    for (char *c = error->text; *c; c++) {
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    }
}

bool cushim_code_check_size(uint64_t size, cushim_code_error *error)
{
    return size <= CUSHIM_CODE_MAX_SIZE ||
           FAIL(error, TOO_LARGE, "the image has %" PRIu64 " bytes and the limit is %zu: check its size, or split it",
                size, CUSHIM_CODE_MAX_SIZE);
}
