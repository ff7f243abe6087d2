/* The allocations and pools that this process has mapped from descriptors. Each is mapped once for a GPU at most,
 * however many handles name it. A mapping belongs to no context. */
#pragma once

#include "api/ipc/handle_format.h"
#include "api/memory/buffer.h"

enum cushim_mapping_kind {
    CUSHIM_MAPPING_WRITABLE,
    CUSHIM_MAPPING_READ_ONLY,
    CUSHIM_MAPPING_POOL
};

/* Keys are compared as bytes, so this has no padding. */
struct cushim_mapping_key {
    uint64_t id; /* the exporter's own; if it is 0, the mapping is never found again */
    uint64_t size;
    uint64_t start_time;
    uint32_t pid, pid_namespace;
    int32_t gpu;
    uint32_t kind;
};

struct cushim_mapping_key cushim_mapping_key(const struct cushim_handle_fields *fields, CUdevice gpu,
                                             enum cushim_mapping_kind kind);

/* Lies inside the caller's record of a mapping. */
struct cushim_mapping {
    struct cushim_mapping_key key;
    cushim_references users;
    unsigned generation;
    struct cushim_link by_key;
};

/* Adds a user to the mapping with this key, and gives it. If there is none, @p made, unless it is NULL, becomes that
 * mapping. */
struct cushim_mapping *cushim_mapping_use(const struct cushim_mapping_key *key, struct cushim_mapping *made);

/* True if that was the last user. The caller then undoes the mapping. */
bool cushim_mapping_leave(struct cushim_mapping *mapping);
