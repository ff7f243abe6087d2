/* The global variables of a loaded module. */
#include "scene_module.h"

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

CASE(each_module_has_its_own_globals)
{
    CUdeviceptr first, second;
    MUST(cuModuleGetGlobal(&first, NULL, new_module(), "answer"));
    MUST(cuModuleGetGlobal(&second, NULL, new_module(), "answer"));
    SEE(cuMemsetD32(first, 1, 1));
    see_bytes(second, 4);
    SEE(cuMemcpyHtoD(first, "abcdefg", 8));
    SEE(cuMemFree(first));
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
