/* The search for the driver, with each call to libc failed in turn. LD_LIBRARY_PATH starts with ".". */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libc_sweep.h"

static const char *driver_folder;

static cushim_status make_the_first_call(void *unused)
{
    (void)unused;
    return cushim_driver_init();
}

static cushim_status load_by_path(void *unused)
{
    (void)unused;
    cushim_status status = cushim_driver_load("libcuda.so.1");
    return status == CUSHIM_OK ? cushim_driver_init() : status;
}

/* Only a place that was refused comes before the empty ones. */
static void assert_a_cause_is_given(cushim_status status)
{
    if (status != CUSHIM_ERROR_NO_DRIVER)
        assert_blames_the_system(status);
    assert_null(strstr(cushim_error_message(), "driver: no libcuda.so.1 in"));
}

static void assert_a_fork_is_noticed(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(cushim_driver_init() != CUSHIM_ERROR_FORKED);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void try_to_load(struct libc_fault fault, sweep_scenario *load, const char *path_to_retry)
{
    assert_int_equal(chdir(driver_folder), 0);
    size_t descriptors = open_descriptors();
    const char *failed;
    cushim_status status = run_with_fault(fault, load, NULL, &failed);
    if (status != CUSHIM_OK) {
        assert_true(failed && fault.kind != FAULT_INTERRUPTION);
        assert_a_cause_is_given(status);
        assert_ok(cushim_driver_load(path_to_retry));
    }
    assert_ok(cushim_driver_init());
    assert_true(cushim_driver_version() > 0);
    assert_int_equal(library_blocks(), 0);
    assert_int_equal(open_descriptors(), descriptors);
    assert_a_fork_is_noticed();
}

static void try_the_search(struct libc_fault fault)
{
    try_to_load(fault, make_the_first_call, NULL);
}

DEFINE_TEST(a_search_that_meets_a_fault_says_so_and_can_be_repeated)
{
    for_each_libc_fault(try_the_search);
}

static void try_the_variable(struct libc_fault fault)
{
    setenv("CUSHIM_DRIVER", "libcuda.so.1", 1);
    try_to_load(fault, make_the_first_call, NULL);
}

static void try_the_path(struct libc_fault fault)
{
    try_to_load(fault, load_by_path, "libcuda.so.1");
}

DEFINE_TEST(so_does_the_load_of_a_named_driver)
{
    for_each_libc_fault(try_the_variable);
    for_each_libc_fault(try_the_path);
}

static void count_place(const char *place, cushim_verdict verdict, const char *reason, void *places)
{
    (void)verdict;
    assert_true(*place && *reason);
    ++*(unsigned *)places;
}

static cushim_status list_the_places(void *places)
{
    return cushim_driver_search(count_place, places);
}

static void try_every_place(struct libc_fault fault)
{
    assert_int_equal(chdir("/"), 0);
    size_t descriptors = open_descriptors();
    unsigned places = 0;
    const char *failed;
    cushim_status status = run_with_fault(fault, list_the_places, &places, &failed);
    /* This host may have a driver. */
    assert_true(status == CUSHIM_OK || status == CUSHIM_ERROR_NO_DRIVER);
    assert_true(places > 1);
    assert_int_equal(library_blocks(), 0);
    assert_true(status == CUSHIM_OK || open_descriptors() == descriptors);
}

DEFINE_TEST(a_search_of_every_place_leaks_nothing_whatever_fails)
{
    for_each_libc_fault(try_every_place);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_that_meets_a_fault_says_so_and_can_be_repeated),
        cmocka_unit_test(so_does_the_load_of_a_named_driver),
        cmocka_unit_test(a_search_of_every_place_leaks_nothing_whatever_fails),
    };
    driver_folder = getenv("DRIVER_FOLDER");
    unsetenv("CUSHIM_DRIVER");
    return driver_folder ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
