#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "cli/commands.h"
#include "cli/findings.h"

static const char command[] = "cushim doctor";
static const char help[] = "usage: cushim doctor [--test] [--json] [--timeout SECONDS]\n"
                           "\n"
                           "Says whether a program will use the GPU on this host, and if not, why.\n"
                           "\n"
                           "  --test             also run a kernel, a prefetch and an IPC round trip on each GPU\n"
                           "  --json             print the same facts as JSON\n"
                           "  --timeout SECONDS  report the driver as hung after this long in all (default 30)\n"
                           "  --help             show this\n"
                           "\n"
                           "Exit status: 0 a usable GPU, 1 a broken driver or GPU, 2 wrong usage, 3 no driver,\n"
                           "4 a driver with no GPU.\n";

static int examine(bool test, bool json, double timeout)
{
    struct findings *findings = mmap(NULL, sizeof *findings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (findings == MAP_FAILED) {
        perror(command);
        return EXIT_BROKEN;
    }
    supervise_probe(findings, test, timeout);
    (json ? print_json : print_text)(findings);
    return findings->status;
}

int doctor_command(int count, char **arguments)
{
    static const struct option options[] = {{"test", no_argument, NULL, 't'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool test = false, json = false;
    double timeout = 30;
    for (int option; (option = getopt_long(count, arguments, "+:h", options, NULL)) != -1;) {
        char *end;
        switch (option) {
        case 't':
            test = true;
            break;
        case 'j':
            json = true;
            break;
        case 's':
            timeout = strtod(optarg, &end);
            if (*end || !(timeout > 0 && timeout <= 1e9))
                return usage_error(command, "--timeout takes a number of seconds above 0, but got \"%s\"", optarg);
            break;
        case 'h':
            fputs(help, stdout);
            return 0;
        default:
            return option_error(command, option, arguments);
        }
    }
    if (optind < count)
        return usage_error(command, "it takes only options, but got \"%s\"", arguments[optind]);
    return examine(test, json, timeout);
}
