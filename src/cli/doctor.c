#include <stdio.h>

#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/usage.h"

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
    struct findings *findings = supervise_probe(test ? PROBE_WITH_TESTS : PROBE_GPUS, timeout);
    if (!findings) {
        perror(command);
        return EXIT_BROKEN;
    }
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
    double timeout = USUAL_TIMEOUT_SECONDS;
    for (int option; (option = cushim_options_next(&options)) != CUSHIM_OPTIONS_END;) {
        switch (option) {
        case 't':
            test = true;
            break;
        case 'j':
            json = true;
            break;
        case 's':
            if (read_timeout(command, options.value, &timeout) != 0)
                return EXIT_USAGE;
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
