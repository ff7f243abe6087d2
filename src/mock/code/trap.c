/* Turning a crash in a kernel's body into a GPU fault. The handlers are in place only while a body runs. */
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

#include "mock/code/module.h"

struct trap {
    sigjmp_buf escape;
    _Atomic(pthread_t) thread;
    void *volatile address;
    volatile unsigned remaps_seen;
    atomic_bool armed;
};

enum {
    MAX_BODIES = 256 /* that run at once with a trap; any more run without */
};

/* A table, since a signal handler cannot safely be the first to touch a loaded library's thread-local data. */
static struct trap traps[MAX_BODIES];
static const int signals[] = {SIGSEGV, SIGBUS};
static struct sigaction hosts[COUNT(signals)];
static unsigned running;
static atomic_uint remaps; /* odd during one */

void cushim_mock_begin_remap(void)
{
    remaps++;
}

void cushim_mock_end_remap(void)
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
    for (struct trap *trap = traps; trap < traps + MAX_BODIES; trap++) {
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
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &action, &hosts[i]);
}

static void restore(void)
{
    for (size_t i = 0; i < COUNT(signals); i++) {
        struct sigaction found;
        /* The host may have put in a handler of its own meanwhile. */
        if (sigaction(signals[i], &hosts[i], &found) == 0 && found.sa_sigaction != on_fault)
            sigaction(signals[i], &found, NULL);
    }
}

struct attempt {
    struct trap *trap;
    void (*function)(void *);
    void *data;
    bool returned;
};

static void try_function(void *pointer)
{
    struct attempt *attempt = pointer;
    if (sigsetjmp(attempt->trap->escape, 1))
        return;
    attempt->function(attempt->data);
    attempt->returned = true;
}

bool cushim_mock_run_trapped(void (*function)(void *), void *data, void **address)
{
    struct trap spare, *trap = traps;
    while (trap < traps + MAX_BODIES && trap->armed)
        trap++;
    trap = trap < traps + MAX_BODIES ? trap : &spare;
    trap->thread = pthread_self();
    trap->remaps_seen = remaps;
    trap->address = NULL;
    trap->armed = true;
    if (running++ == 0)
        install();
    struct attempt attempt = {trap, function, data, false};
    cushim_mock_call_back(try_function, &attempt);
    if (running && --running == 0)
        restore();
    trap->armed = false;
    *address = trap->address;
    return attempt.returned;
}

void cushim_mock_forget_bodies(void)
{
    if (!running)
        return;
    restore();
    running = 0;
    for (size_t i = 0; i < MAX_BODIES; i++)
        traps[i].armed = false;
}
