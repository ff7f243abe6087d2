/* The search, seen from fresh programs, since the dynamic linker reads its environment only at the start. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "probing.h"

static void the_library_path_is_walked_in_order(void **state)
{
    (void)state;
    expect_version(run_shell("LD_LIBRARY_PATH=$PWD/bad:$PWD/first:$PWD/second " RUN "\"$PROBE\""), FAKE_FIRST);
    const char *output = expect_version(run_shell("LD_LIBRARY_PATH=second:first " RUN "\"$PROBE\""), FAKE_SECOND);
    assert_contains(output, "path=/tmp/");
}

static void the_programs_run_path_counts_also_for_the_shared_library(void **state)
{
    (void)state;
    assert_int_equal(run_shell("cp \"$PROBE\" probe && cp \"$SHARED_PROBE\" shared && mv second beside")->status, 0);
    expect_version(run_shell(RUN "./probe"), FAKE_SECOND);
    expect_version(run_shell("LD_LIBRARY_PATH=\"$LIBRARY_FOLDER\" " RUN "./shared"), FAKE_SECOND);
    expect_version(run_shell("LD_LIBRARY_PATH=first " RUN "./probe"), FAKE_FIRST);
}

static void the_variable_comes_first_and_never_falls_through(void **state)
{
    (void)state;
    const char *command = "LD_LIBRARY_PATH=first CUSHIM_DRIVER=%s " RUN "\"$PROBE\"";
    expect_version(run_shell(command, "second/libcuda.so.1"), FAKE_SECOND);
    expect_version(run_shell(command, ""), FAKE_FIRST);
    assert_contains(expect_version(run_shell(command, "none"), 0), "CUSHIM_DRIVER is \"none\"");
    assert_contains(expect_version(run_shell(command, "libcuda.so.1"), 0),
                    "libcuda.so.1 does not exist; CUSHIM_DRIVER");
    assert_contains(expect_version(run_shell(command, "stub/libcuda.so.1"), 0), "stub");
    assert_contains(expect_version(run_shell(command, "first"), 0), "is a folder");
    assert_contains(expect_version(run_shell(command, "$(printf %05000d 0)"), 0), "too long");
}

static void the_variable_is_ignored_in_a_setuid_program(void **state)
{
    (void)state;
    struct statvfs disk;
    if (geteuid() != 0 || getenv("MESON_EXE_WRAPPER") || getenv("UNDER_A_SANITIZER") || statvfs(".", &disk) != 0 ||
        (disk.f_flag & ST_NOSUID))
        skip();
    run_shell("chmod -R a+rX . && cp \"$PROBE\" probe && cp \"$(command -v id)\" id && chown 1 probe id && chmod u+s "
              "probe id");
    if (strcmp(run_shell("./id -u")->output, "1\n") != 0)
        skip();
    const char *output = run_shell("CUSHIM_DRIVER=$PWD/first/libcuda.so.1 ./probe")->output;
    assert_null(strstr(output, "first/libcuda"));
    assert_contains(output, "available=");
}

static void a_driver_already_in_the_process_wins_whatever_its_file_is_called(void **state)
{
    (void)state;
    expect_version(run_shell("LD_LIBRARY_PATH=first " RUN "\"$PROBE\" \"$SECOND_DRIVER\""), FAKE_SECOND);
}

static void a_stub_already_in_the_process_is_passed_over(void **state)
{
    (void)state;
    expect_version(run_shell("LD_LIBRARY_PATH=first " RUN "\"$PROBE\" \"$STUB_DRIVER\""), FAKE_FIRST);
}

static const struct {
    const char *command, *reason;
} bad_files[] = {
    {"cp ../stub/libcuda.so.1 .", "is the CUDA toolkit's stub"},
    {": > libcuda.so.1", "is empty"},
    {"head -c 3000 \"$FIRST_DRIVER\" > libcuda.so.1", "is truncated"},
    {"echo 'INPUT(libcuda.so.580)' > libcuda.so.1", "is not an ELF library"},
    {"cp \"$FIRST_DRIVER\" libcuda.so.1; printf '\\025' | dd of=libcuda.so.1 bs=1 seek=18 conv=notrunc status=none",
     "is for another architecture"},
    {"cp \"$VARIABLES\" libcuda.so.1", "is not a CUDA driver"},
    {"mkdir libcuda.so.1", "is a folder"},
    {"mkfifo libcuda.so.1", "is not a regular file"},
    {"cp \"$OLD_STUB_DRIVER\" libcuda.so.1", "is the CUDA toolkit's stub"},
    {"ln -s libcuda.so.580 libcuda.so.1", "is a link to a file that does not exist"},
    {"ln -s libcuda.so.1 libcuda.so.1", "cannot be opened"},
};

static void make_bad_file(size_t index)
{
    assert_int_equal(run_shell("cd bad && rm -rf libcuda.so.1 && { %s; }", bad_files[index].command)->status, 0);
}

static void a_bad_file_is_passed_over(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof bad_files / sizeof *bad_files; i++) {
        make_bad_file(i);
        expect_version(run_shell("LD_LIBRARY_PATH=bad:second " RUN "\"$PROBE\""), FAKE_SECOND);
    }
}

static void the_message_is_one_line_with_each_place_and_its_reason(void **state)
{
    (void)state;
    skip_if_the_host_has_a_driver();
    for (size_t i = 0; i < sizeof bad_files / sizeof *bad_files; i++) {
        make_bad_file(i);
        const char *output = expect_version(run_shell("LD_LIBRARY_PATH=/nowhere:bad " RUN "\"$PROBE\""), 0);
        char expected[128];
        snprintf(expected, sizeof expected, "/bad/libcuda.so.1 %s", bad_files[i].reason);
        assert_contains(output, expected);
        assert_contains(output, "/usr/lib/wsl/lib");
        assert_string_equal(strchr(output, '\n'), "\n");
    }
}

static void a_very_long_library_path_does_not_crowd_out_a_reason(void **state)
{
    (void)state;
    skip_if_the_host_has_a_driver();
    const struct outcome *outcome = run_shell(
        "mkdir $(seq -f folder%%g 400) && LD_LIBRARY_PATH=$(seq -s: -f folder%%g 400):stub " RUN "\"$PROBE\"");
    assert_contains(expect_version(outcome, 0), "is the CUDA toolkit's stub");
    assert_contains(outcome->output, "Install the driver");
}

static void a_preloaded_wrapper_is_called_first_unless_the_driver_was_named(void **state)
{
    (void)state;
    const char *command = "%s LD_PRELOAD=\"$WRAPPER\" " RUN "\"$PROBE\" 2>/dev/null";
    expect_version(run_shell(command, "LD_LIBRARY_PATH=first"), FAKE_FIRST + FAKE_WRAPPED);
    expect_version(run_shell(command, "CUSHIM_DRIVER=first/libcuda.so.1"), FAKE_FIRST);
}

static void a_variable_named_like_an_entry_point_is_never_called(void **state)
{
    (void)state;
    expect_version(run_shell("LD_LIBRARY_PATH=first " RUN "\"$PROBE\" \"$VARIABLES\""), FAKE_FIRST);
}

static void the_cache_ranks_after_the_library_path_and_may_be_damaged(void **state)
{
    (void)state;
    skip_without_mount_namespaces();
    if (!getenv("HAS_LINKER_CACHE"))
        skip();
    const char *command = IN_A_MOUNT_NAMESPACE("mount --bind cache /etc/ld.so.cache && LD_LIBRARY_PATH=%s \"$PROBE\"");
    const char *formats[] = {"old", "compat", "new"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *make_cache = "PATH=$PATH:/sbin; ldconfig -X -i -c %s -C cache -f /dev/null $PWD/second";
        assert_int_equal(run_shell(make_cache, formats[i])->status, 0);
        expect_version(run_shell(command, "bad"), FAKE_SECOND);
    }
    expect_version(run_shell(command, "first"), FAKE_FIRST);
    skip_if_the_host_has_a_driver();
    run_shell("echo rubbish > cache");
    assert_contains(expect_version(run_shell(command, "bad"), 0), "/etc/ld.so.cache is damaged");
}

static void a_platforms_own_folder_is_the_last_resort(void **state)
{
    (void)state;
    skip_without_mount_namespaces();
    skip_if_the_host_has_a_driver();
    const char *command =
        IN_A_MOUNT_NAMESPACE("mount -t tmpfs none /run && mkdir /run/opengl-driver && "
                             "cp -r second /run/opengl-driver/lib && LD_LIBRARY_PATH=%s " RUN "\"$PROBE\"");
    expect_version(run_shell(command, "bad"), FAKE_SECOND);
    expect_version(run_shell(command, "first"), FAKE_FIRST);
}

static void a_fully_static_program_is_told_why_it_has_no_driver(void **state)
{
    (void)state;
    if (!getenv("STATIC_PROBE"))
        skip();
    const char *output = expect_version(run_shell("LD_LIBRARY_PATH=first " RUN "\"$STATIC_PROBE\""), 0);
    assert_contains(output, "is fully static");
#ifndef __GLIBC__
    assert_contains(output, "needs glibc");
#endif
}

int main(void)
{
    unsetenv("CUSHIM_DRIVER");
    unsetenv("LD_LIBRARY_PATH");
    const struct CMUnitTest tests[] = {
        TEST(the_library_path_is_walked_in_order),
        TEST(the_programs_run_path_counts_also_for_the_shared_library),
        TEST(the_variable_comes_first_and_never_falls_through),
        TEST(the_variable_is_ignored_in_a_setuid_program),
        TEST(a_driver_already_in_the_process_wins_whatever_its_file_is_called),
        TEST(a_stub_already_in_the_process_is_passed_over),
        TEST(a_bad_file_is_passed_over),
        TEST(the_message_is_one_line_with_each_place_and_its_reason),
        TEST(a_very_long_library_path_does_not_crowd_out_a_reason),
        TEST(a_preloaded_wrapper_is_called_first_unless_the_driver_was_named),
        TEST(a_variable_named_like_an_entry_point_is_never_called),
        TEST(the_cache_ranks_after_the_library_path_and_may_be_damaged),
        TEST(a_platforms_own_folder_is_the_last_resort),
        TEST(a_fully_static_program_is_told_why_it_has_no_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
