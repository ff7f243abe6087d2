/* Child processes, for the command. Each child dies with its parent. A call that fails sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that a child and its parent both see, or NULL. */
void *cushim_child_shared_memory(size_t size);

struct cushim_child_end {
    enum {
        CUSHIM_CHILD_EXITED,
        CUSHIM_CHILD_TIMED_OUT,
        CUSHIM_CHILD_KILLED, /* by someone else */
        CUSHIM_CHILD_CRASHED
    } how;
    int code;          /* the exit status, or the signal's number */
    const char *cause; /* of a crash, in words */
};

/* Runs @p work in a child, and kills that at the timeout. The child leaves no core file, so that a health check
 * cannot fill the disk. Its standard output goes to standard error, so that it cannot spoil the parent's.
 * False if it cannot be started. */
bool cushim_child_supervise(void (*work)(void *shared), void *shared, double timeout_seconds,
                            struct cushim_child_end *end);

/* Runs @p serve in a child, with one end of a local stream socket. Gives the other end, or -1. */
int cushim_child_start_server(void (*serve)(int socket));

/* Both wait for all the bytes, and give false if the other end hangs up first. */
bool cushim_child_send(int socket, const void *bytes, size_t size);
bool cushim_child_receive(int socket, void *bytes, size_t size);
