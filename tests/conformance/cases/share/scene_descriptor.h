/* File descriptors to import. */
#ifndef CONFORMANCE_SCENE_DESCRIPTOR_H
#define CONFORMANCE_SCENE_DESCRIPTOR_H

#include "../../scene.h"

#include <fcntl.h>

static inline int exported(void)
{
    return export_physical(new_physical(GRANULE));
}

static inline int not_gpu_memory(void)
{
    return open("/dev/null", O_RDWR | O_CLOEXEC);
}

static inline void share_sevens(void)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    MUST(cuMemsetD8(address, 7, GRANULE));
    MUST(cuCtxSynchronize());
    send_descriptor(export_physical(memory));
    await_turn();
    see_bytes(address, 8);
}

#endif
