/* Runs each approximate instruction on enough inputs to use every segment of its table, and expects an H100's bits. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../shared/support.h"

enum {
    INPUTS = 65536,
    BLOCK = 256
};

typedef struct {
    const char *code; /**< sets y from x */
    uint32_t first, step;
    uint64_t hash;
} sweep;

#define ON_UPPER(instruction) "mov.b64 d, {y, x}; " instruction " d, d; mov.b64 {x, y}, d"
#define ON_HALF(instruction) "cvt.u16.u32 h, x; " instruction " h, h; cvt.u32.u16 y, h"

static const sweep sweeps[] = {
    {"rcp.approx.ftz.f32 y, x", 0x00000000, 65539, 0xc4033e6dc9075453},
    {"rsqrt.approx.ftz.f32 y, x", 0x00000000, 65539, 0x18193592f40e0f52},
    {"sqrt.approx.ftz.f32 y, x", 0x00000000, 65539, 0x91ef5a78bca9ffa9},
    {"ex2.approx.ftz.f32 y, x", 0x00000000, 65539, 0x2a4a0ad3cfe5166e},
    {"lg2.approx.ftz.f32 y, x", 0x00000000, 65539, 0xba545be6e587fb69},
    {"sin.approx.ftz.f32 y, x", 0x00000000, 65539, 0xda28f8138be196d9},
    {"cos.approx.ftz.f32 y, x", 0x00000000, 65539, 0x8bb3f4c09db58159},
    {"tanh.approx.f32 y, x", 0x00000000, 65539, 0x0969eb62860d0564},
    {"ex2.approx.ftz.f32 y, x", 0x3f800000, 127, 0x8ed3ada1e0ec824c},
    {"lg2.approx.ftz.f32 y, x", 0x3f800000, 127, 0x3f6d5b250edf6862},
    {"lg2.approx.ftz.f32 y, x", 0x3f7c0000, 4, 0xf077906a2bf8989d},
    {"sin.approx.ftz.f32 y, x", 0x32800000, 3329, 0x4b0daef86bec1dc2},
    {"tanh.approx.f32 y, x", 0x3b800000, 1424, 0xde1e116095011d7b},
    {ON_UPPER("rcp.approx.ftz.f64"), 0x3ff00000, 15, 0xd12c18faf521eaed},
    {ON_UPPER("rsqrt.approx.ftz.f64"), 0x3ff00000, 31, 0x12b6ba8cf32e56fe},
    {ON_HALF("ex2.approx.f16"), 0x00000000, 1, 0x80729ac6ad55e21a},
    {ON_HALF("ex2.approx.ftz.bf16"), 0x00000000, 1, 0x70809a4dea78138a},
    {ON_HALF("tanh.approx.f16"), 0x00000000, 1, 0xad1f254087177b9d},
    {ON_HALF("tanh.approx.bf16"), 0x00000000, 1, 0x0483e97475bf5a09},
};

#define KERNEL                                                                             \
    ".version 7.8\n.target sm_90\n.address_size 64\n"                                      \
    ".visible .entry sweep(.param .u64 results) {\n"                                       \
    ".reg .b16 h; .reg .b32 i, x, y; .reg .b64 d, place;\n"                                \
    "mov.u32 i, %%ctaid.x; mov.u32 x, %%tid.x; mad.lo.u32 i, i, %d, x;\n"                  \
    "mad.lo.u32 x, i, %" PRIu32 ", %" PRIu32 "; mov.u32 y, 0;\n"                           \
    "%s;\n"                                                                                \
    "ld.param.u64 place, [results]; mad.wide.u32 place, i, 4, place; st.b32 [place], y;\n" \
    "}\n"

static uint64_t hash_of_results(const sweep *inputs, CUdeviceptr memory)
{
    static uint32_t results[INPUTS];
    char ptx[1024];
    CUmodule module;
    CUfunction kernel;
    snprintf(ptx, sizeof ptx, KERNEL, BLOCK, inputs->step, inputs->first, inputs->code);
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&kernel, module, "sweep"));
    MUST(cuLaunchKernel(kernel, INPUTS / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, (void *[]){&memory}, NULL));
    MUST(cuMemcpyDtoH(results, memory, sizeof results));
    MUST(cuModuleUnload(module));

    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < INPUTS; i++)
        hash = (hash ^ results[i]) * 0x100000001b3;
    return hash;
}

int main(void)
{
    CUdeviceptr memory;
    open_sm_90();
    MUST(cuMemAlloc(&memory, INPUTS * sizeof(uint32_t)));
    size_t count = sizeof sweeps / sizeof *sweeps, matches = 0;
    for (const sweep *each = sweeps; each < sweeps + count; each++) {
        uint64_t hash = hash_of_results(each, memory);
        if (hash == each->hash)
            matches++;
        else
            printf("%s, from %#" PRIx32 ": the hash is %#" PRIx64 ", not %#" PRIx64 "\n", each->code, each->first, hash,
                   each->hash);
    }
    printf("%zu of %zu sweeps match\n", matches, count);
    MUST(cuMemFree(memory));
    MUST(cuDevicePrimaryCtxRelease(0));
    return matches == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
