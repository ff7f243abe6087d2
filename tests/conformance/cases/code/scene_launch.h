/* Ways to launch a kernel and note the result. */
#ifndef CONFORMANCE_SCENE_LAUNCH_H
#define CONFORMANCE_SCENE_LAUNCH_H

#include "../../scene.h"

static inline void see_grid(CUfunction function, unsigned x, unsigned y, unsigned z)
{
    SEE(cuLaunchKernel(function, x, y, z, 1, 1, 1, 0, NULL, NULL, NULL));
}

static inline CUlaunchConfig configuration(unsigned blocks, unsigned threads, CUlaunchAttribute *attribute)
{
    return (CUlaunchConfig){blocks, 1, 1, threads, 1, 1, 0, NULL, attribute, attribute != NULL};
}

static inline void see_extended(CUfunction function, unsigned blocks, unsigned threads, CUlaunchAttribute attribute)
{
    CUlaunchConfig config = configuration(blocks, threads, &attribute);
    SEE(cuLaunchKernelEx(&config, function, NULL, NULL));
}

static inline CUlaunchAttribute cluster(unsigned x, unsigned y, unsigned z)
{
    return (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {x, y, z}};
}

static inline void see_cooperative(CUfunction function, unsigned blocks, unsigned threads, unsigned shared)
{
    SEE(cuLaunchCooperativeKernel(function, blocks, 1, 1, threads, 1, 1, shared, NULL, NULL));
}

#endif
