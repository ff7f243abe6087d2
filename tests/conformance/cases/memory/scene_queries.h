/* Ways to note what the driver says about an allocation. */
#ifndef CONFORMANCE_SCENE_QUERIES_H
#define CONFORMANCE_SCENE_QUERIES_H

#include "../../scene.h"

#define ASK(type, name, address) GET(type, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_##name, address))

static inline void see_pitch(size_t width, size_t height, unsigned element)
{
    GET(size_t, cuMemAllocPitch(OUT(CUdeviceptr), &out, width, height, element));
}

static inline void see_type(CUdeviceptr address)
{
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
}

#endif
