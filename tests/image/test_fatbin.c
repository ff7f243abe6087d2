#include "mock/code/zstd.h"
#include "support.h"

static const char *const fatbins[] = {"default.fatbin", "ptx_only.fatbin", "plain.fatbin", "lz4.fatbin", "zstd.fatbin"};

static void entries_are_listed_in_order(void **state)
{
    (void)state;
    fixture fatbin = load_fixture("default.fatbin");
    cushim_fatbin_entry entry;
    size_t cursor = 0;
    assert_true(cushim_fatbin_next(fatbin.data, fatbin.size, &cursor, &entry));
    assert_true(entry.kind == CUSHIM_CODE_CUBIN && entry.target.arch == 90 && entry.compression == CUSHIM_FATBIN_PLAIN);
    assert_true(cushim_fatbin_next(fatbin.data, fatbin.size, &cursor, &entry));
    assert_true(entry.kind == CUSHIM_CODE_PTX && entry.target.ptx_version == 90 &&
                entry.compression == CUSHIM_FATBIN_ZSTD);
    assert_false(cushim_fatbin_next(fatbin.data, fatbin.size, &cursor, &entry));
    free(fatbin.data);
}

static void a_gpu_gets_its_cubin_else_ptx_else_nothing(void **state)
{
    (void)state;
    static const struct {
        unsigned gpu;
        cushim_code_kind kind;
        unsigned arch;
    } cases[] = {{75, CUSHIM_CODE_OTHER, 0},
                 {86, CUSHIM_CODE_CUBIN, 80},
                 {90, CUSHIM_CODE_CUBIN, 90},
                 {120, CUSHIM_CODE_PTX, 90}};
    fixture fatbin = load_fixture("plain.fatbin");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cushim_fatbin_entry entry;
        assert_int_equal(cushim_fatbin_choose(fatbin.data, fatbin.size, cases[i].gpu, &entry), cases[i].arch != 0);
        assert_int_equal(entry.kind, cases[i].kind);
        assert_int_equal(entry.target.arch, cases[i].arch);
    }
    free(fatbin.data);
}

static void needs_decoder(void)
{
    if (!cushim_mock_zstd_decoder())
        skip();
}

/* Returns the number of entries. */
static size_t assert_entries_unpack(const char *name)
{
    fixture cubin = load_fixture("sm_90.cubin"), fatbin = load_fixture(name);
    assert_true(cushim_fatbin_validate(fatbin.data, fatbin.size, NULL));
    size_t entries = 0;
    cushim_fatbin_entry entry;
    for (size_t cursor = 0; cushim_fatbin_next(fatbin.data, fatbin.size, &cursor, &entry); entries++) {
        cushim_code_image image;
        assert_true(cushim_fatbin_unpack(&entry, cushim_mock_zstd_decoder(), &image, NULL));
        if (image.kind == CUSHIM_CODE_CUBIN && entry.target.arch == 90) {
            assert_int_equal(image.size, cubin.size);
            assert_memory_equal(image.data, cubin.data, cubin.size);
        }
        cushim_code_facts facts = read_facts(image.data, image.size);
        assert_facts_of_kernels_cu(&facts);
        free(image.owned);
    }
    free(fatbin.data);
    free(cubin.data);
    return entries;
}

static void plain_and_lz4_entries_unpack_to_the_code_that_nvcc_put_in(void **state)
{
    (void)state;
    assert_int_equal(assert_entries_unpack("plain.fatbin"), 3);
    assert_int_equal(assert_entries_unpack("lz4.fatbin"), 2);
}

static void zstd_entries_unpack_to_the_code_that_nvcc_put_in(void **state)
{
    (void)state;
    needs_decoder();
    assert_int_equal(assert_entries_unpack("default.fatbin"), 2);
    assert_int_equal(assert_entries_unpack("ptx_only.fatbin"), 1);
    assert_int_equal(assert_entries_unpack("zstd.fatbin"), 2);
}

static void a_zstd_entry_with_no_decoder_is_refused_with_the_cure(void **state)
{
    (void)state;
    fixture fatbin = load_fixture("zstd.fatbin");
    cushim_fatbin_entry entry;
    cushim_code_error error;
    assert_true(cushim_fatbin_choose(fatbin.data, fatbin.size, 90, &entry));
    assert_false(cushim_fatbin_unpack(&entry, NULL, &(cushim_code_image){0}, &error));
    assert_int_equal(error.fault, CUSHIM_CODE_NO_DECODER);
    assert_contains(error.text, "built without libzstd: rebuild the mock with it");
    free(fatbin.data);
}

static void every_truncation_is_refused_with_both_sizes(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(fatbins); i++)
        assert_every_truncation_is_refused(fatbins[i]);
}

static void entries_that_leave_the_fatbin_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t offset, width;
        uint64_t value;
        const char *words;
    } damages[] = {
        {"default.fatbin", 6, 2, 8, "only 8 bytes"},
        {"default.fatbin", 8, 8, 40, "offset 16 lacks part of its header"},
        {"default.fatbin", 20, 4, 0, "offset 16 lacks part of its header"},
        {"default.fatbin", 24, 8, UINT64_MAX, "offset 16 takes 18446744073709551615 bytes"},
        {"default.fatbin", 24, 8, 1000, "sm_90 entry at offset 16, the cubin is truncated: it has 1000 bytes"},
        {"default.fatbin", 48, 4, 100000, "code or name of the entry at offset 16"},
        {"lz4.fatbin", 32, 4, 100000, "code or name of the entry at offset 16"},
    };
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        fixture fatbin = load_fixture(damages[i].name);
        store(fatbin.data + damages[i].offset, damages[i].width, damages[i].value);
        assert_refused(fatbin.data, fatbin.size, CUSHIM_CODE_DAMAGED, damages[i].words);
        free(fatbin.data);
    }
}

static cushim_code_fault unpack(cushim_fatbin_entry entry, const void *expected)
{
    cushim_code_image image;
    cushim_code_error error = {0};
    entry.data = fenced(entry.data, entry.size);
    if (cushim_fatbin_unpack(&entry, cushim_mock_zstd_decoder(), &image, &error) && expected)
        assert_memory_equal(image.data, expected, entry.unpacked_size);
    free(image.owned);
    return error.fault;
}

static void assert_damage_is_contained(const char *name)
{
    fixture fatbin = load_fixture(name);
    cushim_fatbin_entry whole, entry;
    assert_true(cushim_fatbin_choose(fatbin.data, fatbin.size, 120, &whole));
    unsigned char *packed = fatbin.data + ((const unsigned char *)whole.data - fatbin.data);
    for (entry = whole, entry.size = 0; entry.size < whole.size; entry.size++) {
        assert_int_equal(unpack(entry, NULL), CUSHIM_CODE_DAMAGED);
        packed[entry.size] ^= 0x55;
        cushim_code_fault fault = unpack(whole, NULL);
        assert_true(fault == CUSHIM_CODE_OK || fault == CUSHIM_CODE_DAMAGED);
        packed[entry.size] ^= 0x55;
    }
    entry.unpacked_size = whole.unpacked_size - 1;
    assert_int_equal(unpack(entry, NULL), CUSHIM_CODE_DAMAGED);
    entry.unpacked_size = whole.unpacked_size + 1;
    assert_int_equal(unpack(entry, NULL), CUSHIM_CODE_DAMAGED);
    entry.unpacked_size = UINT64_MAX;
    assert_int_equal(unpack(entry, NULL), CUSHIM_CODE_TOO_LARGE);
    entry.compression = CUSHIM_FATBIN_UNKNOWN_COMPRESSION;
    assert_int_equal(unpack(entry, NULL), CUSHIM_CODE_UNREADABLE);
    free(fatbin.data);
}

static void damaged_lz4_data_never_leads_outside_it(void **state)
{
    (void)state;
    assert_damage_is_contained("lz4.fatbin");
}

static void damaged_zstd_data_never_leads_outside_it(void **state)
{
    (void)state;
    needs_decoder();
    assert_damage_is_contained("zstd.fatbin");
}

static void the_kinds_of_zstd_block_that_small_images_lack_are_decoded(void **state)
{
    (void)state;
    needs_decoder();
    static const char frame[] = "\x28\xb5\x2f\xfd\0\0"             /* a window, and no content size */
                                "\x10\0\0ab"                       /* raw */
                                "\x1a\0\0c"                        /* a run */
                                "\x44\0\0\x11x\1\x54\1\0\0\1"      /* a run of literals, and one-symbol tables */
                                "\x2c\0\0\x08y\1\xfc\1"            /* raw literals, and the tables as before */
                                "\x3c\0\0\x42\xc0\0\x80\x10\x16\0" /* direct Huffman weights, and no sequences */
                                "\x2d\0\0\x23\x40\0\x06\0";        /* the Huffman table as before */
    static const char content[] = "abcccxxxxxyyyy\0\1\1\0\1\0";
    cushim_fatbin_entry entry = {.compression = CUSHIM_FATBIN_ZSTD,
                                 .data = frame,
                                 .size = sizeof frame - 1,
                                 .unpacked_size = sizeof content - 1};
    assert_int_equal(unpack(entry, content), CUSHIM_CODE_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_listed_in_order),
        cmocka_unit_test(a_gpu_gets_its_cubin_else_ptx_else_nothing),
        cmocka_unit_test(plain_and_lz4_entries_unpack_to_the_code_that_nvcc_put_in),
        cmocka_unit_test(zstd_entries_unpack_to_the_code_that_nvcc_put_in),
        cmocka_unit_test(a_zstd_entry_with_no_decoder_is_refused_with_the_cure),
        cmocka_unit_test(every_truncation_is_refused_with_both_sizes),
        cmocka_unit_test(entries_that_leave_the_fatbin_are_named),
        cmocka_unit_test(damaged_lz4_data_never_leads_outside_it),
        cmocka_unit_test(damaged_zstd_data_never_leads_outside_it),
        cmocka_unit_test(the_kinds_of_zstd_block_that_small_images_lack_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
