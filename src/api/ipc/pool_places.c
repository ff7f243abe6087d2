#include "api/ipc/pool_places.h"

#include <stdlib.h>
#include <string.h>

#include "api/core/drain.h"
#include "api/core/driver_log.h"
#include "base/span.h"
#include "os/lock.h"

struct cushim_places {
    CUmemoryPool native;
    size_t users;
    size_t imports; /* the driver closes none of them while any place is open */
    struct cushim_span *open;
    struct cushim_link by_native;
};

struct cushim_place {
    struct cushim_places *pool; /* NULL once a newer allocation has taken the place */
    struct cushim_span span;    /* in the exporter's addresses */
    uint64_t id;
    CUdeviceptr address;
    size_t users;
};

/* Guards all of the above, and the driver's calls on them. */
static cushim_mutex lock;
static struct cushim_index pools;
static unsigned indexed_generation;

static struct cushim_places *find_pool(CUmemoryPool native)
{
    /* A forked child with a driver of its own has none of its parent's pools. */
    if (indexed_generation != cushim_generation())
        cushim_index_clear(&pools, NULL);
    indexed_generation = cushim_generation();
    for (struct cushim_link *link = cushim_index_first(&pools, cushim_hash_number((uintptr_t)native)); link;
         link = cushim_index_next(link)) {
        struct cushim_places *pool = CUSHIM_ITEM(link, struct cushim_places, by_native);
        if (pool->native == native)
            return pool;
    }
    return NULL;
}

cushim_status cushim_places_attach(const char *call, int fd, struct cushim_places **places, CUmemoryPool *native)
{
    struct cushim_places *made = calloc(1, sizeof *made), *pool = NULL;
    if (!made)
        return cushim_fail_memory(call);
    cushim_mutex_lock(&lock);
    cushim_status status = CUSHIM_CALL(call, cuMemPoolImportFromShareableHandle, native, (void *)(intptr_t)fd,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (status == CUSHIM_OK && !(pool = find_pool(*native))) {
        pool = made;
        pool->native = *native;
        cushim_index_add(&pools, &pool->by_native, cushim_hash_number((uintptr_t)*native));
    }
    if (pool) {
        pool->users++;
        pool->imports++;
    }
    cushim_mutex_unlock(&lock);
    if (pool != made)
        free(made);
    *places = pool;
    return cushim_import_explain_descriptor(status, fd);
}

/* The driver refuses to free memory that is closed already: by itself, if the exporter has trimmed it away, or by
 * another importer in this process. It refuses to close a pool while such an importer has any of it open. */
static cushim_status check_close(const char *call, const char *entry_point, CUresult result)
{
    if (result != CUDA_ERROR_INVALID_VALUE)
        return cushim_checked(call, entry_point, cushim_unless_shut_down(result));
    cushim_driver_log_skip();
    return CUSHIM_OK;
}

cushim_status cushim_places_detach(const char *call, struct cushim_places *places, bool driver_works)
{
    cushim_status status = CUSHIM_OK;
    cushim_mutex_lock(&lock);
    if (--places->users == 0) {
        for (; driver_works && places->imports > 0; places->imports--)
            status = cushim_last_failure(status,
                                         check_close(call, "cuMemPoolDestroy", CU(cuMemPoolDestroy)(places->native)));
        cushim_index_remove(&pools, &places->by_native);
        free(places);
    }
    cushim_mutex_unlock(&lock);
    return status;
}

static cushim_status vacate(const char *call, struct cushim_place *place, bool driver_works)
{
    cushim_span_remove(&place->pool->open, &place->span);
    place->pool = NULL;
    return driver_works ? check_close(call, "cuMemFree_v2", CU(cuMemFree_v2)(place->address)) : CUSHIM_OK;
}

static cushim_status import_pointer(const char *call, CUmemoryPool native, const struct cushim_handle_fields *fields,
                                    CUdeviceptr *address)
{
    CUmemPoolPtrExportData data;
    memcpy(&data, fields->raw, sizeof data);
    cushim_status status = CUSHIM_CALL(call, cuMemPoolImportPointer, address, native, &data);
    if (status == CUDA_ERROR_INVALID_VALUE) {
        cushim_fail_append(": the pool has no such memory: each handle must keep its own descriptor");
        return CUSHIM_ERROR_BAD_HANDLE;
    }
    if (status != CUSHIM_OK)
        return status;
    size_t size = 0;
    status = CUSHIM_CALL(call, cuMemGetAddressRange_v2, NULL, &size, *address);
    if (status == CUSHIM_OK && size < fields->allocation_size)
        status = cushim_import_fail_stale(call, CUSHIM_IPC_MEMORY);
    if (status != CUSHIM_OK)
        CU(cuMemFree_v2)(*address);
    return status;
}

/* Of two allocations in one place, one is stale. The ledger says which if it can. Otherwise the ids do, since they
 * grow. */
static cushim_status make_room(const char *call, struct cushim_places *pool, const struct cushim_handle_fields *fields,
                               const struct cushim_ledger_view *ledger)
{
    cushim_status status = CUSHIM_OK;
    bool has_drained = false;
    for (struct cushim_place *other;
         status == CUSHIM_OK && (other = cushim_span_find(pool->open, (uintptr_t)fields->allocation_address,
                                                          (size_t)fields->allocation_size));) {
        bool is_listed = fields->owned && cushim_ledger_view_look_up(ledger, &fields->entry) == CUSHIM_LEDGER_LISTED;
        uint32_t ids_later = (uint32_t)(fields->allocation_id - other->id);
        if (!is_listed && (ids_later == 0 || ids_later > INT32_MAX))
            return cushim_import_fail_stale(call, CUSHIM_IPC_MEMORY);
        status = has_drained ? vacate(call, other, true) : cushim_drain(call);
        has_drained = true;
    }
    return status;
}

static cushim_status open_anew(const char *call, struct cushim_places *pool, const struct cushim_handle_fields *fields,
                               struct cushim_place **opened)
{
    struct cushim_place *place = malloc(sizeof *place);
    if (!place)
        return cushim_fail_memory(call);
    *place = (struct cushim_place){.pool = pool,
                                   .span = {.start = (uintptr_t)fields->allocation_address,
                                            .size = (size_t)fields->allocation_size,
                                            .owner = place},
                                   .id = fields->allocation_id};
    cushim_status status = import_pointer(call, pool->native, fields, &place->address);
    if (status != CUSHIM_OK) {
        free(place);
        return status;
    }
    cushim_span_add(&pool->open, &place->span);
    *opened = place;
    return CUSHIM_OK;
}

cushim_status cushim_place_open(const char *call, struct cushim_places *places,
                                const struct cushim_handle_fields *fields, const struct cushim_ledger_view *ledger,
                                struct cushim_place **place, CUdeviceptr *address)
{
    cushim_mutex_lock(&lock);
    struct cushim_place *found = cushim_span_find(places->open, (uintptr_t)fields->allocation_address, 1);
    bool is_same = found && found->id == fields->allocation_id && found->span.start == fields->allocation_address &&
                   found->span.size == fields->allocation_size;
    *place = is_same ? found : NULL;
    cushim_status status = is_same ? CUSHIM_OK : make_room(call, places, fields, ledger);
    if (!is_same && status == CUSHIM_OK)
        status = open_anew(call, places, fields, place);
    if (*place) {
        (*place)->users++;
        *address = (*place)->address;
    }
    cushim_mutex_unlock(&lock);
    return status;
}

cushim_status cushim_place_close(const char *call, struct cushim_place *place, bool driver_works)
{
    cushim_mutex_lock(&lock);
    bool was_last = --place->users == 0;
    cushim_status status = was_last && place->pool ? vacate(call, place, driver_works) : CUSHIM_OK;
    cushim_mutex_unlock(&lock);
    if (was_last)
        free(place);
    return status;
}
