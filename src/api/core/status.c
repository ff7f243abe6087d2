#include <cushim/status.h>

#include "api/core/message.h"
#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/table.h"

const char *cushim_error_message(void)
{
    return cushim_message_for_reading();
}

static const char *result_name(int code)
{
    const char *name = cushim_result_name(code);
    /* A driver that is newer than the headers may know the name. Ask it only if it is already loaded. */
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
        NAME(CUSHIM_ERROR_NO_COMPILER);
    default:
        return result_name(status);
    }
#undef NAME
}
