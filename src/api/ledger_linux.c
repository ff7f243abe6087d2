/* A System V segment, because that takes no descriptor and no file, and vanishes with its process. */
#include "api/ledger.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

struct slot {
    _Atomic uint64_t stamp; /* the ledger's mark, then a serial number that is 0 once the entry is removed */
    _Atomic uint64_t value; /* the event; in a free slot, the next free one */
};

enum {
    SLOTS = 65536,
    LEDGER_SIZE = SLOTS * sizeof(struct slot),
    NEWBORN_KEY = 0x63757368,
    MOST_TRIES = 8
};

static struct {
    struct slot *slots;
    uint32_t id;
    uint32_t mark, serial;
    uint32_t ever_used, free_count, first_free;
    unsigned announced; /* the losses that the mode shows */
} own;

static struct slot *attach(uint32_t id, int flags)
{
    void *address = shmat((int)id, NULL, flags);
    return address == (void *)-1 ? NULL : address;
}

/* Whether or not its creator lives: one that does finds it gone, and tries again. */
static bool remove_newborn(key_t key)
{
    struct shmid_ds about;
    int id = shmget(key, 0, 0);
    if (id < 0 || shmctl(id, IPC_STAT, &about) != 0)
        return true;
    return about.shm_segsz == LEDGER_SIZE && about.shm_perm.cuid == geteuid() && shmctl(id, IPC_RMID, NULL) == 0;
}

/* A process that is killed before it has marked its segment for removal leaves it behind. So until then the segment has
 * a key, by which the user's next exporter finds and removes it. */
static void open_own(void)
{
    key_t key = (key_t)((NEWBORN_KEY ^ geteuid()) & INT32_MAX);
    for (int tries = 1; !own.slots && tries <= MOST_TRIES; tries++) {
        int id = shmget(tries < MOST_TRIES ? key : IPC_PRIVATE, LEDGER_SIZE, IPC_CREAT | IPC_EXCL | 0600);
        if (id >= 0) {
            own.id = (uint32_t)id;
            own.slots = attach(own.id, 0);
            /* This frees the key. Linux lets others attach until the last one detaches. */
            shmctl(id, IPC_RMID, NULL);
        } else if (errno != EEXIST) {
            return;
        } else if (!remove_newborn(key)) {
            key = IPC_PRIVATE;
        }
    }
    /* A child would keep it there after this process has died. */
    if (own.slots)
        madvise(own.slots, LEDGER_SIZE, MADV_DONTFORK);
}

/* It need only differ from that of another ledger with the same id, and of another copy of cushim in this process. */
static uint32_t new_mark(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t seed = ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uintptr_t)&own;
    return (uint32_t)(seed * 0x9e3779b97f4a7c15U >> 32) | 1;
}

static uint32_t take_slot(void)
{
    if (own.free_count == 0)
        return own.ever_used < SLOTS ? own.ever_used++ : CUSHIM_LEDGER_NONE;
    uint32_t slot = own.first_free;
    own.first_free = (uint32_t)atomic_load(&own.slots[slot].value);
    own.free_count--;
    return slot;
}

struct cushim_ledger_entry cushim_ledger_add(void *event)
{
    if (own.mark == 0)
        own.mark = new_mark();
    if (!own.slots)
        open_own();
    own.serial = own.serial == UINT32_MAX ? 1 : own.serial + 1;
    struct cushim_ledger_entry entry = {.ledger = own.slots ? own.id : CUSHIM_LEDGER_NONE,
                                        .slot = own.slots ? take_slot() : CUSHIM_LEDGER_NONE,
                                        .stamp = (uint64_t)own.mark << 32 | own.serial};
    if (own.slots && entry.slot != CUSHIM_LEDGER_NONE) {
        atomic_store(&own.slots[entry.slot].value, (uintptr_t)event);
        atomic_store(&own.slots[entry.slot].stamp, entry.stamp);
    }
    return entry;
}

static bool announce(enum cushim_ledger_loss loss)
{
    struct shmid_ds about;
    if (shmctl((int)own.id, IPC_STAT, &about) != 0)
        return false;
    about.shm_perm.mode |= loss;
    return shmctl((int)own.id, IPC_SET, &about) == 0;
}

void cushim_ledger_remove(const struct cushim_ledger_entry *entry, enum cushim_ledger_loss loss)
{
    if (entry->slot == CUSHIM_LEDGER_NONE)
        return;
    if ((loss & ~own.announced) && announce(loss))
        own.announced |= loss;
    atomic_store(&own.slots[entry->slot].stamp, (uint64_t)own.mark << 32);
    atomic_store(&own.slots[entry->slot].value, own.first_free);
    own.first_free = entry->slot;
    own.free_count++;
}

void cushim_ledger_forget(void)
{
    own = (__typeof__(own)){0};
}

void cushim_ledger_close(void)
{
    if (own.slots)
        shmdt(own.slots);
    cushim_ledger_forget();
}

static bool find(const struct cushim_ledger_entry *entry, struct shmid_ds *about)
{
    return entry->ledger <= INT32_MAX && shmctl((int)entry->ledger, IPC_STAT, about) == 0 &&
           about->shm_segsz == LEDGER_SIZE;
}

static bool is_kept_by(const struct shmid_ds *about, uint32_t pid)
{
    return (uint32_t)about->shm_cpid == pid && about->shm_nattch > 0;
}

static enum cushim_ledger_answer read_slot(const struct cushim_ledger_entry *entry, uint64_t *value)
{
    struct slot *slots = entry->slot < SLOTS ? attach(entry->ledger, SHM_RDONLY) : NULL;
    if (!slots)
        return CUSHIM_LEDGER_UNREACHABLE;
    /* In this order: while the stamp stands, the value is the event. */
    *value = atomic_load(&slots[entry->slot].value);
    uint64_t stamp = atomic_load(&slots[entry->slot].stamp);
    shmdt(slots);
    if (stamp >> 32 != entry->stamp >> 32)
        return CUSHIM_LEDGER_UNREACHABLE;
    return stamp == entry->stamp ? CUSHIM_LEDGER_LISTED : CUSHIM_LEDGER_REMOVED;
}

enum cushim_ledger_answer cushim_ledger_look_up(const struct cushim_ledger_entry *entry, uint32_t pid,
                                                enum cushim_ledger_loss loss)
{
    struct shmid_ds about;
    if (!find(entry, &about))
        return CUSHIM_LEDGER_UNREACHABLE;
    if (is_kept_by(&about, pid) && !(about.shm_perm.mode & loss))
        return CUSHIM_LEDGER_LISTED;
    if (loss == CUSHIM_LEDGER_NO_LOSS)
        return CUSHIM_LEDGER_UNREACHABLE;
    uint64_t unused;
    return read_slot(entry, &unused);
}

void *cushim_ledger_look_up_event(const struct cushim_ledger_entry *entry, uint32_t pid)
{
    uint64_t value;
    struct shmid_ds about;
    /* A removed entry's value is no event, whatever stamp is asked for. */
    bool listed = (uint32_t)entry->stamp != 0 && find(entry, &about) && is_kept_by(&about, pid) &&
                  read_slot(entry, &value) == CUSHIM_LEDGER_LISTED;
    return listed ? (void *)(uintptr_t)value : NULL;
}
