/* The code that each of a kernel's mistakes gives. */
#include "scene.h"

#include <stdio.h>

/* Runs one thread, whose register a holds the address of 64 zeroed bytes. */
static void see_outcome(const char *declarations, const char *statements)
{
    char ptx[2048];
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory = device(64);
    snprintf(ptx, sizeof ptx,
             ".version 8.0\n.target sm_90\n.address_size 64\n%s\n"
             ".visible .entry wrong(.param .u64 memory) {\n"
             ".reg .u32 r, s; .reg .u64 a, b; ld.param.u64 a, [memory]; ld.global.u32 r, [a]; ld.global.u64 b, [a+8];\n"
             "%s\nst.global.u32 [a], r; ret; }\n",
             declarations, statements);
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&function, module, "wrong"));
    MUST(launch(function, 1, 1, 0, NULL, (void *[]){&memory}));
    SEE(cuCtxSynchronize());
    SEE(cuMemAlloc(OUT(CUdeviceptr), 1));
}

CASE_ALONE(no_mistake)
{
    see_outcome("", "");
}

CASE_ALONE(null_pointer)
{
    see_outcome("", "ld.u32 r, [b];");
}

CASE_ALONE(far_outside_shared_memory)
{
    see_outcome(".shared .align 4 .b8 tile[64];", "mov.u32 s, tile; add.u32 s, s, r; ld.shared.u32 r, [s+500000];");
}

CASE_ALONE(far_outside_local_memory)
{
    see_outcome("", ".local .align 4 .b8 own[64]; .reg .u64 c; mov.u64 c, own; st.local.u32 [c], r; add.u64 c, c, b;"
                    "ld.local.u32 r, [c+5000000];");
}

CASE_ALONE(misaligned_in_global_memory)
{
    see_outcome("", "add.u64 b, b, a; ld.global.u32 r, [b+2];");
}

CASE_ALONE(misaligned_in_shared_memory)
{
    see_outcome(".shared .align 4 .b8 tile[64];", "mov.u32 s, tile; add.u32 s, s, r; ld.shared.u32 r, [s+2];");
}

CASE_ALONE(misaligned_atomic)
{
    see_outcome("", "add.u64 b, b, a; atom.global.add.u32 r, [b+2], 1;");
}

CASE_ALONE(atomic_in_local_memory)
{
    see_outcome("", ".local .align 4 .b8 own[64]; .reg .u64 c; mov.u64 c, own; st.local.u32 [c], r;"
                    "cvta.local.u64 c, c; st.volatile.global.u64 [a+16], c; ld.volatile.global.u64 c, [a+16];"
                    "atom.add.u32 r, [c], 1;");
}

CASE_ALONE(trap)
{
    see_outcome("", "trap;");
}

CASE_ALONE(failed_assertion)
{
    see_outcome(".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function,"
                ".param .b64 size);",
                "{ .param .b64 text; .param .b32 line; .param .b64 size; st.param.b64 [text], a;"
                "st.param.b32 [line], 1; st.param.b64 [size], 1; call __assertfail, (text, text, line, text, size); }");
}

CASE_ALONE(endless_recursion)
{
    see_outcome(".func (.param .b32 out) deeper(.param .b32 in) { .reg .u32 r, s; .reg .pred p; ld.param.u32 r, [in];"
                "setp.eq.u32 p, r, 100000000; @p bra done; add.u32 s, r, 1;"
                "{ .param .b32 x; .param .b32 y; st.param.b32 [x], s; call (y), deeper, (x); ld.param.b32 s, [y]; }"
                "mad.lo.u32 r, r, s, s; done: st.param.b32 [out], r; ret; }",
                "{ .param .b32 x; .param .b32 y; st.param.b32 [x], r; call (y), deeper, (x); ld.param.b32 r, [y]; }");
}

CASE_ALONE(barrier_for_a_part_of_a_warp)
{
    see_outcome("", "add.u32 s, r, 5; bar.arrive 1, s;");
}

static const char heap_ptx[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".extern .func (.param .b64 pointer) malloc(.param .b64 size);\n"
    ".visible .entry take(.param .u64 out, .param .u64 size) {\n"
    "  .reg .u64 a, b; ld.param.u64 b, [size];\n"
    "  { .param .b64 x; .param .b64 y; st.param.b64 [x], b; call (y), malloc, (x); ld.param.b64 b, [y]; }\n"
    "  ld.param.u64 a, [out]; st.global.u64 [a], b; ret;\n"
    "}\n";

static CUdeviceptr allocate_in_a_kernel(size_t size)
{
    CUmodule module;
    CUfunction function;
    CUdeviceptr out = device(sizeof out), pointer;
    MUST(cuModuleLoadData(&module, heap_ptx));
    MUST(cuModuleGetFunction(&function, module, "take"));
    MUST(launch(function, 1, 1, 0, NULL, (void *[]){&out, &size}));
    MUST(cuMemcpyDtoH(&pointer, out, sizeof pointer));
    return pointer;
}

CASE_ALONE(heap_has_a_limit)
{
    VALUE(allocate_in_a_kernel(9 * MIB) != 0);
    VALUE(allocate_in_a_kernel(5 * MIB) != 0);
    VALUE(allocate_in_a_kernel(5 * MIB) != 0);
    VALUE(allocate_in_a_kernel(1) % 16);
    VALUE(allocate_in_a_kernel(0) != 0);
    SEE(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 * MIB));
}

CASE_ALONE(heap_can_be_made_larger)
{
    SEE(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 * MIB));
    VALUE(allocate_in_a_kernel(20 * MIB) != 0);
}

CASE_ALONE(heap_memory_in_the_hosts_calls)
{
    CUdeviceptr pointer = allocate_in_a_kernel(64);
    SEE(cuMemcpyDtoH(OUT(int), pointer, sizeof(int)));
    SEE(cuMemsetD8(pointer, 0, 4));
    SEE(cuMemGetAddressRange(OUT(CUdeviceptr), OUT(size_t), pointer));
    SEE(cuMemFree(pointer));
}
