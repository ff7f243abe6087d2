#include "mock/base/trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "os/file.h"

static int trace_fd = -1;

bool cushim_mock_open_trace(const char *path)
{
    /* A program's children inherit the setting and write to the same file, so each process appends. */
    trace_fd = cushim_file_open_to_append(path);
    return trace_fd >= 0;
}

void cushim_mock_close_trace(void)
{
    if (trace_fd >= 0)
        cushim_descriptor_close(trace_fd);
    trace_fd = -1;
}

bool cushim_mock_is_tracing(void)
{
    return trace_fd >= 0;
}

void cushim_mock_trace(const char *format, ...)
{
    if (trace_fd < 0)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (cushim_file_write(trace_fd, line, length) < 0) {
        perror("cushim mock: the trace ends here");
        cushim_mock_close_trace();
    }
}
