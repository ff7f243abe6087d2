/* How the linker matches the symbols of PTX modules. */
#include "scene_link.h"

#define READER_OF(space, name)                                                                         \
    ".visible .entry k(.param .u64 out) { .reg .u64 a; .reg .u32 r; ld." space ".u32 r, [" name "];\n" \
    "  ld.param.u64 a, [out]; st.u32 [a], r; ret; }\n"
#define F_READING(name)                                                              \
    ".visible .func (.param .b32 result) f() { .reg .u32 r; ld.global.u32 r, [" name \
    "]; st.param.b32 [result], r; ret; }\n"

static CUmodule see_link_of(const char *first, const char *second, const char *third)
{
    struct link *link = new_link();
    see_added(link, first);
    if (second)
        see_added(link, second);
    if (third)
        see_added(link, third);
    return see_linked(link);
}

static void see_variable(CUmodule module, const char *name)
{
    if (module)
        see_global(module, name, 4);
}

CASE(function_from_an_earlier_or_later_module)
{
    see_k_run(see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible " F_RETURNING(7), NULL));
    see_k_run(see_link_of(HEAD ".visible " F_RETURNING(7), HEAD DECLARE_F CALLER_OF_F, NULL));
}

CASE(variable_from_a_later_module)
{
    CUmodule module = see_link_of(HEAD ".extern .global .u32 v;\n" READER_OF("global", "v"),
                                  HEAD ".visible .global .u32 v = 9;", NULL);
    see_k_run(module);
    see_variable(module, "v");
}

CASE(constant_from_a_later_module)
{
    see_k_run(
        see_link_of(HEAD ".extern .const .u32 v;\n" READER_OF("const", "v"), HEAD ".visible .const .u32 v = 9;", NULL));
}

CASE(array_declared_without_its_size)
{
    see_k_run(see_link_of(HEAD ".extern .global .u32 v[];\n" READER_OF("global", "v+4"),
                          HEAD ".visible .global .u32 v[2] = {1, 2};", NULL));
}

CASE(shared_variable_from_another_module)
{
    CUmodule module = see_link_of(HEAD ".extern .shared .u32 s[8];\n"
                                       ".visible .entry k(.param .u64 out) { .reg .u64 a; .reg .u32 r;\n"
                                       "  st.volatile.shared.u32 [s+28], 6; ld.volatile.shared.u32 r, [s+28];\n"
                                       "  ld.param.u64 a, [out]; st.u32 [a], r; ret; }\n",
                                  HEAD ".visible .shared .u32 s[8];", NULL);
    see_k_run(module);
}

CASE(dynamic_shared_memory_needs_no_definition)
{
    see_link_of(HEAD ".extern .shared .align 16 .b8 s[];\n" READER_OF("volatile.shared", "s"),
                HEAD ".extern .shared .align 4 .b8 s[];\n", NULL);
}

CASE(variables_that_point_to_each_other)
{
    see_k_run(see_link_of(HEAD
                          ".extern .global .u64 b[2];\n.visible .global .u64 a[2] = {b, 1};\n"
                          ".visible .entry k(.param .u64 out) { .reg .u64 p; .reg .u32 r; ld.global.u64 p, [a];\n"
                          "  ld.global.u64 p, [p]; ld.global.u32 r, [p+8]; ld.param.u64 p, [out]; st.u32 [p], r; }\n",
                          HEAD ".extern .global .u64 a[2];\n.visible .global .u64 b[2] = {a, 2};\n", NULL));
}

CASE_ALONE(undefined_function)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, NULL, NULL);
}

CASE_ALONE(undefined_variable)
{
    see_link_of(HEAD ".extern .global .u32 v;\n" READER_OF("global", "v"), NULL, NULL);
}

CASE_ALONE(undefined_symbols_that_nothing_uses)
{
    see_variable(see_link_of(HEAD DECLARE_F ".extern .global .u32 v;\n" ENTRY, NULL, NULL), "v");
}

CASE(undefined_function_that_no_kernel_reaches)
{
    see_link_of(HEAD DECLARE_F ".visible .func g() { .param .b32 got; call (got), f; ret; }\n" ENTRY, NULL, NULL);
}

CASE_ALONE(undefined_variable_that_no_kernel_reaches)
{
    see_link_of(HEAD ".extern .global .u32 v;\n" F_READING("v") ENTRY, NULL, NULL);
}

CASE_ALONE(undefined_symbol_in_an_initialiser)
{
    see_link_of(HEAD ".extern .global .u32 v;\n.visible .global .u64 p = v;\n" ENTRY, NULL, NULL);
    see_link_of(HEAD DECLARE_F ".visible .global .u64 p = f;\n" ENTRY, NULL, NULL);
}

CASE(the_driver_defines_its_own_functions)
{
    see_link_of(HEAD ".extern .func free(.param .b64 p);\n"
                     ".visible .entry k() { .param .b64 p; st.param.b64 [p], 0; call free, (p); ret; }\n",
                HEAD ".extern .func free(.param .b64 p);\n", NULL);
}

CASE_ALONE(local_symbol_is_hidden_from_other_modules)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD F_RETURNING(7), NULL);
}

CASE_ALONE(function_defined_twice)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible " F_RETURNING(1), HEAD ".visible " F_RETURNING(2));
}

CASE_ALONE(variable_defined_twice)
{
    see_link_of(HEAD ".visible .global .u32 v = 1;\n" ENTRY, HEAD ".visible .global .u32 v = 1;", NULL);
}

CASE_ALONE(kernel_defined_twice)
{
    see_link_of(HEAD ENTRY, HEAD ENTRY, NULL);
}

CASE(kernel_without_visible)
{
    see_k_run(see_link_of(HEAD ".entry k(.param .u64 out) { ret; }", NULL, NULL));
    see_link_of(HEAD ".entry k() { ret; }", HEAD ".entry k() { ret; }", NULL);
}

CASE_ALONE(one_name_for_a_function_and_a_variable)
{
    see_link_of(HEAD ".visible " F_RETURNING(1) CALLER_OF_F, HEAD ".visible .global .u32 f;", NULL);
}

CASE(local_functions_of_one_name)
{
    see_k_run(see_link_of(HEAD F_RETURNING(1), HEAD F_RETURNING(2) CALLER_OF_F, HEAD ".visible " F_RETURNING(3)));
}

CASE(local_variables_of_one_name)
{
    see_k_run(see_link_of(HEAD ".global .u32 v = 1;\n" DECLARE_F CALLER_OF_F,
                          HEAD ".global .u32 v = 2;\n" F_READING("v"), NULL));
}

CASE(local_variable_can_be_looked_up)
{
    see_variable(see_link_of(HEAD ".global .u32 v = 1;\n" READER_OF("global", "v"), NULL, NULL), "v");
}

CASE(unused_variables_stay)
{
    CUmodule module = see_link_of(HEAD ENTRY, HEAD ".visible .global .u32 v = 1;\n.global .u32 w = 2;", NULL);
    see_variable(module, "v");
    see_variable(module, "w");
}

CASE(weak_functions)
{
    see_k_run(see_link_of(HEAD ".weak " F_RETURNING(1), HEAD ".weak " F_RETURNING(2) CALLER_OF_F, NULL));
    see_k_run(see_link_of(HEAD ".weak " F_RETURNING(1) CALLER_OF_F, HEAD ".visible " F_RETURNING(2), NULL));
    see_k_run(see_link_of(HEAD ".visible " F_RETURNING(1), HEAD ".weak " F_RETURNING(2) CALLER_OF_F, NULL));
}

CASE(weak_variables)
{
    see_k_run(
        see_link_of(HEAD ".weak .global .u32 v = 1;", HEAD ".weak .global .u32 v = 2;" READER_OF("global", "v"), NULL));
    see_k_run(see_link_of(HEAD ".weak .global .u32 v = 1;" READER_OF("global", "v"),
                          HEAD ".visible .global .u32 v = 2;", NULL));
}

CASE(weak_kernels)
{
    see_k_run(see_link_of(HEAD ".weak .entry k(.param .u64 out) { ret; }",
                          HEAD ".weak .entry k(.param .u64 out) { ret; }", NULL));
}

CASE(common_variables)
{
    see_variable(see_link_of(HEAD ".common .global .u32 v[2];" READER_OF("global", "v"),
                             HEAD ".common .global .u32 v[5];", HEAD ".common .global .u32 v[3];"),
                 "v");
    see_k_run(see_link_of(HEAD ".common .global .u32 v;" READER_OF("global", "v"), HEAD ".visible .global .u32 v = 2;",
                          NULL));
}

CASE_ALONE(variable_declared_with_another_size)
{
    see_link_of(HEAD ".extern .global .u32 v[2];\n" READER_OF("global", "v"), HEAD ".visible .global .u32 v[3];", NULL);
}

CASE_ALONE(function_declared_with_other_parameters)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible .func (.param .b32 result) f(.param .b32 x) { ret; }", NULL);
}

CASE_ALONE(function_declared_with_another_result)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible .func (.param .b64 result) f() { ret; }", NULL);
}

CASE_ALONE(function_declared_with_another_type_of_the_same_size)
{
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible .func (.param .f32 result) f() { ret; }", NULL);
    see_link_of(HEAD DECLARE_F CALLER_OF_F, HEAD ".visible .func (.param .align 4 .b8 result[4]) f() { ret; }", NULL);
}

CASE(modules_of_different_versions_and_targets)
{
    CUfunction function;
    CUmodule module = see_link_of(".version 6.3\n.target sm_75\n.address_size 64\n" DECLARE_F CALLER_OF_F,
                                  HEAD ".visible " F_RETURNING(7), NULL);
    see_k_run(module);
    MUST(cuModuleGetFunction(&function, module, "k"));
    GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function));
}
