/* Runs a program with the environment that puts the mock in the driver's place. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "loader/library.h"
#include "mock/call_names.h"

/* As env(1) and the shell have them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

static const char command[] = "cushim mock";
static const char help[] = "usage: cushim mock [OPTIONS] -- PROGRAM [ARGUMENT...]\n"
                           "\n"
                           "Runs any program on the mock driver. The options add to what CUSHIM_MOCK holds.\n"
                           "\n"
                           "  --devices COUNT           how many GPUs there are (default 1; 0 for none)\n"
                           "  --driver-version VERSION  act as this driver, such as 12.2 or 12020\n"
                           "  --memory BYTES            each GPU's memory; may end in K, M, G or T\n"
                           "  --no-concurrent-managed   act as a GPU under WSL, which cannot prefetch\n"
                           "  --fail CALL:NTH:CODE      make the nth such call give this code, as in cuMemAlloc:3:2\n"
                           "  --kernels LIBRARY         take the kernels' bodies from this library\n"
                           "  --trace FILE              write each call to this file\n"
                           "  --help                    show this\n"
                           "\n"
                           "The exit status is the program's, or 2 for wrong usage, 125 if the mock is missing,\n"
                           "126 if the program cannot be run, and 127 if it is not found.\n";

/* Sets a variable to two parts, either of which may be missing. */
static bool set_joined(const char *variable, const char *first, const char *separator, const char *second)
{
    bool both = first && *first && second && *second;
    char *value;
    if (asprintf(&value, "%s%s%s", first ? first : "", both ? separator : "", second ? second : "") < 0)
        return false;
    bool set = setenv(variable, value, 1) == 0;
    free(value);
    return set;
}

static int add_setting(const char *key, const char *value, bool is_path)
{
    /* The program, or one that it starts, may change folder before it loads the driver. */
    char folder[PATH_MAX] = "";
    if (is_path && *value && *value != '/' && !getcwd(folder, sizeof folder))
        return usage_error(command, "cannot tell where \"%s\" is: give its full path", value);
    char *setting;
    if (asprintf(&setting, "%s=%s%s%s", key, folder, *folder ? "/" : "", value) < 0)
        return EXIT_OWN_FAILURE;
    int status = strchr(setting, ',') ? usage_error(command, "a value cannot hold a comma: %s", setting)
                 : set_joined("CUSHIM_MOCK", getenv("CUSHIM_MOCK"), ",", setting) ? 0
                                                                                  : EXIT_OWN_FAILURE;
    free(setting);
    return status;
}

static int apply_option(int option, char **arguments)
{
    switch (option) {
    case 'd':
        return add_setting("devices", optarg, false);
    case 'v':
        return add_setting("version", optarg, false);
    case 'm':
        return add_setting("memory", optarg, false);
    case 'c':
        return add_setting("concurrent_managed", "0", false);
    case 'f':
        return add_setting("fail", optarg, false);
    case 'k':
        return access(optarg, R_OK) == 0 ? add_setting("kernels", optarg, true)
                                         : usage_error(command, "cannot read %s: %s", optarg, strerror(errno));
    case 't':
        return add_setting("trace", optarg, true);
    default:
        return option_error(command, option, arguments);
    }
}

/* Relative to this program, so that a moved prefix and the build folder both work. */
static bool find_mock(char folder[PATH_MAX], char driver[PATH_MAX + 16])
{
    char own[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return false;
    *strrchr(own, '/') = '\0';
    const char *const places[] = {INSTALLED_MOCK_FOLDER, BUILT_MOCK_FOLDER};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(candidate, sizeof candidate, "%s/%s", own, places[i]);
        if (realpath(candidate, folder) && snprintf(driver, PATH_MAX + 16, "%s/libcuda.so.1", folder) > 0 &&
            access(driver, R_OK) == 0)
            return true;
    }
    return false;
}

/* A file is not loaded here: it may need symbols that only the program has. A bare name is the linker's to find. */
static int check_kernels(const char *path)
{
    struct cushim_attempt attempt;
    if (!strchr(path, '/'))
        return dlopen(path, RTLD_LAZY) ? 0 : usage_error(command, "\"kernels\" cannot be loaded: %s", dlerror());
    return cushim_library_check(path, &attempt) ? 0 : usage_error(command, "\"kernels\": %s %s", path, attempt.reason);
}

/* A pipe is not opened, since its reader would take the close for the end. */
static int check_trace(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode) && access(path, W_OK) == 0)
        return 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY, 0666);
    return fd >= 0 ? close(fd) : usage_error(command, "\"trace\" cannot be written to %s: %s", path, strerror(errno));
}

/* A program that falls back to the CPU would hide a wrong setting. */
static int check_settings(const char *text)
{
    static struct settings settings;
    if (!cushim_mock_parse_settings(text, strlen(text), &settings) || !cushim_mock_check_call_names(&settings))
        return usage_error(command, "%s", settings.error);
    int status = settings.kernels[0] ? check_kernels(settings.kernels) : 0;
    return status == 0 && settings.trace[0] ? check_trace(settings.trace) : status;
}

static int run_on_mock(char **program)
{
    const char *text = getenv("CUSHIM_MOCK");
    int status = text ? check_settings(text) : 0;
    if (status != 0)
        return status;

    char folder[PATH_MAX], driver[PATH_MAX + 16];
    if (!find_mock(folder, driver)) {
        fprintf(stderr, "%s: there is no libcuda.so.1 in %s, seen from this program: install cushim again\n", command,
                INSTALLED_MOCK_FOLDER);
        return EXIT_OWN_FAILURE;
    }
    if (setenv("CUSHIM_DRIVER", driver, 1) != 0 ||
        !set_joined("LD_LIBRARY_PATH", folder, ":", getenv("LD_LIBRARY_PATH"))) {
        perror(command);
        return EXIT_OWN_FAILURE;
    }
    execvp(program[0], program);
    int error = errno;
    fprintf(stderr, "%s: cannot run %s: %s\n", command, program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int mock_command(int count, char **arguments)
{
    static const struct option options[] = {{"devices", required_argument, NULL, 'd'},
                                            {"driver-version", required_argument, NULL, 'v'},
                                            {"memory", required_argument, NULL, 'm'},
                                            {"no-concurrent-managed", no_argument, NULL, 'c'},
                                            {"fail", required_argument, NULL, 'f'},
                                            {"kernels", required_argument, NULL, 'k'},
                                            {"trace", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(count, arguments, "+:h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return 0;
        }
        int status = apply_option(option, arguments);
        if (status != 0)
            return status;
    }
    return optind < count ? run_on_mock(arguments + optind) : usage_error(command, "name a program to run, after --");
}
