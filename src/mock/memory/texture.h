/* Surface and texture objects, through which a kernel reaches an array or a buffer. */
#pragma once

#include "ptx/machine/texture.h"

/* Answers ptx_host.find_texture. The caller holds the lock. */
bool cushim_mock_describe_texture(uint64_t handle, bool is_surface, struct ptx_texture *texture);
