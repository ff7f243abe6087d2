/* What the tests of kernels that run from their PTX share. */
#pragma once

#include "support.h"

/* A fresh mock with these settings, started. */
void start_with(const char *settings);

/* The text of a file in kernels/, for free(). */
char *read_kernel_file(const char *name);
CUfunction kernel_in(const char *ptx, const char *name);

/* These queue one block of a kernel of errands.cu, and the second also waits for the context. */
void start_errand(const char *name, unsigned threads, CUdeviceptr to, CUdeviceptr from, int number, CUstream stream);
CUresult run_errand(const char *name, unsigned threads, CUdeviceptr to, CUdeviceptr from, int number);

CUdeviceptr unwritten(size_t size);
int int_at(CUdeviceptr address);

/* Keeps what is written to a descriptor between these two. The text is valid until the next capture ends. */
void begin_capture(int descriptor);
const char *end_capture(void);

/* Waits for the context, which must give this code. Gives what came on standard error, which the log must have too. */
const char *report_with(CUresult code);
