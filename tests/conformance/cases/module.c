/* Loading modules from memory and files, and finding things in them. */
#include "../scene.h"

#include <stdio.h>

#define FIXTURE(name) FIXTURE_FOLDER "/" name

static char *read_image(const char *path)
{
    char *image = pageable(64 * KIB);
    FILE *file = fopen(path, "rbe");
    if (!file || fread(image, 1, 64 * KIB, file) == 0)
        abort();
    fclose(file);
    return image;
}

static void see_global(CUmodule module, const char *name, size_t shown)
{
    CUdeviceptr address;
    size_t size;
    if (SEE(cuModuleGetGlobal(&address, &size, module, name)) != CUDA_SUCCESS)
        return;
    VALUE(size);
    see_bytes(address, shown);
}

static void see_contents(CUmodule module)
{
    CUfunction function;
    MUST(cuModuleGetFunction(&function, module, "reverse"));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, function));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function));
    SEE(cuModuleGetFunction(&function, module, "absent"));
    see_global(module, "counter", 4);
    see_global(module, "scratch", 256);
    see_global(module, "coefficients", 16);
    see_global(module, "managed_total", 4);
    MUST(cuModuleGetFunction(&function, module, "nothing"));
    SEE(launch(function, 1, 1, 0, NULL, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuModuleUnload(module));
}

static void see_image(const char *path)
{
    CUmodule module;
    if (SEE(cuModuleLoadData(&module, read_image(path))) == CUDA_SUCCESS)
        see_contents(module);
}

static void see_damaged(const char *path, size_t offset, char byte)
{
    char *image = read_image(path);
    image[offset] = byte;
    SEE(cuModuleLoadData(OUT(CUmodule), image));
}

static void see_option(CUjit_option option, uintptr_t value)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 1, &option, &(void *){POINTER(value)}));
}

static void see_error_log(const char *text, size_t room)
{
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, POINTER(room)};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), text, 2, options, values));
    VALUE(strlen(log) > 0);
    VALUE(strlen(log) < room);
    VALUE((long long)(uintptr_t)values[1] - (long long)strlen(log));
}

CASE(null_arguments)
{
    SEE(cuModuleLoadData(NULL, kernels_ptx));
    SEE(cuModuleLoadData(OUT(CUmodule), NULL));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), NULL, 0, NULL, NULL));
    SEE(cuModuleLoad(OUT(CUmodule), NULL));
    SEE(cuModuleLoad(NULL, FIXTURE("sm_90.cubin")));
    SEE(cuModuleLoadFatBinary(OUT(CUmodule), NULL));
    SEE(cuModuleUnload(NULL));
}

CASE(finding_functions)
{
    CUmodule module = new_module();
    CUfunction first = NULL;
    SEE(cuModuleGetFunction(&first, module, "fill"));
    SAME(CUfunction, cuModuleGetFunction(&out, module, "fill"), first);
    SAME(CUfunction, cuModuleGetFunction(&out, new_module(), "fill"), first);
    SAME(CUmodule, cuFuncGetModule(&out, first), module);
}

CASE(finding_what_is_not_a_kernel)
{
    static const char *const names[] = {"absent", "", "Fill", "fil", "helper", "answer"};
    CUmodule module = new_module();
    for (size_t i = 0; i < COUNT(names); i++)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, names[i]));
}

CASE(finding_a_function_with_null_arguments)
{
    CUmodule module = new_module();
    SEE(cuModuleGetFunction(NULL, module, "fill"));
    SEE(cuModuleGetFunction(OUT(CUfunction), NULL, "fill"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, NULL));
    SEE(cuFuncGetModule(OUT(CUmodule), NULL));
    SEE(cuFuncGetModule(NULL, kernel("noop")));
}

CASE(globals_have_their_initial_values)
{
    CUmodule module = new_module();
    see_global(module, "answer", 4);
    see_global(module, "scratch", 1000);
    see_global(module, "table", 8);
    see_global(module, "tally", 4);
}

CASE(finding_what_is_not_a_global)
{
    CUmodule module = new_module();
    see_global(module, "absent", 1);
    see_global(module, "", 1);
    see_global(module, "fill", 1);
    see_global(module, "tile", 1);
}

CASE(finding_a_global_with_null_arguments)
{
    CUmodule module = new_module();
    GET(size_t, cuModuleGetGlobal(NULL, &out, module, "answer"));
    SEE(cuModuleGetGlobal(OUT(CUdeviceptr), NULL, module, "answer"));
    SEE(cuModuleGetGlobal(NULL, NULL, module, "answer"));
    see_global(NULL, "answer", 1);
    see_global(module, NULL, 1);
}

CASE(each_load_has_its_own_globals)
{
    CUmodule first = new_module(), second = new_module();
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, first, "answer"));
    SEE(cuMemsetD8(address, 1, 4));
    see_global(first, "answer", 4);
    see_global(second, "answer", 4);
}

CASE(a_global_as_memory)
{
    CUmodule module = new_module();
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, module, "scratch"));
    GET(size_t, cuMemGetAddressRange(NULL, &out, address));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SEE(cuMemsetD8(address, 0, 1001));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), address));
    SEE(cuMemFree(address));
    SEE(cuModuleUnload(module));
    SEE(cuMemsetD8(address, 0, 1));
}

CASE(a_managed_global_is_reachable_from_the_host)
{
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, new_module(), "tally"));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_IS_MANAGED, address));
    see_host_bytes(POINTER(address), 4);
}

CASE(unloading_lets_a_launch_finish)
{
    CUmodule module = new_module();
    CUfunction fill;
    CUdeviceptr memory = device(4);
    MUST(cuModuleGetFunction(&fill, module, "fill"));
    MUST(apply(fill, memory, 0x02020202, 1, new_stream()));
    SEE(cuModuleUnload(module));
    see_bytes(memory, 4);
}

CASE(loading_mode)
{
    GET(CUmoduleLoadingMode, cuModuleGetLoadingMode(&out));
}

CASE(options_that_are_missing)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 0, NULL, NULL));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 1, NULL, NULL));
}

CASE(options_in_and_out_of_range)
{
    see_option(CU_JIT_OPTIMIZATION_LEVEL, 0);
    see_option(CU_JIT_OPTIMIZATION_LEVEL, 9);
    see_option(CU_JIT_MAX_REGISTERS, 32);
    see_option(CU_JIT_TARGET_FROM_CUCONTEXT, 0);
    see_option(CU_JIT_TARGET, 90);
    see_option(CU_JIT_TARGET, 1);
    see_option(CU_JIT_GENERATE_LINE_INFO, 1);
    see_option(BAD_ENUM, 0);
}

CASE(error_log)
{
    see_error_log(kernels_ptx, 1024);
    see_error_log(".version 8.0\n.target sm_90\n.address_size 64\n.entry (", 1024);
    see_error_log(".version 99.0\n.target sm_90\n", 1024);
    see_error_log(".version 8.0\n.target sm_90\n.address_size 64\n.entry (", 8);
}

CASE(files_that_are_no_module)
{
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("absent.ptx")));
    SEE(cuModuleLoad(OUT(CUmodule), ""));
    SEE(cuModuleLoad(OUT(CUmodule), "/dev/null"));
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("kernels.cu")));
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE_FOLDER));
}

CASE(files_of_each_format)
{
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("kernels.ptx")));
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("sm_90.cubin")));
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("default.fatbin")));
    SEE(cuModuleLoad(OUT(CUmodule), FIXTURE("sm_80.cubin")));
}

CASE(compiled_ptx)
{
    see_image(FIXTURE("kernels.ptx"));
}

CASE(cubin)
{
    see_image(FIXTURE("sm_90.cubin"));
}

CASE(cubin_for_another_architecture)
{
    see_image(FIXTURE("sm_80.cubin"));
}

CASE(fatbin)
{
    see_image(FIXTURE("default.fatbin"));
}

CASE(uncompressed_fatbin)
{
    see_image(FIXTURE("plain.fatbin"));
}

CASE(fatbin_compressed_with_lz4)
{
    see_image(FIXTURE("lz4.fatbin"));
}

CASE(fatbin_compressed_with_zstd)
{
    see_image(FIXTURE("zstd.fatbin"));
}

CASE(fatbin_of_ptx_alone)
{
    see_image(FIXTURE("ptx_only.fatbin"));
}

CASE(fatbin_loader_given_each_format)
{
    SEE(cuModuleLoadFatBinary(OUT(CUmodule), read_image(FIXTURE("default.fatbin"))));
    SEE(cuModuleLoadFatBinary(OUT(CUmodule), read_image(FIXTURE("sm_90.cubin"))));
    SEE(cuModuleLoadFatBinary(OUT(CUmodule), kernels_ptx));
}

CASE(damaged_magic_number)
{
    see_damaged(FIXTURE("sm_90.cubin"), 1, 'X');
    see_damaged(FIXTURE("default.fatbin"), 0, 0x51);
}

CASE(elf_file_for_another_machine)
{
    see_damaged(FIXTURE("sm_90.cubin"), 18, 62);
}

CASE(image_may_be_overwritten_after_loading)
{
    char *image = read_image(FIXTURE("sm_90.cubin"));
    CUmodule module;
    MUST(cuModuleLoadData(&module, image));
    memset(image, 0, 64 * KIB);
    see_contents(module);
}

CASE(an_unlinked_cubin_gives_only_the_kernels_that_need_no_linking)
{
    static const char *const names[] = {"saxpy", "use_globals", "dynamic_shared"};
    CUmodule module;
    MUST(cuModuleLoad(&module, FIXTURE_FOLDER "/relocatable.cubin"));
    for (size_t i = 0; i < COUNT(names); i++)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, names[i]));
}

CASE(ptx_ends_at_its_nul)
{
    SEE(cuModuleLoadData(OUT(CUmodule), ".version 8.0\n.target sm_90\n.entry k() { ret; }\n\0\xff }"));
}
