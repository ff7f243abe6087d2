#include "mock/memory/location.h"

#include "mock/base/state.h"

bool cushim_mock_is_host_location(CUmemLocation location)
{
    return cushim_mock_state.config.driver_version >= 12020 &&
           (location.type == CU_MEM_LOCATION_TYPE_HOST ||
            (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id == 0));
}

void cushim_mock_grant(struct access *access, const CUmemAccessDesc *grant)
{
    uint64_t bit = (uint64_t)1 << grant->location.id;
    access->readers = (access->readers & ~bit) | (grant->flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? bit : 0);
    access->writers = (access->writers & ~bit) | (grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? bit : 0);
}

CUmemAccess_flags cushim_mock_granted(struct access access, int ordinal)
{
    if (access.writers >> ordinal & 1)
        return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return access.readers >> ordinal & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}
