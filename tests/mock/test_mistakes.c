/* Each kernel of kernels/mistakes.cu is caught with a report that leads to its mistake. Corrected, it draws none. */
#include "running.h"

#define ILLEGAL CUDA_ERROR_ILLEGAL_ADDRESS
#define MISALIGNED CUDA_ERROR_MISALIGNED_ADDRESS
#define DEADLOCK CUDA_ERROR_LAUNCH_TIMEOUT
#define FAILED CUDA_ERROR_LAUNCH_FAILED

struct mistake {
    const char *kernel;
    unsigned blocks, threads;
    CUresult code;
    const char *says[7]; /* a name in brackets stands for the file and line that have it */
};

static const struct mistake always_found[] = {
    {"write_past_a_buffer",
     2,
     8,
     ILLEGAL,
     {"[global]", "block (1,0,0)", "thread (5,0,0)",
      "offset 256, just past the end of the 256 bytes made by cuMemAlloc"}},
    {"read_past_a_buffer", 1, 64, ILLEGAL, {"[last lane]", "thread (63,0,0)", "offset 256"}},
    {"read_before_a_buffer", 1, 1, ILLEGAL, {"[before]", "offset -1, 1 byte before the start of the 256 bytes"}},
    {"read_past_a_variable", 1, 1, ILLEGAL, {"[variable]", "offset 8", "variable totals"}},
    {"read_past_a_constant", 1, 1, ILLEGAL, {"[constant]", "offset 8", "variable table"}},
    {"read_past_a_parameter", 1, 1, ILLEGAL, {"[parameter]", "param"}},
    {"write_past_shared_memory", 1, 32, ILLEGAL, {"[shared]", "thread (31,0,0)", "offset 32", "tile"}},
    {"write_past_dynamic_shared_memory", 1, 32, ILLEGAL, {"[dynamic]", "thread (31,0,0)", "offset 32"}},
    {"write_past_local_memory", 1, 1, ILLEGAL, {"[local]", "offset 16"}},
    {"read_misaligned", 1, 1, MISALIGNED, {"[misaligned]", "offset 5 of the 256 bytes"}},
    {"read_a_misaligned_vector", 1, 1, MISALIGNED, {"[vector]", "offset 20 of the 256 bytes"}},
    {"write_through_null", 1, 1, ILLEGAL, {"[null]", "null pointer"}},
    {"use_after_free", 1, 1, ILLEGAL, {"[freed]", "4 bytes made by a kernel's malloc", "freed by a kernel's free"}},
    {"fail_an_assertion", 1, 4, CUDA_ERROR_ASSERT, {"[assertion]", "thread (3,0,0)", "threadIdx.x < 4 - PAST"}},
    {"trap", 1, 1, FAILED, {"[trap]", "thread (0,0,0)"}},
    {"wait_at_different_barriers", 1, 64, DEADLOCK, {"[first barrier]", "[second barrier]", "deadlock"}},
    {"keep_a_lock", 1, 7, DEADLOCK, {"[lock]", "deadlock", "offset 4 of the 256 bytes"}},
    {"recurse_for_ever", 1, 1, ILLEGAL, {"stack", "mistakes.cu:"}},
};

static const struct mistake found_if_strict[] = {
    {"race_between_warps", 1, 64, FAILED, {"race", "[warps write]", "[warps read]", "tile"}},
    {"overwrite_too_soon", 1, 64, FAILED, {"race", "[soon read]", "[soon write]", "tile"}},
    {"race_within_a_warp",
     1,
     32,
     FAILED,
     {"race", "[lanes write]", "[lanes read]", "thread (0,0,0)", "thread (1,0,0)", "offset 4"}},
    {"race_in_global_memory", 1, 64, FAILED, {"race", "[global write]", "[global read]", "256 bytes made by"}},
    {"count_in_one_warp", 1, 7, FAILED, {"race", "[count]", "offset 0 of the 256 bytes"}},
    {"race_between_blocks", 7, 1, FAILED, {"race", "[blocks]", "block (0,0,0)", "block (1,0,0)"}},
    {"publish_with_no_fence", 2, 1, FAILED, {"race", "[message write]", "[message read]", "offset 8 of the 256 bytes"}},
    {"read_before_a_copy_has_landed", 1, 32, FAILED, {"[copy read]", "tile"}},
    {"read_unwritten_shared_memory", 1, 32, FAILED, {"[unwritten shared]", "thread (30,0,0)", "offset 124", "tile"}},
    {"read_unwritten_global_memory",
     1,
     32,
     FAILED,
     {"[unwritten global]", "thread (30,0,0)", "offset 124 of the 256 bytes"}},
    {"leave_a_lane_out_of_its_mask", 1, 32, FAILED, {"[mask]", "thread (31,0,0)"}},
};

static char *source, *wrong_ptx, *right_ptx;

/* Gives the address of the kernel's data. */
static CUdeviceptr launch(const struct mistake *mistake, const char *ptx, const char *settings)
{
    start_with(settings);
    CUdeviceptr data = zeroed(256), fresh = unwritten(256);
    int zero = 0;
    char word[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    unsigned shared_bytes = strstr(mistake->kernel, "dynamic") ? 32 : 0;
    OK(cuLaunchKernel(kernel_in(ptx, mistake->kernel), mistake->blocks, 1, 1, mistake->threads, 1, 1, shared_bytes,
                      NULL, (void *[]){&data, &fresh, &zero, word}, NULL));
    return data;
}

static int line_of(const char *text, const char *place)
{
    assert_non_null(place);
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

static void assert_says(const char *report, const char *part)
{
    char text[64];
    if (part[0] == '[') {
        snprintf(text, sizeof text, "// %s", part);
        snprintf(text, sizeof text, "mistakes.cu:%d", line_of(source, strstr(source, text)));
        part = text;
    }
    assert_contains(report, part);
}

static void assert_caught(const struct mistake *mistake, const char *settings)
{
    launch(mistake, wrong_ptx, settings);
    const char *report = report_with(mistake->code);
    assert_contains(report, mistake->kernel);
    assert_contains(report, "block (");
    for (const char *const *part = mistake->says; *part; part++)
        assert_says(report, *part);
}

static void assert_twin_passes(const struct mistake *mistake, const char *settings)
{
    CUdeviceptr data = launch(mistake, right_ptx, settings);
    assert_string_equal(report_with(CUDA_SUCCESS), "");
    assert_int_equal(int_at(data), 7);
}

static void is_always_found(void **state)
{
    const struct mistake *mistake = *state;
    assert_caught(mistake, "strict=0");
    if (mistake->code != DEADLOCK) /* which takes a second to be sure of */
        assert_caught(mistake, "strict=1,avx2=0");
    assert_twin_passes(mistake, "strict=0");
    assert_twin_passes(mistake, "strict=1");
}

static void is_found_only_if_strict(void **state)
{
    assert_caught(*state, "strict=1");
    assert_twin_passes(*state, "strict=1");
    launch(*state, wrong_ptx, "strict=0");
    assert_string_equal(report_with(CUDA_SUCCESS), "");
}

static void without_line_information_the_report_has_the_line_of_the_ptx(void **state)
{
    (void)state;
    char *ptx = strdup(wrong_ptx), expected[32];
    for (char *directive = ptx; (directive = strstr(directive, "\t.loc\t"));)
        memset(directive, '/', 2);
    snprintf(expected, sizeof expected, "line %d", line_of(ptx, strstr(ptx, "st.global.u8")));
    launch(&always_found[0], ptx, "");
    free(ptx);
    assert_contains(report_with(ILLEGAL), expected);
}

#define COUNT(array) (sizeof(array) / sizeof *(array))

int main(void)
{
    struct CMUnitTest tests[1 + COUNT(always_found) + COUNT(found_if_strict)] = {
        cmocka_unit_test(without_line_information_the_report_has_the_line_of_the_ptx)};
    struct CMUnitTest *next = tests + 1;
    for (const struct mistake *mistake = always_found; mistake < always_found + COUNT(always_found); mistake++)
        *next++ = (struct CMUnitTest){mistake->kernel, is_always_found, .initial_state = (void *)mistake};
    for (const struct mistake *mistake = found_if_strict; mistake < found_if_strict + COUNT(found_if_strict); mistake++)
        *next++ = (struct CMUnitTest){mistake->kernel, is_found_only_if_strict, .initial_state = (void *)mistake};

    source = read_kernel_file("mistakes.cu");
    wrong_ptx = read_kernel_file("mistakes.ptx");
    right_ptx = read_kernel_file("corrected.ptx");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(source);
    free(wrong_ptx);
    free(right_ptx);
    return failures;
}
