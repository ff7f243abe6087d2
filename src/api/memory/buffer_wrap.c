/* Buffers of memory that the host allocated. */
#include <string.h>

#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/memory/allocation.h"
#include "api/memory/buffer.h"
#include "os/memory.h"

static const struct cushim_buffer_class wrapped_memory = {.origin = CUSHIM_BUFFER_WRAPPED};

/* What the driver knows of an address. The range is the whole reservation where the memory is mapped into one. */
struct pointer_facts {
    unsigned type, managed;
    void *host;
    CUdeviceptr start;
    size_t size;
};

static CUresult ask_about_pointer(CUdeviceptr address, struct pointer_facts *facts)
{
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    };
    void *answers[] = {&facts->type, &facts->managed, &facts->host, &facts->start, &facts->size};
    return CU(cuPointerGetAttributes)(sizeof questions / sizeof *questions, questions, answers, address);
}

/* Narrows the range to the one allocation or mapping that holds the address. */
static cushim_status find_allocation(const char *call, CUdeviceptr address, struct pointer_facts *facts)
{
    struct cushim_allocation allocation;
    cushim_status status = cushim_allocation_at(call, address, &allocation);
    if (allocation.size != 0 && allocation.size < facts->size) {
        facts->start = allocation.start;
        facts->size = allocation.size;
    }
    return status;
}

/* The attributes say nothing of memory that was allocated in a capture, or of a range that spans adjacent mappings. So
 * ask whether the driver would copy the range. The copy is added to a graph that is thrown away, so it is checked but
 * never runs. */
static cushim_status ask_whether_it_copies(const char *call, const cushim_buffer *draft, CUmemorytype type,
                                           bool *copies)
{
    CUgraph graph = NULL;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuGraphCreate, &graph, 0);
    if (status != CUSHIM_OK || !graph)
        return status;
    CUDA_MEMCPY3D copy = {.srcMemoryType = type,
                          .srcDevice = draft->address,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = copies,
                          .WidthInBytes = draft->size,
                          .Height = 1,
                          .Depth = 1};
    CUresult result = CU(cuGraphAddMemcpyNode)(&(CUgraphNode){0}, graph, NULL, 0, &copy, draft->device->context);
    *copies = result == CUDA_SUCCESS;
    if (result == CUDA_ERROR_INVALID_VALUE)
        cushim_driver_log_skip();
    else
        status = cushim_checked(call, "cuGraphAddMemcpyNode", cushim_unless_lacking(result));
    return cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuGraphDestroy, graph));
}

static cushim_status fail_unknown(const char *call, const cushim_buffer *draft)
{
    cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                "the driver knows no memory at %#llx with room for %zu bytes: pass the address of device, managed or "
                "pinned memory that is mapped, and has not been freed",
                draft->address, draft->size);
    if (!cushim_gpu_attribute_or(draft->device->gpu, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0))
        cushim_fail_append(
            ". GPU %d cannot reach ordinary memory, such as malloc's: use cushim_buffer_register for that",
            draft->device->gpu);
    return CUSHIM_ERROR_ARGUMENT;
}

static cushim_status check_range(const char *call, const cushim_buffer *draft, const struct pointer_facts *facts)
{
    /* Registered host memory can have two addresses, and the range is given in only one of them. */
    unsigned long long offset = draft->address - facts->start;
    if (facts->type != 0 && (offset >= facts->size || draft->size <= facts->size - offset))
        return CUSHIM_OK;
    bool copies = false;
    cushim_status status = ask_whether_it_copies(call, draft, CU_MEMORYTYPE_DEVICE, &copies);
    if (status != CUSHIM_OK || copies)
        return status;
    if (facts->type == 0)
        return fail_unknown(call, draft);
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "%zu bytes at %#llx run past the end of the allocation, which has %llu from there: check the "
                       "size, and that all of a reserved range is mapped",
                       draft->size, draft->address, facts->size - offset);
}

/* If the range is the process's own memory, and the GPU reaches such memory, makes the draft act as managed. The driver
 * cannot tell that memory from a wild address, so the system is asked. */
static cushim_status inspect_as_ordinary(const char *call, cushim_buffer *draft, bool *ordinary)
{
    int reaches = 0;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuDeviceGetAttribute, &reaches,
                                                CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, draft->device->gpu);
    if (status != CUSHIM_OK || !reaches)
        return status;
    enum cushim_page_access access;
    int error = cushim_mappings_access(draft->address, draft->size, &access);
    if (error)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                           "cannot learn whether %#llx is mapped (%s): check that /proc is mounted, and that a "
                           "descriptor is free",
                           draft->address, strerror(error));
    /* A driver may keep memory mapped after it is freed. */
    if (access != CUSHIM_PAGES_NO_ACCESS)
        status = ask_whether_it_copies(call, draft, CU_MEMORYTYPE_UNIFIED, ordinary);
    if (*ordinary) {
        draft->host = (void *)(uintptr_t)draft->address;
        draft->managed = true;
        draft->read_only = access == CUSHIM_PAGES_READ;
    }
    return status;
}

/* Fills in host and managed, and refuses a range that is not all there. */
static cushim_status inspect(const char *call, cushim_buffer *draft)
{
    struct pointer_facts facts = {0};
    CUresult result = ask_about_pointer(draft->address, &facts);
    if (result != CUDA_SUCCESS)
        return cushim_checked(call, "cuPointerGetAttributes", cushim_unless_lacking(result));
    draft->managed = facts.managed != 0;
    draft->host = facts.managed                      ? (void *)(uintptr_t)draft->address
                  : facts.type == CU_MEMORYTYPE_HOST ? facts.host
                                                     : NULL;
    bool ordinary = false;
    cushim_status status =
        facts.type != 0 ? find_allocation(call, draft->address, &facts) : inspect_as_ordinary(call, draft, &ordinary);
    return status == CUSHIM_OK && !ordinary ? check_range(call, draft, &facts) : status;
}

cushim_status cushim_buffer_wrap(cushim_device *device, cushim_address address, size_t size, cushim_buffer **buffer)
{
    if (!buffer)
        return cushim_fail_null(__func__, "the output");
    *buffer = NULL;
    if (!device || !address)
        return cushim_fail_null(__func__, device ? "the address" : "the device");
    if (size == 0)
        return cushim_buffer_fail_empty(__func__);
    if (address + size < address)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "%zu bytes at %#llx run past the end of the address space: check the size", size, address);

    cushim_buffer draft = {.address = address, .size = size, .device = device, .class = &wrapped_memory};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = inspect(__func__, &draft);
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_buffer_adopt(__func__, &draft, buffer) : status;
}
