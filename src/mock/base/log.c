#include "mock/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mock/base/size.h"
#include "os/text.h"

static char lines[100][2048]; /* a report's line can hold several long names */
static unsigned written;

CUresult cushim_mock_log(CUresult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines[written++ % COUNT(lines)], sizeof lines[0], format, arguments);
    va_end(arguments);
    return result;
}

void cushim_mock_reset_log(void)
{
    written = 0;
}

CUresult cushim_mock_cuLogsCurrent(CUlogIterator *iterator, unsigned flags)
{
    (void)flags;
    ARGUMENT(iterator);
    *iterator = written;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLogsDumpToMemory(CUlogIterator *iterator, char *buffer, size_t *size, unsigned flags)
{
    static const char prefix[] = "[CUDA][E] ";
    static const char notice[] =
        "Older lines are left out: they do not fit in this buffer. This line may not fit either.\n";
    ARGUMENT(buffer && size && *size && flags == 0);
    unsigned wanted = (unsigned)smaller(iterator && *iterator <= written ? written - *iterator : written, COUNT(lines));

    /* If the buffer is too short for all the lines, it gets the newest. */
    unsigned first = written;
    for (size_t needed = 1; written - first < wanted; first--) {
        needed += sizeof prefix + strlen(lines[(first - 1) % COUNT(lines)]);
        if (needed > *size)
            break;
    }
    /* As in the driver, the notice's length is not counted, so the text can run past the end of the buffer. */
    char *end = stpcpy(buffer, first != written && written - first < wanted ? notice : "");
    for (unsigned i = first; i != written; i++)
        end = stpcpy(stpcpy(stpcpy(end, prefix), lines[i % COUNT(lines)]), "\n");
    *size = (size_t)(end - buffer);
    if (iterator)
        *iterator = written;
    return CUDA_SUCCESS;
}
