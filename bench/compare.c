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

struct spread {
    double median, low, high; /* the last two are the quartiles */
};

static double quantile(const double *sorted, int count, double share)
{
    return sorted[(int)(share * (count - 1) + 0.5)];
}

static struct spread spread_of(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (struct spread){quantile(values, count, 0.5), quantile(values, count, 0.25), quantile(values, count, 0.75)};
}

void compare_with_aim(const struct comparison *c, struct aim aim)
{
    int count = c->rounds;
    double *ours = calloc(4 * (size_t)count, sizeof *ours);
    MUST(!ours);
    double *theirs = ours + count, *ratios = theirs + count, *differences = ratios + count;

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
        differences[i] = ours[i] - theirs[i];
    }
    struct spread ratio = spread_of(ratios, count), added = spread_of(differences, count);
    printf("{\"what\": \"%s\", \"peer\": \"%s\", \"unit\": \"s\", \"ours\": %g, \"theirs\": %g, "
           "\"ratio\": [%g, %g, %g], \"added\": [%g, %g, %g], \"reach\": %g",
           c->what, c->peer, spread_of(ours, count).median, spread_of(theirs, count).median, ratio.median, ratio.low,
           ratio.high, added.median, added.low, added.high, c->reach);
    if (aim.least_speed > 0)
        printf(", \"least_speed\": %g", aim.least_speed);
    if (aim.most_added > 0)
        printf(", \"most_added\": %g", aim.most_added);
    puts("}");
    fflush(stdout);
    free(ours);
}

void compare(const struct comparison *comparison)
{
    compare_with_aim(comparison, (struct aim){0});
}
