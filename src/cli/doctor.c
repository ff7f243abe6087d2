#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/usage.h"
#include "os/child.h"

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
    struct findings *findings = cushim_child_shared_memory(sizeof *findings);
    if (!findings) {
        perror(command);
        return EXIT_BROKEN;
    }
    supervise_probe(findings, test, timeout);
    (json ? print_json : print_text)(findings);
    return findings->status;
}

int doctor_command(int count, char **arguments)
{
    struct cushim_options options = {
        .count = count,
        .arguments = arguments,
        .known = {{"test", false, 't'}, {"json", false, 'j'}, {"timeout", true, 's'}, {"help", false, 'h'}},
    };
    bool test = false, json = false;
    double timeout = 30;
    for (int option; (option = cushim_options_next(&options)) != CUSHIM_OPTIONS_END;) {
        char *end;
        switch (option) {
        case 't':
            test = true;
            break;
        case 'j':
            json = true;
            break;
        case 's':
            timeout = strtod(options.value, &end);
            if (*end || !(timeout > 0 && timeout <= 1e9))
                return usage_error(command, "--timeout takes a number of seconds above 0, but got \"%s\"",
                                   options.value);
            break;
        case 'h':
            fputs(help, stdout);
            return 0;
        default:
            return option_error(command, option, &options);
        }
    }
    if (options.next < count)
        return usage_error(command, "it takes only options, but got \"%s\"", arguments[options.next]);
    return examine(test, json, timeout);
}
