/* Finding the PTX that goes with a cubin, so that its kernels can run. */
#pragma once

#include "image/fatbin.h"
#include "image/mock_only/facts.h"
#include "link/text.h"

typedef struct {
    cushim_code_image image; /**< a cubin, for the calls below */
    const void *fatbin;      /**< the validated fatbin that it came from, or NULL */
    size_t fatbin_size;
    unsigned gpu_arch;
    cushim_code_decoder *zstd;
} chosen_code;

/* PTX that is missing, damaged or unlike the cubin is passed over, so these fail only for lack of memory. */

/** Adds the PTX to the cubin's facts, with any variables that only it has, and the addresses in their initial values.
 */
bool cushim_attach_ptx(const chosen_code *code, cushim_code_facts *facts, cushim_code_error *error);

/** For a cubin that is yet to be linked. @p text stays empty if there is no PTX. */
bool cushim_find_part_ptx(const chosen_code *code, link_text *text, cushim_code_error *error);
