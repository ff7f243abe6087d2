/* The options that NVRTC is given: the user's, and then cushim's. */
#pragma once

#include "api/compile/nvrtc.h"
#include "os/driver_files.h"

struct cushim_compile_options {
    int count, header_count;
    char arch[32], headers[CUSHIM_MOST_HEADER_FOLDERS][CUSHIM_PATH_SIZE + 64];
    const char *list[];
};

/* @p users ends in NULL, or is NULL. Without @p wants_cubin only PTX is asked for. Pass the result to free(). */
cushim_status cushim_compile_options(const char *call, const struct cushim_nvrtc *nvrtc, const char *const *users,
                                     bool wants_cubin, struct cushim_compile_options **options);
