#include <sys/mman.h>
#include <unistd.h>

#include "allocation.h"

/* The index of the first span that ends after the address. */
static size_t first_after(const struct list *spans, uintptr_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct span *span = spans->items[middle];
        if (span->start + span->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *cushim_mock_span_find(const struct list *spans, uintptr_t start, size_t size)
{
    size_t index = first_after(spans, start);
    const struct span *span = index < spans->count ? spans->items[index] : NULL;
    return span && (span->start <= start || span->start - start < size) ? span->owner : NULL;
}

bool cushim_mock_span_add(struct list *spans, struct span *span)
{
    return cushim_mock_list_insert(spans, first_after(spans, span->start), span);
}

void cushim_mock_span_remove(struct list *spans, const struct span *span)
{
    size_t index = first_after(spans, span->start);
    if (index < spans->count && spans->items[index] == span)
        cushim_mock_list_erase(spans, index);
    else
        cushim_mock_list_remove(spans, span); /* registered memory that was unmapped can overlap what came later */
}

uintptr_t cushim_mock_map_aligned(size_t size, size_t alignment, int protection, uintptr_t hint)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (size > SIZE_MAX / 2 || alignment > SIZE_MAX / 2)
        return 0;
    /* The kernel packs mappings, so the next one is often aligned already, and then merges with its neighbour. */
    void *mapped = mmap((void *)hint, size, protection, flags, -1, 0);
    if (mapped == MAP_FAILED)
        return 0;
    if ((uintptr_t)mapped % alignment == 0)
        return (uintptr_t)mapped;
    munmap(mapped, size);
    mapped = mmap(NULL, size + alignment, protection, flags, -1, 0);
    if (mapped == MAP_FAILED)
        return 0;
    uintptr_t start = round_up((uintptr_t)mapped, alignment);
    size_t before = start - (uintptr_t)mapped;
    if (before)
        munmap(mapped, before);
    munmap((void *)(start + size), alignment - before);
    return start;
}

void cushim_mock_unmap(uintptr_t start, size_t size)
{
    size_t lead = start % (size_t)sysconf(_SC_PAGESIZE);
    munmap((void *)(start - lead), size + lead);
}
