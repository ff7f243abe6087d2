#include "api/core/driver_log.h"

#include <stdlib.h>
#include <string.h>

#include "api/core/failure.h"
#include "loader/table.h"
#include "os/text.h"

/* The driver writes past the size that it is given when the log does not fit. So it gets room for the largest log that
 * it keeps, and there is more behind that. */
enum {
    LARGEST_LOG = 25600,
    SPARE_ROOM = 4096
};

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

/* The log also holds earlier failures, and the host's. Each failure ends with a line that names its call and its
 * result. This splits the text into lines, gives the first line of the last failure, and moves *end to just after that
 * failure. */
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

static void append_lines(char *text, const char *entry_point)
{
    char *end = text + strlen(text);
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

void cushim_driver_log_append(const char *entry_point)
{
    char *text = CU_HAS(cuLogsDumpToMemory) ? calloc(1, LARGEST_LOG + SPARE_ROOM) : NULL;
    size_t size = LARGEST_LOG;
    CUlogIterator position = atomic_load(&read_up_to);
    if (text && CU(cuLogsDumpToMemory)(&position, text, &size, 0) == CUDA_SUCCESS) {
        atomic_store(&read_up_to, position);
        append_lines(text, entry_point);
    }
    free(text);
}
