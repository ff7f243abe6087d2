/* Plugins that link the drop-in, in a host that links a driver as -lcuda would. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cuda.h>
#include <cushim/cushim.h>

#include "support/process.h"
#include "support/system.h"
#include "support/test.h"

#include "fixtures/fake_driver.h"
#include "name_driver.h"

typedef int plugin_function(void);

static plugin_function *function_in(void *plugin, const char *name)
{
    plugin_function *function;
    *(void **)&function = dlsym(plugin, name);
    assert_non_null(*(void **)&function);
    return function;
}

static int call(void *plugin, const char *name)
{
    return function_in(plugin, name)();
}

static void skip_under_a_sanitizer_or_an_emulator(void)
{
    if (getenv("UNDER_A_SANITIZER") || getenv("MESON_EXE_WRAPPER"))
        skip();
}

static void skip_if_nothing_unloads(void)
{
#ifndef __GLIBC__
    skip(); /* musl keeps a plugin, and with it the driver that an earlier test gave it */
#endif
}

static void *open_plugin(const char *variable)
{
    void *plugin = dlopen(getenv(variable), RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(plugin);
    return plugin;
}

static void two_plugins_and_the_host_share_the_driver_but_not_their_tables(void **state)
{
    (void)state;
    void *first = open_plugin("FIRST_PLUGIN"), *second = open_plugin("SECOND_PLUGIN");
    assert_int_equal(call(first, "plugin_version"), FAKE_FIRST);
    assert_int_equal(call(second, "plugin_version"), FAKE_FIRST);
    assert_int_equal(cuFakeInitCalls(), 2);

    assert_int_equal(call(first, "plugin_use_own_table"), 0);
    assert_int_equal(call(first, "plugin_version"), 1);
    assert_int_equal(call(second, "plugin_version"), FAKE_FIRST);
    int version = 0;
    assert_int_equal(cuDriverGetVersion(&version), CUDA_SUCCESS);
    assert_int_equal(version, FAKE_FIRST);

    assert_int_equal(call(first, "plugin_drop_own_table"), 0);
    dlclose(first);
    dlclose(second);
}

static void cycle(int rounds, int version)
{
    for (int round = 0; round < rounds; round++) {
        void *plugin = open_plugin("FIRST_PLUGIN");
        assert_int_equal(call(plugin, "plugin_version"), version);
        dlclose(plugin);
    }
}

static size_t heap_in_use(void)
{
#ifdef HAVE_MALLINFO2
    return mallinfo2().uordblks;
#else
    skip();
    return 0;
#endif
}

static void check_cycles_leak_nothing(int version)
{
    cycle(50, version);
    size_t heap = heap_in_use();
    size_t descriptors = open_descriptors();
    cycle(3000, version);
    /* Allow under a byte a round. The allocator's caches make the figure vary, and any leak would be at least 32 bytes
     * a round. */
    assert_true(heap_in_use() < heap + 3000);
    assert_int_equal(open_descriptors(), descriptors);
    assert_null(dlopen(getenv("FIRST_PLUGIN"), RTLD_NOW | RTLD_NOLOAD));
}

static void thousands_of_loads_and_unloads_leak_nothing(void **state)
{
    (void)state;
    check_cycles_leak_nothing(FAKE_FIRST);
    name_driver("STUB_DRIVER");
    check_cycles_leak_nothing(0);
}

static void *fail_in_the_plugin_then_unload_it(void *version)
{
    void *plugin = open_plugin("SECOND_PLUGIN");
    *(int *)version = call(plugin, "plugin_version");
    dlclose(plugin);
    return NULL;
}

static void do_nothing(void)
{
}

static void end_a_thread_and_fork_after_the_unload(void)
{
    setenv("CUSHIM_DRIVER", "none", 1);
    pthread_t thread;
    int version = -1;
    assert_int_equal(pthread_create(&thread, NULL, fail_in_the_plugin_then_unload_it, &version), 0);
    pthread_join(thread, NULL);
    assert_int_equal(version, 0);
    run_in_child(do_nothing);
}

static void fork_after_a_first_call_from_the_last_destructor(void)
{
    setenv("PLUGIN_CALLS_AS_IT_UNLOADS", "1", 1);
    dlclose(open_plugin("SECOND_PLUGIN"));
    run_in_child(do_nothing);
}

static void nothing_of_a_plugin_runs_after_it_is_unloaded(void **state)
{
    (void)state;
    run_in_child(end_a_thread_and_fork_after_the_unload);
    run_in_child(fork_after_a_first_call_from_the_last_destructor);
}

static atomic_bool stop_forking;

static void *fork_again_and_again(void *unused)
{
    while (!stop_forking) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
    return unused;
}

static void unload_while_another_thread_forks(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fork_again_and_again, NULL), 0);
    cycle(200, FAKE_FIRST);
    stop_forking = true;
    pthread_join(thread, NULL);
    assert_null(dlopen(getenv("FIRST_PLUGIN"), RTLD_NOW | RTLD_NOLOAD));
}

static void *started_plugin;

static void be_told_of_the_fork(void)
{
    assert_int_equal(call(started_plugin, "plugin_start"), CUSHIM_ERROR_FORKED);
}

static void a_plugin_notices_a_fork_yet_can_be_unloaded_during_one(void **state)
{
    (void)state;
    skip_if_nothing_unloads();
    unsetenv("CUSHIM_DRIVER");
    started_plugin = open_plugin("SECOND_PLUGIN");
    assert_int_equal(call(started_plugin, "plugin_start"), CUSHIM_OK);
    run_in_child(be_told_of_the_fork);
    dlclose(started_plugin);
    for (int i = 0; i < 5; i++)
        run_in_child(unload_while_another_thread_forks);
}

static void fail_first_when_memory_is_gone(void)
{
    setenv("CUSHIM_DRIVER", "none", 1);
    void *plugin = open_plugin("SECOND_PLUGIN");
    plugin_function *start = function_in(plugin, "plugin_start");
    static void *hoard;
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
    for (size_t size = 1 << 20; size >= sizeof hoard; size /= 2) {
        for (void **block; (block = malloc(size)); hoard = block)
            *block = hoard;
    }
    _exit(start() != CUSHIM_ERROR_NO_DRIVER);
}

static void a_first_failure_needs_no_memory(void **state)
{
    (void)state;
    skip_if_nothing_unloads();
    /* A sanitizer needs memory itself, and an emulator ignores the limit. */
    skip_under_a_sanitizer_or_an_emulator();
    run_in_child(fail_first_when_memory_is_gone);
}

static void *ask_again_and_again(void *plugin)
{
    plugin_function *start = function_in(plugin, "plugin_start");
    while (!stop_forking)
        start();
    return NULL;
}

static void fork_while_another_thread_asks(void)
{
    setenv("CUSHIM_DRIVER", "none", 1);
    void *plugin = open_plugin("SECOND_PLUGIN");
    assert_int_equal(call(plugin, "plugin_start"), CUSHIM_ERROR_NO_DRIVER);
    plugin_function *load = function_in(plugin, "plugin_load_a_driver");
    int with_a_driver = 0;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, ask_again_and_again, plugin), 0);
    for (int i = 0; i < 100; i++) {
        int status;
        pid_t child = fork();
        if (child == 0)
            _exit(load() != CUSHIM_OK);
        with_a_driver += waitpid(child, &status, 0) == child && status == 0;
    }
    stop_forking = true;
    pthread_join(thread, NULL);
    /* A few of them may coincide with the search that is repeated once a second. */
    assert_in_range(with_a_driver, 70, 100);
}

static void asking_in_a_loop_does_not_keep_children_from_a_driver(void **state)
{
    (void)state;
    skip_if_nothing_unloads();
    /* A sanitizer's or an emulator's own locks do not survive such a fork. */
    skip_under_a_sanitizer_or_an_emulator();
    run_in_child(fork_while_another_thread_asks);
}

#ifdef LM_ID_NEWLM
static void call_a_plugin_in_a_new_namespace(void)
{
    void *plugin = dlmopen(LM_ID_NEWLM, getenv("FIRST_PLUGIN"), RTLD_NOW);
    assert_non_null(plugin);
    assert_int_equal(call(plugin, "plugin_version"), FAKE_SECOND);
}

static void a_plugin_in_its_own_namespace_is_not_taken_for_a_static_program(void **state)
{
    (void)state;
    if (getenv("UNDER_A_SANITIZER"))
        skip(); /* a sanitizer's runtime cannot be loaded twice */
    name_driver("SECOND_DRIVER");
    run_in_child(call_a_plugin_in_a_new_namespace);
}
#endif

int main(void)
{
    unsetenv("CUSHIM_DRIVER");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_of_a_plugin_runs_after_it_is_unloaded),
        cmocka_unit_test(two_plugins_and_the_host_share_the_driver_but_not_their_tables),
        cmocka_unit_test(a_plugin_notices_a_fork_yet_can_be_unloaded_during_one),
        cmocka_unit_test(a_first_failure_needs_no_memory),
        cmocka_unit_test(asking_in_a_loop_does_not_keep_children_from_a_driver),
        cmocka_unit_test(thousands_of_loads_and_unloads_leak_nothing),
#ifdef LM_ID_NEWLM
        cmocka_unit_test(a_plugin_in_its_own_namespace_is_not_taken_for_a_static_program),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
