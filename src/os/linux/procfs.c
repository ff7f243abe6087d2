#include "os/linux/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/process.h"
#include "os/thread.h"

/* Fields of /proc/N/stat, numbered as in proc(5). */
enum {
    FIELD_STATE = 3,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS = 10,
    FIELD_THREADS = 20,
    FIELD_START_TIME = 22,
    FIELD_EXIT_CODE = 52
};
enum {
    FLAG_EXITING = 4,
    FLAG_FORKED_WITHOUT_EXEC = 0x40,
    EXIT_CODE_SIGNAL = 0x7f
};

int cushim_procfs_read(const char *path, char *text, size_t capacity)
{
    int cancellation = cushim_cancellation_off();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, capacity - 1);
    int error = length < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    cushim_cancellation_restore(cancellation);
    text[length > 0 ? length : 0] = '\0';
    return error;
}

static int read_link(const char *path, char *text, size_t capacity)
{
    ssize_t length = readlink(path, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    return length < 0 ? errno : 0;
}

int cushim_procfs_boot(unsigned char boot[16])
{
    static const char digits[] = "0123456789abcdef";
    char text[64];
    int error = cushim_procfs_read("/proc/sys/kernel/random/boot_id", text, sizeof text);
    if (error)
        return error;
    unsigned char bytes[16] = {0};
    size_t count = 0;
    for (const char *at = text; *at && count < 32; at++) {
        const char *digit = strchr(digits, *at);
        if (digit) {
            bytes[count / 2] = (unsigned char)(bytes[count / 2] << 4 | (digit - digits));
            count++;
        }
    }
    if (count < 32)
        return EINVAL;
    memcpy(boot, bytes, sizeof bytes);
    return 0;
}

/* Reads the id from the link's text, "pid:[4026531836]", because under gVisor the link's inode differs between
 * processes. */
int cushim_procfs_namespace(const char *link, uint32_t *id)
{
    char text[64];
    int error = read_link(link, text, sizeof text);
    if (error)
        return error;
    const char *bracket = strchr(text, '[');
    if (!bracket)
        return EINVAL;
    *id = (uint32_t)strtoull(bracket + 1, NULL, 10);
    return 0;
}

int cushim_procfs_stat(const char *path, struct cushim_procfs_stat *stat)
{
    char text[1536];
    int error = cushim_procfs_read(path, text, sizeof text);
    if (error)
        return error;
    /* The program's name, which ends at the last bracket, may itself hold brackets and spaces. */
    char *at = strrchr(text, ')');
    if (!at || at[1] != ' ' || !at[2])
        return EINVAL;
    char state = at[2];
    at += 3;

    uint64_t fields[FIELD_EXIT_CODE + 1] = {0};
    int last = FIELD_STATE;
    while (last < FIELD_EXIT_CODE && *at == ' ')
        fields[++last] = strtoull(at, &at, 10);
    if (last < FIELD_START_TIME)
        return EINVAL;

    /* The file describes only the first thread. After pthread_exit that thread is a zombie while the others run on. A
     * fatal signal ends all the threads, though releasing a GPU may delay that for a long while. */
    bool first_thread_ended = state == 'Z' || state == 'X' || (fields[FIELD_FLAGS] & FLAG_EXITING);
    stat->ended = first_thread_ended && (fields[FIELD_THREADS] <= 1 || (fields[FIELD_EXIT_CODE] & EXIT_CODE_SIGNAL));
    stat->start_time = fields[FIELD_START_TIME];
    /* gVisor always gives 0 for the flags. It is recognised by also giving 0 page faults, which no real process has. */
    stat->may_be_a_fork = (fields[FIELD_FLAGS] & FLAG_FORKED_WITHOUT_EXEC) || fields[FIELD_MINOR_FAULTS] == 0;
    return 0;
}

/* qemu-user makes up /proc/self/stat, and gives a forked child its parent's start time there. The first thread's file
 * is real, but is missing where /proc is another PID namespace's. */
int cushim_procfs_own_stat(struct cushim_procfs_stat *stat)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", (unsigned)getpid());
    int error = cushim_procfs_stat(path, stat);
    return error == ENOENT ? cushim_procfs_stat("/proc/self/stat", stat) : error;
}

bool cushim_process_may_be_a_fork(void)
{
    struct cushim_procfs_stat stat = {.may_be_a_fork = true};
    cushim_procfs_own_stat(&stat);
    return stat.may_be_a_fork;
}

bool cushim_procfs_shares_our_pids(void)
{
    static const char label[] = "\nNSpid:\t";
    char text[4096];
    if (read_link("/proc/self", text, sizeof text) != 0 || strtol(text, NULL, 10) != getpid())
        return false;
    /* If /proc is an outer namespace's, our pid there may be the same by chance. In that case NSpid lists more than
     * one pid. */
    if (cushim_procfs_read("/proc/self/status", text, sizeof text) != 0)
        return false;
    const char *pids = strstr(text, label);
    return !pids || pids[strlen(label) + strspn(pids + strlen(label), "0123456789")] != '\t';
}
