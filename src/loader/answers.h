/* The answers that the loader gives itself. generate.py wires each to its entry point. */
#pragma once

#include <stdbool.h>

#include "base/cuda_all.h"

/* For a call that resolved to nothing. With no driver, these answer as a driver with no GPU would. If the driver lacks
 * the symbol, they give 36. */
CUresult cushim_absent_call(void);
CUresult cushim_absent_init(unsigned flags);
CUresult cushim_absent_version(int *version);

/* The drop-in calls these in place of the driver's functions of the same names. */
CUresult cushim_answer_init(unsigned flags);
CUresult cushim_answer_error_name(CUresult code, const char **name);
CUresult cushim_answer_error_string(CUresult code, const char **text);
CUresult cushim_answer_proc_address(const char *base, void **function, int version, cuuint64_t flags);
CUresult cushim_answer_proc_address_v2(const char *base, void **function, int version, cuuint64_t flags,
                                       CUdriverProcAddressQueryResult *status);

/* Whether a cuInit through cushim has succeeded with the present driver. */
bool cushim_init_has_succeeded(void);

/* From the headers, without the driver. NULL for a code that they lack. */
const char *cushim_result_name(int code);
