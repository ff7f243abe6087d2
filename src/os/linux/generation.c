#include "os/generation.h"

#include <errno.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Older headers lack it. */
#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

#ifdef __x86_64__
#define LARGEST_PAGE 4096
#else
#define LARGEST_PAGE 65536
#endif

static atomic_uint always_zero, cleared_by_handler, last_generation;
_Atomic(atomic_uint *) cushim_generation_mark = &always_zero;

/* Room for one aligned page. Being static, it is freed when a plugin is unloaded, and stays valid while the process
 * exits. */
static atomic_uint room[2 * LARGEST_PAGE / sizeof(atomic_uint)];

static unsigned new_generation(void)
{
    return atomic_fetch_add(&last_generation, 1) + 1;
}

static unsigned generation_by_pid(void)
{
    static _Atomic uint64_t pid_and_generation;
    uint64_t pid = (uint64_t)getpid(), seen = atomic_load(&pid_and_generation);
    while (seen >> 32 != pid) {
        uint64_t fresh = pid << 32 | new_generation();
        if (atomic_compare_exchange_strong(&pid_and_generation, &seen, fresh))
            seen = fresh;
    }
    return (unsigned)seen;
}

unsigned cushim_generation_work_out(void)
{
    atomic_uint *mark = atomic_load(&cushim_generation_mark);
    if (mark == &always_zero)
        return generation_by_pid();
    unsigned seen = 0, fresh = new_generation();
    return atomic_compare_exchange_strong(mark, &seen, fresh) ? fresh : seen;
}

void cushim_generation_watch(bool has_handler)
{
    size_t size = getauxval(AT_PAGESZ);
    atomic_uint *page = room + (-(uintptr_t)room & (size - 1)) / sizeof *room;
    /* qemu-user accepts any advice and follows none. To detect that, first give advice that a real kernel refuses. */
    bool wiped = size <= LARGEST_PAGE && madvise(page, size, -1) != 0 && errno == EINVAL &&
                 madvise(page, size, MADV_WIPEONFORK) == 0;
    if (!wiped && !has_handler)
        return;
    atomic_uint *mark = wiped ? page : &cleared_by_handler;
    atomic_store(mark, cushim_generation());
    atomic_store(&cushim_generation_mark, mark);
}

void cushim_generation_end(void)
{
    atomic_store(&cleared_by_handler, 0);
}
