/*
 * What a device gave for each form or trial. A recording of hashes has lines of "HASH NAME". A dump has a line of
 * "SIZE NAME" for each, and then that many bytes of results.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t number; /**< the hash or the size */
    const unsigned char *bytes;
} recorded_result;

typedef struct {
    char *text;
    recorded_result *results;
    size_t count;
} recording;

uint32_t hash_words(const uint64_t *words, size_t count);
/** Prints a line of either kind. */
void write_recorded(size_t number, const char *name);

recording read_recording(const char *path, bool is_dump);
void free_recording(recording *all);
/** NULL if it is not there. */
const recorded_result *find_recorded(const recording *all, const char *name);
