/* The GPUs. Each is modelled on an H200. */
#pragma once

#include "mock/base/check.h"
#include "mock/base/size.h"

#define DEVICE(ordinal) REQUIRE(cushim_mock_device(ordinal), CUDA_ERROR_INVALID_DEVICE)

enum {
    HOPPER_ARCH = 90,
    PROCESSOR_COUNT = 132,
    MAX_SHARED_BYTES = 227 * 1024,
    GREATEST_PRIORITY = -5
};

struct device {
    int ordinal;
    int physical; /* its number before CUDA_VISIBLE_DEVICES is applied */
    size_t used;
    CUresult fault; /* once this is set, the process gets no new context on this GPU */
    struct context *primary;
    unsigned primary_references, primary_flags;
    struct pool *default_pool, *current_pool;
};

CUresult cushim_mock_discover_devices(void);
void cushim_mock_forget_devices(void);

/* The architecture that every GPU acts as: 90 for sm_90. */
unsigned cushim_mock_arch(void);

/* Both give NULL if this process sees no such GPU. */
struct device *cushim_mock_device(int ordinal);
struct device *cushim_mock_physical_device(int physical);

static inline int pci_bus_of(const struct device *device)
{
    return 1 + device->physical;
}

/* How many clusters of this many blocks fit on these processors, if each processor has room for @p blocks_each. */
size_t cushim_mock_clusters_at_once(size_t cluster_blocks, size_t blocks_each, size_t processors);
