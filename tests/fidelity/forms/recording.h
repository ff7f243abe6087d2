/*
 * What a device gave for each form. A recording of hashes has lines of "HASH NAME". A dump has a line of "SIZE NAME"
 * for each form, and then that many bytes of results.
 */
#pragma once

#include "forms.h"

typedef struct {
    const char *name;
    uint32_t number; /**< the hash or the size */
    const unsigned char *bytes;
} recorded_form;

typedef struct {
    char *text;
    recorded_form *forms;
    size_t count;
} recording;

uint32_t hash_results(const form *subject, const trial *results);
void write_hash(FILE *file, const form *subject, const trial *results);
void write_dump(FILE *file, const form *subject, const trial *results);

recording read_recording(const char *path, bool is_dump);
void free_recording(recording *all);
/** NULL if it is not there. */
const recorded_form *find_recorded(const recording *all, const form *subject);
/** False if the dump was made with fewer threads. */
bool unpack_dump(const recorded_form *dump, const form *subject, size_t threads, uint64_t *planes);
