#include "compare.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void fail_benchmark(int result, const char *call)
{
    fprintf(stderr, "%s gave %d\n", call, result);
    exit(EXIT_FAILURE);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(double *values, int count, double share)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[(int)(share * (count - 1) + 0.5)];
}

void compare(const struct comparison *c)
{
    int count = c->rounds;
    double *ours = calloc(3 * (size_t)count, sizeof *ours);
    MUST(!ours);
    double *theirs = ours + count, *ratios = theirs + count;

    c->ours(c->our_data);
    c->theirs(c->their_data);
    for (int i = 0; i < count; i++) {
        /* Each goes first in half of the rounds, so that neither gains from what the other warmed. */
        if (i % 2)
            theirs[i] = c->theirs(c->their_data);
        ours[i] = c->ours(c->our_data);
        if (i % 2 == 0)
            theirs[i] = c->theirs(c->their_data);
        ratios[i] = ours[i] / theirs[i];
    }
    printf("{\"what\": \"%s\", \"peer\": \"%s\", \"unit\": \"s\", \"ours\": %g, \"theirs\": %g, \"ratio\": %g, "
           "\"low\": %g, \"high\": %g, \"reach\": %g}\n",
           c->what, c->peer, quantile(ours, count, 0.5), quantile(theirs, count, 0.5), quantile(ratios, count, 0.5),
           quantile(ratios, count, 0.25), quantile(ratios, count, 0.75), c->reach);
    fflush(stdout);
    free(ours);
}
