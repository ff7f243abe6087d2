/* The JIT's part: choosing code from an image, refusing what the driver would, and writing the logs. */
#pragma once

#include "mock/base/check.h"
#include "ptx/read.h"

struct jit_options {
    unsigned count;
    CUjit_option *options;
    void **values;
};

/* Reads an image as the driver would, and writes the logs that the options ask for. Text must have a terminator after
 * its @p size bytes. */
CUresult cushim_mock_compile(const void *image, size_t size, struct jit_options jit, cushim_code_facts *facts);
/* For an image that came with no size. Gives its bytes, out of any wrapper, and the size that they claim. */
const void *cushim_mock_unwrap_image(const void *image, size_t *size);
/* Gives the file's bytes with a terminator after them. The caller frees them. */
CUresult cushim_mock_read_file(const char *path, char **bytes, size_t *size);
