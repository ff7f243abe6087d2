/* Times cushim and a peer in turns, and prints their ratio and their difference as a line of JSON for run.py. */
#pragma once

#include <stddef.h>

#define BENCH_SKIPPED 77

/* Does one round, and gives the seconds that one operation took in it. */
typedef double (*bench_round)(void *data);

struct comparison {
    const char *what, *peer;
    double reach; /* the ratio aimed at, or 0 for none. It does not apply to a call that adds under a microsecond. */
    int rounds;
    bench_round ours, theirs;
    void *our_data, *their_data;
};

void compare(const struct comparison *comparison);

/* The aims that a ratio of times would state badly. Set one at most, and leave the comparison's reach at 0. */
struct aim {
    double least_speed; /* as a multiple of the peer's */
    double most_added;  /* in seconds */
};

void compare_with_aim(const struct comparison *comparison, struct aim aim);

double now(void);

/* Ends the benchmark if a call gives anything but 0, since timing a failure would flatter it. */
#define MUST(call) must((int)(call), #call)
void fail_benchmark(int result, const char *call);

static inline void must(int result, const char *call)
{
    if (result != 0)
        fail_benchmark(result, call);
}

/* Defines a bench_round that times a statement, in which `data` is in scope. */
#define TIMED_ROUND(name, count, statement) \
    static double name(void *data)          \
    {                                       \
        (void)data;                         \
        int repeats = count;                \
        double start = now();               \
        for (int i = 0; i < repeats; i++) { \
            statement;                      \
        }                                   \
        return (now() - start) / repeats;   \
    }
