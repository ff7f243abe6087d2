/* A ticket is what the 64 bytes of an IPC handle hold. It names a labelled file of the exporter's. */
#pragma once

#include "mock/base/check.h"
#include "mock/base/labelled_file.h"

struct ticket {
    uint32_t magic;
    int32_t process, fd; /* the process is a holder's number of os/shared_file.h */
    uint32_t guard_size;
    uint64_t nonce; /* tells the file from a later one with the same numbers */
    uint64_t kind, offset, size;
    uint64_t pid; /* the exporter's process id, as it sees it */
    uint64_t gpu;
};
_Static_assert(sizeof(struct ticket) == CU_IPC_HANDLE_SIZE, "a ticket is a handle");

/* Fails if the settings have turned IPC off. */
CUresult cushim_mock_require_ipc(void);

/* Fills in the fields that name the file, and writes the ticket into the handle. */
CUresult cushim_mock_issue(int fd, struct ticket ticket, void *handle);
/* Opens the ticket's file. The caller closes the descriptor. */
CUresult cushim_mock_redeem(const struct ticket *ticket, enum descriptor_kind kind, int *fd, struct label *label);
