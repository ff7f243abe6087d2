/* Which bytes of an allocation have been written. Only a strict mock keeps track, and it errs towards "written". */
#pragma once

#include "mock/memory/heap.h"

/* A running kernel uses the bits without the lock, so it holds a reference. */
struct written {
    unsigned references;
    struct memory *memory;
    struct chain_link among_all;
    uint64_t last_reader; /* the serial of the launch that last took a reference */
    unsigned char bits[]; /* as in a ptx_region */
};

/* For memory that has just been handed out. */
void cushim_mock_mark_unwritten(struct memory *memory);
/* Stops keeping track of the memory. */
void cushim_mock_mark_all_written(struct memory *memory);
/* For a body, which may write anywhere. */
void cushim_mock_mark_every_allocation_written(void);

/* In these two, either memory may be NULL. */
void cushim_mock_mark_written(struct memory *memory, uintptr_t start, size_t size);
void cushim_mock_mark_copied(struct memory *to, uintptr_t to_start, const struct memory *from, uintptr_t from_start,
                             size_t size);

void cushim_mock_release_written(struct written *written);
