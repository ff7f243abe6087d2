/* Finding the one allocation or mapping that holds an address. */
#pragma once

#include "api/memory/buffer.h"

struct cushim_allocation {
    CUdeviceptr start;
    size_t size; /* 0 if the driver does not say */
};

/* The context must be current. */
cushim_status cushim_allocation_at(const char *call, CUdeviceptr address, struct cushim_allocation *allocation);

/* The same for a buffer that is to be exported. It refuses one that spans several. */
cushim_status cushim_allocation_of(const char *call, const cushim_buffer *buffer, struct cushim_allocation *allocation);

/* The id is 0 for memory that the driver does not know. */
CUresult cushim_allocation_id(CUdeviceptr address, unsigned long long *id);
