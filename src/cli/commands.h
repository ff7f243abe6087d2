/* The subcommands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

#include "os/compiler.h"

enum {
    EXIT_USABLE = 0,
    EXIT_BROKEN = 1,
    EXIT_USAGE = 2,
    EXIT_NO_DRIVER = 3,
    EXIT_NO_GPU = 4
};

int doctor_command(int count, char **arguments);
int mock_command(int count, char **arguments);

/* Prints the complaint and where help is, and returns EXIT_USAGE. command: "cushim doctor", say. */
CUSHIM_PRINTF(2) int usage_error(const char *command, const char *format, ...);

/* For what getopt_long refused, given an option string that starts with "+:". */
int option_error(const char *command, int refusal, char **arguments);
