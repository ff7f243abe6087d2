#include "recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t hash_results(const form *subject, const trial *results)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < subject->output_count * results->threads; i++) {
        hash = (hash ^ results->outputs[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return (uint32_t)(hash ^ hash >> 32);
}

void write_hash(FILE *file, const form *subject, const trial *results)
{
    fprintf(file, "%08" PRIx32 " %s\n", hash_results(subject, results), subject->name);
}

static size_t bytes_of(operand output)
{
    return (output.type->bits + 7) / 8;
}

static size_t bytes_for_a_thread(const form *subject)
{
    size_t size = 0;
    for (size_t i = 0; i < subject->output_count; i++)
        size += bytes_of(subject->outputs[i]);
    return size;
}

void write_dump(FILE *file, const form *subject, const trial *results)
{
    fprintf(file, "%zx %s\n", bytes_for_a_thread(subject) * results->threads, subject->name);
    for (size_t thread = 0; thread < results->threads; thread++)
        for (size_t i = 0; i < subject->output_count; i++)
            fwrite(&results->outputs[i * results->threads + thread], bytes_of(subject->outputs[i]), 1, file);
}

bool unpack_dump(const recorded_form *dump, const form *subject, size_t threads, uint64_t *planes)
{
    if (dump->number < bytes_for_a_thread(subject) * threads)
        return false;
    memset(planes, 0, subject->output_count * threads * sizeof *planes);
    const unsigned char *next = dump->bytes;
    for (size_t thread = 0; thread < threads; thread++) {
        for (size_t i = 0; i < subject->output_count; i++) {
            memcpy(&planes[i * threads + thread], next, bytes_of(subject->outputs[i]));
            next += bytes_of(subject->outputs[i]);
        }
    }
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const recorded_form *)left)->name, ((const recorded_form *)right)->name);
}

recording read_recording(const char *path, bool is_dump)
{
    size_t size, capacity = 1;
    recording all = {.text = read_file(path, &size), .forms = resize(NULL, sizeof *all.forms)};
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
            all.forms = resize(all.forms, (capacity *= 2) * sizeof *all.forms);
        all.forms[all.count++] = (recorded_form){name + 1, number, (unsigned char *)next};
        next += is_dump ? number : 0;
    }
    qsort(all.forms, all.count, sizeof *all.forms, by_name);
    return all;
}

void free_recording(recording *all)
{
    free(all->forms);
    free(all->text);
}

const recorded_form *find_recorded(const recording *all, const form *subject)
{
    return bsearch(&(recorded_form){.name = subject->name}, all->forms, all->count, sizeof *all->forms, by_name);
}
