/* Allocating and freeing in stream order, whether a pool or a graph hands the memory out. */
#pragma once

#include "mock/memory/heap.h"
#include "mock/queue/work.h"

/* The work of a graph's allocation node, and of its free node. Such work does nothing but hold the memory. */
CUresult cushim_mock_plan_allocation(struct device *device, size_t size, CUdeviceptr *address, struct work **work);
CUresult cushim_mock_plan_free(CUdeviceptr address, struct work **work);
struct memory *cushim_mock_held_memory(const struct work *work);
