/* The PTX parser, which only the mock uses. It keeps the rules of image/code.h. */
#pragma once

#include "image/fatbin.h"
#include "image/mock_only/facts.h"
#include "image/mock_only/unsized.h"

/**
 * Read PTX as strictly as the JIT does: nothing is cleaned, and @p size excludes any terminator.
 *
 * It refuses stray bytes, a missing .version or .target, unbalanced braces, unknown directives and opcodes, and names
 * that are defined twice or never. It also refuses kernels and constants that are too large for any GPU. It does not
 * check operand types or modifiers, nor whether a driver or GPU can take the version or target. A byte-order mark gives
 * CUSHIM_CODE_NOT_AN_IMAGE.
 */
bool cushim_ptx_read(const void *text, size_t size, cushim_code_facts *facts, cushim_code_error *error);

/** The same checks for a module that is yet to be linked, and so may call any function that it declares .extern. */
bool cushim_ptx_check_part(const void *text, size_t size, cushim_code_error *error);

/** Whether PTX may call an external function of this name that no module defines. */
bool cushim_ptx_driver_provides(const char *name, size_t length);
