#include "base/index.h"

#include <stdlib.h>

enum {
    MOST_IN_ONLY_BUCKET = 8
};

size_t cushim_hash_number(uint64_t number)
{
    number = (number ^ number >> 32) * 0x9e3779b97f4a7c15U;
    return (size_t)(number ^ number >> 32);
}

size_t cushim_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return cushim_hash_number(hash);
}

static struct cushim_link **bucket_for(struct cushim_index *index, size_t hash)
{
    return index->buckets ? &index->buckets[hash & index->mask] : &index->only_bucket;
}

static void push(struct cushim_link **bucket, struct cushim_link *link)
{
    link->next = *bucket;
    link->previous = bucket;
    if (link->next)
        link->next->previous = &link->next;
    *bucket = link;
}

static void grow(struct cushim_index *index)
{
    size_t size = index->buckets ? 4 * (index->mask + 1) : 4 * MOST_IN_ONLY_BUCKET;
    struct cushim_link **buckets = calloc(size, sizeof *buckets);
    if (!buckets)
        return;
    for (struct chain_link *place = index->by_age.last; place; place = place->previous) {
        struct cushim_link *link = CUSHIM_ITEM(place, struct cushim_link, by_age);
        push(&buckets[link->hash & (size - 1)], link);
    }
    free(index->buckets);
    index->buckets = buckets;
    index->mask = size - 1;
}

void cushim_index_add(struct cushim_index *index, struct cushim_link *link, size_t hash)
{
    if (index->count >= (index->buckets ? index->mask / 2 : MOST_IN_ONLY_BUCKET))
        grow(index);
    *link = (struct cushim_link){.hash = hash};
    push(bucket_for(index, hash), link);
    chain_add(&index->by_age, &link->by_age);
    index->count++;
}

void cushim_index_remove(struct cushim_index *index, struct cushim_link *link)
{
    *link->previous = link->next;
    if (link->next)
        link->next->previous = link->previous;
    chain_remove(&index->by_age, &link->by_age);
    if (--index->count == 0)
        cushim_index_clear(index, NULL);
}

static struct cushim_link *with_hash(struct cushim_link *link, size_t hash)
{
    while (link && link->hash != hash)
        link = link->next;
    return link;
}

struct cushim_link *cushim_index_first(const struct cushim_index *index, size_t hash)
{
    return with_hash(index->buckets ? index->buckets[hash & index->mask] : index->only_bucket, hash);
}

struct cushim_link *cushim_index_next(const struct cushim_link *link)
{
    return with_hash(link->next, link->hash);
}

void cushim_index_clear(struct cushim_index *index, void (*dispose)(struct cushim_link *))
{
    for (struct chain_link *place = dispose ? index->by_age.last : NULL, *older; place; place = older) {
        older = place->previous;
        dispose(CUSHIM_ITEM(place, struct cushim_link, by_age));
    }
    free(index->buckets);
    *index = (struct cushim_index){0};
}
