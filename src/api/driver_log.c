#include "api/driver_log.h"

#include <string.h>

#include "api/failure.h"
#include "loader/table.h"

static _Atomic CUlogIterator read_up_to;

void cushim_driver_log_skip(void)
{
    CUlogIterator end = 0;
    if (CU(cuLogsCurrent)(&end, 0) == CUDA_SUCCESS)
        atomic_store(&read_up_to, end);
}

/* A line starts with its time, thread and level, each in brackets. */
static const char *without_stamps(const char *line)
{
    for (const char *close; *line == '[' && (close = strchr(line, ']'));)
        line = close + 1;
    return line + strspn(line, " ");
}

static bool names(const char *line, const char *entry_point)
{
    return memmem(line, strlen(line), entry_point, strcspn(entry_point, "_")) != NULL;
}

/* The host's failures, and earlier ones, are in the same log. Each ends with a line that names its call and its result.
 * Splits the text into strings, and gives the first of those about the last failure; *end is cut to follow them. */
static char *last_failure(char *text, char **end, const char *entry_point)
{
    char *limit = *end, *first = text, *next_first = text;
    for (char *line = text; line < limit; line += strlen(line) + 1) {
        line[strcspn(line, "\n")] = '\0';
        first = next_first;
        *end = limit;
        if (strstr(line, " (CUDA_ERROR_")) {
            *end = names(line, entry_point) ? line : first;
            next_first = line + strlen(line) + 1;
        }
    }
    return first;
}

void cushim_driver_log_append(const char *entry_point)
{
    char text[2048] = "";
    size_t size = sizeof text - 1;
    CUlogIterator position = atomic_load(&read_up_to);
    if (CU(cuLogsDumpToMemory)(&position, text, &size, 0) != CUDA_SUCCESS)
        return;
    atomic_store(&read_up_to, position);

    char *end = text + strnlen(text, sizeof text - 1);
    bool any = false;
    for (char *line = last_failure(text, &end, entry_point); line < end; line += strlen(line) + 1) {
        if (*without_stamps(line) == '\0')
            continue;
        cushim_fail_append("%s%s", any ? "; " : " (the driver's log: ", without_stamps(line));
        any = true;
    }
    if (any)
        cushim_fail_append(")");
}
