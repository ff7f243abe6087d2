/* The subcommands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

enum {
    EXIT_USABLE = 0,
    EXIT_BROKEN = 1,
    EXIT_USAGE = 2,
    EXIT_NO_DRIVER = 3,
    EXIT_NO_GPU = 4
};

int doctor_command(int count, char **arguments);
int mock_command(int count, char **arguments);
