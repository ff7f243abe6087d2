/*
 * Replaces each value by the sum of all the others. Every block must have added to the total before any reads it, so
 * the blocks wait for each other, which only a cooperative launch makes safe. In CUDA C:
 *
 *     for (i = thread; i < n; i += threads) atomicAdd(&state[0], values[i]);
 *     cooperative_groups::this_grid().sync();   // here by counting blocks in state[1]
 *     for (i = thread; i < n; i += threads) values[i] = state[0] - values[i];
 */
#pragma once

static const char cooperative_ptx[] =
    ".version 7.0\n"
    ".target sm_60\n"
    ".address_size 64\n"
    ".visible .entry sum_of_others(.param .u32 n, .param .u64 values, .param .u64 state)\n"
    "{\n"
    "    .reg .pred %p;\n"
    "    .reg .u32 %n, %i, %first, %block, %blocks, %width, %thread, %threads, %value, %total, %arrived;\n"
    "    .reg .u64 %values, %state, %at;\n"
    "    ld.param.u32 %n, [n];\n"
    "    ld.param.u64 %values, [values];\n"
    "    ld.param.u64 %state, [state];\n"
    "    mov.u32 %block, %ctaid.x;\n"
    "    mov.u32 %blocks, %nctaid.x;\n"
    "    mov.u32 %width, %ntid.x;\n"
    "    mov.u32 %thread, %tid.x;\n"
    "    mad.lo.u32 %first, %block, %width, %thread;\n"
    "    mul.lo.u32 %threads, %blocks, %width;\n"
    "    mov.u32 %i, %first;\n"
    "gather:\n"
    "    setp.ge.u32 %p, %i, %n;\n"
    "    @%p bra arrive;\n"
    "    mad.wide.u32 %at, %i, 4, %values;\n"
    "    ld.u32 %value, [%at];\n"
    "    red.add.u32 [%state], %value;\n"
    "    add.u32 %i, %i, %threads;\n"
    "    bra gather;\n"
    "arrive:\n"
    "    membar.gl;\n"
    "    bar.sync 0;\n"
    "    setp.ne.u32 %p, %thread, 0;\n"
    "    @%p bra leave;\n"
    "    red.add.u32 [%state+4], 1;\n"
    "wait:\n"
    "    ld.volatile.u32 %arrived, [%state+4];\n"
    "    setp.lt.u32 %p, %arrived, %blocks;\n"
    "    @%p bra wait;\n"
    "    membar.gl;\n"
    "leave:\n"
    "    bar.sync 0;\n"
    "    ld.volatile.u32 %total, [%state];\n"
    "    mov.u32 %i, %first;\n"
    "scatter:\n"
    "    setp.ge.u32 %p, %i, %n;\n"
    "    @%p ret;\n"
    "    mad.wide.u32 %at, %i, 4, %values;\n"
    "    ld.u32 %value, [%at];\n"
    "    sub.u32 %value, %total, %value;\n"
    "    st.u32 [%at], %value;\n"
    "    add.u32 %i, %i, %threads;\n"
    "    bra scatter;\n"
    "}\n";
