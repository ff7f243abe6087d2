/* How PTX declares and initialises variables. */
#include "scene_ptx.h"

#include <stdio.h>

static void see_global(const char *declaration, size_t shown)
{
    char text[400];
    CUmodule module;
    CUdeviceptr address;
    size_t size;
    snprintf(text, sizeof text, HEADER "%s\n" ENTRY, declaration);
    if (SEE(cuModuleLoadData(&module, text)) != CUDA_SUCCESS ||
        SEE(cuModuleGetGlobal(&address, &size, module, "g")) != CUDA_SUCCESS)
        return;
    VALUE(size);
    see_bytes(address, shown);
}

static void see_variable(const char *text, const char *name)
{
    CUmodule module;
    if (SEE(cuModuleLoadData(&module, text)) == CUDA_SUCCESS)
        GET(size_t, cuModuleGetGlobal(NULL, &out, module, name));
}

CASE(integer_initialisers)
{
    see_global(".global .s16 g = -2;", 2);
    see_global(".global .u64 g = 0x0102030405060708;", 8);
    see_global(".global .b8 g[8] = {1, 2};", 8);
    see_global(".global .u32 g[] = {1, 2, 3};", 12);
}

CASE(real_initialisers)
{
    see_global(".global .f32 g = 0f3F800000;", 4);
    see_global(".global .f32 g = 1.5;", 4);
    see_global(".global .f64 g = 0d4000000000000000;", 8);
}

CASE(initial_values_of_globals)
{
    CUmodule module;
    CUdeviceptr address;
    MUST(cuModuleLoadData(&module,
                          HEAD ".global .f32 real = 0f3FC00000;\n.global .s16 grid[2][3] = {{1, -2}, {0x10}};\n"));
    GET(size_t, cuModuleGetGlobal(&address, &out, module, "real"));
    see_bytes(address, 4);
    GET(size_t, cuModuleGetGlobal(&address, &out, module, "grid"));
    see_bytes(address, 12);
}

CASE(too_many_initialisers)
{
    see_text(HEADER ".global .u8 g[2] = {1, 2, 3};");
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

CASE(globals_of_several_dimensions)
{
    see_global(".global .u16 g[2][3];", 12);
    see_global(".global .v4 .f32 g;", 16);
    see_global(".global .u32 f, g;", 4);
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

CASE(global_of_no_elements)
{
    see_text(HEADER ".global .u8 g[0];");
    see_text(HEADER ".global .u8 g[];");
}

CASE(alignment_that_is_no_power_of_two)
{
    see_text(HEADER ".global .align 3 .u8 g[2];");
}

CASE(unused_external_global)
{
    see_variable(HEADER ".extern .global .u32 g;", "g");
}

CASE(constant_memory_too_large)
{
    see_global(".visible .const .b8 g[65536];", 1);
    see_global(".visible .const .b8 g[65537];", 1);
}

CASE(shared_variable_is_not_a_global)
{
    see_global(".shared .u32 g;", 4);
    see_global(".extern .shared .b8 g[];", 1);
}
