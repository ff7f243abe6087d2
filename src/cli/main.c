#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cushim/status.h>

#include "cli/commands.h"

static const char help[] = "usage: cushim COMMAND [OPTIONS]\n"
                           "\n"
                           "  doctor     say whether a program will use the GPU on this host, and if not, why\n"
                           "  mock       run a program on the mock driver\n"
                           "\n"
                           "  --help     show this, or after a command, its options\n"
                           "  --version  show the version\n";

int usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", command);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nSee '%s --help'.\n", command);
    va_end(arguments);
    return EXIT_USAGE;
}

int option_error(const char *command, int refusal, char **arguments)
{
    if (refusal == ':')
        return usage_error(command, "%s needs a value", arguments[optind - 1]);
    if (optopt && strncmp(arguments[optind - 1], "--", 2) != 0)
        return usage_error(command, "there is no option -%c", optopt);
    return usage_error(command, "there is no option %s", arguments[optind - 1]);
}

static int run(int count, char **arguments)
{
    if (count < 1) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(arguments[0], "doctor") == 0)
        return doctor_command(count, arguments);
    if (strcmp(arguments[0], "mock") == 0)
        return mock_command(count, arguments);
    if (strcmp(arguments[0], "--help") == 0 || strcmp(arguments[0], "-h") == 0) {
        fputs(help, stdout);
        return 0;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        int version = cushim_version();
        printf("cushim %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
        return 0;
    }
    return usage_error("cushim", "there is no %s %s", arguments[0][0] == '-' ? "option" : "command", arguments[0]);
}

int main(int count, char **arguments)
{
    int status = run(count - 1, arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("cushim: cannot write the output");
        return status ? status : EXIT_BROKEN;
    }
    return status;
}
