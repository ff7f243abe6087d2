/* What copies do to an mbarrier, for one lane. */
#pragma once

#include "ptx/machine/access.h"

void cushim_ptx_complete_bytes(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                               uint64_t address, uint32_t bytes);
/** A count of 0 only passes on what the lane has written. */
void cushim_ptx_arrive(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, uint32_t count);
