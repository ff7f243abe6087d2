/* Hints about managed memory. Nothing moves: each page remembers what it was told. */
#include <stdlib.h>
#include <string.h>

#include "mock/base/state.h"
#include "mock/memory/heap.h"
#include "mock/memory/ordinary.h"
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

enum {
    LOCATION_HOST = CU_MEM_LOCATION_TYPE_HOST,
    LOCATION_HOST_NUMA,
    LOCATION_HOST_NUMA_CURRENT
};

/* Headers before 12.2 have no names for these attributes. */
enum {
    RANGE_PREFERRED_TYPE = 5,
    RANGE_PREFERRED_ID,
    RANGE_PREFETCH_TYPE,
    RANGE_PREFETCH_ID
};

#define HINT_PAGE (4 * KIB)

struct place {
    signed char type, id; /* a type of 0 is nowhere */
};

struct page {
    uint64_t accessed_by; /* a bit for each device */
    bool accessed_by_host, read_mostly;
    struct place preferred, prefetched;
};

struct pages {
    struct page *first, *end;
};

/* Memory from a pool prefers the pool's location. */
static CUresult make_pages(struct memory *memory)
{
    size_t count = memory->size / HINT_PAGE + 2;
    ALLOCATED(memory->pages = calloc(count, sizeof *memory->pages));
    CUmemLocation home = memory->pool_location;
    struct place preferred = home.type == CU_MEM_LOCATION_TYPE_DEVICE
                                 ? (struct place){CU_MEM_LOCATION_TYPE_DEVICE, (signed char)home.id}
                                 : (struct place){LOCATION_HOST, CU_DEVICE_CPU};
    for (size_t i = 0; home.type && i < count; i++)
        memory->pages[i].preferred = preferred;
    return CUDA_SUCCESS;
}

static CUresult find_pages(CUdeviceptr address, size_t size, struct pages *pages)
{
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(size && memory && cushim_mock_is_managed(memory) && cushim_mock_can_reach(memory, address, size, false));
    size_t base = memory->start / HINT_PAGE;
    if (!memory->pages)
        TRY(make_pages(memory));
    pages->first = memory->pages + (address / HINT_PAGE - base);
    pages->end = memory->pages + ((address + size - 1) / HINT_PAGE - base) + 1;
    return CUDA_SUCCESS;
}

/* Ordinary memory takes hints too, but has no pages here: nothing can ask what they were told. */
static CUresult find_pages_to_hint(CUdeviceptr address, size_t size, struct pages *pages)
{
    *pages = (struct pages){0};
    return cushim_mock_reaches_ordinary(address, size, false) ? CUDA_SUCCESS : find_pages(address, size, pages);
}

static bool can_page(void)
{
    return !(cushim_mock_state.config.flags & CUSHIM_MOCK_NO_CONCURRENT_MANAGED);
}

static CUmemLocation location_of(CUdevice device)
{
    return (CUmemLocation){.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
                           .id = device};
}

/* The host has one NUMA node. */
static CUresult find_place(CUmemLocation location, struct place *place)
{
    switch ((int)location.type) {
    case CU_MEM_LOCATION_TYPE_DEVICE:
        REQUIRE(cushim_mock_device(location.id) && can_page(), CUDA_ERROR_INVALID_DEVICE);
        *place = (struct place){CU_MEM_LOCATION_TYPE_DEVICE, (signed char)location.id};
        return CUDA_SUCCESS;
    case LOCATION_HOST:
        *place = (struct place){LOCATION_HOST, CU_DEVICE_CPU};
        return CUDA_SUCCESS;
    case LOCATION_HOST_NUMA:
    case LOCATION_HOST_NUMA_CURRENT:
        ARGUMENT(location.id == 0 || (int)location.type == LOCATION_HOST_NUMA_CURRENT);
        *place = (struct place){(signed char)location.type, 0};
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

/* A prefetch moves nothing, but it is queued so that a query finds it pending. */
static const struct work_kind prefetch_work = {0};

CUresult cushim_mock_cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                                           CUstream handle)
{
    struct stream *stream;
    struct pages pages;
    struct place place;
    TRY(cushim_mock_open_stream(handle, &stream));
    TRY(cushim_mock_refuse_capture(stream));
    ARGUMENT(flags == 0 && address && size);
    TRY(find_place(location, &place));
    /* If the range wraps around the address space, the driver succeeds and does nothing. */
    if (address + size < address && cushim_mock_host_can_see(address))
        return CUDA_SUCCESS;
    TRY(find_pages_to_hint(address, size, &pages));
    REQUIRE(can_page(), CUDA_ERROR_INVALID_DEVICE);
    for (struct page *page = pages.first; page != pages.end; page++)
        page->prefetched = place;
    return cushim_mock_submit(stream, cushim_mock_new_work(&prefetch_work, NULL, 0));
}

CUresult cushim_mock_cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream stream)
{
    return cushim_mock_cuMemPrefetchAsync_v2(address, size, location_of(device), 0, stream);
}

static void advise(struct page *page, CUmem_advise advice, struct place place)
{
    bool set = advice % 2 == 1;
    if (advice <= CU_MEM_ADVISE_UNSET_READ_MOSTLY)
        page->read_mostly = set;
    else if (advice <= CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION)
        page->preferred = place.type < LOCATION_HOST_NUMA ? place : (struct place){0};
    else if (place.type == LOCATION_HOST)
        page->accessed_by_host = set;
    else
        page->accessed_by = (page->accessed_by & ~((uint64_t)1 << place.id)) | (uint64_t)set << place.id;
}

static CUresult give_advice(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location)
{
    struct context *context;
    struct pages pages;
    struct place place = {0};
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    ARGUMENT(address && size);
    if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY)
        TRY(find_place(location, &place));
    TRY(find_pages_to_hint(address, size, &pages));
    REQUIRE(advice != CU_MEM_ADVISE_SET_READ_MOSTLY || !pages.first ||
                !cushim_mock_memory_at(address)->is_from_managed_pool,
            CUDA_ERROR_NOT_SUPPORTED);
    ARGUMENT(advice < CU_MEM_ADVISE_SET_ACCESSED_BY || place.type < LOCATION_HOST_NUMA);
    for (struct page *page = pages.first; page != pages.end; page++)
        advise(page, advice, place);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location)
{
    ARGUMENT(location.type >= CU_MEM_LOCATION_TYPE_DEVICE && (int)location.type <= LOCATION_HOST_NUMA_CURRENT);
    CUresult result = give_advice(address, size, advice, location);
    return result == CUDA_ERROR_INVALID_DEVICE && !cushim_mock_device(location.id) ? CUDA_ERROR_INVALID_VALUE : result;
}

CUresult cushim_mock_cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device)
{
    return give_advice(address, size, advice, location_of(device));
}

/* The hints that all pages of the range agree on. */
static struct page common_to(struct pages pages)
{
    struct page common = *pages.first;
    for (const struct page *page = pages.first; page < pages.end; page++) {
        common.read_mostly &= page->read_mostly;
        common.accessed_by &= page->accessed_by;
        common.accessed_by_host &= page->accessed_by_host;
        if (memcmp(&common.preferred, &page->preferred, sizeof common.preferred) != 0)
            common.preferred.type = 0;
        if (memcmp(&common.prefetched, &page->prefetched, sizeof common.prefetched) != 0)
            common.prefetched.type = 0;
    }
    return common;
}

static int id_of(struct place place)
{
    return place.type ? place.id : CU_DEVICE_INVALID;
}

static int device_of(struct place place)
{
    return place.type >= LOCATION_HOST_NUMA ? CU_DEVICE_CPU : id_of(place);
}

static void list_accessors(const struct page *page, int *devices, size_t count)
{
    size_t listed = 0;

    for (int i = 0; cushim_mock_device(i) && listed < count; i++) {
        if (page->accessed_by >> i & 1)
            devices[listed++] = i;
    }
    if (page->accessed_by_host && listed < count)
        devices[listed++] = CU_DEVICE_CPU;
    while (listed < count)
        devices[listed++] = CU_DEVICE_INVALID;
}

CUresult cushim_mock_cuMemRangeGetAttribute(void *data, size_t data_size, CUmem_range_attribute attribute,
                                            CUdeviceptr address, size_t size)
{
    struct context *context;
    struct pages pages;
    TRY(cushim_mock_current(&context));
    ARGUMENT(data && data_size && data_size % sizeof(int) == 0);
    TRY(find_pages(address, size, &pages));
    struct page page = common_to(pages);
    if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
        list_accessors(&page, data, data_size / sizeof(int));
        return CUDA_SUCCESS;
    }
    const int answers[] = {
        [CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY] = page.read_mostly,
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION] = device_of(page.preferred),
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION] = device_of(page.prefetched),
        [RANGE_PREFERRED_TYPE] = page.preferred.type,
        [RANGE_PREFERRED_ID] = id_of(page.preferred),
        [RANGE_PREFETCH_TYPE] = page.prefetched.type,
        [RANGE_PREFETCH_ID] = id_of(page.prefetched),
    };
    size_t known = cushim_mock_state.config.driver_version >= 12020 ? COUNT(answers) : RANGE_PREFERRED_TYPE;
    ARGUMENT(data_size == sizeof(int) && attribute != 0 && (size_t)attribute < known);
    *(int *)data = answers[attribute];
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemRangeGetAttributes(void **data, size_t *data_sizes, CUmem_range_attribute *attributes,
                                             size_t count, CUdeviceptr address, size_t size)
{
    ARGUMENT(data && data_sizes && attributes && count);
    for (size_t i = 0; i < count; i++)
        TRY(cushim_mock_cuMemRangeGetAttribute(data[i], data_sizes[i], attributes[i], address, size));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size, unsigned flags)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    TRY(cushim_mock_refuse_capture(stream));
    TRY(cushim_mock_refuse_unsafe_call());

    const struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory ? memory->kind == MEMORY_MANAGED && memory->start == address && (!size || size == memory->size)
                    : cushim_mock_reaches_ordinary(address, size, false));
    ARGUMENT(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
             (flags == CU_MEM_ATTACH_SINGLE && !stream->legacy));
    return CUDA_SUCCESS;
}
