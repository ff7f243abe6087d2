/* The checks of cushim doctor --test. */
#pragma once

#include "cli/findings.h"

/* Forks the process that imports for the IPC check, and gives a socket to it, or -1 with errno set. */
int start_ipc_peer(void);

/* For a GPU that has been described. */
void run_checks(struct findings *findings, int ordinal, int ipc_peer);
