#include <cushim/managed.h>

#include "api/memory/buffer.h"
#include "api/stream/stream.h"

/* A location as the newer calls take it, and whether a hint for it would be followed. */
struct place {
    CUmemLocation location;
    bool follows_hints;
};

static cushim_status ask_follows_hints(const char *call, CUdevice gpu, bool *follows)
{
    int concurrent = 1;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuDeviceGetAttribute, &concurrent,
                                                CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, gpu);
    *follows = concurrent != 0;
    return status;
}

static cushim_status device_follows_hints(const char *call, cushim_device *device, bool *follows)
{
    int known = atomic_load_explicit(&device->follows_hints, memory_order_relaxed);
    *follows = known > 0;
    if (known != 0)
        return CUSHIM_OK;
    cushim_status status = ask_follows_hints(call, device->gpu, follows);
    if (status == CUSHIM_OK)
        atomic_store_explicit(&device->follows_hints, *follows ? 1 : -1, memory_order_relaxed);
    return status;
}

static cushim_status find_other_gpu(const char *call, int ordinal, struct place *place)
{
    cushim_status status = cushim_gpu_find(call, ordinal, &place->location.id);
    if (status == CUSHIM_OK && place->follows_hints)
        status = ask_follows_hints(call, place->location.id, &place->follows_hints);
    return status;
}

static cushim_status find_place(const char *call, cushim_device *device, cushim_location where, struct place *place)
{
    *place = (struct place){.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->gpu}};
    cushim_status status = device_follows_hints(call, device, &place->follows_hints);
    if (status != CUSHIM_OK)
        return status;
    switch (where.kind) {
    case CUSHIM_LOCATION_OWN_DEVICE:
        return CUSHIM_OK;
    case CUSHIM_LOCATION_DEVICE:
        return where.id == device->gpu ? CUSHIM_OK : find_other_gpu(call, where.id, place);
    case CUSHIM_LOCATION_HOST:
        place->location = (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST};
        return CUSHIM_OK;
    case CUSHIM_LOCATION_HOST_NUMA:
        place->location = (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = where.id};
        return where.id >= 0 ? CUSHIM_OK
                             : cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                                           "there is no NUMA node %d: they are numbered from 0", where.id);
    case CUSHIM_LOCATION_HOST_NUMA_CURRENT:
        place->location = (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT};
        return CUSHIM_OK;
    default:
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%d is no kind of location: pass a CUSHIM_LOCATION_* value",
                           (int)where.kind);
    }
}

/* The calls from before 12.2 know only GPUs and the host. */
static CUdevice old_form(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

static cushim_status explain_place(cushim_status status, CUmemLocation location)
{
    bool refused = status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_INVALID_DEVICE;
    if (refused && location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA)
        cushim_fail_append(": check that this host has a NUMA node %d, or use CUSHIM_LOCATION_HOST", location.id);
    return status;
}

static cushim_status check_hint(const char *call, const cushim_buffer *buffer, size_t offset, size_t size,
                                cushim_location where, struct place *place)
{
    *place = (struct place){0};
    cushim_status status = cushim_buffer_check_range(call, "the buffer", buffer, offset, size);
    if (status != CUSHIM_OK)
        return status;
    if (!buffer->managed)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "the buffer is not managed memory: create it as CUSHIM_MEMORY_MANAGED");
    return find_place(call, buffer->device, where, place);
}

cushim_status cushim_buffer_prefetch(cushim_buffer *buffer, size_t offset, size_t size, cushim_location to,
                                     cushim_stream stream)
{
    struct place place;
    cushim_status status = check_hint(__func__, buffer, offset, size, to, &place);
    if (status != CUSHIM_OK || size == 0 || !place.follows_hints)
        return status;

    bool capturing = false;
    struct cushim_scope scope;
    status = cushim_enter(__func__, buffer->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_capturing(__func__, stream, &capturing);
    if (status == CUSHIM_OK && !capturing) {
        cushim_address start = buffer->address + offset;
        status = CUSHIM_CALL_NEWER(__func__, cuMemPrefetchAsync_v2, start, size, place.location, 0, stream);
        if (status == CUSHIM_USE_OLDER)
            status = CUSHIM_CALL(__func__, cuMemPrefetchAsync, start, size, old_form(place.location), stream);
    }
    cushim_leave(&scope);
    return explain_place(status, place.location);
}

_Static_assert((int)CUSHIM_ADVISE_READ_MOSTLY == (int)CU_MEM_ADVISE_SET_READ_MOSTLY &&
                   (int)CUSHIM_ADVISE_UNSET_ACCESSED_BY == (int)CU_MEM_ADVISE_UNSET_ACCESSED_BY,
               "advice is passed on as it is");

cushim_status cushim_buffer_advise(cushim_buffer *buffer, size_t offset, size_t size, cushim_advice advice,
                                   cushim_location location)
{
    if (advice < CUSHIM_ADVISE_READ_MOSTLY || advice > CUSHIM_ADVISE_UNSET_ACCESSED_BY)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "%d is no advice: pass a CUSHIM_ADVISE_* value",
                           (int)advice);
    bool about_access = advice == CUSHIM_ADVISE_ACCESSED_BY || advice == CUSHIM_ADVISE_UNSET_ACCESSED_BY;
    /* The driver checks even a location that it has no use for. */
    if (!about_access && advice != CUSHIM_ADVISE_PREFERRED_LOCATION)
        location = (cushim_location){.kind = CUSHIM_LOCATION_OWN_DEVICE};
    struct place place;
    cushim_status status = check_hint(__func__, buffer, offset, size, location, &place);
    if (status != CUSHIM_OK || size == 0 || !place.follows_hints)
        return status;
    /* All NUMA nodes share the host's page tables, and the driver refuses to map for just one. */
    if (about_access && place.location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        place.location = (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST};

    struct cushim_scope scope;
    status = cushim_enter_relaxed(__func__, buffer->device, &scope);
    if (status == CUSHIM_OK) {
        cushim_address start = buffer->address + offset;
        status = CUSHIM_CALL_NEWER(__func__, cuMemAdvise_v2, start, size, (CUmem_advise)advice, place.location);
        if (status == CUSHIM_USE_OLDER)
            status = CUSHIM_CALL(__func__, cuMemAdvise, start, size, (CUmem_advise)advice, old_form(place.location));
    }
    cushim_leave(&scope);
    return explain_place(status, place.location);
}
