/* The families of instructions. Each has a table of the opcodes that it decodes. */
#pragma once

#include "ptx/decode/statement.h"

/** NULL-terminated. */
extern const ptx_opcode *const cushim_ptx_families[];
