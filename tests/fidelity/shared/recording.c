#include "recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

uint32_t hash_words(const uint64_t *words, size_t count)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return (uint32_t)(hash ^ hash >> 32);
}

void write_recorded(size_t number, const char *name)
{
    printf("%08zx %s\n", number, name);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const recorded_result *)left)->name, ((const recorded_result *)right)->name);
}

recording read_recording(const char *path, bool is_dump)
{
    size_t size, capacity = 1;
    recording all = {.text = read_file(path, &size), .results = resize(NULL, sizeof *all.results)};
    for (char *line = all.text, *end = line + size, *next; line < end; line = next) {
        char *name, *newline = memchr(line, '\n', (size_t)(end - line));
        if (!newline)
            give_up("the recording is cut short", path);
        *newline = '\0';
        next = newline + 1;
        if (*line == '#')
            continue;
        uint32_t number = (uint32_t)strtoul(line, &name, 16);
        if (*name != ' ' || (is_dump && number > (size_t)(end - next)))
            give_up("the recording is damaged", path);
        if (all.count == capacity)
            all.results = resize(all.results, (capacity *= 2) * sizeof *all.results);
        all.results[all.count++] = (recorded_result){name + 1, number, (unsigned char *)next};
        next += is_dump ? number : 0;
    }
    qsort(all.results, all.count, sizeof *all.results, by_name);
    return all;
}

void free_recording(recording *all)
{
    free(all->results);
    free(all->text);
}

const recorded_result *find_recorded(const recording *all, const char *name)
{
    return bsearch(&(recorded_result){.name = name}, all->results, all->count, sizeof *all->results, by_name);
}
