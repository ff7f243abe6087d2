/* Reading /proc, which may be missing, hide other users' processes, or belong to another PID namespace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cushim_procfs_stat {
    bool ended; /* no thread of the process will run its code again */
    bool may_be_a_fork;
    uint64_t start_time;
};

/* Reads the start of a file of /proc or /sys. Gives 0, or an errno and an empty text. */
int cushim_procfs_read(const char *path, char *text, size_t capacity);

/* Each of these four gives 0 or an errno, and leaves its output alone when it fails. */
int cushim_procfs_boot(unsigned char boot[16]);
int cushim_procfs_namespace(const char *link, uint32_t *id);
int cushim_procfs_stat(const char *path, struct cushim_procfs_stat *stat);
int cushim_procfs_own_stat(struct cushim_procfs_stat *stat);

/* Whether /proc/N is the process that this one knows as N. */
bool cushim_procfs_shares_our_pids(void);
