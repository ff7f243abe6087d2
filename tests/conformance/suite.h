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

/* What a case has noted. It is in shared memory, so it survives a crash and child processes can add to it. */
struct answer {
    bool started, finished;
    char text[ANSWER_SIZE];
};

struct run {
    char name[NAME_SIZE]; /* file/case, without the file's folder or extension */
    struct test_case entry;
    struct answer *answer;
};

/* Sends the notes of this process to `answer` from now on. */
void note_into(struct answer *answer);

/* Runs the cases, `jobs` processes at a time, and calls `finished` for each. Returns false if fork or wait fails. */
bool run_cases(struct run *runs, size_t count, unsigned jobs, unsigned batch, void (*finished)(const struct run *));

#endif
