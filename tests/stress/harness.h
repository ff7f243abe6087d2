/*
 * What the stress programs share. They use no cmocka, whose assertions work on one thread of one process.
 *
 *   program [--seed=N] [--rounds=N] [--gpu]
 */
#pragma once

#include <cushim/cushim.h>
#include <stdint.h>
#include <sys/types.h>

#include "../support/system.h"

struct run {
    uint64_t seed;
    unsigned long rounds;
    bool on_gpu;
};
extern struct run run;

/* Reads the options and prints them, so that even a crash leaves the way to repeat it. */
void start_run(int argc, char **argv, unsigned long default_rounds);

/* Starts the mock afresh or, with --gpu, the real driver. Without a GPU it exits as a skipped test. */
void start_driver(const char *mock_settings);

/* Call it after each piece of work: a long time without a call is reported as a hang. */
void note_progress(void);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define MUST(call) require_status(call, CUSHIM_OK, __FILE__, __LINE__)
#define MUST_GIVE(call, wanted) require_status(call, wanted, __FILE__, __LINE__)

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line, const char *format, ...);
void require_status(cushim_status got, cushim_status wanted, const char *file, int line);

/* From 0 to @p bound - 1. Any value is a valid state. */
size_t random_below(uint64_t *state, size_t bound);

/* What this process holds of the system. Memory that can be shared is always in a shared mapping. */
struct holdings {
    size_t descriptors, shared_mappings;
};
struct holdings count_holdings(void);
void require_holdings(struct holdings before);

/* As fork_with_socket, and the child too fails if it hangs. */
pid_t fork_watched(int *socket);
void require_clean_exit(pid_t child);
