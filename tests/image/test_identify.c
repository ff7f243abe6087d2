#include "support.h"

static const struct {
    const char *name;
    cushim_code_kind kind;
} fixtures[] = {
    {"kernels.ptx", CUSHIM_CODE_PTX},       {"sm_80.cubin", CUSHIM_CODE_CUBIN},
    {"sm_90.cubin", CUSHIM_CODE_CUBIN},     {"relocatable.cubin", CUSHIM_CODE_CUBIN},
    {"default.fatbin", CUSHIM_CODE_FATBIN}, {"plain.fatbin", CUSHIM_CODE_FATBIN},
};

static void each_image_is_known_and_claims_its_own_size(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        fixture image = load_fixture(fixtures[i].name);
        const void *exact = fenced(image.data, image.size + (fixtures[i].kind == CUSHIM_CODE_PTX));
        assert_int_equal(cushim_code_identify(exact, image.size, NULL), fixtures[i].kind);
        assert_int_equal(cushim_code_claimed_size(exact), image.size);
        free(image.data);
    }
}

static void claimed_size_does_not_read_past_a_short_string(void **state)
{
    (void)state;
    assert_int_equal(cushim_code_claimed_size(fenced("", 1)), 0);
    assert_int_equal(cushim_code_claimed_size(fenced("\177EL", 4)), 3);
}

static void a_wrapper_leads_to_its_fatbin_but_is_not_loaded(void **state)
{
    (void)state;
    static const char fatbin[16];
    struct {
        int magic, version;
        const void *data, *name;
    } wrapper = {0x466243b1, 1, fatbin, NULL};
    assert_int_equal(cushim_code_claimed_size(&wrapper), sizeof wrapper);
    assert_int_equal(cushim_code_identify(&wrapper, sizeof wrapper, NULL), CUSHIM_CODE_WRAPPER);
    assert_ptr_equal(cushim_code_unwrap(&wrapper), fatbin);
    assert_refused(&wrapper, sizeof wrapper, CUSHIM_CODE_NOT_AN_IMAGE, "wrapper");
}

static void likely_mistakes_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *data;
        size_t size;
        const char *words;
    } mistakes[] = {
        {BYTES(""), "empty"},
        {BYTES(" \r\n\0\0\0"), "empty"},
        {BYTES("\xef\xbb\xbf"), "empty"},
        {BYTES("// add\n__global__ void add() {}"), "CUDA C source"},
        {BYTES("#include <cuda.h>\n"), "CUDA C source"},
        {BYTES("\xff\xfe#\0d\0e\0f\0i\0n\0e\0"), "CUDA C source"},
        {BYTES("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\1\0\x3e\0"), "host ELF object file"},
        {BYTES("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\xb7\0"), "host ELF program or library"},
        {BYTES("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\xe0\0"), "AMD GPU"},
        {BYTES("!<arch>\n/   "), "static library"},
        {BYTES("; ModuleID = 'k.cu'\n"), "LLVM IR"},
        {BYTES("BC\xc0\xde\x35\x14"), "LLVM bitcode"},
        {BYTES("\x1f\x8b\x08\0"), "gzip"},
        {BYTES("\x28\xb5\x2f\xfd\0"), "zstd"},
        {BYTES("\xfd\x37zXZ\0"), "xz"},
        {BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
        {BYTES("\nFatbin ptx code:\n================\n.version 8.0\n"), "cuobjdump"},
        {BYTES("warning: unused\n.version 8.0\n"), "before its .version"},
        {BYTES("build/kernels.ptx\0"), "file's name, \"build/kernels.ptx\""},
        {BYTES("./kernels.cubin"), "file's name"},
        {BYTES("caf\xc3\xa9\nau lait"), "starts with \"caf??\""},
        {BYTES("//\n\033[32m.version\033[0m 8.0"), "colour codes"},
        {BYTES("\1\2\3\4\5\6"), "binary data"},
        {BYTES("\0\0\0\0\0\0\1\2"), "binary data"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(mistakes[i].data, mistakes[i].size, CUSHIM_CODE_NOT_AN_IMAGE, mistakes[i].words);

    fixture source = load_fixture("kernels.cu");
    assert_refused(source.data, source.size, CUSHIM_CODE_NOT_AN_IMAGE, "CUDA C source");
    free(source.data);
}

static void input_past_the_limit_is_refused_unread(void **state)
{
    (void)state;
    const void *unreadable = fenced("", 0);
    size_t size = CUSHIM_CODE_MAX_SIZE + 1;
    cushim_code_error errors[4];
    cushim_code_facts facts;
    assert_false(cushim_code_prepare(unreadable, size, &(cushim_code_image){0}, &errors[0]));
    assert_false(cushim_ptx_read(unreadable, size, &facts, &errors[1]));
    assert_false(cushim_cubin_read(unreadable, size, &facts, &errors[2]));
    assert_false(cushim_fatbin_validate(unreadable, size, &errors[3]));
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        assert_int_equal(errors[i].fault, CUSHIM_CODE_TOO_LARGE);
        assert_contains(errors[i].text, "2147483648 bytes and the limit is 2147483647");
    }
}

static void ptx_versions_and_drivers_correspond(void **state)
{
    (void)state;
    assert_int_equal(cushim_ptx_driver_needed(43), 11000);
    assert_int_equal(cushim_ptx_driver_needed(85), 12050);
    assert_int_equal(cushim_ptx_driver_needed(87), 12080);
    assert_int_equal(cushim_ptx_driver_needed(92), 13020);
    assert_int_equal(cushim_ptx_driver_needed(93), 0);
    assert_int_equal(cushim_ptx_newest_version(10020), 0);
    assert_int_equal(cushim_ptx_newest_version(11000), 70);
    assert_int_equal(cushim_ptx_newest_version(12060), 85);
    assert_int_equal(cushim_ptx_newest_version(13000), 90);
    assert_int_equal(cushim_ptx_newest_version(14000), 92);
}

static void a_target_is_read_from_ptx_too_new_to_parse(void **state)
{
    (void)state;
    cushim_code_target target;
    assert_true(cushim_code_read_target(BYTES("\xef\xbb\xbf.version 12.3\n.target sm_200f, debug\n.novel"), &target));
    assert_true(target.ptx_version == 123 && target.arch == 200 && target.suffix == 'f' && target.address_bits == 0);
    assert_false(cushim_code_read_target(BYTES(".version 8.0\n.entry"), &target));
    assert_int_equal(target.ptx_version, 0);
}

static void code_runs_only_on_compatible_gpus(void **state)
{
    (void)state;
    static const struct {
        cushim_code_kind kind;
        unsigned arch, gpu;
        char suffix;
        bool runs;
    } cases[] = {
        {CUSHIM_CODE_CUBIN, 80, 86, 0, true},   {CUSHIM_CODE_CUBIN, 86, 80, 0, false},
        {CUSHIM_CODE_CUBIN, 80, 90, 0, false},  {CUSHIM_CODE_CUBIN, 100, 103, 'a', false},
        {CUSHIM_CODE_PTX, 75, 120, 0, true},    {CUSHIM_CODE_PTX, 100, 90, 0, false},
        {CUSHIM_CODE_PTX, 90, 90, 'a', true},   {CUSHIM_CODE_PTX, 90, 100, 'a', false},
        {CUSHIM_CODE_PTX, 100, 103, 'f', true}, {CUSHIM_CODE_PTX, 100, 120, 'f', false},
        {CUSHIM_CODE_OTHER, 90, 90, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cushim_code_target target = {.arch = cases[i].arch, .suffix = cases[i].suffix};
        assert_int_equal(cushim_code_runs_on(cases[i].kind, &target, cases[i].gpu), cases[i].runs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_image_is_known_and_claims_its_own_size),
        cmocka_unit_test(claimed_size_does_not_read_past_a_short_string),
        cmocka_unit_test(a_wrapper_leads_to_its_fatbin_but_is_not_loaded),
        cmocka_unit_test(likely_mistakes_are_named),
        cmocka_unit_test(input_past_the_limit_is_refused_unread),
        cmocka_unit_test(ptx_versions_and_drivers_correspond),
        cmocka_unit_test(a_target_is_read_from_ptx_too_new_to_parse),
        cmocka_unit_test(code_runs_only_on_compatible_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
