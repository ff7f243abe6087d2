#include "api/ipc/exports.h"

#include <stdlib.h>
#include <string.h>

#include "api/ipc/exporter.h"
#include "os/compiler.h"
#include "os/lock.h"

/* Guards the indexes and the ledger. It is never held across a driver call. */
static cushim_mutex lock;
/* The driver's bytes alone do not identify an export: all wrappers of one allocation have the same bytes. */
static struct cushim_index by_stamp, by_raw;
static unsigned indexed_generation;

/* A forked child gets here only if it started a driver of its own. Its parent's exports mean nothing to that driver, so
 * they are dropped. */
static void lock_list(void)
{
    cushim_mutex_lock(&lock);
    if (indexed_generation != cushim_generation()) {
        indexed_generation = cushim_generation();
        cushim_index_clear(&by_stamp, NULL);
        cushim_index_clear(&by_raw, NULL);
        cushim_ledger_forget();
    }
}

static void withdraw(struct cushim_export *exported)
{
    /* In a forked child, the lock may be held by a thread that exists only in the parent. */
    if (exported->generation == cushim_generation()) {
        lock_list();
        cushim_ledger_remove(&exported->fields.entry);
        cushim_index_remove(&by_stamp, &exported->by_stamp);
        cushim_index_remove(&by_raw, &exported->by_raw);
        cushim_mutex_unlock(&lock);
    }
    free(exported);
}

cushim_status cushim_export_publish(const char *call, CUdevice gpu, const struct cushim_export *draft, CUevent event,
                                    struct cushim_export_place *place)
{
    struct cushim_export *exported = malloc(sizeof *exported);
    if (!exported)
        return cushim_fail_memory(call);
    *exported = *draft;
    exported->generation = cushim_generation();
    cushim_status status = cushim_identify_self(call, &exported->fields.exporter);
    if (status == CUSHIM_OK)
        status = cushim_gpu_uuid(call, gpu, exported->fields.uuid);

    lock_list();
    if (status == CUSHIM_OK && !atomic_load(&place->record)) {
        exported->fields.entry = cushim_ledger_add(event);
        cushim_handle_encode(&exported->fields, exported->bytes);
        cushim_index_add(&by_stamp, &exported->by_stamp, cushim_hash_number(exported->fields.entry.stamp));
        cushim_index_add(&by_raw, &exported->by_raw, cushim_hash_bytes(exported->fields.raw, CUSHIM_RAW_HANDLE_SIZE));
        place->withdraw = withdraw;
        atomic_store(&place->record, exported);
        exported = NULL;
    }
    cushim_mutex_unlock(&lock);
    free(exported);
    return status;
}

static bool matches(const struct cushim_handle_fields *fields, cushim_ipc_kind kind, const unsigned char *raw,
                    uint64_t stamp)
{
    return (stamp == 0 || fields->entry.stamp == stamp) && fields->kind == kind &&
           memcmp(fields->raw, raw, sizeof fields->raw) == 0;
}

const struct cushim_export *cushim_export_find(cushim_ipc_kind kind, const unsigned char *raw, uint64_t stamp)
{
    lock_list();
    struct cushim_link *link = stamp ? cushim_index_first(&by_stamp, cushim_hash_number(stamp))
                                     : cushim_index_first(&by_raw, cushim_hash_bytes(raw, CUSHIM_RAW_HANDLE_SIZE));
    struct cushim_export *found = NULL;
    for (; link && !found; link = cushim_index_next(link)) {
        struct cushim_export *exported =
            stamp ? CUSHIM_ITEM(link, struct cushim_export, by_stamp) : CUSHIM_ITEM(link, struct cushim_export, by_raw);
        if (matches(&exported->fields, kind, raw, stamp) && cushim_references_add_if_live(exported->references))
            found = exported;
    }
    cushim_mutex_unlock(&lock);
    return found;
}

/* The ledger must outlive the last export, to tell importers that the export is gone. So it is freed only when the
 * library is unloaded. */
CUSHIM_AT_UNLOAD(close_ledger)
{
    if (!cushim_mutex_try_lock(&lock))
        return;
    if (by_stamp.count == 0 && indexed_generation == cushim_generation())
        cushim_ledger_close();
    cushim_mutex_unlock(&lock);
}
