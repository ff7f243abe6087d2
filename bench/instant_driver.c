/* A driver that does next to nothing, so that an instruction count shows only the cost of reaching it. */
#include "base/cuda_all.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters, bugprone-macro-parentheses) */
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) \
    CUresult name parameters                                               \
    {                                                                      \
        return CUDA_SUCCESS;                                               \
    }
#include "entry_points.inc"
/* NOLINTEND(misc-unused-parameters, bugprone-macro-parentheses) */
