/* The JIT's part: choosing code from an image, refusing what the driver would, and writing the logs. */
#pragma once

#include "link/companion.h"
#include "mock/base/check.h"
#include "ptx/read.h"

struct jit_options {
    unsigned count;
    CUjit_option *options;
    void **values;
};

struct jit_log {
    char *buffer;
    unsigned room;  /* 0 if no log is wanted */
    void **written; /* the option that gave the room, and is to get the length */
};

struct jit_request {
    struct jit_log information, errors;
    unsigned arch; /* the GPU's, unless the options name another, which need not exist */
};

/* Reads an image as the driver would, and writes the logs that the options ask for. Text must have a terminator after
 * its @p size bytes. */
CUresult cushim_mock_compile(const void *image, size_t size, struct jit_options jit, cushim_code_facts *facts);

/* The steps of that, which the linker also takes. */
CUresult cushim_mock_read_jit_options(struct jit_options jit, struct jit_request *request);
/* Finds the PTX or the cubin to use, and checks the header of PTX. Free the code's image even on failure. */
CUresult cushim_mock_choose_code(const void *image, size_t size, unsigned arch, chosen_code *code,
                                 cushim_code_error *error);
CUresult cushim_mock_check_machine(cushim_code_target target, unsigned arch, cushim_code_error *error);
void cushim_mock_write_jit_log(struct jit_log log, const char *text);
/* Writes the error to this log and the driver's, and gives the call's result. */
CUresult cushim_mock_report_code_error(CUresult result, const cushim_code_error *error, struct jit_log log);

/* For an image that came with no size. Gives its bytes, out of any wrapper, and the size that they claim. */
const void *cushim_mock_unwrap_image(const void *image, size_t *size);
/* Gives the file's bytes with a terminator after them. The caller frees them. */
CUresult cushim_mock_read_file(const char *path, char **bytes, size_t *size);
