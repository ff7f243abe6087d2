#include "mock/memory/ordinary.h"

#include "mock/base/state.h"
#include "mock/memory/heap.h"

bool cushim_mock_host_can_use(uintptr_t start, size_t size, bool write)
{
    enum cushim_page_access access;
    return cushim_mappings_access(start, size, &access) != 0 ||
           access >= (write ? CUSHIM_PAGES_READ_WRITE : CUSHIM_PAGES_READ);
}

/* The GPU's memory is mapped in this process too. Registered memory is still the program's. */
static bool overlaps_the_drivers(uintptr_t start, size_t size)
{
    const uintptr_t end = start + size;
    for (const struct region *region; start < end && (region = cushim_mock_region_in(start, end - start));
         start = region->span.start + region->span.size) {
        if (region->kind != MEMORY_REGISTERED)
            return true;
    }
    return false;
}

bool cushim_mock_reaches_ordinary(uintptr_t start, size_t size, bool write)
{
    return cushim_mock_state.reaches_ordinary && size && !cushim_mock_region_in(start, 1) &&
           !overlaps_the_drivers(start, size) && cushim_mock_host_can_use(start, size, write);
}

bool cushim_mock_find_ordinary(uintptr_t address, struct cushim_mapping *stretch)
{
    if (!cushim_mock_state.reaches_ordinary || cushim_mock_region_in(address, 1) ||
        cushim_mapping_at(address, stretch) != 0 || stretch->access == CUSHIM_PAGES_NO_ACCESS)
        return false;
    /* The system merges like mappings, so this one may take in some of the GPU's memory. */
    const struct region *region = cushim_mock_region_in(address, stretch->end - address);
    if (region)
        stretch->end = region->span.start;
    while (stretch->start < address && (region = cushim_mock_region_in(stretch->start, address - stretch->start)))
        stretch->start = region->span.start + region->span.size;
    return true;
}
