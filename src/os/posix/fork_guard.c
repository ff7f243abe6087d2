#include "os/fork.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/generation.h"
#include "os/linker.h"
#include "os/thread.h"

/* Loads and forks under way, in one word so that either can start only while the other count is zero. */
enum {
    ONE_LOAD = 1,
    ALL_LOADS = 0xffff,
    ONE_FORK = 0x10000,
    ALL_FORKS = 0x7fff0000
};
/* The wait is bounded, because a thread that forks from a constructor holds the lock that the load is waiting for. */
#define LONGEST_WAIT_NS (2 * CUSHIM_SECOND_NS)

static atomic_int under_way;
static _Atomic pthread_t loading_thread, forking_thread;
static _Atomic pid_t counting_process; /* the process that the counts belong to */
static atomic_uint counting_generation;
static atomic_bool split_a_load, watching;

static bool is_this_thread(_Atomic pthread_t *thread)
{
    return pthread_equal(atomic_load(thread), pthread_self());
}

/* A thread does not wait for itself: a driver's constructor may fork, and a fork handler may make a first call. */
static void start(int one, int all_others, int one_other, _Atomic pthread_t *other_thread)
{
    int seen = atomic_load(&under_way);
    for (int64_t deadline = 0; !deadline || cushim_now_ns() < deadline;) {
        int others = seen & all_others;
        if (others == 0 || (others == one_other && is_this_thread(other_thread))) {
            if (atomic_compare_exchange_weak(&under_way, &seen, seen + one))
                return;
            continue;
        }
        if (!deadline)
            deadline = cushim_now_ns() + LONGEST_WAIT_NS;
        cushim_pause();
        seen = atomic_load(&under_way);
    }
    atomic_fetch_add(&under_way, one);
}

static void before_fork(void)
{
    start(ONE_FORK, ALL_LOADS, ONE_LOAD, &loading_thread);
    atomic_store(&forking_thread, pthread_self());
}

static void after_fork_in_parent(void)
{
    atomic_store(&forking_thread, (pthread_t)0);
    atomic_fetch_sub(&under_way, ONE_FORK);
}

static void after_fork_in_child(void)
{
    if (atomic_load(&under_way) & ALL_LOADS)
        atomic_store(&split_a_load, true);
    atomic_store(&under_way, 0);
    atomic_store(&forking_thread, (pthread_t)0);
    atomic_store(&counting_process, getpid());
    cushim_generation_end();
}

/* Resets the counts in a child where no fork handler ran, because none is registered or the fork began before one
 * was. */
static void catch_up_with_a_fork(void)
{
    if (atomic_load(&under_way) != 0 && atomic_load(&counting_process) != getpid())
        after_fork_in_child();
    unsigned generation = cushim_generation();
    if (atomic_load(&counting_generation) != generation) {
        atomic_store(&counting_process, getpid());
        atomic_store(&counting_generation, generation);
    }
}

/* Not pthread_once: outside glibc, a child forked while that runs waits for it for ever. */
void cushim_fork_watch(void)
{
    if (atomic_load(&watching) || atomic_exchange(&watching, true))
        return;
    catch_up_with_a_fork();
    /* A library that can be unloaded registers no handlers: glibc may unload it just as another thread's fork is about
     * to run them. */
    cushim_generation_watch(!cushim_linker_may_unload_us() &&
                            pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0);
}

int cushim_fork_guard_enter(void)
{
    int cancellation = cushim_cancellation_off();
    cushim_fork_watch();
    catch_up_with_a_fork();
    start(ONE_LOAD, ALL_FORKS, ONE_FORK, &forking_thread);
    atomic_store(&loading_thread, pthread_self());
    return cancellation;
}

void cushim_fork_guard_leave(int guard)
{
    pthread_t self = pthread_self();
    atomic_compare_exchange_strong(&loading_thread, &self, (pthread_t)0);
    /* If the library being loaded forked and this is its child, the count is already zero. */
    int seen = atomic_load(&under_way);
    while ((seen & ALL_LOADS) && !atomic_compare_exchange_weak(&under_way, &seen, seen - ONE_LOAD))
        continue;
    cushim_cancellation_restore(guard);
}

bool cushim_fork_split_a_load(void)
{
    catch_up_with_a_fork();
    return atomic_load(&split_a_load);
}
