/* Virtual memory management: reserved ranges of addresses, and the allocations that are mapped into them. */
#pragma once

#include "mock/memory/heap.h"

struct reservation {
    struct object object;
    struct cushim_span span;
    size_t spare; /* addresses after it that are held back; only a reservation whose hint names them can have them */
};

/* An allocation is a shared file, so that it can be mapped twice and sent to other processes. */
struct physical {
    struct object object;
    CUmemAllocationProp properties;
    struct device *charged; /* NULL in a process that imported it */
    size_t size;
    int fd;
    unsigned handles, mappings;
};

const struct reservation *cushim_mock_reservation_at(uintptr_t address);
