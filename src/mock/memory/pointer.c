/* What the driver can say about an address. */
#include <string.h>

#include "mock/device/capture_rules.h"
#include "mock/memory/pool.h"
#include "mock/memory/virtual.h"

#define ATTRIBUTE_DECOMPRESS_CAPABLE 21 /* the last attribute; headers before 12.8 have no name for it */

union answer {
    void *handle;
    CUdeviceptr address;
    unsigned long long wide;
    unsigned narrow;
    CUDA_POINTER_ATTRIBUTE_P2P_TOKENS tokens;
};

static size_t answer_size(int attribute)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS:
        return sizeof(CUDA_POINTER_ATTRIBUTE_P2P_TOKENS);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_MAPPED:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    case ATTRIBUTE_DECOMPRESS_CAPABLE:
        return sizeof(unsigned);
    default:
        return attribute > 0 && attribute < ATTRIBUTE_DECOMPRESS_CAPABLE ? sizeof(CUdeviceptr) : 0;
    }
}

static unsigned access_of(const struct memory *memory)
{
    if (memory->read_only)
        return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
    if (memory->kind != MEMORY_MAPPED || memory->access.writers)
        return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
    return memory->access.readers ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
}

static CUresult describe(const struct memory *memory, int attribute, CUdeviceptr address, union answer *answer)
{
    const struct physical *physical = cushim_mock_find(KIND_PHYSICAL, memory->source);
    const struct reservation *reservation = cushim_mock_find(KIND_RESERVATION, memory->reservation);
    bool on_host = cushim_mock_is_host_memory(memory);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        answer->handle = memory->object.context ? memory->object.context->object.handle : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        answer->narrow = on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        answer->address = address;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        ARGUMENT(on_host || cushim_mock_is_managed(memory));
        answer->address = address;
        break;
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS:
        ARGUMENT(memory->kind == MEMORY_DEVICE);
        break;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        answer->narrow = memory->sync_memops || cushim_mock_is_managed(memory);
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        answer->wide = memory->id;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        answer->narrow = cushim_mock_is_managed(memory);
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        answer->narrow = (unsigned)memory->device->ordinal;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        answer->narrow = memory->kind == MEMORY_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        answer->address = reservation ? reservation->span.start : memory->start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        answer->wide = reservation ? reservation->span.size : memory->size;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPED:
        answer->narrow = 1;
        break;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        answer->wide =
            physical ? physical->properties.requestedHandleTypes : cushim_mock_is_exportable_pool(memory->source);
        break;
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
        answer->narrow =
            physical ? physical->properties.allocFlags.gpuDirectRDMACapable : memory->kind == MEMORY_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        answer->narrow = access_of(memory);
        break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        answer->handle = memory->kind == MEMORY_POOLED || memory->kind == MEMORY_IMPORTED ? memory->source : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        answer->wide = smaller(memory->region->span.size, round_up(memory->size, BLOCK_SIZE));
        break;
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        answer->address = memory->region->span.start;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
        answer->wide = memory->region->id;
        break;
    default:
        break;
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct memory *memory = cushim_mock_described_at(address);
    ARGUMENT(data && memory && answer_size(attribute));
    struct context *context;
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || cushim_mock_current_alive(&context) == CUDA_SUCCESS,
            CUDA_ERROR_INVALID_CONTEXT);
    union answer answer = {.tokens = {0}};
    TRY(describe(memory, attribute, address, &answer));
    memcpy(data, &answer, answer_size(attribute));
    return CUDA_SUCCESS;
}

/* Unlike cuPointerGetAttribute, this succeeds for an unknown address, and gives empty answers. */
CUresult cushim_mock_cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                            CUdeviceptr address)
{
    ARGUMENT(count && attributes && data);
    const struct memory *memory = cushim_mock_described_at(address);
    const struct reservation *reservation = cushim_mock_reservation_at(address);
    for (unsigned i = 0; i < count; i++) {
        ARGUMENT(data[i] && answer_size(attributes[i]));
        union answer answer = {.tokens = {0}};
        if (memory)
            (void)describe(memory, attributes[i], address, &answer);
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            answer.narrow = (unsigned)CU_DEVICE_INVALID;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_HOST_POINTER)
            answer.address = address;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR && reservation)
            answer.address = reservation->span.start;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE && reservation)
            answer.wide = reservation->span.size;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
                 attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            continue;
        memcpy(data[i], &answer, answer_size(attributes[i]));
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    TRY(cushim_mock_refuse_unsafe_call());
    ARGUMENT(cushim_mock_current_if_any() == CUDA_SUCCESS);
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(value && memory && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    REQUIRE(memory->kind != MEMORY_MAPPED, CUDA_ERROR_NOT_SUPPORTED);
    memory->sync_memops = *(const unsigned char *)value != 0;
    return CUDA_SUCCESS;
}
