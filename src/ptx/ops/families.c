#include "ptx/ops/families.h"

/* clang-format off */
#define FAMILIES(X) \
    X(move) \
    X(load_store) \
    X(integer_arithmetic) \
    X(logic) \
    X(float_arithmetic) \
    X(float_compare) \
    X(integer_convert) \
    X(float_convert) \
    X(control) \
    X(call) \
    X(warp) \
    X(bit) \
    X(carry) \
    X(float_function) \
    X(atomic) \
    X(mbarrier) \
    X(async_copy) \
    X(video) \
    X(fetch) \
    X(query) \
    X(surface) \
    X(tile) \
    X(mma) \
    X(wmma)
/* clang-format on */

#define DECLARE(family) extern const ptx_opcode cushim_ptx_##family##_opcodes[];
#define LIST(family) cushim_ptx_##family##_opcodes,

FAMILIES(DECLARE)

const ptx_opcode *const cushim_ptx_families[] = {FAMILIES(LIST) NULL};
