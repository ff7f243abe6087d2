#include "harness.h"

#include <cushim/mock.h>
#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    EXIT_SKIPPED = 77,
    HANG_SECONDS = 60
};

struct run run;
static char hang_report[128];

static void report_hang(int signal_number)
{
    (void)signal_number;
    if (write(STDERR_FILENO, hang_report, strlen(hang_report)) < 0)
        _exit(EXIT_FAILURE);
    abort();
}

void note_progress(void)
{
    alarm(HANG_SECONDS);
}

static bool read_number(const char *argument, const char *option, uint64_t *number)
{
    size_t length = strlen(option);
    if (strncmp(argument, option, length) != 0 || argument[length] < '0' || argument[length] > '9')
        return false;
    char *end;
    *number = strtoull(argument + length, &end, 10);
    return *end == '\0';
}

void start_run(int argc, char **argv, unsigned long default_rounds)
{
    uint64_t rounds = default_rounds;
    run.seed = 1;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--gpu") == 0) {
            run.on_gpu = true;
        } else if (!read_number(argv[i], "--seed=", &run.seed) &&
                   !(read_number(argv[i], "--rounds=", &rounds) && rounds > 0)) {
            fprintf(stderr, "usage: %s [--seed=N] [--rounds=N] [--gpu]\n", argv[0]);
            exit(EXIT_USAGE);
        }
    }
    run.rounds = rounds;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%s --seed=%" PRIu64 " --rounds=%lu%s\n", argv[0], run.seed, run.rounds, run.on_gpu ? " --gpu" : "");
    snprintf(hang_report, sizeof hang_report, "FAILED with --seed=%" PRIu64 ": no progress for %d seconds\n", run.seed,
             HANG_SECONDS);
    signal(SIGALRM, report_hang);
    note_progress();
}

void start_driver(const char *mock_settings)
{
    if (!run.on_gpu) {
        REQUIRE(cushim_mock_configure(mock_settings));
        MUST(cushim_driver_use(cushim_mock_symbols()));
    } else if (!cushim_available()) {
        printf("skipped: %s\n", cushim_error_message());
        exit(EXIT_SKIPPED);
    }
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED with --seed=%" PRIu64 " at %s:%d: %s\n", run.seed, file, line, text);
    _exit(EXIT_FAILURE);
}

void require_status(cushim_status got, cushim_status wanted, const char *file, int line)
{
    if (got != wanted)
        fail_at(file, line, "wanted %s, but got %s: %s", cushim_status_name(wanted), cushim_status_name(got),
                got != CUSHIM_OK ? cushim_error_message() : "");
}

/* SplitMix64. */
size_t random_below(uint64_t *state, size_t bound)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (size_t)((bits ^ bits >> 31) % bound);
}

struct holdings count_holdings(void)
{
    struct holdings holdings = {.descriptors = open_descriptors()};

    FILE *maps = fopen("/proc/self/maps", "re");
    REQUIRE(maps);
    char line[8192], access[5];
    while (fgets(line, sizeof line, maps))
        holdings.shared_mappings += sscanf(line, "%*s %4s", access) == 1 && access[3] == 's';
    fclose(maps);
    return holdings;
}

static void list_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[256] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0)
            fprintf(stderr, "descriptor %s is %s\n", entry->d_name, target);
    }
    closedir(folder);
}

void require_holdings(struct holdings before)
{
    struct holdings now = count_holdings();
    if (now.descriptors > before.descriptors)
        list_descriptors();
    if (now.descriptors > before.descriptors || now.shared_mappings > before.shared_mappings)
        FAIL("descriptors went from %zu to %zu, and shared mappings from %zu to %zu", before.descriptors,
             now.descriptors, before.shared_mappings, now.shared_mappings);
}

pid_t fork_watched(int *socket)
{
    pid_t child = fork_with_socket(SOCK_STREAM, socket);
    if (child == 0)
        note_progress();
    return child;
}

void require_clean_exit(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (status != 0)
        FAIL("process %d ended with wait status %#x", (int)child, (unsigned)status);
}
