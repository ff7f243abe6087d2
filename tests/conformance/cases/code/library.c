/* Libraries, and kernels that belong to no context. */
#include "../../scene.h"

static CUlibrary new_library(void)
{
    CUlibrary library;
    MUST(cuLibraryLoadData(&library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0));
    return library;
}

static CUkernel kernel_of(CUlibrary library, const char *name)
{
    CUkernel found;
    MUST(cuLibraryGetKernel(&found, library, name));
    return found;
}

CASE(kernel_runs)
{
    CUlibrary library = new_library();
    CUdeviceptr memory = device(8);
    SEE(apply((CUfunction)kernel_of(library, "fill"), memory, 7, 2, NULL));
    see_bytes(memory, 8);
    SEE(cuLibraryUnload(library));
}

CASE(lookups)
{
    CUlibrary library = new_library();
    SEE(cuLibraryGetKernel(OUT(CUkernel), library, "absent"));
    SEE(cuLibraryGetKernel(NULL, library, "fill"));
    SEE(cuLibraryGetKernel(OUT(CUkernel), NULL, "fill"));
    GET(size_t, cuLibraryGetGlobal(NULL, &out, library, "scratch"));
    SEE(cuLibraryGetGlobal(OUT(CUdeviceptr), NULL, library, "absent"));
    GET(size_t, cuLibraryGetManaged(NULL, &out, library, "tally"));
    SEE(cuLibraryGetManaged(OUT(CUdeviceptr), NULL, library, "answer"));
    SEE(cuLibraryUnload(NULL));
}

CASE(bad_images)
{
    SEE(cuLibraryLoadData(OUT(CUlibrary), NULL, NULL, NULL, 0, NULL, NULL, 0));
    SEE(cuLibraryLoadData(OUT(CUlibrary), "junk", NULL, NULL, 0, NULL, NULL, 0));
    SEE(cuLibraryLoadData(OUT(CUlibrary), ".version 8.0\n.target sm_90\n.entry (", NULL, NULL, 0, NULL, NULL, 0));
    SEE(cuLibraryLoadFromFile(OUT(CUlibrary), "/absent", NULL, NULL, 0, NULL, NULL, 0));
}

CASE(its_module_and_attributes)
{
    CUlibrary library = new_library();
    CUkernel noop = kernel_of(library, "noop");
    CUmodule module;
    MUST(cuLibraryGetModule(&module, library));
    SEE(cuModuleUnload(module));
    GET(int, cuKernelGetAttribute(&out, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, noop, 0));
    SEE(cuKernelGetAttribute(OUT(int), 0, noop, 99));
    SEE(cuFuncGetAttribute(OUT(int), 0, (CUfunction)noop));
    SEE(cuKernelSetCacheConfig(noop, 1, 0));
    SEE(cuKernelGetFunction(OUT(CUfunction), NULL));
}

#if CUDA_VERSION >= 12050
CASE(library_of_a_kernel)
{
    CUlibrary library = new_library();
    CUkernel noop = kernel_of(library, "noop");
    SAME(CUlibrary, cuKernelGetLibrary(&out, noop), library);
    SEE(cuKernelGetLibrary(NULL, noop));
    SEE(cuKernelGetLibrary(OUT(CUlibrary), NULL));
}
#else
SKIP_CASE(library_of_a_kernel)
#endif
