/* What the parts of the runner share. */
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#include "case.h"

enum {
    NAME_SIZE = 160,
    ANSWER_SIZE = 8192,
    MAX_CASES = 2048,
    MAX_JOBS = 64,
    CASE_SECONDS = 30
};

/* Lives in shared memory, so what a case has noted outlasts a crash, and its peers can add to it. */
struct answer {
    bool started, finished;
    char text[ANSWER_SIZE];
};

struct run {
    char name[NAME_SIZE]; /* area/behaviour */
    struct test_case entry;
    struct answer *answer;
};

/* Where this process's observations go. */
void note_into(struct answer *answer);

/* Runs the cases, `jobs` processes at a time, and calls `finished` for each. False if a process cannot be made. */
bool run_cases(struct run *runs, size_t count, unsigned jobs, unsigned batch, void (*finished)(const struct run *));

#endif
