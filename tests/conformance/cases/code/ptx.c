/* Which PTX texts load: their characters, syntax and declarations. */
#include "scene_ptx.h"

static void see_load(const char *text)
{
    CUmodule module;
    if (SEE(cuModuleLoadData(&module, text)) == CUDA_SUCCESS)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, "k"));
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

CASE(ptx_ends_at_its_nul)
{
    SEE(cuModuleLoadData(OUT(CUmodule), ".version 8.0\n.target sm_90\n.entry k() { ret; }\n\0\xff }"));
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

CASE(broken_bodies)
{
    see_load(HEAD ".visible .entry k() { ret;\n");
    see_load(HEAD ".visible .entry k() { ret }\n");
    see_load(HEAD ".visible .entry k() { frobnicate; }\n");
    see_load(HEAD ENTRY ENTRY);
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

CASE(undeclared_register)
{
    see_load(HEADER ".visible .entry k() { mov.u32 %r1, 0; ret; }\n");
}

CASE(undeclared_names)
{
    see_load(HEAD ".visible .entry k() { mov.u32 %r1, 0; ret; }\n");
    see_load(HEAD ".visible .entry k() { bra missing; }\n");
}

CASE(branch_to_a_missing_label)
{
    see_text(HEADER ".entry k() { bra nowhere; }");
}

CASE(name_defined_twice)
{
    see_load(HEADER ENTRY ENTRY);
    see_load(HEADER ".global .u32 g;\n.global .u32 g;\n" ENTRY);
}

CASE(kernel_and_global_of_one_name)
{
    see_text(HEADER ".global .u32 k;\n.entry k() { ret; }");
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

CASE(entry_in_a_comment)
{
    see_load(HEADER "// " ENTRY);
    see_load(HEADER "/* " ENTRY " */");
}

CASE(kernel_in_a_comment)
{
    CUmodule module;
    SEE(cuModuleLoadData(&module, HEAD "/* .entry hidden() { ret; } */\n.entry plain() { ret; }\n"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "hidden"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "plain"));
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

CASE(declaration_before_the_definition)
{
    see_text(HEADER ".func f();\n.entry k() { call f; ret; }\n.func f() { ret; }");
}

CASE(call_of_the_built_in_printf)
{
    see_text(HEADER ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n.entry k() { .param .b64 f; "
                    ".param .b64 a; .param .b32 r; call (r), vprintf, (f, a); ret; }");
}

CASE(parameter_named_twice)
{
    see_text(HEADER ".entry k(.param .u32 a, .param .u32 a) { ret; }");
}

CASE(parameter_list_with_a_trailing_comma)
{
    see_text(HEADER ".entry k(.param .u32 a,) { ret; }");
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

CASE(static_shared_memory_past_every_limit)
{
    see_text(HEADER ".entry k() { .shared .b8 s[300000]; st.volatile.shared.u8 [s], 0; ret; }");
}

CASE(thread_bound_and_required_block_together)
{
    see_text(HEADER ".entry k() .maxntid 64 .reqntid 64 { ret; }");
}
