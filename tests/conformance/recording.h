/* A file of answers. Each part has a line with "# " and a driver, and then a line for each case: its name and what
 * it noted. */
#ifndef CONFORMANCE_RECORDING_H
#define CONFORMANCE_RECORDING_H

#include "suite.h"

struct recorded {
    char name[NAME_SIZE];
    char *text;
    size_t part;
};

enum {
    MAX_PARTS = 8
};

struct recording {
    char drivers[MAX_PARTS][NAME_SIZE];
    size_t part; /* to which answers are added */
    size_t count;
    struct recorded cases[MAX_CASES];
};

/* On failure, these four print the reason to standard error and return false. */
bool recording_read(struct recording *recording, const char *path);
bool recording_write(struct recording *recording, const char *path);
bool recording_add(struct recording *recording, const char *name, const char *text);
/* Makes this driver's part the one to which answers are added. */
bool recording_turn_to(struct recording *recording, const char *driver);

struct recorded *recording_find(struct recording *recording, const char *name);
void recording_remove(struct recording *recording, struct recorded *entry);

#endif
