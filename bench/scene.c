#include "scene.h"

#include <stdio.h>
#include <stdlib.h>

/* target[index] = value */
const char store_ptx[] = ".version 7.0\n"
                         ".target sm_52\n"
                         ".address_size 64\n"
                         ".visible .entry store(.param .u64 target, .param .u32 index, .param .f32 value)\n"
                         "{\n"
                         "    .reg .u64 %at;\n"
                         "    .reg .u32 %index;\n"
                         "    .reg .f32 %value;\n"
                         "    ld.param.u64 %at, [target];\n"
                         "    ld.param.u32 %index, [index];\n"
                         "    ld.param.f32 %value, [value];\n"
                         "    mad.wide.u32 %at, %index, 4, %at;\n"
                         "    st.global.f32 [%at], %value;\n"
                         "    ret;\n"
                         "}\n";

struct scene scene = {.value = 1, .arguments = {&scene.address, &scene.index, &scene.value}};

void open_scene(void)
{
    if (!cushim_available()) {
        fprintf(stderr, "%s\n", cushim_error_message());
        exit(BENCH_SKIPPED);
    }
    MUST(cushim_device_open(0, &scene.device));
    MUST(cuCtxSetCurrent(cushim_device_native(scene.device)));
    MUST(cushim_stream_create(scene.device, NULL, &scene.stream));
    MUST(cushim_module_load(scene.device, store_ptx, sizeof store_ptx, &scene.module));
    MUST(cushim_module_kernel(scene.module, "store", &scene.kernel));
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, sizeof scene.value, &scene.target));
    scene.function = cushim_kernel_native(scene.kernel);
    scene.address = cushim_buffer_address(scene.target);
}

void close_scene(void)
{
    MUST(cushim_stream_destroy(scene.device, scene.stream));
    MUST(cushim_buffer_destroy(scene.target));
    MUST(cushim_module_destroy(scene.module));
    MUST(cuCtxSetCurrent(NULL));
    MUST(cushim_device_close(scene.device));
}
