/* A working GPU must not go unused: behind a driver that cannot drive it, or after a failure whose cause has passed. */
#include <stdlib.h>

#include "probing.h"

#define BOTH "LD_LIBRARY_PATH=first:second "

static void a_driver_that_does_not_suit_the_kernel_module_gives_way(void **state)
{
    (void)state;
    for (int code = 803; code <= 804; code++) {
        expect_version(run_shell("FAKE_FIRST_GIVES=%d " BOTH RUN "\"$PROBE\"", code), FAKE_SECOND);
        assert_string_equal(run_shell("FAKE_FIRST_GIVES=%d " BOTH RUN "\"$RETRY_PROBE\"", code)->output,
                            "init=0 version=12020;init=0 version=12020;");
    }
}

static void any_other_failure_is_the_gpus_and_no_other_driver_is_tried(void **state)
{
    (void)state;
    assert_contains(run_shell("FAKE_FIRST_GIVES=100 " BOTH RUN "\"$RETRY_PROBE\"")->output, "init=100 version=12010;");
}

static void a_driver_that_was_named_or_is_the_hosts_is_final(void **state)
{
    (void)state;
    static const char *const commands[] = {"CUSHIM_DRIVER=first/libcuda.so.1 " RUN "\"$PROBE\"",
                                           RUN "\"$PROBE\" first/libcuda.so.1"};
    for (size_t i = 0; i < 2; i++) {
        const char *output = run_shell("FAKE_FIRST_GIVES=803 " BOTH "%s", commands[i])->output;
        assert_contains(output, "available=0 version=12010;");
        assert_contains(output, "(803)");
    }
}

static void with_no_better_one_its_own_error_stands(void **state)
{
    (void)state;
    skip_if_the_host_has_a_driver();
    assert_string_equal(run_shell("FAKE_FIRST_GIVES=804 LD_LIBRARY_PATH=first " RUN "\"$RETRY_PROBE\"")->output,
                        "init=804 version=12010;init=804 version=12010;");
}

static void a_library_older_than_the_kernel_module_is_not_even_loaded(void **state)
{
    (void)state;
    skip_without_mount_namespaces();
    const char *command = WITH_KERNEL_MODULE("580.95.05", BOTH RUN "\"$PROBE\"");
    name_as_release("first", "575.57.08");
    expect_version(run_shell("%s", command), FAKE_SECOND);
    name_as_release("first", "580.105.08");
    expect_version(run_shell("%s", command), FAKE_FIRST);
}

static void under_wsl_a_native_driver_gives_way(void **state)
{
    (void)state;
    skip_without_mount_namespaces();
    skip_if_the_host_has_a_driver();
    const char *command =
        IN_A_MOUNT_NAMESPACE("mount -t overlay none -o lowerdir=$PWD/lib:/usr/lib /usr/lib && FAKE_FIRST_GIVES=%d "
                             "LD_LIBRARY_PATH=first " RUN "\"$PROBE\"") " 2>/dev/null";
    const struct outcome *outcome = run_shell("mkdir -p lib/wsl && cp -r second lib/wsl/lib");
    assert_int_equal(outcome->status, 0);
    outcome = run_shell(command, 100);
    /* Not every kernel lets a user make an overlay. */
    if (!*outcome->output)
        skip();
    expect_version(outcome, FAKE_SECOND);
    name_as_release("first", "580.95.05");
    expect_version(run_shell(command, 0), FAKE_SECOND);
}

static void a_driver_that_only_the_dynamic_linker_can_find_is_found(void **state)
{
    (void)state;
    if (!getenv("HAS_LINKER_CACHE") || getenv("UNDER_A_SANITIZER"))
        skip();
    skip_if_the_host_has_a_driver();
    expect_version(run_shell("LD_AUDIT=\"$AUDITOR\" \"$PROBE\""), FAKE_SECOND);
    expect_version(run_shell("FAKE_FIRST_GIVES=804 LD_LIBRARY_PATH=first LD_AUDIT=\"$AUDITOR\" \"$PROBE\""),
                   FAKE_SECOND);
}

static void a_missing_driver_is_looked_for_again(void **state)
{
    (void)state;
    skip_if_the_host_has_a_driver();
    static const char *const scenarios[] = {"host-loads", "installed-later"};
    for (size_t i = 0; i < 2; i++)
        assert_string_equal(run_shell("LD_LIBRARY_PATH=bad " RUN "\"$RETRY_PROBE\" %s", scenarios[i])->output,
                            "init=100 version=0;init=0 version=12020;");
}

static void a_search_without_descriptors_is_not_remembered(void **state)
{
    (void)state;
    const char *output = run_shell(BOTH RUN "\"$RETRY_PROBE\" descriptors-return")->output;
    assert_contains(output, "version=0;init=0 version=12010;");
}

static void a_fetched_cuinit_goes_on_too_but_other_fetched_pointers_hold_the_driver(void **state)
{
    (void)state;
    const char *command = "FAKE_FIRST_GIVES=804 " BOTH RUN "\"$RETRY_PROBE\" %s";
    assert_string_equal(run_shell(command, "fetches-init")->output, "init=0 version=12020;init=0 version=12020;");
    assert_string_equal(run_shell(command, "fetches-more")->output, "init=804 version=12010;init=804 version=12010;");
}

static void the_linker_is_not_asked_with_a_truncated_file_in_one_of_its_subfolders(void **state)
{
    (void)state;
    skip_if_the_host_has_a_driver();
    static const char *const subfolders[] = {"tls", "x86_64", "tls/x86_64/x86_64", "aarch64", "glibc-hwcaps/x86-64-v2"};
    for (size_t i = 0; i < sizeof subfolders / sizeof *subfolders; i++)
        expect_version(
            run_shell("rm -r bad && mkdir -p bad/%s && head -c 5000 first/libcuda.so.1 > bad/%s/libcuda.so.1 && "
                      "LD_LIBRARY_PATH=bad " RUN "\"$PROBE\"",
                      subfolders[i], subfolders[i]),
            0);
}

int main(void)
{
    unsetenv("CUSHIM_DRIVER");
    unsetenv("LD_LIBRARY_PATH");
    const struct CMUnitTest tests[] = {
        TEST(a_driver_that_does_not_suit_the_kernel_module_gives_way),
        TEST(any_other_failure_is_the_gpus_and_no_other_driver_is_tried),
        TEST(a_driver_that_was_named_or_is_the_hosts_is_final),
        TEST(with_no_better_one_its_own_error_stands),
        TEST(a_library_older_than_the_kernel_module_is_not_even_loaded),
        TEST(under_wsl_a_native_driver_gives_way),
        TEST(a_driver_that_only_the_dynamic_linker_can_find_is_found),
        TEST(a_missing_driver_is_looked_for_again),
        TEST(a_search_without_descriptors_is_not_remembered),
        TEST(a_fetched_cuinit_goes_on_too_but_other_fetched_pointers_hold_the_driver),
        TEST(the_linker_is_not_asked_with_a_truncated_file_in_one_of_its_subfolders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
