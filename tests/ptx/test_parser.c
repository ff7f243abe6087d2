#include "image/support.h"

#include <stdio.h>

static void assert_unreadable(const char *text, cushim_code_fault fault, const char *words)
{
    cushim_code_facts facts;
    cushim_code_error error = {0};
    if (cushim_ptx_read(fenced(text, strlen(text)), strlen(text), &facts, &error))
        fail_msg("accepted: %s", text);
    assert_contains(error.text, words);
    assert_int_equal(error.fault, fault);
    assert_true(!facts.kernels && !facts.kernel_count && !facts.globals && !facts.global_count);
}

static void nvccs_ptx_gives_its_kernels_and_variables(void **state)
{
    (void)state;
    static const char *const names[] = {"kernels.ptx", "lineinfo.ptx"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fixture ptx = load_fixture(names[i]);
        cushim_code_facts facts = read_facts(ptx.data, ptx.size);
        assert_true(facts.target.ptx_version == 90 && facts.target.arch == 75 && facts.target.address_bits == 64);
        assert_facts_of_kernels_cu(&facts);
        free(ptx.data);
    }
}

static void assert_same_kernel(const cushim_code_kernel *ours, const cushim_code_kernel *theirs)
{
    assert_int_equal(ours->param_count, theirs->param_count);
    assert_memory_equal(ours->params, theirs->params, ours->param_count * sizeof *ours->params);
    assert_int_equal(ours->param_bytes, theirs->param_bytes);
    assert_int_equal(ours->shared_bytes, theirs->shared_bytes);
    assert_memory_equal(ours->max_threads, theirs->max_threads, sizeof ours->max_threads);
    assert_memory_equal(ours->required_threads, theirs->required_threads, sizeof ours->required_threads);
    assert_memory_equal(ours->required_cluster, theirs->required_cluster, sizeof ours->required_cluster);
    assert_int_equal(ours->explicit_cluster, theirs->explicit_cluster);
}

static unsigned initial_byte(const cushim_code_global *global, size_t offset)
{
    return offset < global->initial_size ? global->initial[offset] : 0;
}

static void layouts_and_initial_values_match_what_ptxas_makes(void **state)
{
    (void)state;
    fixture ptx = load_fixture("features.ptx"), cubin = load_fixture("features.cubin");
    cushim_code_facts ours = read_facts(ptx.data, ptx.size), theirs = read_facts(cubin.data, cubin.size);
    assert_true(ours.kernel_count == 2 && ours.global_count == 8);
    assert_true(ours.target.suffix == 'a' && theirs.target.suffix == 'a');
    assert_memory_equal(find_kernel(&ours, "clustered")->required_cluster, ((uint32_t[]){2, 1, 3}), 12);
    assert_int_equal(find_kernel(&ours, "clustered")->shared_bytes, 120);
    for (size_t i = 0; i < ours.kernel_count; i++)
        assert_same_kernel(&ours.kernels[i], find_kernel(&theirs, ours.kernels[i].name));
    for (size_t i = 0; i < ours.global_count; i++) {
        const cushim_code_global *our = &ours.globals[i], *their = find_global(&theirs, our->name);
        assert_true(our->size == their->size && our->constant == their->constant && our->managed == their->managed);
        for (size_t offset = 0; offset < our->size; offset++)
            assert_int_equal(initial_byte(our, offset), initial_byte(their, offset));
    }
    cushim_code_facts_free(&ours);
    cushim_code_facts_free(&theirs);
    free(ptx.data);
    free(cubin.data);
}

/* ptxas 13.0 assembles each of these. */
static const char *const accepted[] = {
    ".entry add { ret; }",
    ".entry k() {}\x1a",
    ".extern .func vprintf()\n.entry k() { ret; }",
    "#line 3 \"a\"\n# 4 \"b\"\n.entry k() { ret; }",
    ".file 1 \"C:\\dir\\\"\n.pragma \"nounroll\";\n.entry k() .pragma \"nounroll\"; { .pragma \"nounroll\"; ret; }",
    ".func f(); .entry k() { call f; } .func f() { call f; }",
    ".visible .func f() { ret; } .visible .func g(); .alias g, f; .entry k() { call g; }",
    ".extern .func (.param .b64 r) malloc(.param .b64 n); .entry k() { .param .b64 r, n; call (r), malloc, (n); }",
    ".extern .global .u32 x; .visible .global .u32 x; .global .u64 p = generic(x) + 4; .global .u8 q = 0xff(x);",
    ".global .texref t; .global .surfref s = {width = 3}; .entry k(.param .u64 .ptr .texref a) { ret; }",
    ".entry k() { .reg .b32 r<9>; { .reg .b32 r<2>; mov.u32 r8, %tid.x; mov .u32 r01, %envreg3; } }",
    ".entry k() { .reg .pred p; { L: @!p bra L; bra END; } { L: ret; } END: ret; }",
    ".entry k() { .reg .b32 r; T: .branchtargets A, B; brx.idx r, T; A: ret; B: ret; }",
    ".entry k() { .reg .b64 f; P: .callprototype ()_ (.param .b32 _); .param .b32 a; call f, (a), P; }",
    ".entry k() { .reg .b64 a; .reg .b32 x, y; ld.global.L1::evict_last.v2.u32 {x, _}, [a+-8]; mov.b64 a, {x, y}; }",
    ".entry k() { .reg .b64 t; .reg .f32 f<4>; tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [t, {f0, f1}]; }",
    (".file 1 \"a\" .entry k() { .loc 1 1 1\n.loc 1 2 3, function_name S+1, inlined_at 1 1 1\nret; }\n"
     ".section .debug_str { S:\n.b8 97, 98, 0 }"),
};

/* ptxas 13.0 refuses each of these. */
static const struct {
    const char *text, *words;
} refused[] = {
    {".entry k() { frobnicate.u32 1; }", "line 4 of the PTX: 'frobnicate' is not an instruction"},
    {".entry k() { .bogus 1; }", "found '.bogus'"},
    {".bogus k;", "found '.bogus'"},
    {".version 8.0\n", "found '.version'"},
    {"#define A\n", "found '#'"},
    {".entry k() { ret; } }", "found '}'"},
    {".entry k() { ret; };", "found ';'"},
    {".entry k() { ret }", "expected ; but found '}'"},
    {".entry k() { .reg .b32 r; mov.u32 r, 1\nret; }", "line 5 of the PTX: expected ; but found 'ret'"},
    {".entry k() { .reg .b32 r; ld.global.u32 r, [r; }", "expected ] but found ';'"},
    {".entry k(.param .u32 a,) { ret; }", "expected .param"},
    {".entry k(.param .u33 a) { ret; }", "expected a type"},
    {".entry k() { ret; }\n.entry k() { ret; }", "line 5 of the PTX: 'k' is already defined, on line 4"},
    {".global .u32 x; .global .u32 x;", "'x' is already defined"},
    {".entry k(.param .u32 r) { .reg .b32 r; }", "'r' is already defined"},
    {".entry k() { L: L: ret; }", "'L' is already defined"},
    {".entry k() { .reg .b32 %r<2>; mov.u32 %r2, 1; }", "'%r2' has not been declared"},
    {".entry k() { mov.u32 r, 1; .reg .b32 r; }", "'r' has not been declared"},
    {".entry k() { bra L; { L: ret; } }", "'L' has not been declared"},
    {".entry k() { call f; } .func f() { ret; }", "'f' has not been declared"},
    {".extern .func f(); .entry k() { call f; }", "'f' is used but never defined"},
    {".global .u32 x[2] = {1, 2, 3};", "more values than elements"},
    {".global .u32 x = (1;", "expected )"},
    {".global .f32 x = 1;", "floating-point"},
    {".global .align 3 .u32 x;", "power of two"},
    {".shared .u32 x = 1;", "found '='"},
    {".const .b8 x[65537];", "65537 bytes and the limit is 65536"},
    {".entry k() { .shared .b8 s[300000]; ret; }", "300000 bytes of static shared memory"},
    {".entry k(.param .b8 a[4353]) { ret; }", "the limit is 4352"},
    {".entry k() .maxntid 2 .reqntid 2 { ret; }", "both .maxntid and .reqntid"},
};

static void what_ptxas_assembles_is_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(accepted); i++) {
        char text[400];
        cushim_code_facts facts = read_facts(text, (size_t)snprintf(text, sizeof text, PTX_HEADER "%s", accepted[i]));
        assert_int_equal(facts.kernel_count, strstr(text, ".entry") != NULL);
        cushim_code_facts_free(&facts);
    }
}

static void what_ptxas_refuses_is_refused_with_the_reason(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        char text[400];
        snprintf(text, sizeof text, PTX_HEADER "%s", refused[i].text);
        assert_unreadable(text, CUSHIM_CODE_SYNTAX, refused[i].words);
    }
    assert_unreadable(".target sm_80\n.version 8.0\n", CUSHIM_CODE_SYNTAX, "expected .version");
    assert_unreadable(".version 8.0\n.entry k() {}", CUSHIM_CODE_SYNTAX, "expected .target");
    assert_unreadable(".version 7.0\n.target sm_90\n", CUSHIM_CODE_SYNTAX, "sm_90 needs 7.8");
    assert_unreadable(PTX_HEADER ".entry k() { ret;", CUSHIM_CODE_TRUNCATED, "truncated");
}

static void nothing_is_cleaned(void **state)
{
    (void)state;
    assert_unreadable("\xef\xbb\xbf" PTX_HEADER, CUSHIM_CODE_NOT_AN_IMAGE, "byte-order mark");
    assert_unreadable(PTX_HEADER "// \xc3\xa9\n", CUSHIM_CODE_STRAY_BYTE, "line 4");
    assert_unreadable(PTX_HEADER "\v\n", CUSHIM_CODE_STRAY_BYTE, "0x0b");
}

static void a_functions_variable_is_a_global_that_no_name_reaches(void **state)
{
    (void)state;
    cushim_code_facts facts = read_facts(BYTES(PTX_HEADER ".extern .global .u32 elsewhere;\n"
                                                          ".global .align 256 .u64 table[2] = {elsewhere, 5};\n"
                                                          ".entry k() { .global .u32 inner = 3; .local .b8 a[3];\n"
                                                          ".local .u64 b; }"));
    assert_int_equal(facts.global_count, 2);
    assert_memory_equal(facts.globals[1].name, "inner@", strlen("inner@"));
    assert_int_equal(facts.globals[1].initial[0], 3);
    assert_int_equal(facts.globals[0].alignment, 256);
    assert_memory_equal(facts.globals[0].initial, ((uint64_t[]){0, 5}), 16);
    assert_int_equal(facts.kernels[0].local_bytes, 16);
    cushim_code_facts_free(&facts);
}

static void assert_repetition_is_too_large(const char *start, const char *repeated)
{
    char text[8000];
    size_t length = (size_t)snprintf(text, sizeof text, PTX_HEADER "%s", start);
    for (int i = 0; i < 1000; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s", repeated);
    assert_unreadable(text, CUSHIM_CODE_TOO_LARGE, "line 4");
}

static void extreme_nesting_and_sizes_are_refused(void **state)
{
    (void)state;
    assert_repetition_is_too_large(".entry k() ", "{");
    assert_repetition_is_too_large(".global .u32 x = ", "-(");
    assert_repetition_is_too_large(".global .u32 x = ", "1?1:");
    assert_repetition_is_too_large(".global .u32 x", "[1]");
    assert_repetition_is_too_large(".global .u32 x", "[65536]");
}

static void many_kernels_are_all_read(void **state)
{
    (void)state;
    enum {
        KERNELS = 20000,
        ROOM = 100 * KERNELS
    };
    static char text[ROOM] = PTX_HEADER ".shared .b8 s[7]; .func f() { st.shared.u8 [s], 1; }\n";
    size_t length = strlen(text);
    for (int i = 0; i < KERNELS; i++)
        length += (size_t)snprintf(text + length, ROOM - length, ".entry k%d(.param .u32 n) { call f; }\n", i);
    cushim_code_facts facts = read_facts(text, length);
    assert_int_equal(facts.kernel_count, KERNELS);
    assert_int_equal(find_kernel(&facts, "k19999")->shared_bytes, 7);
    cushim_code_facts_free(&facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvccs_ptx_gives_its_kernels_and_variables),
        cmocka_unit_test(layouts_and_initial_values_match_what_ptxas_makes),
        cmocka_unit_test(what_ptxas_assembles_is_read),
        cmocka_unit_test(what_ptxas_refuses_is_refused_with_the_reason),
        cmocka_unit_test(nothing_is_cleaned),
        cmocka_unit_test(a_functions_variable_is_a_global_that_no_name_reaches),
        cmocka_unit_test(extreme_nesting_and_sizes_are_refused),
        cmocka_unit_test(many_kernels_are_all_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
