/* A file of answers. Its first line is "# " and the driver. Each further line is a case's name and what it noted. */
#ifndef CONFORMANCE_RECORDING_H
#define CONFORMANCE_RECORDING_H

#include "suite.h"

struct recorded {
    char name[NAME_SIZE];
    char *text;
};

struct recording {
    char driver[NAME_SIZE];
    size_t count;
    struct recorded cases[MAX_CASES];
};

/* On failure, these three print the reason to standard error and return false. */
bool recording_read(struct recording *recording, const char *path);
bool recording_write(struct recording *recording, const char *path);
bool recording_add(struct recording *recording, const char *name, const char *text);

struct recorded *recording_find(struct recording *recording, const char *name);
void recording_remove(struct recording *recording, struct recorded *entry);

#endif
