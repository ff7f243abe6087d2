#include "libc_sweep.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "support/process.h"

static struct {
    void (*trial)(struct libc_fault);
    struct libc_fault fault;
    const char **failed; /* shared with the trial's process */
    sweep_scenario *scenario;
    void *data;
} now;

cushim_status run_with_fault(struct libc_fault fault, sweep_scenario *scenario, void *data, const char **failed)
{
    plan_libc_fault(fault.kind, fault.nth);
    cushim_status status = scenario(data);
    *failed = *now.failed = take_libc_fault();
    plan_libc_fault(fault.kind, 0);
    return status;
}

static void name_the_fault(int signal_number)
{
    static const char *const kinds[] = {"alone", "with all that follow", "by a signal"};
    const char *failed = *now.failed ? *now.failed : take_libc_fault();
    /* NOLINTNEXTLINE(bugprone-signal-handler): the process is ending */
    fprintf(stderr, "\ncall %u to libc (%s) was failed %s; the last message: %s\n", now.fault.nth,
            failed ? failed : "none", kinds[now.fault.kind], cushim_error_message());
    signal(signal_number, SIG_DFL);
}

static void run_trial(void)
{
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = name_the_fault}, NULL);
    now.trial(now.fault);
}

void for_each_libc_fault(void (*trial)(struct libc_fault))
{
    now.trial = trial;
    now.failed = mmap(NULL, sizeof *now.failed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(now.failed != MAP_FAILED);
    unsigned faults = 0;
    for (now.fault.kind = FAULT_ONCE; now.fault.kind <= FAULT_INTERRUPTION; now.fault.kind++) {
        for (now.fault.nth = 1;; now.fault.nth++, faults++) {
            *now.failed = NULL;
            run_in_child(run_trial);
            if (!*now.failed)
                break;
        }
    }
    munmap(now.failed, sizeof *now.failed);
    print_message("%u faults\n", faults);
    assert_true(faults > 0);
}

void assert_blames_the_system(cushim_status status)
{
    /* If descriptors are short at the start, cushim gives the code that the driver would. */
    if (status == CUDA_ERROR_OPERATING_SYSTEM)
        assert_fails(status, CUDA_ERROR_OPERATING_SYSTEM, "short of descriptors");
    else
        assert_fails(status, CUSHIM_ERROR_SYSTEM, "");
}

static void try_scenario(struct libc_fault fault)
{
    rig_reset_mock((cushim_mock_config){0});
    size_t descriptors = open_descriptors();
    long blocks = library_blocks();
    const char *failed;
    cushim_status status = run_with_fault(fault, now.scenario, now.data, &failed);
    /* The fault must either go unnoticed or be blamed on the system, never on the caller, a handle or a peer. */
    if (status != CUSHIM_OK && failed && fault.kind != FAULT_INTERRUPTION)
        assert_blames_the_system(status);
    else
        assert_ok(status);
    assert_string_equal(cushim_mock_leak_report(), "");

    /* The scenario must work when it is repeated, so the failure must not have been remembered. */
    assert_ok(now.scenario(now.data));
    assert_nothing_left();
    rig_reset_mock((cushim_mock_config){0});
    assert_int_equal(library_blocks(), blocks);
    assert_true(open_descriptors() <= descriptors);
}

/* With ld --wrap=sweep, a test that sweeps a scenario over the driver's calls sweeps it over libc's instead. */
void __wrap_sweep(sweep_scenario *scenario, void *data)
{
    rig_close();
    now.scenario = scenario;
    now.data = data;
    for_each_libc_fault(try_scenario);
}
