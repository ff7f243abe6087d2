/* One kernel of one PTX file: how to launch it, and what came of that. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "../shared/support.h"

enum {
    WORDS = 16384, /* in the input, and in the output */
    MAX_PRINTED = 4096,
    SUMS = 4
};

typedef struct {
    char name[128]; /* FILE/KERNEL */
    const char *ptx;
    unsigned grid[3], block[3], cluster[3], shared;
    /* Unless the tolerance is 0, the output is floats or doubles, whose mean error may be that large. */
    double tolerance;
    bool doubles;
    bool cooperative;
} kernel_case;

typedef struct {
    uint32_t words[WORDS];
    char printed[MAX_PRINTED]; /* its lines sorted, and then zeros */
} outcome;

typedef struct {
    uint64_t hash;
    double sums[SUMS];
    unsigned counts[SUMS]; /* of the values in each sum; these are not recorded */
} summary;

#define REQUIRE(holds, what) ((holds) ? (void)0 : (perror(what), exit(2)))

/* cases.c. What this returns is never freed. */
/** The kernels in the folder's PTX files whose names match the shell pattern. */
const kernel_case *read_cases(const char *folder, const char *pattern, size_t *count);

/* launch.c. The kernels print to @p printed, which must be what descriptor 1 refers to. */
bool open_device(void);
/** NULL, or the name of the driver's error, after which this process may be unable to launch again. */
const char *launch(const kernel_case *test, int printed, outcome *result);

/* summary.c */
summary summarise(const kernel_case *test, const outcome *result);
void write_summary(FILE *file, const kernel_case *test, const summary *made);
bool find_summary(const char *recording, const kernel_case *test, summary *found);
bool within_tolerance(const kernel_case *test, const summary *ours, const summary *recorded);
void show_differences(FILE *file, const kernel_case *test, const outcome *ours, const outcome *recorded);
