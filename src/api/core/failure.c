/* Turning the driver's codes into messages that a user can act on. */
#include "api/core/failure.h"

#include "api/core/hints.h"
#include "loader/table.h"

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
