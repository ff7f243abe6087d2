/* For a file that allocates device memory in another way. */
#pragma once

#include "api/memory/buffer.h"

/* The class of CUSHIM_MEMORY_DEVICE, which cuMemFree frees. */
extern const struct cushim_buffer_class cushim_device_memory_class;

/* Gives a draft that class, and memory of its size. The context must be current. */
cushim_status cushim_buffer_allocate_on_gpu(const char *call, cushim_buffer *draft);
