#include "api/ipc/mappings.h"

#include <string.h>

#include "os/lock.h"

/* Guards the index. It is never held across a driver call. */
static cushim_mutex lock;
static struct cushim_index by_key;
static unsigned indexed_generation;

struct cushim_mapping_key cushim_mapping_key(const struct cushim_handle_fields *fields, CUdevice gpu,
                                             enum cushim_mapping_kind kind)
{
    /* Each copy of cushim in the exporter numbers its own pools, and has its own ledger. The driver opens a pool once
     * for all GPUs. */
    bool is_pool = kind == CUSHIM_MAPPING_POOL;
    return (struct cushim_mapping_key){
        .id = is_pool ? fields->entry.stamp >> 32 << 32 | fields->pool : fields->allocation_id,
        .size = is_pool ? 0 : fields->allocation_size,
        .start_time = fields->exporter.start_time,
        .pid = fields->exporter.pid,
        .pid_namespace = fields->exporter.pid_namespace,
        .gpu = is_pool ? 0 : gpu,
        .kind = kind,
    };
}

struct cushim_mapping *cushim_mapping_use(const struct cushim_mapping_key *key, struct cushim_mapping *made)
{
    size_t hash = cushim_hash_bytes(key, sizeof *key);
    struct cushim_mapping *found = NULL;
    cushim_mutex_lock(&lock);
    /* A forked child with a driver of its own has none of its parent's mappings. */
    if (indexed_generation != cushim_generation())
        cushim_index_clear(&by_key, NULL);
    indexed_generation = cushim_generation();
    for (struct cushim_link *link = key->id ? cushim_index_first(&by_key, hash) : NULL; link && !found;
         link = cushim_index_next(link)) {
        struct cushim_mapping *mapping = CUSHIM_ITEM(link, struct cushim_mapping, by_key);
        if (memcmp(&mapping->key, key, sizeof *key) == 0 && cushim_references_add_if_live(&mapping->users))
            found = mapping;
    }
    if (!found && made) {
        *made = (struct cushim_mapping){.key = *key, .users = 1, .generation = indexed_generation};
        cushim_index_add(&by_key, &made->by_key, hash);
        found = made;
    }
    cushim_mutex_unlock(&lock);
    return found;
}

bool cushim_mapping_leave(struct cushim_mapping *mapping)
{
    if (!cushim_references_drop(&mapping->users))
        return false;
    /* In a forked child, the lock may be held by a thread that exists only in the parent. */
    if (mapping->generation == cushim_generation()) {
        cushim_mutex_lock(&lock);
        cushim_index_remove(&by_key, &mapping->by_key);
        cushim_mutex_unlock(&lock);
    }
    return true;
}
