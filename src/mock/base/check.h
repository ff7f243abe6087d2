/* The checks with which the mock's functions begin. Each returns from its function if it fails. */
#pragma once

#include "mock/implemented.h"

#define REQUIRE(condition, otherwise) \
    do {                              \
        if (!(condition))             \
            return (otherwise);       \
    } while (0)
#define ARGUMENT(condition) REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)
#define HANDLE(condition) REQUIRE(condition, CUDA_ERROR_INVALID_HANDLE)
#define ALLOCATED(condition) REQUIRE(condition, CUDA_ERROR_OUT_OF_MEMORY)
#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)
