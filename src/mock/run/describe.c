#include "mock/run/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "mock/memory/ordinary.h"
#include "mock/memory/virtual.h"

enum {
    NAME_SIZE = 400,
    NULL_PAGE = 4096,
    ADJACENT = 64 /* an address this close to a buffer is blamed on it, whatever was there before */
};

static void name_memory(const struct memory *memory, char name[NAME_SIZE])
{
    if (memory->variable)
        snprintf(name, NAME_SIZE, "the %zu bytes of the variable %.300s", memory->size, memory->variable);
    else
        snprintf(name, NAME_SIZE, "the %zu bytes made by %s (call %" PRIu64 ")", memory->size, memory->object.made_by,
                 memory->object.call);
}

static void describe_freed(const struct freed_memory *freed, uintptr_t address, char *text, size_t size)
{
    snprintf(text, size, "offset %zu of the %zu bytes made by %s (call %" PRIu64 ") and freed by %s (call %" PRIu64 ")",
             (size_t)(address - freed->start), freed->size, freed->made_by, freed->made_at, freed->freed_by,
             freed->freed_at);
}

static const char *restriction_of(const struct memory *memory)
{
    if (memory->is_dormant)
        return ", which belong to a graph and are freed at this point";
    if (!cushim_mock_can_reach(memory, memory->start, 1, false))
        return memory->kind == MEMORY_POOLED ? ", to which cuMemPoolSetAccess has given no access"
                                             : ", to which cuMemSetAccess has given no access";
    return cushim_mock_can_reach(memory, memory->start, 1, true) ? "" : ", which are read-only";
}

static size_t distance_to(const struct memory *memory, uintptr_t address)
{
    return address < memory->start ? memory->start - address : address - memory->start - memory->size;
}

static const struct memory *nearest_to(uintptr_t address)
{
    const struct memory *nearest = NULL;
    size_t cursor = 0;
    for (const struct memory *memory; (memory = cushim_mock_next(KIND_MEMORY, &cursor));) {
        if (!nearest || distance_to(memory, address) < distance_to(nearest, address))
            nearest = memory;
    }
    return nearest;
}

static void describe_beside(const struct memory *memory, uintptr_t address, char *text, size_t size)
{
    char name[NAME_SIZE];
    name_memory(memory, name);
    size_t distance = distance_to(memory, address);
    const char *unit = distance == 1 ? "byte" : "bytes";
    if (address < memory->start)
        snprintf(text, size, "offset -%zu, %zu %s before the start of %s", distance, distance, unit, name);
    else if (distance)
        snprintf(text, size, "offset %zu, %zu %s past the end of %s", memory->size + distance, distance, unit, name);
    else
        snprintf(text, size, "offset %zu, just past the end of %s", memory->size, name);
}

static bool is_the_hosts(uintptr_t address)
{
    return !cushim_mock_region_in(address, 1) && !cushim_mock_reservation_at(address) &&
           cushim_mock_host_can_use(address, 1, false);
}

static void describe_stray(uintptr_t address, char *text, size_t size)
{
    const struct memory *nearest = nearest_to(address);
    const struct freed_memory *freed = cushim_mock_freed_at(address);
    size_t distance = nearest ? distance_to(nearest, address) : SIZE_MAX;
    bool is_adjacent = distance < ADJACENT;
    if (address < NULL_PAGE)
        snprintf(text, size, "address %#" PRIxPTR ", through a null pointer", address);
    else if (!is_adjacent && freed)
        describe_freed(freed, address, text, size);
    else if (!is_adjacent && cushim_mock_reaches_ordinary(address, 1, false))
        snprintf(text, size, "address %#" PRIxPTR ", which is ordinary host memory", address);
    else if (!is_adjacent && is_the_hosts(address))
        snprintf(text, size,
                 "address %#" PRIxPTR ", which is ordinary host memory (copy it to the GPU, or use cuMemHostRegister)",
                 address);
    else if (!is_adjacent && cushim_mock_reservation_at(address))
        snprintf(text, size, "address %#" PRIxPTR ", which is reserved but not mapped", address);
    else if (distance < 1024 * MIB)
        describe_beside(nearest, address, text, size);
    else
        snprintf(text, size, "address %#" PRIxPTR ", which is in no allocation", address);
}

void cushim_mock_describe_address(uintptr_t address, char *text, size_t size)
{
    const struct memory *memory = cushim_mock_resident_at(address);
    if (!memory) {
        describe_stray(address, text, size);
        return;
    }
    char name[NAME_SIZE];
    name_memory(memory, name);
    snprintf(text, size, "offset %zu of %s%s", (size_t)(address - memory->start), name, restriction_of(memory));
}

void cushim_mock_describe_stale_address(uintptr_t address, char *text, size_t size)
{
    const struct freed_memory *freed = cushim_mock_freed_at(address);
    if (freed)
        describe_freed(freed, address, text, size);
    else
        snprintf(text, size, "address %#" PRIxPTR ", whose memory was freed after the graph's node was made", address);
}
