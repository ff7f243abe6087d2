#include "os/trap.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

struct cushim_trap {
    sigjmp_buf escape;
    _Atomic(pthread_t) thread;
    void *volatile address;
    volatile unsigned remaps_seen;
    atomic_bool armed;
};

enum {
    MAX_TRAPS = 256,
    SIGNAL_COUNT = 2
};

/* The traps are in a table, since a signal handler cannot safely be the first to touch a loaded library's thread-local
 * data. */
static struct cushim_trap traps[MAX_TRAPS];
static const int signals[SIGNAL_COUNT] = {SIGSEGV, SIGBUS};
static struct sigaction hosts[SIGNAL_COUNT];
static unsigned set_count;
static atomic_uint remaps; /* odd while a remap is under way */

void cushim_trap_begin_remap(void)
{
    remaps++;
}

void cushim_trap_end_remap(void)
{
    remaps++;
}

static void pass_to_host(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *host = &hosts[signal != signals[0]];
    if (host->sa_flags & SA_SIGINFO) {
        host->sa_sigaction(signal, info, context);
    } else if (host->sa_handler != SIG_DFL && host->sa_handler != SIG_IGN) {
        host->sa_handler(signal);
    } else {
        sigaction(signal, host, NULL);
        raise(signal);
    }
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    for (struct cushim_trap *trap = traps; trap < traps + MAX_TRAPS; trap++) {
        if (!trap->armed || !pthread_equal(trap->thread, pthread_self()))
            continue;
        if (trap->remaps_seen == remaps) {
            trap->address = info->si_addr;
            siglongjmp(trap->escape, 1);
        }
        while ((trap->remaps_seen = remaps) % 2)
            sched_yield();
        return;
    }
    pass_to_host(signal, info, context);
}

static void install(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaction(signals[i], &action, &hosts[i]);
}

static void restore(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction found;
        /* The host may have put in a handler of its own meanwhile. */
        if (sigaction(signals[i], &hosts[i], &found) == 0 && found.sa_sigaction != on_fault)
            sigaction(signals[i], &found, NULL);
    }
}

struct cushim_trap *cushim_trap_set(void)
{
    if (set_count++ == 0)
        install();
    for (struct cushim_trap *trap = traps; trap < traps + MAX_TRAPS; trap++) {
        if (trap->armed)
            continue;
        trap->thread = pthread_self();
        trap->remaps_seen = remaps;
        trap->armed = true;
        return trap;
    }
    return NULL;
}

bool cushim_trap_run(struct cushim_trap *trap, void (*function)(void *), void *data, void **address)
{
    if (trap) {
        if (sigsetjmp(trap->escape, 1)) {
            *address = trap->address;
            return false;
        }
    }
    function(data);
    return true;
}

void cushim_trap_clear(struct cushim_trap *trap)
{
    if (set_count && --set_count == 0)
        restore();
    if (trap)
        trap->armed = false;
}

void cushim_trap_clear_all(void)
{
    if (!set_count)
        return;
    restore();
    set_count = 0;
    for (size_t i = 0; i < MAX_TRAPS; i++)
        traps[i].armed = false;
}
