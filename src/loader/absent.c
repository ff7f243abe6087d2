#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/slot.h"

CUresult cushim_absent_call(void)
{
    return cushim_choice_is_made() ? CUSHIM_RESULT_NEWER_DRIVER : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cushim_absent_init(unsigned flags)
{
    if (cushim_choice_is_made())
        return CUSHIM_RESULT_NEWER_DRIVER;
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_NO_DEVICE;
}

CUresult cushim_absent_version(int *version)
{
    if (cushim_choice_is_made())
        return CUSHIM_RESULT_NEWER_DRIVER;
    if (!version)
        return CUDA_ERROR_INVALID_VALUE;
    *version = 0;
    return CUDA_SUCCESS;
}
