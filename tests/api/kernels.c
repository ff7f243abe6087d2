#include "api/kernels.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char kernels_ptx[] = ".version 7.0\n"
                           ".target sm_52\n"
                           ".address_size 64\n"
                           ".visible .global .align 4 .u32 counter = 7;\n"
                           ".extern .shared .align 4 .b8 dynamic[];\n"
                           ".visible .entry add(.param .u64 data, .param .u32 length, .param .u32 amount)\n"
                           "{\n"
                           "    .reg .pred %p;\n"
                           "    .reg .u32 %r<6>;\n"
                           "    .reg .u64 %a;\n"
                           "    mov.u32 %r0, %ctaid.x;\n"
                           "    mov.u32 %r1, %ntid.x;\n"
                           "    mov.u32 %r2, %tid.x;\n"
                           "    mad.lo.u32 %r3, %r0, %r1, %r2;\n"
                           "    ld.param.u32 %r4, [length];\n"
                           "    setp.ge.u32 %p, %r3, %r4;\n"
                           "    @%p ret;\n"
                           "    ld.param.u64 %a, [data];\n"
                           "    ld.param.u32 %r5, [amount];\n"
                           "    mad.wide.u32 %a, %r3, 4, %a;\n"
                           "    red.add.u32 [%a], %r5;\n"
                           "    ret;\n"
                           "}\n"
                           ".visible .entry nothing()\n"
                           "{\n"
                           "    ret;\n"
                           "}\n"
                           ".visible .entry mixed(.param .u8 tiny, .param .u16 small, .param .align 8 .b8 triple[24],\n"
                           "                      .param .f64 large, .param .u64 sum)\n"
                           "{\n"
                           "    .reg .u32 %r<2>;\n"
                           "    .reg .f64 %d<2>;\n"
                           "    .reg .u64 %a;\n"
                           "    ld.param.u8 %r0, [tiny];\n"
                           "    ld.param.u16 %r1, [small];\n"
                           "    add.u32 %r0, %r0, %r1;\n"
                           "    cvt.rn.f64.u32 %d0, %r0;\n"
                           "    ld.param.f64 %d1, [triple];\n"
                           "    add.f64 %d0, %d0, %d1;\n"
                           "    ld.param.f64 %d1, [triple+8];\n"
                           "    add.f64 %d0, %d0, %d1;\n"
                           "    ld.param.f64 %d1, [triple+16];\n"
                           "    add.f64 %d0, %d0, %d1;\n"
                           "    ld.param.f64 %d1, [large];\n"
                           "    add.f64 %d0, %d0, %d1;\n"
                           "    ld.param.u64 %a, [sum];\n"
                           "    st.f64 [%a], %d0;\n"
                           "    ret;\n"
                           "}\n"
                           ".visible .entry shared_edge(.param .u64 out, .param .u32 bytes)\n"
                           "{\n"
                           "    .shared .align 4 .b8 fixed[1024];\n"
                           "    .reg .u32 %r<3>;\n"
                           "    .reg .u64 %a;\n"
                           "    ld.param.u32 %r0, [bytes];\n"
                           "    mov.u32 %r1, dynamic;\n"
                           "    add.u32 %r1, %r1, %r0;\n"
                           "    st.volatile.shared.u32 [%r1+-4], %r0;\n"
                           "    ld.volatile.shared.u32 %r2, [%r1+-4];\n"
                           "    st.volatile.shared.u32 [fixed], %r2;\n"
                           "    ld.volatile.shared.u32 %r2, [fixed];\n"
                           "    ld.param.u64 %a, [out];\n"
                           "    st.u32 [%a], %r2;\n"
                           "    ret;\n"
                           "}\n"
                           ".visible .entry bounded()\n"
                           ".maxntid 128, 1, 1\n"
                           "{\n"
                           "    ret;\n"
                           "}\n"
                           ".visible .entry count()\n"
                           "{\n"
                           "    red.global.add.u32 [counter], 1;\n"
                           "    ret;\n"
                           "}\n";

cushim_module *load_kernels(cushim_device *device)
{
    cushim_module *module;
    assert_ok(cushim_module_load(device, kernels_ptx, strlen(kernels_ptx), &module));
    return module;
}

cushim_kernel *find_kernel(cushim_module *module, const char *name)
{
    cushim_kernel *kernel;
    assert_ok(cushim_module_kernel(module, name, &kernel));
    return kernel;
}

cushim_buffer *zeroed_buffer(cushim_memory_kind kind, size_t size)
{
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_create(rig.device, kind, size, &buffer));
    assert_ok(cushim_buffer_fill(buffer, 0, size, 0, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    return buffer;
}

unsigned read_word(const cushim_buffer *buffer, size_t index)
{
    unsigned word = 0;
    assert_ok(cushim_buffer_read(buffer, index * sizeof word, &word, sizeof word, rig.stream));
    return word;
}

cushim_launch_config one_block(unsigned threads)
{
    return (cushim_launch_config){.grid = {.x = 1}, .block = {.x = threads}, .stream = rig.stream};
}

const char *fixture_path(const char *name)
{
    static char path[PATH_MAX];
    const char *folder = getenv("IMAGE_FIXTURES");
    assert_non_null(folder);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

char *read_fixture(const char *name, size_t *size)
{
    enum {
        LARGER_THAN_ANY = 1 << 20
    };
    FILE *file = fopen(fixture_path(name), "rb");
    char *bytes = calloc(1, LARGER_THAN_ANY);
    *size = file && bytes ? fread(bytes, 1, LARGER_THAN_ANY, file) : 0;
    if (file)
        fclose(file);
    assert_in_range(*size, 1, LARGER_THAN_ANY - 1);
    return bytes;
}

bool is_mapped(cushim_address address)
{
    unsigned type;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
}

cushim_module *load_empty_kernel(cushim_device *device, const char *version, const char *directives)
{
    char ptx[256];
    cushim_module *module;
    int size = snprintf(ptx, sizeof ptx, ".version %s\n.target sm_90\n.address_size 64\n.entry k() %s { ret; }\n",
                        version, directives);
    assert_ok(cushim_module_load(device, ptx, (size_t)size, &module));
    return module;
}
