/* The doctor's own process never touches the driver, so it survives whatever the driver does. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/stream/wait.h"
#include "cli/commands.h"
#include "cli/findings.h"

static bool ended_within(pid_t child, double seconds, int *status)
{
    for (int64_t start_ns = cushim_now_ns(); waitpid(child, status, WNOHANG) != child; usleep(2000))
        if ((double)(cushim_now_ns() - start_ns) / 1e9 >= seconds)
            return false;
    return true;
}

static _Noreturn void be_the_probe(struct findings *findings, bool test)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A health check that runs every minute must not fill the disk with core files. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* What the driver prints must not end up in the JSON. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    probe(findings, test);
    findings->finished = true;
    _exit(0);
}

/* A driver that crashed may have written anywhere first. */
static void keep_counts_in_range(struct findings *findings)
{
    if (findings->place_count > MOST_PLACES || findings->gap_count > MOST_GAPS || findings->gpu_count > MOST_GPUS)
        memset(findings, 0, sizeof *findings);
}

void supervise_probe(struct findings *findings, bool test, double timeout_seconds)
{
    /* Inherited as ignored, it would hide the child's end from waitpid. */
    signal(SIGCHLD, SIG_DFL);
    SET_TEXT(findings->activity, "starting");
    pid_t child = fork();
    if (child == 0)
        be_the_probe(findings, test);
    if (child < 0) {
        findings->status = EXIT_BROKEN;
        SET_TEXT(findings->fault, "cannot start the probe: %s", strerror(errno));
        return;
    }

    int status = 0;
    bool hung = !ended_within(child, timeout_seconds, &status);
    if (hung) {
        /* A process stuck in the kernel module outlives SIGKILL, so this wait is bounded too. */
        kill(child, SIGKILL);
        ended_within(child, 0.5, &status);
    }
    keep_counts_in_range(findings);
    if (findings->finished && !hung)
        return;

    findings->status = EXIT_BROKEN;
    char activity[sizeof findings->activity];
    SET_TEXT(activity, "%.255s", findings->finished ? "shutting down" : findings->activity);
    if (hung)
        SET_TEXT(findings->fault,
                 "the driver hung while %s, and timed out after %g s. A GPU is probably stuck: look for Xid errors in "
                 "dmesg, then reset it or reboot. If the host is only slow, raise --timeout",
                 activity, timeout_seconds);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        SET_TEXT(findings->fault,
                 "the probe was killed from outside while %s, probably for lack of memory: look in dmesg, and raise "
                 "the memory limit",
                 activity);
    else if (WIFSIGNALED(status))
        SET_TEXT(findings->fault,
                 "the driver crashed while %s, with signal %d (%s). Its files are probably damaged or from mixed "
                 "versions: install it again",
                 activity, WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        SET_TEXT(findings->fault, "the driver ended the process while %s, with status %d: install it again", activity,
                 WEXITSTATUS(status));
}
