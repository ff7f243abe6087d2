/* The profiler's entry points. Some packages of the headers leave cudaProfiler.h out, yet the driver exports them. */
#pragma once

#if __has_include(<cudaProfiler.h>)
#include <cudaProfiler.h>
#else
typedef unsigned int CUoutput_mode;
CUresult cuProfilerInitialize(const char *settings_path, const char *output_path, CUoutput_mode format);
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);
#endif
