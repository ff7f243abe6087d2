/* The driver opens its PTX compiler by name. It must get its own, wherever the driver itself was found. */
#include <stdlib.h>

#include "probing.h"

#define LOADED_BY_CUSHIM "init=0 early=1 load=0"
#define COMPILE RUN "\"$COMPILE_PROBE\""

static void give_each_driver_its_compiler(void)
{
#ifndef __GLIBC__
    skip(); /* musl does not know a library by its soname, and cannot load NVIDIA's driver */
#endif
    const char *command = "cp \"$FIRST_COMPILER\" first/" FAKE_COMPILER_NAME " && "
                          "cp \"$SECOND_COMPILER\" second/" FAKE_COMPILER_NAME;
    assert_int_equal(run_shell("%s", command)->status, 0);
}

static void the_compiler_of_a_driver_that_gave_way_is_not_used(void **state)
{
    (void)state;
    give_each_driver_its_compiler();
    assert_string_equal(run_shell("FAKE_FIRST_GIVES=803 LD_LIBRARY_PATH=first:second " COMPILE)->output,
                        LOADED_BY_CUSHIM);
    assert_string_equal(run_shell(": > first/libcuda.so.1 && LD_LIBRARY_PATH=first:second " COMPILE)->output,
                        LOADED_BY_CUSHIM);
}

static void a_named_driver_gets_its_own_compiler(void **state)
{
    (void)state;
    give_each_driver_its_compiler();
    assert_string_equal(run_shell("CUSHIM_DRIVER=second/libcuda.so.1 LD_LIBRARY_PATH=first " COMPILE)->output,
                        LOADED_BY_CUSHIM);
    assert_string_equal(run_shell("CUSHIM_DRIVER=second/libcuda.so.1 " COMPILE)->output, LOADED_BY_CUSHIM);
}

static void a_driver_found_through_a_link_gets_the_compiler_beside_its_file(void **state)
{
    (void)state;
    give_each_driver_its_compiler();
    assert_string_equal(run_shell("ln -s ../second/libcuda.so.1 bad && LD_LIBRARY_PATH=bad:first " COMPILE)->output,
                        LOADED_BY_CUSHIM);
}

static void a_compiler_that_the_driver_finds_itself_is_not_loaded_early(void **state)
{
    (void)state;
    give_each_driver_its_compiler();
    assert_string_equal(run_shell("LD_LIBRARY_PATH=second:first " COMPILE)->output, "init=0 early=0 load=0");
}

static void a_driver_that_does_not_start_has_no_compiler_loaded(void **state)
{
    (void)state;
    give_each_driver_its_compiler();
    assert_contains(run_shell("FAKE_FIRST_GIVES=803 CUSHIM_DRIVER=first/libcuda.so.1 " COMPILE)->output,
                    "init=803 early=0 ");
}

static void a_truncated_compiler_is_left_alone(void **state)
{
    (void)state;
    assert_int_equal(run_shell("head -c 5000 \"$SECOND_COMPILER\" > second/" FAKE_COMPILER_NAME)->status, 0);
    assert_contains(run_shell("CUSHIM_DRIVER=second/libcuda.so.1 " COMPILE)->output, "init=0 early=0 ");
}

static void behind_an_older_release_it_is_there_for_whoever_starts_the_driver(void **state)
{
    (void)state;
    skip_without_mount_namespaces();
    give_each_driver_its_compiler();
    name_as_release("first", "575.57.08");
    name_as_release("second", "580.95.05");
    const char *command = WITH_KERNEL_MODULE("580.95.05", "LD_LIBRARY_PATH=first:second " COMPILE " without-init");
    assert_string_equal(run_shell("%s", command)->output, LOADED_BY_CUSHIM);
}

int main(void)
{
    unsetenv("CUSHIM_DRIVER");
    unsetenv("LD_LIBRARY_PATH");
    const struct CMUnitTest tests[] = {
        TEST(the_compiler_of_a_driver_that_gave_way_is_not_used),
        TEST(a_named_driver_gets_its_own_compiler),
        TEST(a_driver_found_through_a_link_gets_the_compiler_beside_its_file),
        TEST(a_compiler_that_the_driver_finds_itself_is_not_loaded_early),
        TEST(a_driver_that_does_not_start_has_no_compiler_loaded),
        TEST(a_truncated_compiler_is_left_alone),
        TEST(behind_an_older_release_it_is_there_for_whoever_starts_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
