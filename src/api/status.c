#include <cushim/status.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/failure.h"
#include "loader/answers.h"

/* Not on the heap: freeing it would take a thread destructor, which crashes once a plugin is unloaded. */
static _Thread_local char message[4096];

static void append(const char *format, va_list arguments)
{
    static const char cut[] = "...";
    size_t used = strlen(message);
    int length = vsnprintf(message + used, sizeof message - used, format, arguments);
    if (length > 0 && (size_t)length >= sizeof message - used)
        memcpy(message + sizeof message - sizeof cut, cut, sizeof cut);
}

cushim_status cushim_fail(const char *call, cushim_status status, const char *format, ...)
{
    stpcpy(stpcpy(message, call), ": ");
    va_list arguments;
    va_start(arguments, format);
    append(format, arguments);
    va_end(arguments);
    return status;
}

void cushim_fail_append(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(format, arguments);
    va_end(arguments);
}

const char *cushim_error_message(void)
{
    return message;
}

const char *cushim_status_name(cushim_status status)
{
#define NAME(status) \
    case status:     \
        return #status
    switch (status) {
        NAME(CUSHIM_OK);
        NAME(CUSHIM_ERROR_NO_DRIVER);
        NAME(CUSHIM_ERROR_DRIVER_TOO_OLD);
        NAME(CUSHIM_ERROR_ARGUMENT);
        NAME(CUSHIM_ERROR_UNSUPPORTED);
        NAME(CUSHIM_ERROR_BAD_HANDLE);
        NAME(CUSHIM_ERROR_PEER_GONE);
        NAME(CUSHIM_ERROR_TIMEOUT);
        NAME(CUSHIM_ERROR_FORKED);
        NAME(CUSHIM_ERROR_SYSTEM);
    default: {
        const char *name = cushim_result_name(status);
        return name ? name : "an unknown status";
    }
    }
#undef NAME
}

int cushim_version(void)
{
    return CUSHIM_VERSION_NUMBER;
}
