/* The compiled images that the tests have, and a way to note a global variable. */
#ifndef CONFORMANCE_SCENE_MODULE_H
#define CONFORMANCE_SCENE_MODULE_H

#include "../../scene.h"

#define FIXTURE(name) FIXTURE_FOLDER "/" name

static inline void see_global(CUmodule module, const char *name, size_t shown)
{
    CUdeviceptr address;
    size_t size;
    if (SEE(cuModuleGetGlobal(&address, &size, module, name)) != CUDA_SUCCESS)
        return;
    VALUE(size);
    see_bytes(address, shown);
}

#endif
