/* Libraries. A library is an image that becomes a module in each context where it is used. */
#pragma once

#include "mock/code/function.h"

/* As cushim_mock_function, but the handle may also be a library's kernel, which gives its function in the context. */
CUresult cushim_mock_function_in(struct context *context, CUfunction handle, struct function **function);
