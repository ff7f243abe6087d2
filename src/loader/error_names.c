#include "loader/answers.h"
#include "loader/table.h"

static CUresult answer(CUresult (*ask_driver)(CUresult, const char **), CUresult code, const char *own_text,
                       const char **text)
{
    if (!text)
        return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    if (ask_driver(code, text) == CUDA_SUCCESS && *text)
        return CUDA_SUCCESS;
    *text = own_text;
    return own_text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cushim_answer_error_name(CUresult code, const char **name)
{
    return answer(CU(cuGetErrorName), code, cushim_result_name((int)code), name);
}

/* Where the driver has no description the name stands in, which keeps a second table out of every program. */
CUresult cushim_answer_error_string(CUresult code, const char **text)
{
    const char *own_text = code == CUDA_ERROR_NO_DEVICE         ? "there is no GPU, or no driver for one"
                           : code == CUDA_ERROR_NOT_INITIALIZED ? "cuInit has not succeeded"
                           : code == CUSHIM_RESULT_NEWER_DRIVER ? "the driver is too old to have this call"
                                                                : cushim_result_name((int)code);
    return answer(CU(cuGetErrorString), code, own_text, text);
}
