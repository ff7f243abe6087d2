/* For a file that allocates device memory in another way. */
#pragma once

#include "api/memory/buffer.h"

/* The class of CUSHIM_MEMORY_DEVICE, which cuMemFree frees. */
extern const struct cushim_buffer_class cushim_device_memory_class;
