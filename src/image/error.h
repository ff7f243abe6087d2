/* How a reader reports a failure. */
#pragma once

#include "image/code.h"
#include "os/compiler.h"

/** Fills in @p error, unless it is NULL. */
CUSHIM_PRINTF(4)
CUSHIM_COLD
void cushim_code_report(cushim_code_error *error, cushim_code_fault fault, size_t line, const char *format, ...);

/* Macros, so that compilers and analysers see that the result is false. */
#define FAIL_ON_LINE(error, fault, line, ...) (cushim_code_report(error, CUSHIM_CODE_##fault, line, __VA_ARGS__), false)
#define FAIL(error, fault, ...) FAIL_ON_LINE(error, fault, 0, __VA_ARGS__)
#define FAIL_NO_MEMORY(error) FAIL(error, NO_MEMORY, "there is not enough memory to read the image")

/** Fails if @p size is over CUSHIM_CODE_MAX_SIZE. */
bool cushim_code_check_size(uint64_t size, cushim_code_error *error);
