/* What the driver says about an address. */
#include "scene_queries.h"

static void see_number(CUpointer_attribute attribute, CUdeviceptr address)
{
    note(" #%d", (int)attribute);
    unsigned long long value = 0;
    if (SEE(cuPointerGetAttribute(&value, attribute, address)) == CUDA_SUCCESS)
        note(":%llu", value);
}

static void see_addresses(CUdeviceptr start)
{
    CUdeviceptr inside = start + 10;
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, inside), current_context());
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, inside), inside);
    SAME(void *, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_HOST_POINTER, inside), inside);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside), start);
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, inside), default_pool());
}

static void see_numbers(CUdeviceptr start)
{
    static const CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                     CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                                     CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                     CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                                     CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                                     CU_POINTER_ATTRIBUTE_MAPPED,
                                                     CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
                                                     CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
    for (size_t i = 0; i < COUNT(attributes); i++)
        see_number(attributes[i], start + 10);
}

static void see_together(CUdeviceptr start)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                        CU_POINTER_ATTRIBUTE_CONTEXT,        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    int type = UNTOUCHED, is_managed = UNTOUCHED, ordinal = UNTOUCHED;
    size_t size = UNTOUCHED;
    uintptr_t context = UNTOUCHED, on_device = UNTOUCHED, on_host = UNTOUCHED;
    SEE(cuPointerGetAttributes(COUNT(attributes), attributes,
                               (void *[]){&type, &is_managed, &ordinal, &size, &context, &on_device, &on_host}, start));
    note_identity(context, (uintptr_t)current_context());
    note_identity(on_device, start);
    note_identity(on_host, start);
    VALUE(type);
    VALUE(is_managed);
    VALUE(ordinal);
    VALUE(size);
}

static unsigned long long buffer_id(CUdeviceptr address)
{
    unsigned long long id;
    MUST(cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, address));
    return id;
}

CASE(addresses_of_device_memory)
{
    see_addresses(device(1000));
}

CASE(addresses_of_pinned_memory)
{
    see_addresses(ADDRESS(pinned(1000)));
}

CASE(addresses_of_registered_memory)
{
    see_addresses(ADDRESS(registered(1000)));
}

CASE(addresses_of_managed_memory)
{
    see_addresses(managed(1000));
}

CASE(addresses_of_stream_ordered_memory)
{
    see_addresses(pooled(1000, NULL));
}

CASE(addresses_of_mapped_memory)
{
    see_addresses(mapped(GRANULE));
}

CASE(addresses_of_a_reservation)
{
    see_addresses(reserve(GRANULE));
}

CASE(addresses_of_pageable_memory)
{
    see_addresses(ADDRESS(pageable(1000)));
}

CASE(host_pointer_of_each_kind)
{
    CUdeviceptr memory = managed(16);
    SAME(void *, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_HOST_POINTER, memory + 3), memory + 3);
    SEE(cuPointerGetAttribute(OUT(void *), CU_POINTER_ATTRIBUTE_HOST_POINTER, device(8)));
    SEE(cuPointerGetAttribute(OUT(void *), CU_POINTER_ATTRIBUTE_HOST_POINTER, pooled(8, NULL)));
}

CASE(pool_of_plain_memory)
{
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, device(8)), default_pool());
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled(8, NULL)),
         default_pool());
}

CASE(properties_of_device_memory)
{
    see_numbers(device(1000));
}

CASE(properties_of_pinned_memory)
{
    see_numbers(ADDRESS(pinned(1000)));
}

CASE(properties_of_registered_memory)
{
    see_numbers(ADDRESS(registered(1000)));
}

CASE(properties_of_managed_memory)
{
    see_numbers(managed(1000));
}

CASE(properties_of_stream_ordered_memory)
{
    see_numbers(pooled(1000, NULL));
}

CASE(properties_of_mapped_memory)
{
    see_numbers(mapped(GRANULE));
}

CASE(properties_of_a_reservation)
{
    see_numbers(reserve(GRANULE));
}

CASE(properties_of_pageable_memory)
{
    see_numbers(ADDRESS(pageable(1000)));
}

CASE(attributes_of_pooled_memory)
{
    CUdeviceptr memory = pooled(100, NULL);
    ASK(unsigned, MEMORY_TYPE, memory);
    ASK(size_t, RANGE_SIZE, memory);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    ASK(int, DEVICE_ORDINAL, memory);
}

CASE(attributes_of_registered_memory)
{
    CUdeviceptr memory = ADDRESS(registered(5000));
    ASK(size_t, RANGE_SIZE, memory + 4999);
    ASK(unsigned, IS_MANAGED, memory);
    ASK(unsigned, ACCESS_FLAGS, memory);
    ASK(unsigned, IS_LEGACY_CUDA_IPC_CAPABLE, memory);
}

CASE(several_at_once_of_device_memory)
{
    see_together(device(1000));
    see_together(pooled(1000, NULL));
    see_together(mapped(GRANULE));
}

CASE(several_at_once_of_host_visible_memory)
{
    see_together(ADDRESS(pinned(1000)));
    see_together(ADDRESS(registered(1000)));
    see_together(managed(1000));
}

CASE(several_at_once_of_unknown_memory)
{
    see_together(ADDRESS(pageable(8)));
    see_together(NOWHERE);
    see_together(0);
    see_together(reserve(GRANULE));
}

CASE(several_attributes_of_plain_host_memory)
{
    int type = 7, ordinal = 7;
    void *host = &type;
    char *memory = pageable(8);
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_HOST_POINTER};
    SEE(cuPointerGetAttributes(3, names, (void *[]){&type, &ordinal, &host}, ADDRESS(memory)));
    VALUE(type);
    VALUE(ordinal);
    VALUE(host == memory);
}

CASE(several_at_once_with_bad_arguments)
{
    CUdeviceptr memory = device(8);
    CUpointer_attribute type = CU_POINTER_ATTRIBUTE_MEMORY_TYPE, bad = BAD_ENUM;
    void *outputs[] = {OUT(size_t)};
    SEE(cuPointerGetAttributes(0, &type, outputs, memory));
    SEE(cuPointerGetAttributes(1, NULL, outputs, memory));
    SEE(cuPointerGetAttributes(1, &type, NULL, memory));
    SEE(cuPointerGetAttributes(1, &bad, outputs, memory));
    SEE(cuPointerGetAttributes(1, &type, OUT(void *), memory));
}

CASE(several_attributes_with_a_bad_one)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 99};
    void *values[] = {OUT(size_t), OUT(size_t)};
    SEE(cuPointerGetAttributes(2, names, values, device(8)));
    SEE(cuPointerGetAttributes(0, names, values, device(8)));
    SEE(cuPointerGetAttributes(1, NULL, values, device(8)));
}

CASE(bad_arguments)
{
    CUdeviceptr memory = device(8);
    see_number(0, memory);
    see_number(BAD_ENUM, memory);
    see_number(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0);
    SEE(cuPointerGetAttribute(NULL, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
}

CASE(last_byte_end_and_freed)
{
    CUdeviceptr memory = device(1000);
    see_number(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory + 999);
    see_number(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory + 1000);
    MUST(cuMemFree(memory));
    see_numbers(memory);
}

CASE(attributes_of_freed_memory)
{
    CUdeviceptr memory = device(4 * MIB);
    MUST(cuMemFree(memory));
    ASK(unsigned, MEMORY_TYPE, memory);
    ASK(unsigned, IS_MANAGED, memory);
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
}

CASE(buffer_identifiers_are_never_reused)
{
    CUdeviceptr memory = device(1000);
    unsigned long long first = buffer_id(memory);
    VALUE(first == buffer_id(memory + 500));
    VALUE(first == buffer_id(device(1000)));
    MUST(cuMemFree(memory));
    VALUE(first == buffer_id(device(1000)));
}

CASE(mapping_around_a_small_allocation)
{
    CUdeviceptr memory = device(1000);
    see_number(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, memory);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, memory),
         memory / GRANULE * GRANULE);
    see_number(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, device(3 * MIB));
}

CASE(setting_synchronous_operations)
{
    CUdeviceptr memory = device(1000);
    for (unsigned value = 0; value <= 2; value++) {
        SEE(cuPointerSetAttribute(&value, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory + 1));
        see_number(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory);
    }
}

CASE(synchronous_memory_operations)
{
    CUdeviceptr memory = device(64);
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory + 8));
    ASK(unsigned, SYNC_MEMOPS, memory);
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_IS_MANAGED, memory));
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, ADDRESS(pageable(8))));
}

CASE(setting_on_each_kind)
{
    unsigned on = 1;
    CUdeviceptr kinds[] = {ADDRESS(pinned(8)), managed(8), pooled(8, NULL), mapped(GRANULE), ADDRESS(pageable(8)), 0};
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, kinds[i]));
}

CASE(setting_with_bad_arguments)
{
    SEE(cuPointerSetAttribute(OUT(size_t), CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device(8)));
    SEE(cuPointerSetAttribute(NULL, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, device(8)));
}
