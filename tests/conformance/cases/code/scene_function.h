/* Ways to read and set a kernel's attributes, and to note its occupancy. */
#ifndef CONFORMANCE_SCENE_FUNCTION_H
#define CONFORMANCE_SCENE_FUNCTION_H

#include "../../scene.h"

#define DYNAMIC_LIMIT CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
#define ASK(name, function) GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_##name, function))
#define SET(name, function, value) SEE(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_##name, value))

static inline void see_blocks(CUfunction function, int threads, size_t shared)
{
    GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, function, threads, shared));
}

#endif
