/* The heap of a kernel's malloc and free. Each context has one. */
#pragma once

#include "mock/device/context.h"

/* 0 if the context's limit, or the host's memory, is used up. */
uintptr_t cushim_mock_kernel_malloc(struct context *context, size_t size);
/* False unless the address came from this context's heap, and is not freed yet. */
bool cushim_mock_kernel_free(const struct context *context, uintptr_t address);
