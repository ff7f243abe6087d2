/* The bytes of a cushim_ipc_handle. docs/sharing.md specifies them, and a released version never changes. */
#pragma once

#include <cushim/ipc.h>

#include "api/ipc/ledger.h"
#include "os/identity.h"

enum {
    CUSHIM_HANDLE_SIZE = 192,
    CUSHIM_RAW_HANDLE_SIZE = 64
};

struct cushim_handle_fields {
    cushim_ipc_kind kind;
    bool by_descriptor;
    bool owned; /* cushim frees the object, so it is gone once the ledger drops it */
    uint64_t offset, size, allocation_size;
    unsigned char uuid[16];
    struct cushim_process exporter;
    uint64_t allocation_address; /* for an import into the exporter itself */
    uint64_t allocation_id;      /* for a pool's memory, only its low half counts */
    uint32_t pool;               /* 0 unless the memory is a pool's; the descriptor is then the pool's too */
    struct cushim_ledger_entry entry;
    unsigned char raw[CUSHIM_RAW_HANDLE_SIZE];
};

void cushim_handle_encode(const struct cushim_handle_fields *fields, unsigned char bytes[CUSHIM_HANDLE_SIZE]);

/* Fills a zeroed handle with bytes, and no descriptor. */
void cushim_handle_fill(cushim_ipc_handle *handle, const unsigned char bytes[CUSHIM_HANDLE_SIZE]);

/* Gives a handle the descriptor that the driver has just made. Call it with cancellation off. */
cushim_status cushim_handle_take_descriptor(const char *call, cushim_ipc_handle *handle, int fd);

/* Changes the range of a handle that is already encoded. */
void cushim_handle_set_range(unsigned char bytes[CUSHIM_HANDLE_SIZE], uint64_t offset, uint64_t size);

/* Refuses NULL, reserved bytes in use, and bytes that are empty, damaged or too new. It ignores the descriptor. */
cushim_status cushim_handle_decode(const char *call, const cushim_ipc_handle *handle,
                                   struct cushim_handle_fields *fields);

/* Also refuses a handle whose descriptor is missing, or that should have none. */
cushim_status cushim_handle_decode_whole(const char *call, const cushim_ipc_handle *handle,
                                         struct cushim_handle_fields *fields);
