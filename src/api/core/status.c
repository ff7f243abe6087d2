#include <cushim/status.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/core/failure.h"
#include "api/core/message.h"
#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/table.h"

static void append(char *message, const char *format, va_list arguments)
{
    static const char cut[] = "...";
    size_t used = strlen(message), room = CUSHIM_MESSAGE_SIZE - used;
    int length = vsnprintf(message + used, room, format, arguments);
    if (length > 0 && (size_t)length >= room)
        memcpy(message + CUSHIM_MESSAGE_SIZE - sizeof cut, cut, sizeof cut);
}

cushim_status cushim_fail(const char *call, cushim_status status, const char *format, ...)
{
    char *message = cushim_message_for_writing();
    if (!message)
        return status;
    stpcpy(stpcpy(message, call), ": ");
    va_list arguments;
    va_start(arguments, format);
    append(message, format, arguments);
    va_end(arguments);
    return status;
}

void cushim_fail_append(const char *format, ...)
{
    /* Without a buffer the start of the message was lost, and its end alone would mislead. */
    char *message = cushim_message_being_written();
    if (!message)
        return;
    va_list arguments;
    va_start(arguments, format);
    append(message, format, arguments);
    va_end(arguments);
}

const char *cushim_error_message(void)
{
    return cushim_message_for_reading();
}

static const char *result_name(int code)
{
    const char *name = cushim_result_name(code);
    /* A driver may be newer than the headers. None is loaded just to ask it. */
    if (!name && code > 0 && cushim_choice_is_made() && CU(cuGetErrorName)((CUresult)code, &name) != CUDA_SUCCESS)
        name = NULL;
    return name ? name : "an unknown status";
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
    default:
        return result_name(status);
    }
#undef NAME
}

int cushim_version(void)
{
    return CUSHIM_VERSION_NUMBER;
}
