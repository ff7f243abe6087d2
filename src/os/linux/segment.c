/* Segments are System V shared memory. */
#include "os/segment.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
    HALF_MADE_KEY = 0x63757368,
    MOST_TRIES = 8,
    /* Importers of release 0.1.0 read the ledger only if both of these execute bits are set. */
    MODE = 0600 | 0100 | 0010
};

static void *attach(uint32_t id, int flags)
{
    void *address = shmat((int)id, NULL, flags);
    return address == (void *)-1 ? NULL : address;
}

/* Removes a segment that was never marked for removal. If its creator is still running, it will notice and make a new
 * one. False if the key is still taken. */
static bool remove_half_made(key_t key, size_t size)
{
    struct shmid_ds about;
    int id = shmget(key, 0, 0);
    if (id < 0 || shmctl(id, IPC_STAT, &about) != 0)
        return true;
    return about.shm_segsz == size && about.shm_perm.cuid == geteuid() && shmctl(id, IPC_RMID, NULL) == 0;
}

/* If a process is killed before it has marked its segment for removal, the segment stays. So until then the segment has
 * a key, by which the user's next call of this finds and removes it. */
void *cushim_segment_create(size_t size, uint32_t *id)
{
    key_t key = (key_t)((HALF_MADE_KEY ^ geteuid()) & INT32_MAX);
    void *address = NULL;
    for (int tries = 1; !address && tries <= MOST_TRIES; tries++) {
        int made = shmget(tries < MOST_TRIES ? key : IPC_PRIVATE, size, IPC_CREAT | IPC_EXCL | MODE);
        if (made >= 0) {
            *id = (uint32_t)made;
            address = attach(*id, 0);
            /* This frees the key. Linux lets others attach until the last one detaches. */
            shmctl(made, IPC_RMID, NULL);
        } else if (errno != EEXIST) {
            return NULL;
        } else if (!remove_half_made(key, size)) {
            key = IPC_PRIVATE;
        }
    }
    /* A child that inherited it would keep it alive after this process has died. */
    if (address)
        madvise(address, size, MADV_DONTFORK);
    return address;
}

bool cushim_segment_describe(uint32_t id, struct cushim_segment_facts *facts)
{
    struct shmid_ds about;
    if (id > INT32_MAX || shmctl((int)id, IPC_STAT, &about) != 0)
        return false;
    *facts = (struct cushim_segment_facts){about.shm_segsz, (uint32_t)about.shm_cpid, about.shm_nattch > 0};
    return true;
}

void *cushim_segment_attach(uint32_t id)
{
    return attach(id, SHM_RDONLY);
}

void cushim_segment_detach(const void *address)
{
    shmdt(address);
}
