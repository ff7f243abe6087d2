/* The options and logs of cuModuleLoadDataEx. */
#include "scene_ptx.h"

static void see_option(CUjit_option option, uintptr_t value)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 1, &option, &(void *){POINTER(value)}));
}

static void see_error_log(const char *text, size_t room)
{
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, POINTER(room)};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), text, 2, options, values));
    VALUE(strlen(log) > 0);
    VALUE(strlen(log) < room);
    VALUE((long long)(uintptr_t)values[1] - (long long)strlen(log));
}

CASE(options_that_are_missing)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 0, NULL, NULL));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 1, NULL, NULL));
}

CASE(options_in_and_out_of_range)
{
    see_option(CU_JIT_OPTIMIZATION_LEVEL, 0);
    see_option(CU_JIT_OPTIMIZATION_LEVEL, 9);
    see_option(CU_JIT_MAX_REGISTERS, 32);
    see_option(CU_JIT_TARGET_FROM_CUCONTEXT, 0);
    see_option(CU_JIT_TARGET, 90);
    see_option(CU_JIT_TARGET, 1);
    see_option(CU_JIT_GENERATE_LINE_INFO, 1);
    see_option(BAD_ENUM, 0);
}

CASE(options_that_are_wrong)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, NULL, NULL));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, &(CUjit_option){999}, OUT(void *)));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, &(CUjit_option){CU_JIT_OPTIMIZATION_LEVEL},
                           &(void *){POINTER(2)}));
}

CASE(error_log)
{
    see_error_log(kernels_ptx, 1024);
    see_error_log(".version 8.0\n.target sm_90\n.address_size 64\n.entry (", 1024);
    see_error_log(".version 99.0\n.target sm_90\n", 1024);
    see_error_log(".version 8.0\n.target sm_90\n.address_size 64\n.entry (", 8);
}

CASE(log_of_a_failed_load)
{
    char log[256] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, POINTER(sizeof log)};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD "junk", 2, options, values));
    VALUE(log[0] != 0);
    VALUE(values[1] != POINTER(sizeof log));
}

CASE(wall_time_and_information_log)
{
    char log[256] = "x";
    CUjit_option options[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_WALL_TIME};
    void *values[] = {log, POINTER(sizeof log), NULL};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 3, options, values));
    VALUE(strlen(log));
    VALUE((uintptr_t)values[1]);
}
