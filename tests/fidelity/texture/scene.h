/* Makes a texture's or a surface's memory, full of random texels, and runs an instruction on it. */
#pragma once

#include "../shared/trials.h"

typedef struct {
    const char *name;
    CUarray_format format;
    unsigned bytes, flags; /* of a channel, and of the texture */
} texel_type;

typedef struct {
    CUresourcetype storage;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    const texel_type *type;
    bool has_specials; /* its floats are zeros, infinities, NaNs and extremes */
    CUDA_RESOURCE_DESC resource;
} scene;

enum {
    THREADS = 96,
    INPUTS = 12
};

/** A thread finds these in i0 and on. Its results are o0 to o3, and the object is c. */
typedef uint32_t thread_inputs[THREADS][INPUTS];

/** Fills in the resource. */
void build_scene(scene *subject);
void destroy_scene(const scene *subject);

/** Gives the results. */
CUdeviceptr run_code(const char *code, thread_inputs inputs, uint64_t object);

/** Copies the array to new device memory. */
CUdeviceptr copy_of_array(const scene *subject, size_t *size);

uint32_t bits_of(float value);
/** One of 2^24 evenly spaced values. */
float random_between(float low, float high);
