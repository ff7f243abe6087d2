/* Making IPC handles, following one to its descriptor, and opening events. */
#include <errno.h>
#include <stdio.h>

#include "mock/code/module.h"
#include "mock/graph/graph.h"
#include "mock/memory/ram.h"
#include "mock/share/ticket.h"
#include "os/descriptor.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/shared_file.h"
#include "os/trap.h"

#define TICKET_MAGIC UINT32_C(0x6b636f6d)

CUresult cushim_mock_require_ipc(void)
{
    return cushim_mock_state.lacks_ipc ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

static CUresult issue(int fd, struct ticket ticket, void *handle)
{
    struct label label;
    REQUIRE(cushim_mock_read_label(fd, &label), CUDA_ERROR_OPERATING_SYSTEM);
    ticket.magic = TICKET_MAGIC;
    ticket.process = cushim_shared_file_own_holder();
    ticket.pid = cushim_process_id();
    ticket.fd = fd;
    ticket.kind = label.kind;
    ticket.nonce = label.nonce;
    memcpy(handle, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_redeem(const struct ticket *ticket, enum descriptor_kind kind, int *fd, struct label *label)
{
    REQUIRE(ticket->magic == TICKET_MAGIC && ticket->kind == kind,
            kind == DESCRIPTOR_EVENT ? CUDA_ERROR_MAP_FAILED : CUDA_ERROR_INVALID_VALUE);
    /* The driver goes by the id alone, so it also refuses an exporter that has the same in another PID namespace. */
    REQUIRE(ticket->process != cushim_shared_file_own_holder() && ticket->pid != cushim_process_id(),
            CUDA_ERROR_INVALID_CONTEXT);
    *fd = cushim_shared_file_open(ticket->process, ticket->fd, LABELLED_FILE_TAG);
    REQUIRE(*fd >= 0 || !cushim_is_shortage(errno), CUDA_ERROR_OPERATING_SYSTEM);
    if (*fd >= 0 && cushim_mock_read_label(*fd, label) && label->nonce == ticket->nonce && label->kind == kind)
        return CUDA_SUCCESS;
    if (*fd >= 0)
        cushim_descriptor_close(*fd);
    *fd = -1;
    bool alive = cushim_shared_file_holder_lives(ticket->process);
    return cushim_mock_log(alive ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE,
                           "process %d no longer has what this handle names, or is hidden from this one's /proc",
                           (int)ticket->process);
}

/* Pages that were never written stay holes in the file. */
static bool write_contents(int fd, const struct region *block)
{
    const size_t unit = 4 * KIB;
    for (size_t at = 0; at < block->never_used * block->slot_size; at += unit) {
        const void *page = (const void *)(block->span.start + at);
        if (!is_zero(page, unit) &&
            (cushim_mock_check_ram(0, unit, unit) != CUDA_SUCCESS || !cushim_shared_file_write(fd, at, page, unit)))
            return false;
    }
    return true;
}

/* A block moves into a file only when it is exported, so that ordinary memory costs no descriptors. */
static CUresult share(struct region *block, const struct device *device)
{
    uintptr_t start = block->span.start;
    int fd = cushim_mock_create_descriptor(DESCRIPTOR_BLOCK, block->span.size, device->physical);
    REQUIRE(fd >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    cushim_trap_begin_remap();
    bool moved = cushim_pages_protect(start, block->span.size, CUSHIM_PAGES_READ) && write_contents(fd, block) &&
                 cushim_pages_replace_with_file(start, block->span.size, CUSHIM_PAGES_READ_WRITE, fd);
    if (moved) {
        block->fd = fd;
    } else {
        cushim_pages_protect(start, block->span.size, CUSHIM_PAGES_READ_WRITE);
        cushim_descriptor_close(fd);
    }
    cushim_trap_end_remap();
    return moved ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cushim_mock_export_memory(struct memory *memory, void *handle)
{
    struct region *block = memory->region;
    if (block->fd < 0)
        TRY(share(block, memory->device));
    memory->shared = true;
    struct ticket ticket = {.offset = memory->start - block->span.start,
                            .size = memory->size,
                            .guard_size = (uint32_t)memory->guard_size,
                            .gpu = (uint64_t)memory->device->physical};
    return issue(block->fd, ticket, handle);
}

CUresult cushim_mock_cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    struct context *context;
    ARGUMENT(handle && address);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_require_ipc());
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory && memory->kind == MEMORY_DEVICE);
    TRY(cushim_mock_export_memory(memory, handle->reserved));
    /* A plain memset or copy is long done on a real GPU by the time that a peer has the handle. */
    cushim_mock_hurry_legacy(memory->object.context);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event_handle)
{
    struct event *event;
    struct context *context;
    ARGUMENT(handle && event_handle);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_event(event_handle, &event));
    TRY(cushim_mock_require_ipc());
    HANDLE(event->fd >= 0);
    return issue(event->fd, (struct ticket){0}, handle->reserved);
}

CUresult cushim_mock_cuIpcOpenEventHandle(CUevent *event_handle, CUipcEventHandle handle)
{
    struct context *context;
    struct ticket ticket;
    struct label label;
    struct event *event;
    int fd;
    TRY(cushim_mock_current(&context));
    ARGUMENT(event_handle);
    TRY(cushim_mock_require_ipc());
    memcpy(&ticket, handle.reserved, sizeof ticket);
    CUresult found = cushim_mock_redeem(&ticket, DESCRIPTOR_EVENT, &fd, &label);
    /* The driver opens an event that is gone. What had been recorded in it is lost here, so it counts as complete. */
    if (found == CUDA_ERROR_INVALID_VALUE || found == CUDA_ERROR_INVALID_HANDLE)
        ALLOCATED((fd = cushim_mock_create_descriptor(DESCRIPTOR_EVENT, 0, 0)) >= 0);
    else
        TRY(found);
    struct counter *counter = cushim_mock_open_counter(fd);
    cushim_descriptor_close(fd);
    ALLOCATED(counter);
    CUresult result = cushim_mock_create_event(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING, &event);
    if (result != CUDA_SUCCESS) {
        cushim_mock_release_counter(counter);
        return result;
    }
    event->counter = counter;
    *event_handle = event->object.handle;
    return CUDA_SUCCESS;
}
