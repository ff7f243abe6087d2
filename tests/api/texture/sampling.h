/* Kernels that store the four channels of one sample. */
#pragma once

#define SAMPLER(name, instruction)                                                                   \
    ".visible .entry " name "(.param .u64 out, .param .u64 texture, .param .b32 x, .param .b32 y,\n" \
    "                         .param .b32 level) {\n"                                                \
    "  .reg .b32 u, v, w, r<4>; .reg .u64 a, t;\n"                                                   \
    "  ld.param.u64 a, [out]; ld.param.u64 t, [texture];\n"                                          \
    "  ld.param.b32 u, [x]; ld.param.b32 v, [y]; ld.param.b32 w, [level];\n" instruction ";\n"       \
    "  st.v4.b32 [a], {r0, r1, r2, r3}; ret; }\n"

/* Each takes (float4 or uint4 *out, texture, x, y, level). */
static const char sampling_ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n" SAMPLER(
    "floats", "tex.level.2d.v4.f32.f32 {r0, r1, r2, r3}, [t, {u, v}], w")
    SAMPLER("integers", "tex.2d.v4.u32.f32 {r0, r1, r2, r3}, [t, {u, v}]")
        SAMPLER("by_index", "tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [t, {u}]");
