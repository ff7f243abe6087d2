#include "ptx/ops/float/modifiers.h"

float_mode cushim_ptx_float_format(ptx_type type)
{
    static const float_mode formats[] = {
        [TYPE_F16] = FLOAT_F16,   [TYPE_F16X2] = FLOAT_F16 | FLOAT_PAIR,
        [TYPE_BF16] = FLOAT_BF16, [TYPE_BF16X2] = FLOAT_BF16 | FLOAT_PAIR,
        [TYPE_E4M3] = FLOAT_E4M3, [TYPE_E4M3X2] = FLOAT_E4M3 | FLOAT_PAIR,
        [TYPE_E5M2] = FLOAT_E5M2, [TYPE_E5M2X2] = FLOAT_E5M2 | FLOAT_PAIR,
        [TYPE_TF32] = FLOAT_TF32, [TYPE_F32] = FLOAT_F32,
        [TYPE_F64] = FLOAT_F64,
    };
    return formats[type];
}

float_mode cushim_ptx_take_float_type(ptx_statement *statement, ptx_type *type)
{
    *type = cushim_ptx_take_type(statement);
    float_mode mode = cushim_ptx_float_format(*type);
    cushim_ptx_require(statement, is_float_type(*type) && format_of(mode) <= FLOAT_BF16);
    return mode | take_flag(statement, ".ftz", FLOAT_FTZ);
}

float_mode cushim_ptx_bind_floats(ptx_statement *statement, size_t inputs)
{
    ptx_type type;
    float_mode mode = cushim_ptx_take_float_type(statement, &type);
    cushim_ptx_bind_plain(statement, type, inputs, type);
    return mode;
}

float_mode cushim_ptx_take_rounding(ptx_statement *statement, bool required)
{
    static const float_mode roundings[] = {ROUND_NEAREST, ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP};
    unsigned position = cushim_ptx_take_one_of(statement, ".rn .rz .rm .rp ");
    cushim_ptx_require(statement, position || !required);
    return roundings[position];
}

void cushim_ptx_emit_float(ptx_statement *statement, const float_shortcut *shortcuts, ptx_scalar *scalar,
                           float_mode mode)
{
    for (; shortcuts->handler; shortcuts++) {
        if (shortcuts->mode == mode) {
            cushim_ptx_emit_quick(statement, shortcuts->handler, 0);
            return;
        }
    }
    cushim_ptx_emit_scalar(statement, scalar, mode);
}
