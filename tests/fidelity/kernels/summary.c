/* Boils an outcome down to one line, and compares outcomes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "case.h"

enum {
    DIFFERENCES_SHOWN = 12
};

static uint64_t hash_of(const outcome *result)
{
    uint64_t hash = 0, piece;
    for (size_t at = 0; at < sizeof *result; at += sizeof piece) {
        memcpy(&piece, (const char *)result + at, sizeof piece);
        hash = (hash ^ piece) * 0x9e3779b97f4a7c15u + 1;
        hash ^= hash >> 31;
    }
    return hash;
}

static size_t value_count(const kernel_case *test)
{
    return test->doubles ? WORDS / 2 : WORDS;
}

static double value_at(const kernel_case *test, const outcome *result, size_t index)
{
    float single;
    double twice;
    if (test->doubles) {
        memcpy(&twice, &result->words[2 * index], sizeof twice);
        return twice;
    }
    memcpy(&single, &result->words[index], sizeof single);
    return single;
}

/* On this scale a difference is absolute for small values, and relative for large ones. */
static double scaled(double value)
{
    return isnan(value) ? 1000 : isinf(value) ? copysign(800, value) : asinh(value);
}

summary summarise(const kernel_case *test, const outcome *result)
{
    summary made = {.hash = hash_of(result)};
    for (size_t i = 0; test->tolerance > 0 && i < value_count(test); i++) {
        double value = value_at(test, result, i);
        /* The weights make the sums depend on where each value is. */
        uint32_t scrambled = (uint32_t)i * 2654435761u;
        if (value != 0) {
            made.sums[i % SUMS] += scaled(value) * (0.5 + scrambled / 0x1p32);
            made.counts[i % SUMS]++;
        }
    }
    return made;
}

void write_summary(FILE *file, const kernel_case *test, const summary *made)
{
    fprintf(file, "%s %016" PRIx64, test->name, made->hash);
    for (int i = 0; test->tolerance > 0 && i < SUMS; i++)
        fprintf(file, " %.*g", test->doubles ? 17 : 11, made->sums[i]);
    fputc('\n', file);
}

bool find_summary(const char *recording, const kernel_case *test, summary *found)
{
    char start[sizeof test->name + 2], *rest;
    snprintf(start, sizeof start, "\n%s ", test->name);
    const char *line = strstr(recording, start);
    if (!line)
        return false;
    *found = (summary){.hash = strtoull(line + strlen(start), &rest, 16)};
    for (int i = 0; test->tolerance > 0 && i < SUMS; i++)
        found->sums[i] = strtod(rest, &rest);
    return true;
}

bool within_tolerance(const kernel_case *test, const summary *ours, const summary *recorded)
{
    bool is_within = test->tolerance > 0;
    for (int i = 0; i < SUMS; i++)
        is_within = is_within && fabs(ours->sums[i] - recorded->sums[i]) <= test->tolerance * ours->counts[i];
    return is_within;
}

void show_differences(FILE *file, const kernel_case *test, const outcome *ours, const outcome *recorded)
{
    size_t count = 0;
    for (size_t i = 0; i < value_count(test); i++) {
        double a = value_at(test, ours, i), b = value_at(test, recorded, i);
        bool differs =
            test->tolerance > 0 ? fabs(scaled(a) - scaled(b)) > test->tolerance : ours->words[i] != recorded->words[i];
        if (!differs || count++ >= DIFFERENCES_SHOWN)
            continue;
        if (test->tolerance > 0)
            fprintf(file, "  value %zu is %.17g, not %.17g\n", i, a, b);
        else
            fprintf(file, "  word %zu is %08" PRIx32 ", not %08" PRIx32 "\n", i, ours->words[i], recorded->words[i]);
    }
    fprintf(file, "  %zu differ\n", count);
    if (strcmp(ours->printed, recorded->printed) != 0)
        fprintf(file, "  it printed\n%s  not\n%s", ours->printed, recorded->printed);
}
