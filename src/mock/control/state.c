/* The lock, and the mock's life: configuration, reset, fork and exit. */
#include <errno.h>
#include <stdio.h>

#include "mock/code/module.h"
#include "mock/control/call_names.h"
#include "mock/graph/graph.h"
#include "os/clock.h"
#include "os/compiler.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/text.h"
#include "os/thread.h"
#include "os/trap.h"

_Static_assert(sizeof(cushim_mock_config) == 64, "the size is part of the ABI");

#define DEFAULT_MEMORY ((size_t)143156 * MIB)
#define DEFAULT_VERSION ((int)larger(CUDA_VERSION, 13000))

struct mock_state cushim_mock_state;

static cushim_mutex lock;
static cushim_condition changed;
static cushim_once prepared;
static uint64_t epoch; /* counts resets; 0 until the mock is configured */

static void before_fork(void)
{
    int cancellation = cushim_cancellation_off();
    cushim_mutex_lock(&lock);
    cushim_mock_join_threads(false);
    cushim_cancellation_restore(cancellation);
}

static void after_fork(void)
{
    cushim_mutex_unlock(&lock);
}

static void in_forked_child(void)
{
    if (cushim_mock_state.phase == PHASE_READY)
        cushim_mock_state.phase = PHASE_FORKED;
    cushim_condition_create(&changed);
    cushim_mock_forget_threads();
    cushim_trap_clear_all();
    cushim_mock_forget_destructors();
    cushim_mutex_unlock(&lock);
}

static void prepare(void)
{
    cushim_condition_create(&changed);
    cushim_mock_prepare_callers();
    cushim_fork_add_handlers(before_fork, after_fork, in_forked_child);
}

/* At load, not at the first call: outside glibc, a child forked during a pthread_once waits for it for ever. */
CUSHIM_AT_LOAD(prepare_once)
{
    cushim_run_once(&prepared, prepare);
}

static void take_lock(void)
{
    prepare_once(); /* another constructor may call the mock before ours has run */
    int cancellation = cushim_cancellation_off();
    cushim_mock_welcome_caller();
    cushim_mock_step_in(cancellation);
}

static void tear_down(void)
{
    cushim_mock_state.resetting = true;
    cushim_mock_join_threads(true);
    cushim_mock_forget_destructors();
    cushim_mock_drop_work(NULL);
    cushim_mock_free_contexts();
    cushim_mock_free_lingering_streams();
    cushim_mock_reset_bodies();
    /* A failed assertion in a body jumps out past the mock, and the next test starts here. */
    cushim_trap_clear_all();
    cushim_mock_caller()->in_callback = false;
    cushim_mock_reset_calls();
    cushim_mock_reset_log();
    memset(&cushim_mock_state, 0, sizeof cushim_mock_state);
    epoch++;
}

static const char *config_fault(const cushim_mock_config *config)
{

    if (config->devices < CUSHIM_MOCK_NO_DEVICES || config->devices > CUSHIM_MOCK_MAX_DEVICES)
        return "devices must be from 0 to 64, or CUSHIM_MOCK_NO_DEVICES";
    if (config->driver_version && (config->driver_version < OLDEST_DRIVER || config->driver_version > NEWEST_DRIVER))
        return "driver_version must be from 11000 to 99990";
    if (config->flags & ~(unsigned)CUSHIM_MOCK_NO_CONCURRENT_MANAGED)
        return "flags has an unknown bit";
    return ALL_ZERO(config->reserved) ? NULL : "reserved must be zero";
}

static void start(const cushim_mock_config *wanted)
{
    tear_down();
    cushim_mock_config *config = &cushim_mock_state.config;
    const char *fault = wanted ? config_fault(wanted) : NULL;
    if (fault)
        snprintf(cushim_mock_state.config_error, sizeof cushim_mock_state.config_error, "cushim_mock_reset: %s", fault);
    else if (wanted)
        *config = *wanted;
    config->devices = config->devices == CUSHIM_MOCK_NO_DEVICES ? 0 : config->devices ? config->devices : 1;
    config->driver_version = config->driver_version ? config->driver_version : DEFAULT_VERSION;
    config->memory = config->memory ? smaller(config->memory, SIZE_MAX / 2) : DEFAULT_MEMORY;
}

/* Not inlined, so that other calls do not pay for its large frame. */
CUSHIM_NOINLINE static bool apply_settings(const char *text)
{
    struct settings settings;
    text = text ? text : "";
    cushim_mock_parse_settings(text, strnlen(text, SETTINGS_MAX_LENGTH + 1), &settings);
    start(&settings.config);
    cushim_mock_name_body_library(settings.kernels);
    cushim_mock_state.lacks_ipc = settings.lacks_ipc;
    cushim_mock_check_call_names(&settings);
    for (size_t i = 0; i < settings.failure_count; i++)
        cushim_mock_plan_failure(settings.failures[i].name, settings.failures[i].nth, settings.failures[i].result);
    if (settings.trace[0] && !cushim_mock_open_trace(settings.trace))
        snprintf(settings.error, sizeof settings.error, "\"trace\" cannot be written to %.150s: %.60s", settings.trace,
                 strerror(errno));
    if (!settings.error[0])
        return true;
    cushim_mock_plan_failure(NULL, 0, 0);
    snprintf(cushim_mock_state.config_error, sizeof cushim_mock_state.config_error, "CUSHIM_MOCK: %s", settings.error);
    return false;
}

void cushim_mock_lock(void)
{
    take_lock();
    if (!epoch)
        apply_settings(cushim_trusted_variable("CUSHIM_MOCK"));
    if (cushim_mock_caller()->epoch != epoch) {
        cushim_mock_caller()->epoch = epoch;
        cushim_mock_caller()->id = ++cushim_mock_state.last_id;
        cushim_mock_caller()->depth = 0;
        cushim_mock_list_clear(&cushim_mock_caller()->deep_stack);
        cushim_mock_caller()->capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    }
}

void cushim_mock_unlock(void)
{
    cushim_cancellation_restore(cushim_mock_step_out());
}

int cushim_mock_step_out(void)
{
    int cancellation = cushim_mock_caller()->cancellation;
    cushim_mutex_unlock(&lock);
    return cancellation;
}

void cushim_mock_step_in(int cancellation)
{
    cushim_mutex_lock(&lock);
    cushim_mock_caller()->cancellation = cancellation;
}

uint64_t cushim_mock_now(void)
{
    return (uint64_t)cushim_now_ns();
}

void cushim_mock_wait(void)
{
    cushim_condition_wait(&changed, &lock);
}

bool cushim_mock_wait_until(uint64_t deadline)
{
    return cushim_condition_wait_until(&changed, &lock, (int64_t)deadline);
}

void cushim_mock_notify(void)
{
    cushim_condition_wake_all(&changed);
}

static void shut_down(void)
{
    cushim_mock_lock();
    if (cushim_mock_state.phase == PHASE_READY) {
        cushim_mock_state.phase = PHASE_EXITED;
        cushim_mock_join_threads(false);
    }
    cushim_mock_unlock();
}

void cushim_mock_shut_down_at_exit(void)
{
    static bool registered;
    if (!registered)
        registered = atexit(shut_down) == 0;
}

void cushim_mock_reset(const cushim_mock_config *config)
{
    take_lock();
    start(config);
    cushim_mock_unlock();
}

bool cushim_mock_configure(const char *text)
{
    take_lock();
    bool applied = apply_settings(text) && cushim_mock_load_body_library();
    cushim_mock_unlock();
    return applied;
}
