#include "api/exports.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/ipc.h"

/* Guards the list and the ledger. It is never held across a driver call. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cushim_export *newest;
static unsigned list_fork_count;

/* A child gets this far only with a driver of its own, to which its parent's exports mean nothing. */
static void lock_list(void)
{
    pthread_mutex_lock(&lock);
    if (list_fork_count != atomic_load(&cushim_fork_count)) {
        list_fork_count = atomic_load(&cushim_fork_count);
        newest = NULL;
        cushim_ledger_forget();
    }
}

static void withdraw(struct cushim_export *exported)
{
    /* In a child the lock may be held by a thread that is not there. */
    if (exported->fork_count == atomic_load(&cushim_fork_count)) {
        lock_list();
        cushim_ledger_remove(&exported->fields.entry, cushim_handle_loss(&exported->fields));
        *(exported->newer ? &exported->newer->older : &newest) = exported->older;
        if (exported->older)
            exported->older->newer = exported->newer;
        pthread_mutex_unlock(&lock);
    }
    free(exported);
}

cushim_status cushim_export_publish(const char *call, CUdevice gpu, const struct cushim_export *draft, CUevent event,
                                    _Atomic(struct cushim_export *) *place)
{
    struct cushim_export *exported = malloc(sizeof *exported);
    if (!exported)
        return cushim_fail_memory(call);
    *exported = *draft;
    exported->withdraw = withdraw;
    exported->fork_count = atomic_load(&cushim_fork_count);
    cushim_status status = cushim_identify_self(call, &exported->fields.exporter);
    if (status == CUSHIM_OK)
        status = cushim_gpu_uuid(call, gpu, exported->fields.uuid);

    lock_list();
    if (status == CUSHIM_OK && !atomic_load(place)) {
        exported->fields.entry = cushim_ledger_add(event);
        cushim_handle_encode(&exported->fields, exported->bytes);
        exported->older = newest;
        if (newest)
            newest->newer = exported;
        newest = exported;
        atomic_store(place, exported);
        exported = NULL;
    }
    pthread_mutex_unlock(&lock);
    free(exported);
    return status;
}

/* An object whose count has reached zero stays listed until its destroyer gets the lock. */
static bool retain_if_live(cushim_references *references)
{
    size_t count = atomic_load(references);
    while (count != 0 && !atomic_compare_exchange_weak(references, &count, count + 1))
        continue;
    return count != 0;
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
    struct cushim_export *exported = newest;
    while (exported && !(matches(&exported->fields, kind, raw, stamp) && retain_if_live(exported->references)))
        exported = exported->older;
    pthread_mutex_unlock(&lock);
    return exported;
}

/* The ledger outlives the last export, to answer for it, so only unloading the library gives it back. */
__attribute__((destructor)) static void close_ledger(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (!newest && list_fork_count == atomic_load(&cushim_fork_count))
        cushim_ledger_close();
    pthread_mutex_unlock(&lock);
}
