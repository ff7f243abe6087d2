/* The attributes of a kernel. */
#include "scene_function.h"
#include "scene_ptx.h"

static void see_attributes(const char *name)
{
    CUfunction function = kernel(name);
    for (int attribute = 0; attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE; attribute++)
        if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS) { /* the register count depends on the compiler */
            note(" #%d", attribute);
            GET(int, cuFuncGetAttribute(&out, (CUfunction_attribute)attribute, function));
        }
}

static void see_change(CUfunction function, CUfunction_attribute attribute, int value)
{
    SEE(cuFuncSetAttribute(function, attribute, value));
    GET(int, cuFuncGetAttribute(&out, attribute, function));
}

static void see_attribute(const char *text, CUfunction_attribute attribute)
{
    GET(int, cuFuncGetAttribute(&out, attribute, compiled(text)));
}

static CUfunction only_kernel(const char *text)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, text));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

CASE(attributes_of_a_plain_kernel)
{
    see_attributes("fill");
}

CASE(attributes_with_static_shared_memory)
{
    see_attributes("tiled");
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

CASE(attributes_with_a_thread_bound)
{
    see_attributes("bounded");
}

CASE(thread_bound_of_several_dimensions)
{
    see_attribute(HEADER ".entry k() .maxntid 16, 4, 2 { ret; }", CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    see_attribute(HEADER ".entry k() .maxntid 100 .minnctapersm 2 { ret; }", CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

CASE(attributes_with_a_required_block)
{
    see_attributes("exact");
}

CASE(attributes_with_a_required_cluster)
{
    see_attributes("paired");
}

CASE(attributes_of_an_older_kernel)
{
    CUfunction function = only_kernel(".version 7.0\n.target sm_80\n.address_size 64\n" ENTRY);
    ASK(PTX_VERSION, function);
    ASK(BINARY_VERSION, function);
    ASK(CONST_SIZE_BYTES, function);
    ASK(LOCAL_SIZE_BYTES, function);
}

CASE(versions_of_older_ptx)
{
    static const char text[] = ".version 6.0\n.target sm_52\n.address_size 64\n.entry k() { ret; }";
    see_attribute(text, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    see_attribute(text, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    see_attribute(text, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
}

CASE(attributes_with_bad_arguments)
{
    CUfunction noop = kernel("noop");
    SEE(cuFuncGetAttribute(NULL, 0, noop));
    SEE(cuFuncGetAttribute(OUT(int), 0, NULL));
    SEE(cuFuncGetAttribute(OUT(int), BAD_ENUM, noop));
    SEE(cuFuncSetAttribute(NULL, DYNAMIC_LIMIT, 0));
    SEE(cuFuncSetAttribute(noop, BAD_ENUM, 0));
}

CASE(null_functions)
{
    ASK(NUM_REGS, NULL);
    SEE(cuFuncSetCacheConfig(NULL, 0));
    see_blocks(NULL, 32, 0);
    SEE(launch(NULL, 1, 1, 0, NULL, NULL));
    SEE(cuFuncGetModule(OUT(CUmodule), NULL));
}

CASE(setting_each_attribute)
{
    CUfunction noop = kernel("noop");
    for (int attribute = 0; attribute <= 15; attribute++)
        SEE(cuFuncSetAttribute(noop, (CUfunction_attribute)attribute, 1));
}

CASE(attributes_that_cannot_be_set)
{
    CUfunction function = kernel("noop");
    SET(NUM_REGS, function, 32);
    SET(MAX_THREADS_PER_BLOCK, function, 32);
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, 101);
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, -1);
    SEE(cuFuncSetCacheConfig(function, 7));
}

CASE(dynamic_shared_limit)
{
    CUfunction noop = kernel("noop");
    see_change(noop, DYNAMIC_LIMIT, 227 * 1024);
    see_change(noop, DYNAMIC_LIMIT, 227 * 1024 + 1);
    see_change(noop, DYNAMIC_LIMIT, 0);
    see_change(noop, DYNAMIC_LIMIT, -1);
}

CASE(lowering_the_shared_limit)
{
    CUfunction function = kernel("noop");
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 100);
    SEE(launch(function, 1, 1, 101, NULL, NULL));
    see_blocks(function, 32, 101);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, -1);
}

CASE(dynamic_shared_limit_beside_static_memory)
{
    CUfunction tiled = kernel("tiled");
    see_change(tiled, DYNAMIC_LIMIT, 211 * 1024);
    see_change(tiled, DYNAMIC_LIMIT, 211 * 1024 + 1);
}

CASE(attributes_beside_static_shared_memory)
{
    CUfunction function = kernel("tiled");
    ASK(MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 211 * 1024);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 211 * 1024 + 1);
    SEE(launch(function, 1, 1, 211 * 1024, NULL, NULL));
}

CASE(carveout)
{
    CUfunction noop = kernel("noop");
    static const int values[] = {50, 100, 101, -1, -2, 0};
    for (size_t i = 0; i < COUNT(values); i++)
        see_change(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, values[i]);
}

CASE(changing_a_required_cluster)
{
    see_change(kernel("paired"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4);
    see_change(kernel("noop"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4);
    see_change(kernel("noop"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, -1);
}

CASE(cache_preferences)
{
    CUfunction noop = kernel("noop");
    SEE(cuFuncSetCacheConfig(noop, CU_FUNC_CACHE_PREFER_SHARED));
    SEE(cuFuncSetCacheConfig(noop, 4));
    SEE(cuFuncSetCacheConfig(NULL, 0));
    SEE(cuFuncSetSharedMemConfig(noop, 1));
    SEE(cuFuncSetSharedMemConfig(noop, 3));
}
