/* Modules, kernels and launches at their edges. */
#include "../scene.h"

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

static CUfunction compiled(const char *text)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, text));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

static void see_text(const char *text)
{
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

static void see_attribute(const char *text, CUfunction_attribute attribute)
{
    GET(int, cuFuncGetAttribute(&out, attribute, compiled(text)));
}

static void see_variable(const char *text, const char *name)
{
    CUmodule module;
    if (SEE(cuModuleLoadData(&module, text)) == CUDA_SUCCESS)
        GET(size_t, cuModuleGetGlobal(NULL, &out, module, name));
}

static void see_with(CUfunction function, unsigned blocks, CUlaunchAttribute *attributes, unsigned count)
{
    CUlaunchConfig config = {blocks, 1, 1, 32, 1, 1, 0, NULL, attributes, count};
    SEE(cuLaunchKernelEx(&config, function, NULL, NULL));
}

CASE(unusual_kernel_names)
{
    CUmodule module;
    MUST(cuModuleLoadData(&module,
                          HEADER ".entry _Z3fooPfi() { ret; }\n.entry $a_1() { ret; }\n.entry entry() { ret; }"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "_Z3fooPfi"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "foo"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "$a_1"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "entry"));
}

CASE(name_that_starts_with_a_digit)
{
    see_text(HEADER ".entry 1k() { ret; }");
}

CASE(kernel_and_global_of_one_name)
{
    see_text(HEADER ".global .u32 k;\n.entry k() { ret; }");
}

CASE(parameter_named_twice)
{
    see_text(HEADER ".entry k(.param .u32 a, .param .u32 a) { ret; }");
}

CASE(parameter_list_with_a_trailing_comma)
{
    see_text(HEADER ".entry k(.param .u32 a,) { ret; }");
}

CASE(unknown_directive)
{
    see_text(HEADER ".banana 1\n.entry k() { ret; }");
}

CASE(empty_and_nested_bodies)
{
    see_text(HEADER ".entry k() {}");
    see_text(HEADER ".entry k() { { .reg .u32 r; { mov.u32 r, 1; } } L: ret; }");
}

CASE(braces_in_comments_and_strings)
{
    see_text(HEADER ".file 1 \"a{b.cu\"\n.entry k() { // }\n .pragma \"nounroll\"; /* { */ ret; }");
}

CASE(declaration_before_the_definition)
{
    see_text(HEADER ".func f();\n.entry k() { call f; ret; }\n.func f() { ret; }");
}

CASE(branch_to_a_missing_label)
{
    see_text(HEADER ".entry k() { bra nowhere; }");
}

CASE(call_of_the_built_in_printf)
{
    see_text(HEADER ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n.entry k() { .param .b64 f; "
                    ".param .b64 a; .param .b32 r; call (r), vprintf, (f, a); ret; }");
}

CASE(text_before_the_version)
{
    see_text("x" HEADER);
    see_text(";" HEADER);
    see_text("\r\n" HEADER);
}

CASE(version_alone)
{
    see_text(".version 8.0");
    see_text(".version");
    see_text(".version 8.0\n.target sm_90");
}

CASE(newest_versions)
{
    see_text(".version 9.0\n.target sm_90\n.address_size 64\n");
    see_text(".version 9.1\n.target sm_90\n.address_size 64\n");
    see_text(".version 8.8\n.target sm_90\n.address_size 64\n");
}

CASE(oldest_versions)
{
    see_text(".version 3.2\n.target sm_35\n.address_size 64\n.entry k() { ret; }");
    see_text(".version 1.4\n.target sm_13\n.entry k { ret; }");
    see_text(".version 6.6\n.target sm_70\n.address_size 64\n");
}

CASE(new_version_and_a_stray_byte)
{
    see_text(".version 99.0\n.target sm_90\n// \xc3\xa9\n");
    see_text(".version 99.0\n.target sm_90\n.entry (");
}

CASE(too_many_initialisers)
{
    see_text(HEADER ".global .u8 g[2] = {1, 2, 3};");
}

CASE(global_of_no_elements)
{
    see_text(HEADER ".global .u8 g[0];");
    see_text(HEADER ".global .u8 g[];");
}

CASE(alignment_that_is_no_power_of_two)
{
    see_text(HEADER ".global .align 3 .u8 g[2];");
}

CASE(global_holds_the_address_of_another)
{
    CUmodule module;
    CUdeviceptr target, pointer, held = 0;
    MUST(cuModuleLoadData(&module, HEADER ".global .u32 a;\n.global .u64 b = generic(a);"));
    MUST(cuModuleGetGlobal(&target, NULL, module, "a"));
    MUST(cuModuleGetGlobal(&pointer, NULL, module, "b"));
    SEE(cuMemcpyDtoH(&held, pointer, sizeof held));
    VALUE(held == target);
}

CASE(unused_external_global)
{
    see_variable(HEADER ".extern .global .u32 g;", "g");
}

CASE(global_sizes_of_each_type)
{
    static const char text[] =
        HEADER ".global .f16 h;\n.const .f64 d[3];\n.global .v2 .u8 v[5];\n.weak .global .b32 w;";
    see_variable(text, "h");
    see_variable(text, "d");
    see_variable(text, "v");
    see_variable(text, "w");
}

CASE(unused_shared_memory_is_not_counted)
{
    see_attribute(HEADER ".shared .b8 s[4096];\n.entry k() { ret; }", CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    see_attribute(HEADER ".entry k() { .shared .b8 s[4096]; ret; }", CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
}

CASE(static_shared_memory_past_the_default_limit)
{
    CUfunction k = compiled(HEADER ".entry k() { .shared .b8 s[50000]; st.volatile.shared.u8 [s], 0; ret; }");
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, k));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, k));
    SEE(launch(k, 1, 1, 0, NULL, NULL));
}

CASE(static_shared_memory_past_every_limit)
{
    see_text(HEADER ".entry k() { .shared .b8 s[300000]; st.volatile.shared.u8 [s], 0; ret; }");
}

CASE(thread_bound_of_several_dimensions)
{
    see_attribute(HEADER ".entry k() .maxntid 16, 4, 2 { ret; }", CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    see_attribute(HEADER ".entry k() .maxntid 100 .minnctapersm 2 { ret; }", CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

CASE(thread_bound_and_required_block_together)
{
    see_text(HEADER ".entry k() .maxntid 64 .reqntid 64 { ret; }");
}

CASE(versions_of_older_ptx)
{
    static const char text[] = ".version 6.0\n.target sm_52\n.address_size 64\n.entry k() { ret; }";
    see_attribute(text, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    see_attribute(text, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    see_attribute(text, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
}

CASE(kernel_that_needs_a_cluster_of_any_size)
{
    CUfunction k = compiled(HEADER ".entry k() .explicitcluster { ret; }");
    CUlaunchAttribute pairs = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    see_with(k, 2, NULL, 0);
    see_with(k, 2, &pairs, 1);
}

CASE(cluster_set_as_a_function_attribute)
{
    CUfunction noop = kernel("noop");
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
    see_with(noop, 2, NULL, 0);
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1));
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1));
    see_with(noop, 2, NULL, 0);
    see_with(noop, 3, NULL, 0);
}

CASE(cooperative_clusters)
{
    CUlaunchAttribute both[] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1},
                                {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}}};
    see_with(kernel("noop"), 4, both, 2);
    see_with(kernel("noop"), 100000, both, 2);
}

CASE(launch_attribute_given_twice)
{
    CUlaunchAttribute twice[] = {{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {3, 1, 1}},
                                 {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}}};
    see_with(kernel("noop"), 2, twice, 2);
    see_with(kernel("noop"), 3, twice, 2);
}

CASE(priority_out_of_range)
{
    see_with(kernel("noop"), 1, &(CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -100}, 1);
}

CASE(cooperative_grid_of_several_dimensions)
{
    CUfunction noop = kernel("noop");
    SEE(cuLaunchCooperativeKernel(noop, 4, 4, 4, 1024, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(noop, 8, 8, 8, 1024, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(noop, 1, 65536, 1, 1, 1, 1, 0, NULL, NULL));
}

CASE(opt_in_belongs_to_one_load)
{
    CUfunction first = kernel("noop"), second = kernel("noop");
    MUST(cuFuncSetAttribute(first, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    SEE(launch(first, 1, 1, 100000, NULL, NULL));
    SEE(launch(second, 1, 1, 100000, NULL, NULL));
}

CASE(occupancy_follows_the_carveout)
{
    CUfunction noop = kernel("noop");
    for (int percent = 0; percent <= 100; percent += 25) {
        MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 64, 12000));
    }
}

CASE(occupancy_at_odd_sizes)
{
    CUfunction fill = kernel("fill");
    for (int threads = 33; threads < 1024; threads += 157)
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, fill, threads, (size_t)(1024 - threads) * 37));
}

CASE(kernel_writes_a_global)
{
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, new_module(), "answer"));
    SEE(apply(kernel("increase"), address, 1, 1, NULL));
    see_bytes(address, 4);
}

CASE(constant_can_be_written_by_the_host)
{
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, new_module(), "table"));
    SEE(cuMemcpyHtoD(address, "aaaabbbbc", 8));
    see_bytes(address, 8);
    SEE(cuMemcpyHtoD(address, "aaaabbbbc", 9));
}

CASE(wall_time_and_information_log)
{
    char log[256] = "x";
    CUjit_option options[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_WALL_TIME};
    void *values[] = {log, POINTER(sizeof log), NULL};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), kernels_ptx, 3, options, values));
    VALUE(strlen(log));
    VALUE((uintptr_t)values[1]);
}
