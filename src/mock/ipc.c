/* IPC handles. One names a descriptor of its exporter, which the importer opens through /proc while that lives. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allocation.h"
#include "graph.h"
#include "module.h"

#define TICKET_MAGIC UINT32_C(0x6b636f6d)

struct ticket {
    uint32_t magic;
    int32_t process, fd;
    uint32_t guard_size;
    uint64_t nonce; /* tells the file from a later one with the same numbers */
    uint64_t kind, offset, size;
    uint64_t unused[2];
};
_Static_assert(sizeof(struct ticket) == CU_IPC_HANDLE_SIZE, "a ticket is a handle");

struct import {
    struct ticket ticket;
    struct memory *memory;
    unsigned opens;
    uint64_t ever_opened;
};

static struct list imports;

/* This process as /proc numbers it, which in a new PID namespace is not what getpid says. */
static int32_t own_number(void)
{
    char text[16] = "";
    return readlink("/proc/self", text, sizeof text - 1) > 0 ? (int32_t)strtol(text, NULL, 10) : getpid();
}

static CUresult issue(int fd, struct ticket ticket, void *handle)
{
    struct label label;
    REQUIRE(cushim_mock_read_label(fd, &label), CUDA_ERROR_OPERATING_SYSTEM);
    ticket.magic = TICKET_MAGIC;
    ticket.process = own_number();
    ticket.fd = fd;
    ticket.kind = label.kind;
    ticket.nonce = label.nonce;
    memcpy(handle, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

static CUresult redeem(const struct ticket *ticket, enum descriptor_kind kind, int *fd, struct label *label)
{
    REQUIRE(ticket->magic == TICKET_MAGIC && ticket->kind == kind,
            kind == DESCRIPTOR_EVENT ? CUDA_ERROR_MAP_FAILED : CUDA_ERROR_INVALID_VALUE);
    REQUIRE(ticket->process != own_number(), CUDA_ERROR_INVALID_CONTEXT);
    char path[64], target[64] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)ticket->process, (int)ticket->fd);
    /* The number may mean a device or a pipe by now, and opening those has effects. */
    bool ours = readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:cushim-mock");
    *fd = ours ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (*fd >= 0 && cushim_mock_read_label(*fd, label) && label->nonce == ticket->nonce && label->kind == kind)
        return CUDA_SUCCESS;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    /* A process that has died, even as a zombie, has no program. */
    snprintf(path, sizeof path, "/proc/%d/exe", (int)ticket->process);
    bool alive = readlink(path, target, sizeof target) > 0;
    return cushim_mock_log(alive ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE,
                           "process %d no longer has what this handle names", (int)ticket->process);
}

/* Pages that were never written stay holes in the file. */
static bool write_contents(int fd, const struct region *block)
{
    const size_t unit = 4 * KIB;
    for (size_t at = 0; at < block->never_used * block->slot_size; at += unit) {
        const void *page = (const void *)(block->span.start + at);
        if (!is_zero(page, unit) && pwrite(fd, page, unit, (off_t)at) != (ssize_t)unit)
            return false;
    }
    return true;
}

/* A block moves into a file only when it is exported, so that ordinary memory costs no descriptors. */
static CUresult share(struct region *block, const struct device *device)
{
    void *start = (void *)block->span.start;
    int fd = cushim_mock_create_descriptor(DESCRIPTOR_BLOCK, block->span.size, device->physical);
    REQUIRE(fd >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    cushim_mock_begin_remap();
    bool moved = mprotect(start, block->span.size, PROT_READ) == 0 && write_contents(fd, block) &&
                 mmap(start, block->span.size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED, fd, 0) != MAP_FAILED;
    if (moved) {
        block->fd = fd;
    } else {
        mprotect(start, block->span.size, PROT_READ | PROT_WRITE);
        close(fd);
    }
    cushim_mock_end_remap();
    return moved ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cushim_mock_export_memory(struct memory *memory, void *handle)
{
    struct region *block = memory->region;
    if (block->fd < 0)
        TRY(share(block, memory->device));
    memory->shared = true;
    struct ticket ticket = {
        .offset = memory->start - block->span.start, .size = memory->size, .guard_size = (uint32_t)memory->guard_size};
    return issue(block->fd, ticket, handle);
}

CUresult cushim_mock_cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    struct context *context;
    ARGUMENT(handle && address);
    TRY(cushim_mock_current(&context));
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory && memory->kind == MEMORY_DEVICE);
    TRY(cushim_mock_export_memory(memory, handle->reserved));
    /* A plain memset or copy is long done on a real GPU by the time that a peer has the handle. */
    cushim_mock_hurry_legacy(memory->object.context);
    return CUDA_SUCCESS;
}

static struct import *find_import(const struct ticket *ticket, const struct context *context, uintptr_t address)
{
    for (size_t i = imports.count; i-- > 0;) {
        struct import *import = imports.items[i];
        if (ticket ? import->memory->object.context == context && !memcmp(&import->ticket, ticket, sizeof *ticket)
                   : import->memory->start == address)
            return import;
    }
    return NULL;
}

static void on_close(struct memory *memory)
{
    struct import *import = find_import(NULL, NULL, memory->start);
    cushim_mock_list_remove(&imports, import);
    free(import);
}

static CUresult map_block(int fd, const struct label *label, const struct ticket *ticket, struct context *context,
                          struct memory **memory)
{
    struct device *device = cushim_mock_physical_device((int)label->device);
    REQUIRE(device, CUDA_ERROR_INVALID_DEVICE);

    ARGUMENT(ticket->size && fits(ticket->offset, ticket->size, label->size) && ticket->guard_size <= ALLOCATION_UNIT &&
             fits(ticket->offset + ticket->size, ticket->guard_size, label->size));
    uintptr_t start = cushim_mock_map_aligned(label->size, BLOCK_SIZE, PROT_NONE, 0);
    ALLOCATED(start);
    if (mmap((void *)start, label->size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED, fd, 0) == MAP_FAILED ||
        !(*memory = cushim_mock_adopt(MEMORY_IMPORTED, start, label->size, device, context))) {
        cushim_mock_unmap(start, label->size);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    (*memory)->start += ticket->offset;
    (*memory)->object.bytes = (*memory)->size = ticket->size;
    (*memory)->guard_size = ticket->guard_size;
    (*memory)->shared = true;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_import_memory(const void *handle, struct context *context, struct memory **memory)
{
    int fd = -1;
    struct label label = {0};
    struct ticket ticket;
    memcpy(&ticket, handle, sizeof ticket);
    TRY(redeem(&ticket, DESCRIPTOR_BLOCK, &fd, &label));
    CUresult mapped = map_block(fd, &label, &ticket, context, memory);
    close(fd);
    return mapped;
}

static CUresult new_import(const struct ticket *ticket, struct context *context, struct import **result)
{
    struct memory *memory;
    TRY(cushim_mock_import_memory(ticket, context, &memory));
    struct import *import = malloc(sizeof *import);
    if (!import || !cushim_mock_list_add(&imports, import)) {
        free(import);
        cushim_mock_delete(memory);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *import = (struct import){.ticket = *ticket, .memory = memory};
    memory->on_destroy = on_close;
    *result = import;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    struct context *context;
    struct ticket ticket;
    TRY(cushim_mock_current(&context));
    ARGUMENT(address && flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    memcpy(&ticket, handle.reserved, sizeof ticket);
    struct import *import = find_import(&ticket, context, 0);
    if (!import)
        TRY(new_import(&ticket, context, &import));
    import->opens++;
    import->ever_opened++;
    *address = import->memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuIpcCloseMemHandle(CUdeviceptr address)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    struct import *import = find_import(NULL, NULL, address);
    ARGUMENT(import);
    /* The wait drops the lock, and another thread may then open the handle, queue work on it and close it again. */
    for (uint64_t waited_for = 0; import->opens == 1 && waited_for != import->ever_opened;) {
        waited_for = import->ever_opened;
        TRY(cushim_mock_refuse_unsafe_call());
        TRY(cushim_mock_finish_context(import->memory->object.context));
        ARGUMENT(import = find_import(NULL, NULL, address));
    }
    if (--import->opens == 0)
        cushim_mock_delete(import->memory);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event_handle)
{
    struct event *event;
    struct context *context;
    ARGUMENT(handle && event_handle);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_event(event_handle, &event));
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
    memcpy(&ticket, handle.reserved, sizeof ticket);
    CUresult found = redeem(&ticket, DESCRIPTOR_EVENT, &fd, &label);
    /* The driver opens an event that is gone. What had been recorded in it is lost here, so it counts as complete. */
    if (found == CUDA_ERROR_INVALID_VALUE || found == CUDA_ERROR_INVALID_HANDLE)
        ALLOCATED((fd = cushim_mock_create_descriptor(DESCRIPTOR_EVENT, 0, 0)) >= 0);
    else
        TRY(found);
    struct counter *counter = cushim_mock_open_counter(fd);
    close(fd);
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
