#include "api/core/failure.h"

#include <stdarg.h>

#include "api/core/hints.h"
#include "api/core/message.h"
#include "loader/table.h"
#include "os/text.h"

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
    /* If this thread has no buffer, the start of the message was lost, and the end alone would mislead. */
    char *message = cushim_message_being_written();
    if (!message)
        return;
    va_list arguments;
    va_start(arguments, format);
    append(message, format, arguments);
    va_end(arguments);
}

cushim_status cushim_fail_forked(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_FORKED,
                       "this process was forked after the driver was initialised, and cannot use it: fork before the "
                       "first GPU call, or exec in the child");
}

cushim_status cushim_fail_with_hint(const char *call, const char *entry_point, int result, const char *hint)
{
    if (result == CUSHIM_RESULT_NEWER_DRIVER) {
        int version = cushim_driver_version();
        return cushim_fail(call, CUSHIM_ERROR_DRIVER_TOO_OLD, "driver %d.%d lacks %s: update the driver",
                           version / 1000, version % 1000 / 10, entry_point);
    }
    cushim_fail(call, result, "%s gave %s (%d)", entry_point, cushim_status_name(result), result);
    if (hint)
        cushim_fail_append(": %s", hint);
    return result;
}

cushim_status cushim_fail_driver(const char *call, const char *entry_point, int result)
{
    return cushim_fail_with_hint(call, entry_point, result, cushim_hint(result));
}
