/* A second process, joined to this one by a socket. */
#pragma once

#include <sys/types.h>

#include "api/fixture.h"

struct peer {
    pid_t pid;
    int socket;
};

/* A failed assertion in @p body ends the peer, and it dies with this thread. */
struct peer peer_start(void (*body)(int socket));

/* The same, with a rig of its own. A real driver does not survive fork, so RUN_WITH_PEERS forks these beforehand. */
struct peer peer_with_rig(void (*body)(int socket));
#define RUN_WITH_PEERS(argc, argv, tests) run_with_peers(argc, argv, tests, sizeof(tests) / sizeof *(tests))
int run_with_peers(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* Hangs up, and asserts that the peer then ends well. */
void peer_finish(struct peer peer);

/* The first returns once the peer is a zombie; the second reaps it too. */
void peer_kill_unreaped(struct peer peer);
void peer_kill(struct peer peer);

/* Either end tells the other that it has come this far. */
void step_done(int socket);
void step_await(int socket);
void await_hang_up(int socket);

/* This closes the handle too. */
void handle_send(int socket, cushim_ipc_handle *handle);
cushim_ipc_handle handle_receive(int socket);

long milliseconds_now(void);
void sleep_ms(long milliseconds);
