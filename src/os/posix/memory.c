#include "os/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    FRESH = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

static const int protections[] = {[CUSHIM_PAGES_NO_ACCESS] = PROT_NONE,
                                  [CUSHIM_PAGES_READ] = PROT_READ,
                                  [CUSHIM_PAGES_READ_WRITE] = PROT_READ | PROT_WRITE};

static uintptr_t map(uintptr_t start, size_t size, enum cushim_page_access access, int flags, int file, size_t offset)
{
    void *mapped = mmap((void *)start, size, protections[access], flags, file, (off_t)offset);
    return mapped == MAP_FAILED ? 0 : (uintptr_t)mapped;
}

size_t cushim_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

uintptr_t cushim_pages_map(size_t size, size_t alignment, enum cushim_page_access access, uintptr_t hint)
{
    if (size > SIZE_MAX / 2 || alignment > SIZE_MAX / 2)
        return 0;
    /* The kernel packs mappings, so the next one is often aligned already, and then merges with its neighbour. */
    uintptr_t mapped = map(hint, size, access, FRESH, -1, 0);
    if (mapped % alignment == 0)
        return mapped;
    munmap((void *)mapped, size);
    mapped = map(0, size + alignment, access, FRESH, -1, 0);
    if (!mapped)
        return 0;
    size_t before = (alignment - mapped % alignment) % alignment;
    if (before)
        munmap((void *)mapped, before);
    munmap((void *)(mapped + before + size), alignment - before);
    return mapped + before;
}

uintptr_t cushim_pages_map_file(int file, size_t offset, size_t size)
{
    size_t lead = offset % cushim_page_size();
    uintptr_t mapped = map(0, size + lead, CUSHIM_PAGES_READ_WRITE, MAP_SHARED, file, offset - lead);
    return mapped ? mapped + lead : 0;
}

bool cushim_pages_replace_with_file(uintptr_t start, size_t size, enum cushim_page_access access, int file,
                                    size_t offset)
{
    return map(start, size, access, MAP_FIXED | MAP_SHARED, file, offset) != 0;
}

void cushim_pages_replace_with_nothing(uintptr_t start, size_t size)
{
    map(start, size, CUSHIM_PAGES_NO_ACCESS, MAP_FIXED | FRESH, -1, 0);
}

bool cushim_pages_protect(uintptr_t start, size_t size, enum cushim_page_access access)
{
    return mprotect((void *)start, size, protections[access]) == 0;
}

void cushim_pages_unmap(uintptr_t start, size_t size)
{
    size_t lead = start % cushim_page_size();
    munmap((void *)(start - lead), size + lead);
}
