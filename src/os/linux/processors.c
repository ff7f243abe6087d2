#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/linux/procfs.h"
#include "os/process.h"

int cushim_processors_allowed(void)
{
    /* Linux refuses a set that is smaller than its own, which has up to 8,192 processors. */
    cpu_set_t allowed[8192 / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed) : 1;
}

/* Where there is no quota, its text is "max", "-1" or empty. */
static int within_quota(int count, const char *quota_text, const char *period_text)
{
    long quota = strtol(quota_text, NULL, 10), period = strtol(period_text, NULL, 10);
    if (quota <= 0 || period <= 0 || quota / period >= count)
        return count;
    return quota < period ? 1 : (int)(quota / period);
}

/* A group's quota also binds the groups below it. */
static int within_groups(int count, char *group)
{
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX], text[64];
        if (snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group) < (int)sizeof path &&
            cushim_procfs_read(path, text, sizeof text) == 0)
            count = within_quota(count, text, text + strcspn(text, " "));
    }
    return count;
}

int cushim_processors_in_quota(void)
{
    /* With the first version of control groups, a container sees its own group as the root. */
    char quota[32], period[32], groups[2048];
    cushim_procfs_read("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota, sizeof quota);
    cushim_procfs_read("/sys/fs/cgroup/cpu/cpu.cfs_period_us", period, sizeof period);
    int count = within_quota(INT_MAX, quota, period);

    cushim_procfs_read("/proc/self/cgroup", groups, sizeof groups);
    char *line = strstr(groups, "0::/");
    return line ? within_groups(count, line + strlen("0::")) : count;
}
