#include "loader/fork_guard.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

/* Loads and forks under way, in one word so that either can start only while the other count is zero. */
enum {
    ONE_LOAD = 1,
    ALL_LOADS = 0xffff,
    ONE_FORK = 0x10000,
    ALL_FORKS = 0x7fff0000
};
/* Waits end, because a thread that forks from a constructor holds the very lock that the load is waiting for. */
enum {
    PAUSE_NS = 200 * 1000,
    MOST_PAUSES = 10000
};

atomic_uint cushim_fork_count;
static atomic_int under_way;
static _Atomic pthread_t loading_thread, forking_thread;
static _Atomic pid_t watched_process;
static atomic_bool split_a_load, needs_no_handlers;

void cushim_pause(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

static bool is_this_thread(_Atomic pthread_t *thread)
{
    return pthread_equal(atomic_load(thread), pthread_self());
}

/* A thread does not wait for itself: a driver's constructor may fork, and a fork handler may make a first call. */
static void start(int one, int all_others, int one_other, _Atomic pthread_t *other_thread)
{
    int seen = atomic_load(&under_way);
    for (int pauses = 0; pauses < MOST_PAUSES;) {
        int others = seen & all_others;
        if (others == 0 || (others == one_other && is_this_thread(other_thread))) {
            if (atomic_compare_exchange_weak(&under_way, &seen, seen + one))
                return;
            continue;
        }
        cushim_pause();
        pauses++;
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
    if (atomic_exchange(&under_way, 0) & ALL_LOADS)
        atomic_store(&split_a_load, true);
    atomic_store(&forking_thread, (pthread_t)0);
    atomic_store(&watched_process, getpid());
    atomic_fetch_add(&cushim_fork_count, 1);
}

/* glibc drops the handlers when the object that holds them is unloaded, and musl unloads nothing. But destructors with
 * a priority run after that, and handlers registered by a first call there would outlive their code. */
__attribute__((destructor)) static void stop_registering(void)
{
    atomic_store(&needs_no_handlers, true);
}

/* Threads that race may each register, which does no harm. pthread_once would: outside glibc, a child forked while it
 * runs waits for it for ever. */
bool cushim_fork_watch(void)
{
    if (atomic_load(&needs_no_handlers))
        return true;
    pid_t nobody = 0;
    atomic_compare_exchange_strong(&watched_process, &nobody, getpid());
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        return false;
    atomic_store(&needs_no_handlers, true);
    return true;
}

int cushim_fork_guard_enter(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    cushim_fork_watch();
    /* A fork that was already running its handlers when ours were registered has not run them. */
    if (atomic_load(&under_way) != 0 && atomic_load(&watched_process) != getpid())
        after_fork_in_child();
    start(ONE_LOAD, ALL_FORKS, ONE_FORK, &forking_thread);
    atomic_store(&loading_thread, pthread_self());
    return cancel_state;
}

void cushim_fork_guard_leave(int guard)
{
    pthread_t self = pthread_self();
    atomic_compare_exchange_strong(&loading_thread, &self, (pthread_t)0);
    /* The count is already zero in a child that this very load forked. */
    int seen = atomic_load(&under_way);
    while ((seen & ALL_LOADS) && !atomic_compare_exchange_weak(&under_way, &seen, seen - ONE_LOAD))
        continue;
    pthread_setcancelstate(guard, NULL);
}

bool cushim_fork_split_a_load(void)
{
    return atomic_load(&split_a_load);
}
