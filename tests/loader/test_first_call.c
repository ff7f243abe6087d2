/* The first call at awkward moments. Each test runs in a child, where it really is the first. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cuda.h>
#include <cushim/cushim.h>

#include "support/process.h"
#include "support/test.h"
#include "support/unordered_load.h"

#include "fixtures/fake_driver.h"
#include "name_driver.h"

enum {
    THREADS = 64
};

static pthread_barrier_t start_line;

static void *get_version(void *version)
{
    cuDriverGetVersion(version);
    return NULL;
}

static void *race(void *answer)
{
    pthread_barrier_wait(&start_line);
    CUresult result = cuInit(0);
    bool available = cushim_available();
    *(int *)answer = available == (result == CUDA_SUCCESS) && (available || strstr(cushim_error_message(), "stub"))
                         ? (int)result
                         : -1;
    return NULL;
}

static void race_threads_to(CUresult expected)
{
    pthread_t threads[THREADS];
    int answers[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, race, &answers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(answers[i], expected);
    }
}

static void race_to_a_driver(void)
{
    race_threads_to(CUDA_SUCCESS);
    assert_int_equal(((int (*)(void))cushim_driver_symbol("cuFakeConstructorRuns"))(), 1);
}

static void race_to_a_stub(void)
{
    name_driver("STUB_DRIVER");
    race_threads_to(CUDA_ERROR_NO_DEVICE);
}

static void racing_threads_agree_and_load_the_driver_once(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        run_in_child(race_to_a_driver);
        run_in_child(race_to_a_stub);
    }
}

static void check_nothing_is_loaded(void)
{
    assert_null(dlopen(getenv("FIRST_DRIVER"), RTLD_NOW | RTLD_NOLOAD));
    assert_int_equal(cuInit(0), CUDA_SUCCESS);
    assert_non_null(dlopen(getenv("FIRST_DRIVER"), RTLD_NOW | RTLD_NOLOAD));
}

static void nothing_is_loaded_before_the_first_call(void **state)
{
    (void)state;
    run_in_child(check_nothing_is_loaded);
}

static void (*in_constructor)(void);
static pthread_t other_thread;
static int other_version;

__attribute__((visibility("default"))) void called_from_a_constructor(void)
{
    /* The other thread gets as far as the linker's lock, which this one holds. */
    assert_int_equal(pthread_create(&other_thread, NULL, get_version, &other_version), 0);
    usleep(100 * 1000);
    in_constructor();
}

static void expect_the_driver(void)
{
    assert_int_equal(cushim_driver_version(), FAKE_FIRST);
}

static void load_a_library_whose_constructor_calls_back(void)
{
    assert_non_null(dlopen(getenv("CALLS_BACK"), RTLD_NOW));
    pthread_join(other_thread, NULL);
    assert_int_equal(other_version, FAKE_FIRST);
}

static char driver_link[64];

/* Whether ThreadSanitizer reports a race on a loaded object's path depends on the path's length modulo 8. */
static void run_with_each_length_of_link(const char *folder, void (*body)(void))
{
    for (int length = 1; length <= 8; length++) {
        snprintf(driver_link, sizeof driver_link, "%s/%.*s", folder, length, "driver.1");
        assert_int_equal(run_shell("ln -s \"$FIRST_DRIVER\" '%s'", driver_link)->status, 0);
        run_in_child(body);
    }
}

static void load_that_library_with_the_link_as_driver(void)
{
    assert_int_equal(setenv("CUSHIM_DRIVER", driver_link, 1), 0);
    load_a_library_whose_constructor_calls_back();
}

static void a_constructors_first_call_does_not_deadlock_with_another_threads(void **state)
{
    in_constructor = expect_the_driver;
    run_with_each_length_of_link(*state, load_that_library_with_the_link_as_driver);
}

static void find_the_driver_that_another_thread_loaded(void)
{
    unsetenv("CUSHIM_DRIVER");
    other_thread = load_in_another_thread(driver_link);
    expect_the_driver();
    assert_int_equal(cushim_driver_load(driver_link), CUSHIM_OK);
    const char *path = cushim_driver_path();
    pthread_join(other_thread, NULL);
    assert_string_equal(path, driver_link);
}

static void a_driver_that_another_thread_loaded_is_found_without_a_race(void **state)
{
    run_with_each_length_of_link(*state, find_the_driver_that_another_thread_loaded);
}

static void expect_the_driver_or_a_reason(void)
{
    if (!cushim_available())
        assert_contains(cushim_error_message(), "forked while another thread was loading");
}

static void fork_a_child_that_calls(void)
{
    run_in_child(expect_the_driver_or_a_reason);
}

static void a_fork_that_the_load_is_waiting_for_does_not_deadlock(void **state)
{
    (void)state;
    in_constructor = fork_a_child_that_calls;
    run_in_child(load_a_library_whose_constructor_calls_back);
}

static void start_a_slow_load(void)
{
    int ends[2];
    char text[16];
    assert_int_equal(pipe(ends), 0);
    snprintf(text, sizeof text, "%d", ends[1]);
    setenv("FAKE_DRIVER_SIGNAL_TO", text, 1);
    assert_int_equal(pthread_create(&other_thread, NULL, get_version, &other_version), 0);
    assert_int_equal(read(ends[0], text, 1), 1);
}

static void fork_in_the_drivers_constructor(void)
{
    start_a_slow_load();
    run_in_child(expect_the_driver);
    pthread_join(other_thread, NULL);
}

static unsigned delay_us;

static void fork_somewhere_in_the_load(void)
{
    assert_int_equal(pthread_create(&other_thread, NULL, get_version, &other_version), 0);
    usleep(delay_us);
    run_in_child(expect_the_driver_or_a_reason);
    pthread_join(other_thread, NULL);
}

static void a_child_forked_during_the_load_gets_a_whole_driver(void **state)
{
    (void)state;
    run_in_child(fork_in_the_drivers_constructor);
}

static void a_child_forked_at_any_moment_of_the_first_call_neither_hangs_nor_crashes(void **state)
{
    (void)state;
    /* A sanitizer's own allocator can be left locked by such a fork. */
    if (getenv("UNDER_A_SANITIZER"))
        skip();
    for (delay_us = 0; delay_us < 400; delay_us += 4)
        run_in_child(fork_somewhere_in_the_load);
}

static void cancel_the_loading_thread(void)
{
    start_a_slow_load();
    pthread_cancel(other_thread);
    pthread_join(other_thread, NULL);
    assert_int_equal(other_version, FAKE_FIRST);
}

static void *cancel_self_then_get_version(void *version)
{
    pthread_cancel(pthread_self());
    return get_version(version);
}

static void cancel_a_thread_that_waits_for_the_load(void)
{
    pthread_t waiter;
    int version = 0;
    start_a_slow_load();
    assert_int_equal(pthread_create(&waiter, NULL, cancel_self_then_get_version, &version), 0);
    pthread_join(waiter, NULL);
    pthread_join(other_thread, NULL);
    assert_int_equal(version, FAKE_FIRST);
}

static void a_cancelled_thread_finishes_its_load(void **state)
{
    (void)state;
    run_in_child(cancel_the_loading_thread);
    run_in_child(cancel_a_thread_that_waits_for_the_load);
}

static unsigned char painted_stack[1 << 20] __attribute__((aligned(4096)));

static void *measure_the_first_call(void *used)
{
    int version;
    size_t untouched = 0;
    cuDriverGetVersion(&version);
    while (painted_stack[untouched] == 0x5a)
        untouched++;
    *(uintptr_t *)used = (uintptr_t)&version - (uintptr_t)&painted_stack[untouched];
    return NULL;
}

static void make_the_first_call_on_a_painted_stack(void)
{
    pthread_attr_t attributes;
    uintptr_t used = 0;
    memset(painted_stack, 0x5a, sizeof painted_stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, painted_stack, sizeof painted_stack);
    assert_int_equal(pthread_create(&other_thread, &attributes, measure_the_first_call, &used), 0);
    pthread_join(other_thread, NULL);
    assert_in_range(used, 1, 16 * 1024);
    expect_the_driver();
}

static void the_first_call_takes_at_most_16_kib_of_stack(void **state)
{
    (void)state;
    if (getenv("UNDER_A_SANITIZER"))
        skip();
    run_in_child(make_the_first_call_on_a_painted_stack);
}

static void expect_forked(void)
{
    assert_false(cushim_available());
    assert_contains(cushim_error_message(), "forked after the driver was initialised");
}

static void expect_available(void)
{
    assert_true(cushim_available());
}

static void fork_before_and_after_initialising(void)
{
    assert_int_equal(cushim_driver_load(NULL), CUSHIM_OK);
    run_in_child(expect_available);
    expect_available();
    run_in_child(expect_forked);
    expect_available();
}

static void loading_is_safe_before_fork_and_initialising_is_not(void **state)
{
    (void)state;
    run_in_child(fork_before_and_after_initialising);
}

int main(void)
{
    name_driver("FIRST_DRIVER");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_loaded_before_the_first_call),
        cmocka_unit_test(racing_threads_agree_and_load_the_driver_once),
        cmocka_unit_test_setup_teardown(a_constructors_first_call_does_not_deadlock_with_another_threads,
                                        enter_scratch_folder, leave_scratch_folder),
        cmocka_unit_test_setup_teardown(a_driver_that_another_thread_loaded_is_found_without_a_race,
                                        enter_scratch_folder, leave_scratch_folder),
        cmocka_unit_test(a_fork_that_the_load_is_waiting_for_does_not_deadlock),
        cmocka_unit_test(a_child_forked_during_the_load_gets_a_whole_driver),
        cmocka_unit_test(a_child_forked_at_any_moment_of_the_first_call_neither_hangs_nor_crashes),
        cmocka_unit_test(a_cancelled_thread_finishes_its_load),
        cmocka_unit_test(the_first_call_takes_at_most_16_kib_of_stack),
        cmocka_unit_test(loading_is_safe_before_fork_and_initialising_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
