/* The subcommands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

enum {
    EXIT_USABLE = 0,
    EXIT_BROKEN = 1,
    EXIT_USAGE = 2,
    EXIT_NO_DRIVER = 3,
    EXIT_NO_GPU = 4,
    /* For a command that runs a program. These are the statuses that env(1) and the shell use. */
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

int doctor_command(int count, char **arguments);
int mock_command(int count, char **arguments);
int run_command(int count, char **arguments);
