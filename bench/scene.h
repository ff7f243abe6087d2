/* What the benchmarks on a GPU share: a device whose context is current, a stream, and a kernel of three arguments. */
#pragma once

#include <cuda.h>
#include <cushim/cushim.h>

#include "compare.h"

extern const char store_ptx[];

extern struct scene {
    cushim_device *device;
    cushim_stream stream;
    cushim_module *module;
    cushim_kernel *kernel;
    CUfunction function;
    cushim_buffer *target;
    /* The kernel's arguments, and the list of them that a raw launch takes. */
    CUdeviceptr address;
    unsigned index;
    float value;
    void *arguments[3];
} scene;

/* Ends the program as skipped where there is no GPU. */
void open_scene(void);
void close_scene(void);

/* Few enough launches for the driver's queue, so that a round times the calls and not the GPU. */
enum {
    LAUNCHES_A_ROUND = 200
};
