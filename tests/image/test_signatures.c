/* The library's scanner. read_facts, in support.c, asserts that it agrees with the mock's parser. */
#include "support.h"

#include <stdio.h>

#include "image/signatures.h"

enum {
    ROOM = 1 << 16
};

/* Gives the kernels as "a(4,8) b()", or NULL if the scanner gave up. The text lasts until the next call. */
static const char *scan(const void *text, size_t size, cushim_code_error *error)
{
    cushim_code_image image = {CUSHIM_CODE_PTX, fenced(text, size), size, NULL};
    cushim_code_signatures found;
    if (!cushim_code_read_signatures(&image, &found, error)) {
        assert_true(!found.kernels && !found.count && error->fault != CUSHIM_CODE_OK);
        return NULL;
    }
    static char listed[ROOM];
    char *end = stpcpy(listed, "");
    for (size_t i = 0; i < found.count; i++) {
        end += sprintf(end, "%s%s(", i ? " " : "", found.kernels[i].name);
        for (size_t j = 0; j < found.kernels[i].param_count; j++)
            end += sprintf(end, "%s%u", j ? "," : "", (unsigned)found.kernels[i].param_sizes[j]);
        end = stpcpy(end, ")");
    }
    cushim_code_signatures_free(&found);
    return listed;
}

static void assert_both_read(const void *text, size_t size, const char *kernels)
{
    cushim_code_facts facts = read_facts(text, size);
    cushim_code_facts_free(&facts);
    assert_string_equal(scan(text, size, &(cushim_code_error){0}), kernels);
}

static void every_fixture_gives_the_same_kernels_as_in_the_mock(void **state)
{
    (void)state;
    /* test_fatbin.c reads the entries of the fatbins in the same way. */
    static const char *const names[] = {"kernels.ptx", "lineinfo.ptx",   "features.ptx",     "sm_80.cubin",
                                        "sm_90.cubin", "features.cubin", "relocatable.cubin"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fixture image = load_fixture(names[i]);
        cushim_code_facts facts = read_facts(image.data, image.size);
        assert_true(facts.kernel_count > 0);
        cushim_code_facts_free(&facts);
        free(image.data);
    }
}

static const struct {
    const char *text, *kernels;
} awkward[] = {
    {"", ""},
    {".entry a {} .visible .entry b() {} .weak .entry $c_1(.param .u8 x) {}", "a() b() $c_1(1)"},
    {".entry k(.param.u32 a,.param.f64 b){}", "k(4,8)"},
    {".entry k(.param .s16 a, .param .f16x2 b, .param .b128 c, .param .texref d) {}", "k(2,4,16,8)"},

    /* Comments and strings */
    {"// .entry no() {\n/* .entry no() {\n*/ .entry k() {} // }", "k()"},
    {".entry /* ( */ k // )\n(/*/ */.param /**/ .u32 a /* , .param .u64 b */) /* ; */ { /* } */ // }\n}", "k(4)"},
    {".file 1 \".entry no() { //\" .entry k() { .pragma \"} /*\"; } .file 2 \"C:\\\" .entry l() {}", "k() l()"},
    {"#line 1 \"{\"\n# 2 \"}\"\n@@DWARF .entry no {\n.entry k() {}", "k()"},

    /* Arrays, vectors and alignment */
    {".entry k(.param .align 16 .b8 a[24], .param .b8 .align 4 b[ 3 ]) {}", "k(24,3)"},
    {".entry k(.param .u32 a[2][3], .param .b8 b[0x10], .param .b8 c[010], .param .b8 d[0b11U]) {}", "k(24,16,8,3)"},
    {".entry k(.param .v2 .f32 a, .param .align 16 .v4 .u16 b[2]) {}", "k(8,16)"},

    /* Pointers */
    {".entry k(.param .u64 .ptr .global .align 256 a, .param .u32 .ptr.shared.align 8 b) {}", "k(8,4)"},
    {".entry k(.param .u64 .ptr .align 1 a, .param .u32 .ptr .texref b, .param .u64 .ptr c) {}", "k(8,4,8)"},

    /* What is not a kernel's definition */
    {".extern .entry far(.param .u32 a); .entry near;", ""},
    {".entry a(.param .u8 x); .entry b() {} .entry a(.param .u8 x) {}", "b() a(1)"},
    {".func (.param .b32 r) f(.param .b64 a) { ret; } .extern .func g(.param .b8 a[]) .entry k() {}", "k()"},
    {".global .u32 entry[2][1] = {{1}, {2}}; .entry k() { .param .b64 inner; { { ret; } } }", "k()"},
    {".section .entry { .entry no() } .entry k() {}", "k()"},

    /* Between the parameters and the body */
    {".entry k(.param .u32 a) .maxntid 32, 4 .minnctapersm 2 .pragma \";{\"; .explicitcluster {}", "k(4)"},
    {".entry a() .maxnreg 16; .entry .attribute(.unified(1, 2)) b(.param .u32 x) {}", "b(4)"},
};

static void awkward_ptx_gives_the_same_kernels_as_in_the_parser(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(awkward); i++) {
        char text[400];
        int size = snprintf(text, sizeof text, PTX_HEADER "%s", awkward[i].text);
        assert_both_read(text, (size_t)size, awkward[i].kernels);
    }
}

typedef struct {
    const char *start, *line_end;
    size_t width, low_byte; /* the bytes of a character, and which of them holds an ASCII one */
} file_form;

static size_t save_as(const file_form *form, const char *text, unsigned char *file)
{
    memset(file, 0, ROOM);
    size_t size = (size_t)sprintf((char *)file, "%s", form->start);
    for (; *text; text++) {
        const char letter[] = {*text, '\0'};
        for (const char *c = *text == '\n' ? form->line_end : letter; *c; c++, size += form->width)
            file[size + form->low_byte] = (unsigned char)*c;
    }
    return size;
}

static void ptx_gives_the_same_kernels_however_an_editor_saved_it(void **state)
{
    (void)state;
    static const file_form forms[] = {
        {"", "\r\n", 1, 0},         {"", "\r", 1, 0},
        {"", " \t\n\n", 1, 0},      {"\xef\xbb\xbf", "\r\n", 1, 0},
        {"// \xe9\n", "\n", 1, 0},  {"", " // \xc2\xa0}\n", 1, 0},
        {"\xff\xfe", "\r\n", 2, 0}, {"\xfe\xff", "\n", 2, 1},
        {"", "\n", 2, 0},           {"", "\r", 2, 1},
    };
    fixture ptx = load_fixture("kernels.ptx");
    char *kernels = strdup(scan(ptx.data, ptx.size, &(cushim_code_error){0}));
    assert_contains(kernels, "saxpy(4,4,8,8)");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        static unsigned char file[ROOM];
        cushim_code_image image;
        assert_true(cushim_code_prepare(file, save_as(&forms[i], (char *)ptx.data, file), &image, NULL));
        assert_both_read(image.data, image.size, kernels);
        free(image.owned);
    }
    free(kernels);
    free(ptx.data);
}

static void one_doubtful_kernel_leaves_the_module_with_no_signatures(void **state)
{
    (void)state;
    static const char *const doubtful[] = {
        ".entry k(.param .b256 a) {}",
        ".entry k(.param .u32 .future a) {}",
        ".entry k(.param .u32 .u64 a) {}",
        ".entry k(.param .v3 .u32 a) {}",
        ".entry k(.param a) {}",
        ".entry k(.reg .u32 a) {}",
        ".entry k(.param .u32 a, b) {}",
        ".entry k(.param .u32 a<4>) {}",
        ".entry k(.param .b8 a[]) {}",
        ".entry k(.param .b8 a[0]) {}",
        ".entry k(.param .b8 a[4 * 2]) {}",
        ".entry k(.param .b64 a[0x20000000]) {}",
        ".entry k(.param .b64 a[0x2000000000000000]) {}",
        ".entry k() (.param .u32 a) {}",
        ".entry (.param .u32 a) {}",
        "#if 0\n.entry k() {}\n#endif",
        "} .entry k() {}",
        ".entry k() { {}",
        ".entry k() {} /* .entry l() {}",
        ".entry k()",
    };
    cushim_code_error error;
    for (size_t i = 0; i < COUNT_OF(doubtful); i++) {
        char text[400];
        int size = snprintf(text, sizeof text, PTX_HEADER ".entry good(.param .u32 a) {}\n%s", doubtful[i]);
        if (scan(text, (size_t)size, &error))
            fail_msg("accepted: %s", doubtful[i]);
    }
    assert_null(scan(BYTES(".version 1.3\n.target sm_10\n.entry k { .param .u32 a; }"), &error));
}

static void a_prefix_of_real_ptx_gives_only_whole_kernels(void **state)
{
    (void)state;
    fixture ptx = load_fixture("kernels.ptx");
    cushim_code_error error;
    char *all = strdup(scan(ptx.data, ptx.size, &error));
    for (size_t size = 0; size < ptx.size; size++) {
        const char *some = scan(ptx.data, size, &error);
        assert_true(!some || strncmp(some, all, strlen(some)) == 0);
    }
    free(all);
    free(ptx.data);
}

/* If any of these took quadratic time, the test would time out. */
static void megabytes_of_any_repeated_piece_are_scanned(void **state)
{
    (void)state;
    static const struct {
        const char *start, *repeated, *end;
        size_t kernels;
    } texts[] = {
        {"", ".entry k(.param .u32 a);", "", 0},     {".entry k(", ".param .u8 a,", ".param .u8 a) {}", 1},
        {".entry k(.param .u8 a", "[1]", ") {}", 1}, {".entry k()", " .pragma \"\";", "{}", 1},
        {".entry k() {", "{/**/}", "}", 1},          {"/*", "* /", "*/", 0},
    };
    static char text[3 << 20];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *end = stpcpy(stpcpy(text, PTX_HEADER), texts[i].start);
        while (end < text + sizeof text - 100)
            end = stpcpy(end, texts[i].repeated);
        cushim_code_image image = {CUSHIM_CODE_PTX, text, (size_t)(stpcpy(end, texts[i].end) - text), NULL};
        cushim_code_signatures found;
        assert_true(cushim_code_read_signatures(&image, &found, NULL));
        assert_int_equal(found.count, texts[i].kernels);
        cushim_code_signatures_free(&found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_gives_the_same_kernels_as_in_the_mock),
        cmocka_unit_test(awkward_ptx_gives_the_same_kernels_as_in_the_parser),
        cmocka_unit_test(ptx_gives_the_same_kernels_however_an_editor_saved_it),
        cmocka_unit_test(one_doubtful_kernel_leaves_the_module_with_no_signatures),
        cmocka_unit_test(a_prefix_of_real_ptx_gives_only_whole_kernels),
        cmocka_unit_test(megabytes_of_any_repeated_piece_are_scanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
