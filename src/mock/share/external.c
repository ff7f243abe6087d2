/* Memory and semaphores from another API, and the means for a test to play that API. */

#include "mock/graph/graph.h"
#include "mock/memory/allocation.h"
#include "os/descriptor.h"
#include "os/memory.h"

struct external {
    struct object object;
    int fd;
    size_t size;
    bool dedicated;
};

struct semaphore {
    struct object object;
    struct counter *counter;
};

static void destroy_external(void *pointer)
{
    struct external *external = pointer;
    cushim_descriptor_close(external->fd);
    free(external);
}

/* As in the driver, a failure this late has already taken the descriptor. */
static CUresult refuse_descriptor(int fd, CUresult result)
{
    cushim_descriptor_close(fd);
    return result;
}

CUresult cushim_mock_cuImportExternalMemory(CUexternalMemory *handle,
                                            const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(handle && description && description->size && description->flags <= CUDA_EXTERNAL_MEMORY_DEDICATED);
    ARGUMENT(ALL_ZERO(description->reserved));
    ARGUMENT(description->type >= CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD &&
             description->type <= CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_HEAP);
    REQUIRE(description->type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, CUDA_ERROR_NOT_SUPPORTED);
    int fd = description->handle.fd;
    struct label label;
    if (!cushim_mock_read_label(fd, &label) ||
        (label.kind != DESCRIPTOR_ALLOCATION && label.kind != DESCRIPTOR_FOREIGN_MEMORY))
        return refuse_descriptor(fd, cushim_mock_log(CUDA_ERROR_UNKNOWN, "descriptor %d is not GPU memory", fd));

    int own = cushim_descriptor_duplicate(fd);
    struct external *external =
        own >= 0 ? cushim_mock_new(KIND_EXTERNAL, sizeof *external, context, destroy_external) : NULL;
    if (!external)
        return refuse_descriptor(own, CUDA_ERROR_OUT_OF_MEMORY);
    cushim_descriptor_close(fd);
    external->fd = own;
    external->dedicated = description->flags == CUDA_EXTERNAL_MEMORY_DEDICATED;
    external->object.bytes = external->size = smaller(description->size, label.size);
    *handle = external->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find_external(CUexternalMemory handle, struct external **external)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle);
    HANDLE(*external = cushim_mock_find(KIND_EXTERNAL, handle));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory handle,
                                                     const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *range)
{
    struct external *external;
    TRY(find_external(handle, &external));
    ARGUMENT(address && range && range->size && range->flags == 0 && fits(range->offset, range->size, external->size));
    ARGUMENT(!external->dedicated || range->offset == 0);
    struct context *context = external->object.context;
    uintptr_t start = cushim_pages_map_file(external->fd, range->offset, range->size);
    ALLOCATED(start);
    struct memory *memory = cushim_mock_adopt(MEMORY_EXTERNAL, start, range->size, context->device, context);
    if (!memory)
        cushim_pages_unmap(start, range->size);
    ALLOCATED(memory);
    memory->shared = true;
    *address = start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuExternalMemoryGetMappedMipmappedArray(CUmipmappedArray *mipmap, CUexternalMemory handle,
                                                             const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *image)
{
    struct external *external;
    TRY(find_external(handle, &external));
    ARGUMENT(image && image->numLevels);
    return cushim_mock_create_mipmap(mipmap, &image->arrayDesc, image->numLevels, external->fd, image->offset,
                                     external->size);
}

CUresult cushim_mock_cuDestroyExternalMemory(CUexternalMemory handle)
{
    struct external *external;
    TRY(find_external(handle, &external));
    cushim_mock_delete(external);
    return CUDA_SUCCESS;
}

static void destroy_semaphore(void *pointer)
{
    struct semaphore *semaphore = pointer;
    cushim_mock_release_counter(semaphore->counter);
    free(semaphore);
}

CUresult cushim_mock_cuImportExternalSemaphore(CUexternalSemaphore *handle,
                                               const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC *description)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(handle && description && description->flags == 0);
    bool timeline = description->type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD &&
                    cushim_mock_state.config.driver_version >= 11020;
    ARGUMENT(description->type >= CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD &&
             description->type <= CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32);
    REQUIRE(timeline || description->type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, CUDA_ERROR_NOT_SUPPORTED);
    int fd = description->handle.fd;
    ARGUMENT(fd >= 0 || !timeline);
    struct label label;
    /* The driver also takes exported memory for a semaphore. */
    if (!cushim_mock_read_label(fd, &label) ||
        (label.kind != (timeline ? DESCRIPTOR_TIMELINE : DESCRIPTOR_BINARY) && label.kind != DESCRIPTOR_ALLOCATION))
        return cushim_mock_log(CUDA_ERROR_UNKNOWN, "descriptor %d is not a semaphore of this kind", fd);
    struct semaphore *semaphore = cushim_mock_new(KIND_SEMAPHORE, sizeof *semaphore, context, destroy_semaphore);
    if (!semaphore || !(semaphore->counter = cushim_mock_open_counter(fd))) {
        cushim_mock_delete(semaphore);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    cushim_descriptor_close(fd);
    semaphore->counter->binary = !timeline;
    *handle = semaphore->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDestroyExternalSemaphore(CUexternalSemaphore handle)
{
    ARGUMENT(handle);
    struct semaphore *semaphore = cushim_mock_find(KIND_SEMAPHORE, handle);
    HANDLE(semaphore);
    cushim_mock_delete(semaphore);
    return CUDA_SUCCESS;
}

static CUresult check_semaphores(const CUexternalSemaphore *handles, const void *params, unsigned count,
                                 CUstream stream_handle, struct stream **stream)
{
    TRY(cushim_mock_open_stream(stream_handle, stream));
    ARGUMENT(handles && params && count);
    for (unsigned i = 0; i < count; i++)
        ARGUMENT(cushim_mock_find(KIND_SEMAPHORE, handles[i]));
    return CUDA_SUCCESS;
}

static CUresult submit(struct stream *stream, enum work_kind kind, CUexternalSemaphore handle, uint64_t value)
{
    const struct semaphore *semaphore = cushim_mock_find(KIND_SEMAPHORE, handle);
    HANDLE(semaphore);
    return cushim_mock_submit(stream,
                              cushim_mock_new_work(&(struct work){.kind = kind, .count = {semaphore->counter, value}}));
}

CUresult cushim_mock_cuSignalExternalSemaphoresAsync(const CUexternalSemaphore *handles,
                                                     const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *params,
                                                     unsigned count, CUstream stream_handle)
{
    struct stream *stream;
    TRY(check_semaphores(handles, params, count, stream_handle, &stream));
    for (unsigned i = 0; i < count; i++)
        TRY(submit(stream, WORK_RAISE_COUNTER, handles[i], params[i].params.fence.value));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuWaitExternalSemaphoresAsync(const CUexternalSemaphore *handles,
                                                   const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *params, unsigned count,
                                                   CUstream stream_handle)
{
    struct stream *stream;
    TRY(check_semaphores(handles, params, count, stream_handle, &stream));
    for (unsigned i = 0; i < count; i++)
        TRY(submit(stream, WORK_AWAIT_COUNTER, handles[i], params[i].params.fence.value));
    return CUDA_SUCCESS;
}

int cushim_mock_memory_fd(size_t size)
{
    return size ? cushim_mock_create_descriptor(DESCRIPTOR_FOREIGN_MEMORY, size, 0) : -1;
}

int cushim_mock_semaphore_fd(bool timeline)
{
    return cushim_mock_create_descriptor(timeline ? DESCRIPTOR_TIMELINE : DESCRIPTOR_BINARY, 0, 0);
}

static struct counter *open_semaphore(int fd)
{
    struct label label;
    bool is_semaphore =
        cushim_mock_read_label(fd, &label) && (label.kind == DESCRIPTOR_BINARY || label.kind == DESCRIPTOR_TIMELINE);
    return is_semaphore ? cushim_mock_open_counter(fd) : NULL;
}

bool cushim_mock_semaphore_signal(int fd, uint64_t value)
{
    struct counter *counter = open_semaphore(fd);
    if (!counter)
        return false;
    /* Through the lock, a race detector sees that what came before the signal comes before the waiting work. */
    cushim_mock_lock();
    cushim_mock_raise_counter(counter, value);
    cushim_mock_notify();
    cushim_mock_unlock();
    cushim_mock_release_counter(counter);
    return true;
}

uint64_t cushim_mock_semaphore_value(int fd)
{
    struct counter *counter = open_semaphore(fd);
    cushim_mock_lock();
    uint64_t value = counter ? atomic_load(&counter->label->reached) : 0;
    cushim_mock_unlock();
    cushim_mock_release_counter(counter);
    return value;
}
