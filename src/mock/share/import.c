/* Opening another process's memory. As in the driver, all imports from one of its blocks share one mapping. */
#include <stdlib.h>
#include <string.h>

#include "mock/base/state.h"
#include "mock/device/capture_rules.h"
#include "mock/memory/heap.h"
#include "mock/queue/queue.h"
#include "mock/share/ticket.h"
#include "os/descriptor.h"
#include "os/memory.h"

struct import {
    struct cushim_link by_ticket;
    struct ticket ticket;
    struct memory *memory;
    struct open_block *block; /* NULL if the import has a mapping to itself */
    struct claim *claim;
    unsigned opens;
    uint64_t ever_opened;
};

struct open_block {
    struct cushim_link by_nonce;
    uint64_t nonce;
    int32_t process;
    const struct context *context;
    struct region *region;
};

/* On each GPU, only one context at a time can have memory open from one GPU of one exporter. */
struct claim {
    struct cushim_link by_exporter;
    int32_t process;
    uint64_t gpu;
    const struct context *context;
    size_t imports;
};

static struct cushim_index imports, open_blocks, claims;

static struct claim *find_claim(const struct ticket *ticket, const struct device *device)
{
    for (struct cushim_link *link = cushim_index_first(&claims, cushim_hash_number((uint32_t)ticket->process)); link;
         link = cushim_index_next(link)) {
        struct claim *claim = CUSHIM_ITEM(link, struct claim, by_exporter);
        if (claim->process == ticket->process && claim->gpu == ticket->gpu && claim->context->device == device)
            return claim;
    }
    return NULL;
}

static CUresult add_to_claim(const struct ticket *ticket, const struct context *context, struct claim **claim)
{
    *claim = find_claim(ticket, context->device);
    if (!*claim) {
        ALLOCATED(*claim = malloc(sizeof **claim));
        **claim = (struct claim){.process = ticket->process, .gpu = ticket->gpu, .context = context};
        cushim_index_add(&claims, &(*claim)->by_exporter, cushim_hash_number((uint32_t)ticket->process));
    }
    HANDLE((*claim)->context == context);
    (*claim)->imports++;
    return CUDA_SUCCESS;
}

static void take_from_claim(struct claim *claim)
{
    if (--claim->imports > 0)
        return;
    cushim_index_remove(&claims, &claim->by_exporter);
    free(claim);
}

static struct import *find_import(const struct ticket *ticket, const struct context *context)
{
    for (struct cushim_link *link = cushim_index_first(&imports, cushim_hash_bytes(ticket, sizeof *ticket)); link;
         link = cushim_index_next(link)) {
        struct import *import = CUSHIM_ITEM(link, struct import, by_ticket);
        if (import->memory->object.context == context && !memcmp(&import->ticket, ticket, sizeof *ticket))
            return import;
    }
    return NULL;
}

static struct open_block *find_block(const struct ticket *ticket, const struct device *device)
{
    for (struct cushim_link *link = cushim_index_first(&open_blocks, cushim_hash_number(ticket->nonce)); link;
         link = cushim_index_next(link)) {
        struct open_block *block = CUSHIM_ITEM(link, struct open_block, by_nonce);
        if (block->nonce == ticket->nonce && block->process == ticket->process && block->context->device == device)
            return block;
    }
    return NULL;
}

static struct import *import_at(uintptr_t address)
{
    const struct memory *memory = cushim_mock_memory_at(address);
    return memory && memory->start == address ? memory->import : NULL;
}

static void on_close(struct memory *memory)
{
    struct import *import = memory->import;
    if (import->block && memory->region->in_use == 1) {
        cushim_index_remove(&open_blocks, &import->block->by_nonce);
        free(import->block);
    }
    take_from_claim(import->claim);
    cushim_index_remove(&imports, &import->by_ticket);
    free(import);
}

static CUresult map_block(int fd, size_t size, uintptr_t *start)
{
    ALLOCATED(*start = cushim_pages_map(size, BLOCK_SIZE, CUSHIM_PAGES_NO_ACCESS, 0));
    if (cushim_pages_replace_with_file(*start, size, CUSHIM_PAGES_READ_WRITE, fd, 0))
        return CUDA_SUCCESS;
    cushim_pages_unmap(*start, size);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

/* Puts the memory into @p region. If that is NULL, it maps the block anew. */
static CUresult place_import(int fd, const struct label *label, const struct ticket *ticket, struct context *context,
                             struct region *region, struct memory **memory)
{
    /* NVIDIA documents that a handle opens even if its GPU is hidden from this process. */
    REQUIRE(label->device < (uint64_t)cushim_mock_state.config.devices, CUDA_ERROR_INVALID_DEVICE);
    struct device *device = cushim_mock_physical_device((int)label->device);
    ARGUMENT(ticket->size && fits(ticket->offset, ticket->size, label->size) && ticket->guard_size <= ALLOCATION_UNIT &&
             fits(ticket->offset + ticket->size, ticket->guard_size, label->size));
    uintptr_t start = 0;
    if (!region)
        TRY(map_block(fd, label->size, &start));
    *memory = cushim_mock_adopt_import(region, start, label->size, ticket->offset, ticket->size,
                                       device ? device : context->device, context);
    if (!*memory && !region)
        cushim_pages_unmap(start, label->size);
    ALLOCATED(*memory);
    (*memory)->guard_size = ticket->guard_size;
    (*memory)->shared = true;
    return CUDA_SUCCESS;
}

static CUresult open_ticket(const struct ticket *ticket, struct context *context, struct region *region,
                            struct memory **memory)
{
    int fd = -1;
    struct label label = {0};
    TRY(cushim_mock_redeem(ticket, DESCRIPTOR_BLOCK, &fd, &label));
    CUresult placed = place_import(fd, &label, ticket, context, region, memory);
    cushim_descriptor_close(fd);
    return placed;
}

static CUresult new_import(const struct ticket *ticket, struct context *context, struct import **result)
{
    struct open_block *block = find_block(ticket, context->device), *new_block = NULL;
    /* If a stale handle to the same slot is still open, the new import needs a mapping of its own. */
    bool shares = block && cushim_mock_has_free_slot(block->region, ticket->offset, ticket->size);
    struct memory *memory;
    TRY(open_ticket(ticket, context, shares ? block->region : NULL, &memory));
    struct import *import = malloc(sizeof *import);
    if (!import || (!block && !(new_block = malloc(sizeof *new_block)))) {
        free(import);
        cushim_mock_delete(memory);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (new_block) {
        *new_block = (struct open_block){
            .nonce = ticket->nonce, .process = ticket->process, .context = context, .region = memory->region};
        cushim_index_add(&open_blocks, &new_block->by_nonce, cushim_hash_number(ticket->nonce));
    }
    *import = (struct import){.ticket = *ticket, .memory = memory, .block = shares ? block : new_block};
    cushim_index_add(&imports, &import->by_ticket, cushim_hash_bytes(ticket, sizeof *ticket));
    memory->import = import;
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
    TRY(cushim_mock_require_ipc());
    memcpy(&ticket, handle.reserved, sizeof ticket);
    struct import *import = find_import(&ticket, context);
    if (!import) {
        struct claim *claim;
        TRY(add_to_claim(&ticket, context, &claim));
        CUresult result = new_import(&ticket, context, &import);
        if (result != CUDA_SUCCESS) {
            take_from_claim(claim);
            return result;
        }
        import->claim = claim;
    }
    import->opens++;
    import->ever_opened++;
    *address = import->memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuIpcCloseMemHandle(CUdeviceptr address)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    struct import *import = import_at(address);
    ARGUMENT(import);
    /* The wait drops the lock, and another thread may then open the handle, queue work on it and close it again. */
    for (uint64_t waited_for = 0; import->opens == 1 && waited_for != import->ever_opened;) {
        waited_for = import->ever_opened;
        TRY(cushim_mock_refuse_unsafe_call());
        TRY(cushim_mock_finish_context(import->memory->object.context));
        ARGUMENT(import = import_at(address));
    }
    if (--import->opens == 0)
        cushim_mock_delete(import->memory);
    return CUDA_SUCCESS;
}
