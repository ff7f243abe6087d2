#include "recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct recorded *recording_find(struct recording *recording, const char *name)
{
    for (size_t i = 0; i < recording->count; i++)
        if (strcmp(recording->cases[i].name, name) == 0)
            return &recording->cases[i];
    return NULL;
}

bool recording_add(struct recording *recording, const char *name, const char *text)
{
    if (recording_find(recording, name)) {
        fprintf(stderr, "conformance: %s is recorded twice\n", name);
        return false;
    }
    char *copy = recording->count < MAX_CASES ? strdup(text) : NULL;
    if (!copy) {
        fprintf(stderr, "conformance: no room for %s\n", name);
        return false;
    }
    struct recorded *entry = &recording->cases[recording->count++];
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->text = copy;
    return true;
}

void recording_remove(struct recording *recording, struct recorded *entry)
{
    free(entry->text);
    *entry = recording->cases[--recording->count];
}

static bool read_line(struct recording *recording, char *line)
{
    line[strcspn(line, "\r\n")] = '\0';
    if (strncmp(line, "# ", 2) == 0) {
        snprintf(recording->driver, sizeof recording->driver, "%s", line + 2);
        return true;
    }
    char name[NAME_SIZE];
    size_t length = strcspn(line, " ");
    snprintf(name, sizeof name, "%.*s", (int)length, line);
    return !*line || recording_add(recording, name, line + length);
}

bool recording_read(struct recording *recording, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        perror(path);
        return false;
    }
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getline(&line, &capacity, file) > 0)
        ok = read_line(recording, line);
    if (ferror(file)) {
        perror(path);
        ok = false;
    }
    free(line);
    fclose(file);
    return ok;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct recorded *)a)->name, ((const struct recorded *)b)->name);
}

/* Replaces the file in one step, so that a run stopped at any moment leaves a whole recording. */
bool recording_write(struct recording *recording, const char *path)
{
    char *draft;
    if (asprintf(&draft, "%s.part", path) < 0) {
        perror(path);
        return false;
    }
    qsort(recording->cases, recording->count, sizeof *recording->cases, by_name);
    FILE *file = fopen(draft, "we");
    bool ok = file != NULL;
    if (file) {
        fprintf(file, "# %s\n", recording->driver);
        for (size_t i = 0; i < recording->count; i++)
            fprintf(file, "%s%s\n", recording->cases[i].name, recording->cases[i].text);
        ok = !ferror(file);
        ok = fclose(file) == 0 && ok && rename(draft, path) == 0;
    }
    if (!ok) {
        perror(path);
        remove(draft);
    }
    free(draft);
    return ok;
}
