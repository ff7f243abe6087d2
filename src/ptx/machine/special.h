/* The special registers, such as %tid.x. */
#pragma once

#include "ptx/machine/quick.h"
#include "ptx/machine/state.h"

typedef struct {
    uint32_t index;
    bool is_constant; /**< it is the same in all threads of a launch */
    ptx_operand flags;
} ptx_special;

/** @p selector is ".x", for instance, or empty. False if there is no such register. */
bool cushim_ptx_find_special(const ptx_token *name, const ptx_token *selector, uint32_t *index);
ptx_special cushim_ptx_describe_special(uint32_t index);

uint64_t cushim_ptx_constant_special(const ptx_machine *machine, uint32_t index);
/** Sets operand 0 to the register whose index is the mode. */
extern const ptx_quick *const cushim_ptx_read_special;
