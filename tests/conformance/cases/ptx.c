/* Which PTX texts load, and what the driver reads from them. */
#include "../scene.h"

#include <stdio.h>

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"
#define ENTRY ".visible .entry k() { ret; }\n"

static void see_load(const char *text)
{
    CUmodule module;
    if (SEE(cuModuleLoadData(&module, text)) == CUDA_SUCCESS)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, "k"));
}

static void see_header(const char *version, const char *target)
{
    char text[200];
    snprintf(text, sizeof text, ".version %s\n.target %s\n.address_size 64\n" ENTRY, version, target);
    note(" #%s/%.*s", version, (int)strcspn(target, " "), target);
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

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

CASE(smallest_module)
{
    see_load(HEADER ENTRY);
}

CASE(header_alone)
{
    see_load(HEADER);
}

CASE(empty_text)
{
    see_load("");
    see_load(" \n");
    see_load("// only a comment\n");
}

CASE(text_that_is_not_ptx)
{
    see_load("hello, world");
    see_load("__global__ void k() {}\n");
    see_load("#include <stdio.h>\n");
}

CASE(leading_space_and_comments)
{
    see_load("\n\t " HEADER ENTRY);
    see_load("//\n// made by hand\n//\n" HEADER ENTRY);
    see_load("/* a\n b */" HEADER ENTRY);
}

CASE(windows_line_endings)
{
    see_load(".version 8.0\r\n.target sm_90\r\n.address_size 64\r\n.visible .entry k()\r\n{\r\nret;\r\n}\r\n");
}

CASE(all_on_one_line)
{
    see_load(".version 8.0 .target sm_90 .address_size 64 .visible .entry k(){ret;}");
}

CASE(byte_order_mark)
{
    see_load("\xef\xbb\xbf" HEADER ENTRY);
}

CASE(accent_in_a_comment)
{
    see_load(HEADER "// caf\xc3\xa9\n" ENTRY);
    see_load("// caf\xc3\xa9\n" HEADER ENTRY);
    see_load(HEADER ENTRY "/* \xff */");
}

CASE(stray_bytes_at_the_end)
{
    see_load(HEADER ENTRY "\x01");
    see_load(HEADER ENTRY "\xff");
    see_load(HEADER ENTRY "garbage");
    see_load(HEADER ENTRY "}");
    see_load(HEADER ENTRY "\x1a");
}

CASE(control_bytes)
{
    see_load(HEADER "// \x01\n" ENTRY);
    see_load(HEADER "\f" ENTRY);
    see_load(HEADER "// \x7f\n" ENTRY);
}

CASE(missing_directives)
{
    see_load(ENTRY);
    see_load(".target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n" ENTRY);
}

CASE(directives_out_of_order)
{
    see_load(".target sm_90\n.version 8.0\n.address_size 64\n" ENTRY);
    see_load(HEADER HEADER ENTRY);
}

CASE(narrow_addresses)
{
    see_load(".version 8.0\n.target sm_90\n.address_size 32\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n.address_size 48\n" ENTRY);
}

CASE(version_too_new)
{
    see_header("99.0", "sm_90");
    see_header("10.0", "sm_90");
    see_header("9.9", "sm_90");
    see_header("99.0", "sm_120");
}

CASE(version_that_never_existed)
{
    see_header("8.9", "sm_90");
    see_header("7.9", "sm_80");
    see_header("0.0", "sm_50");
    see_header("8", "sm_90");
    see_header("x.y", "sm_90");
}

CASE(version_too_old_for_the_target)
{
    see_header("7.7", "sm_90");
    see_header("7.8", "sm_90");
    see_header("6.5", "sm_80");
    see_header("7.0", "sm_80");
    see_header("7.8", "sm_90a");
    see_header("6.0", "sm_75");
}

CASE(older_targets)
{
    static const char *const targets[] = {"sm_20", "sm_30", "sm_35", "sm_50", "sm_52",
                                          "sm_61", "sm_70", "sm_75", "sm_86", "sm_89"};
    for (size_t i = 0; i < COUNT(targets); i++)
        see_header("8.0", targets[i]);
}

CASE(newer_targets)
{
    see_header("8.7", "sm_100");
    see_header("8.7", "sm_120");
    see_header("8.7", "sm_100a");
    see_header("8.0", "sm_100");
}

CASE(unusual_targets)
{
    see_header("8.0", "sm_90a");
    see_header("8.0", "compute_90");
    see_header("8.0", "sm_91");
    see_header("8.0", "sm_55");
    see_header("8.0", "sm_999");
    see_header("8.0", "banana");
    see_header("8.0", "sm_80, texmode_independent");
}

CASE(truncated_text)
{
    see_load(HEADER ".visible .entry k() { ret;");
    see_load(HEADER ".visible .entry k(");
    see_load(HEADER ".visible .entry");
    see_load(HEADER ENTRY "/* open");
}

CASE(unknown_instruction)
{
    see_load(HEADER ".visible .entry k() { frobnicate; ret; }\n");
}

CASE(missing_semicolon)
{
    see_load(HEADER ".visible .entry k() { ret }\n");
}

CASE(undeclared_register)
{
    see_load(HEADER ".visible .entry k() { mov.u32 %r1, 0; ret; }\n");
}

CASE(name_defined_twice)
{
    see_load(HEADER ENTRY ENTRY);
    see_load(HEADER ".global .u32 g;\n.global .u32 g;\n" ENTRY);
}

CASE(entry_in_a_comment)
{
    see_load(HEADER "// " ENTRY);
    see_load(HEADER "/* " ENTRY " */");
}

CASE(entry_linkage)
{
    see_load(HEADER ".entry k() { ret; }\n");
    see_load(HEADER ".weak .entry k() { ret; }\n");
    see_load(HEADER ".visible .entry k { ret; }\n");
    see_load(HEADER ".visible .func k() { ret; }\n");
}

CASE(unresolved_function)
{
    see_load(HEADER ".extern .func missing();\n.visible .entry k() { call missing; ret; }\n");
    see_load(HEADER ".extern .func missing();\n" ENTRY);
}

CASE(parameters_too_large)
{
    see_load(HEADER ".visible .entry k(.param .b8 p[4096]) { ret; }\n");
    see_load(HEADER ".visible .entry k(.param .b8 p[5000]) { ret; }\n");
    see_load(".version 8.1\n.target sm_90\n.address_size 64\n.visible .entry k(.param .b8 p[32764]) { ret; }\n");
    see_load(".version 8.1\n.target sm_90\n.address_size 64\n.visible .entry k(.param .b8 p[32765]) { ret; }\n");
}

CASE(unknown_parameter_type)
{
    see_load(HEADER ".visible .entry k(.param .u33 p) { ret; }\n");
}

CASE(static_shared_memory_too_large)
{
    see_load(HEADER ".visible .entry k() { .shared .b8 s[49153]; st.volatile.shared.u8 [s], 0; ret; }\n");
}

CASE(constant_memory_too_large)
{
    see_global(".visible .const .b8 g[65536];", 1);
    see_global(".visible .const .b8 g[65537];", 1);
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

CASE(globals_of_several_dimensions)
{
    see_global(".global .u16 g[2][3];", 12);
    see_global(".global .v4 .f32 g;", 16);
    see_global(".global .u32 f, g;", 4);
}

CASE(shared_variable_is_not_a_global)
{
    see_global(".shared .u32 g;", 4);
    see_global(".extern .shared .b8 g[];", 1);
}
