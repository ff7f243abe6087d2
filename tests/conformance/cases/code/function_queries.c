/* A kernel's name and parameters, and the list of a module's kernels. */
#include "../../scene.h"

#if CUDA_VERSION >= 12040

static void see_parameters(CUfunction function)
{
    size_t offset, size;
    for (size_t i = 0; i < 16 && SEE(cuFuncGetParamInfo(function, i, &offset, &size)) == CUDA_SUCCESS; i++)
        note(":%zu+%zu", offset, size);
}

CASE(parameter_layout)
{
    see_parameters(kernel("noop"));
    see_parameters(kernel("fill"));
    see_parameters(kernel("mixed"));
}

CASE(parameter_layout_in_a_cubin)
{
    CUmodule module;
    CUfunction unpack;
    MUST(cuModuleLoad(&module, FIXTURE_FOLDER "/sm_90.cubin"));
    MUST(cuModuleGetFunction(&unpack, module, "unpack"));
    see_parameters(unpack);
}

CASE(layout_of_parameters)
{
    CUfunction function = kernel("mixed");
    GET(size_t, cuFuncGetParamInfo(function, 3, &out, NULL));
    GET(size_t, cuFuncGetParamInfo(function, 2, OUT(size_t), &out));
    SEE(cuFuncGetParamInfo(function, 0, NULL, OUT(size_t)));
    SEE(cuFuncGetParamInfo(kernel("noop"), 0, OUT(size_t), OUT(size_t)));
}

CASE(parameter_query_with_null_arguments)
{
    CUfunction fill = kernel("fill");
    see_parameters(NULL);
    GET(size_t, cuFuncGetParamInfo(fill, 1, &out, NULL));
    GET(size_t, cuFuncGetParamInfo(fill, 1, NULL, &out));
    SEE(cuFuncGetParamInfo(fill, SIZE_MAX, OUT(size_t), OUT(size_t)));
}

CASE(function_knows_its_name)
{
    const char *name = "";
    SEE(cuFuncGetName(&name, kernel("fill")));
    note(":%s", name);
    SEE(cuFuncGetName(NULL, kernel("fill")));
    SEE(cuFuncGetName(&name, NULL));
}

CASE(listing_the_functions)
{
    CUmodule module = new_module();
    CUfunction functions[16];
    GET(unsigned, cuModuleGetFunctionCount(&out, module));
    SEE(cuModuleEnumerateFunctions(functions, 9, module));
    SEE(cuModuleEnumerateFunctions(functions, 16, module));
    SEE(cuModuleEnumerateFunctions(functions, 2, module));
    SEE(cuModuleEnumerateFunctions(functions, 0, module));
    SEE(cuModuleEnumerateFunctions(NULL, 9, module));
    SEE(cuModuleGetFunctionCount(NULL, module));
    SEE(cuModuleGetFunctionCount(OUT(unsigned), NULL));
}

CASE(listing_too_few_functions)
{
    CUmodule module = new_module();
    CUfunction functions[2];
    GET(unsigned, cuModuleGetFunctionCount(&out, module));
    SEE(cuModuleEnumerateFunctions(functions, 2, module));
    SEE(cuFuncGetName(NULL, kernel("noop")));
}

CASE(found_function_is_loaded)
{
    CUfunction noop = kernel("noop");
    GET(CUfunctionLoadingState, cuFuncIsLoaded(&out, noop));
    SEE(cuFuncLoad(noop));
    SEE(cuFuncLoad(NULL));
}

#else
SKIP_THIS_FILE
#endif
