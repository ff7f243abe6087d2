/* What the 64 bytes of an IPC handle hold: a descriptor of the exporter, which the importer opens through /proc. */
#pragma once

#include "mock/memory/allocation.h"

struct ticket {
    uint32_t magic;
    int32_t process, fd; /* the process as /proc numbers it */
    uint32_t guard_size;
    uint64_t nonce; /* tells the file from a later one with the same numbers */
    uint64_t kind, offset, size;
    uint64_t pid; /* as the exporter knows itself */
    uint64_t gpu;
};
_Static_assert(sizeof(struct ticket) == CU_IPC_HANDLE_SIZE, "a ticket is a handle");

/* Gives a descriptor that the caller closes. */
CUresult cushim_mock_redeem(const struct ticket *ticket, enum descriptor_kind kind, int *fd, struct label *label);

CUresult cushim_mock_require_ipc(void);
