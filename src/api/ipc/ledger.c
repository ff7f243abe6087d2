#include "api/ipc/ledger.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "api/ipc/exporter.h"
#include "os/compiler.h"
#include "os/segment.h"

struct slot {
    _Atomic uint64_t stamp; /* the ledger's mark, then a serial number that is 0 once the entry is removed */
    _Atomic uint64_t value; /* the event; in a free slot, the next free one */
};

enum {
    SLOTS = 65536,
    LEDGER_SIZE = SLOTS * sizeof(struct slot)
};

/* A handle names its segment, so a process can add segments as it needs them. */
struct segment {
    struct slot *slots;
    uint32_t id;
    uint32_t ever_used, free_count, first_free;
    struct segment *next;
};

static struct {
    struct segment first;
    uint32_t mark, serial;
} own;

/* NULL where the system gives no room. */
static struct segment *segment_with_room(void)
{
    struct segment *segment = &own.first;
    while (segment && segment->ever_used == SLOTS && segment->free_count == 0) {
        if (!segment->next)
            segment->next = calloc(1, sizeof *segment);
        segment = segment->next;
    }
    if (segment && !segment->slots)
        segment->slots = cushim_segment_create(LEDGER_SIZE, &segment->id);
    return segment && segment->slots ? segment : NULL;
}

static uint32_t take_slot(struct segment *segment)
{
    if (segment->free_count == 0)
        return segment->ever_used++;
    uint32_t slot = segment->first_free;
    segment->first_free = (uint32_t)atomic_load(&segment->slots[slot].value);
    segment->free_count--;
    return slot;
}

struct cushim_ledger_entry cushim_ledger_add(void *event)
{
    /* The mark tells this ledger from an earlier one with the same id, and from that of another copy of cushim. */
    if (own.mark == 0)
        own.mark = (uint32_t)(cushim_new_mark(&own) >> 32) | 1;
    own.serial = own.serial == UINT32_MAX ? 1 : own.serial + 1;
    uint64_t stamp = (uint64_t)own.mark << 32 | own.serial;
    struct segment *segment = segment_with_room();
    if (!segment)
        return (struct cushim_ledger_entry){CUSHIM_LEDGER_NONE, CUSHIM_LEDGER_NONE, stamp};
    uint32_t slot = take_slot(segment);
    atomic_store(&segment->slots[slot].value, (uintptr_t)event);
    atomic_store(&segment->slots[slot].stamp, stamp);
    return (struct cushim_ledger_entry){segment->id, slot, stamp};
}

void cushim_ledger_remove(const struct cushim_ledger_entry *entry)
{
    if (entry->slot == CUSHIM_LEDGER_NONE)
        return;
    struct segment *segment = &own.first;
    while (segment->id != entry->ledger)
        segment = segment->next;
    atomic_store(&segment->slots[entry->slot].stamp, (uint64_t)own.mark << 32);
    atomic_store(&segment->slots[entry->slot].value, segment->first_free);
    segment->first_free = entry->slot;
    segment->free_count++;
}

void cushim_ledger_forget(void)
{
    for (struct segment *segment = own.first.next, *next; segment; segment = next) {
        next = segment->next;
        free(segment);
    }
    own = (CUSHIM_TYPEOF(own)){0};
}

void cushim_ledger_close(void)
{
    for (const struct segment *segment = &own.first; segment && segment->slots; segment = segment->next)
        cushim_segment_detach(segment->slots);
    cushim_ledger_forget();
}

static bool find(const struct cushim_ledger_entry *entry, struct cushim_segment_facts *about)
{
    return entry->slot < SLOTS && cushim_segment_describe(entry->ledger, about) && about->size == LEDGER_SIZE;
}

static bool is_kept_by(const struct cushim_segment_facts *about, uint32_t pid)
{
    return about->creator == pid && about->is_attached;
}

static enum cushim_ledger_answer read_slot(const struct slot *slots, const struct cushim_ledger_entry *entry,
                                           uint64_t *value)
{
    /* Read the value first: if the stamp still matches afterwards, the value was the event. */
    *value = atomic_load(&slots[entry->slot].value);
    uint64_t stamp = atomic_load(&slots[entry->slot].stamp);
    if (stamp >> 32 != entry->stamp >> 32)
        return CUSHIM_LEDGER_UNREACHABLE;
    return stamp == entry->stamp ? CUSHIM_LEDGER_LISTED : CUSHIM_LEDGER_REMOVED;
}

static enum cushim_ledger_answer attach_and_read(const struct cushim_ledger_entry *entry, uint64_t *value)
{
    const struct slot *slots = cushim_segment_attach(entry->ledger);
    if (!slots)
        return errno == ENOMEM ? CUSHIM_LEDGER_NO_ROOM : CUSHIM_LEDGER_UNREACHABLE;
    enum cushim_ledger_answer answer = read_slot(slots, entry, value);
    cushim_segment_detach(slots);
    return answer;
}

enum cushim_ledger_answer cushim_ledger_look_up(const struct cushim_ledger_entry *entry)
{
    struct cushim_segment_facts about;
    return find(entry, &about) ? attach_and_read(entry, &(uint64_t){0}) : CUSHIM_LEDGER_UNREACHABLE;
}

struct cushim_ledger_view cushim_ledger_view_open(const struct cushim_ledger_entry *entry)
{
    struct cushim_segment_facts about;
    return (struct cushim_ledger_view){find(entry, &about) ? cushim_segment_attach(entry->ledger) : NULL,
                                       entry->ledger};
}

enum cushim_ledger_answer cushim_ledger_view_look_up(const struct cushim_ledger_view *view,
                                                     const struct cushim_ledger_entry *entry)
{
    bool is_in_view = view->slots && view->ledger == entry->ledger && entry->slot < SLOTS;
    return is_in_view ? read_slot(view->slots, entry, &(uint64_t){0}) : CUSHIM_LEDGER_UNREACHABLE;
}

void cushim_ledger_view_close(const struct cushim_ledger_view *view)
{
    if (view->slots)
        cushim_segment_detach(view->slots);
}

void *cushim_ledger_look_up_event(const struct cushim_ledger_entry *entry, uint32_t pid)
{
    uint64_t value;
    struct cushim_segment_facts about;
    /* A stamp whose serial number is 0 would match a removed entry, whose value is not an event. */
    bool listed = (uint32_t)entry->stamp != 0 && find(entry, &about) && is_kept_by(&about, pid) &&
                  attach_and_read(entry, &value) == CUSHIM_LEDGER_LISTED;
    return listed ? (void *)(uintptr_t)value : NULL;
}
