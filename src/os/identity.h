/* Who a process is, in terms that another process can check, and whether it still runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A field that could not be learned is zero. */
struct cushim_process {
    unsigned char boot[16];
    uint32_t pid;
    uint32_t pid_namespace;
    uint32_t time_namespace; /* start times read in different ones cannot be compared */
    uint32_t pidfd_inode;    /* tells apart two owners of a pid within one clock tick, from Linux 6.9 */
    uint64_t start_time;
    int passing_error; /* an errno, if a field is zero only because memory or descriptors were short just now */
};

struct cushim_process cushim_process_self(void);

/* Each of these is true only when that is certain. */
bool cushim_process_on_other_host(const struct cushim_process *self, const struct cushim_process *peer);
bool cushim_process_is_self(const struct cushim_process *self, const struct cushim_process *peer);
bool cushim_process_died(const struct cushim_process *peer);
