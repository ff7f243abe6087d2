/* Helpers for a launch. Before calling one that takes a kernel, make the kernel's context current. */
#pragma once

#include <string.h>

#include <cushim/launch.h>

#include "api/kernel/module.h"
#include "os/compiler.h"

/* A kernel's parameters take at most this many bytes, so it cannot have more parameters than this. */
#define CUSHIM_MOST_ARGUMENTS 32764

/* Replaces a y or z of 0 with 1. */
static inline cushim_dim cushim_dim_whole(cushim_dim dim)
{
    return (cushim_dim){dim.x, dim.y ? dim.y : 1, dim.z ? dim.z : 1};
}

/* The product saturates, so it can be compared with any limit. */
static inline unsigned long long cushim_dim_volume(cushim_dim dim)
{
    cushim_dim whole = cushim_dim_whole(dim);
    unsigned long long volume;
    return CUSHIM_MULTIPLY_OVERFLOWS((unsigned long long)whole.x * whole.y, whole.z, &volume) ? ~0ULL : volume;
}

/* Neither may have an extent of 0. */
static inline bool cushim_dim_divides(cushim_dim part, cushim_dim all)
{
    return all.x % part.x == 0 && all.y % part.y == 0 && all.z % part.z == 0;
}

static inline bool cushim_launch_reserved_is_zero(const cushim_launch_config *config)
{
    uint64_t words[sizeof config->reserved / sizeof(uint64_t)];
    memcpy(words, config->reserved, sizeof words);
    return (words[0] | words[1] | words[2] | words[3]) == 0;
}

static inline bool cushim_launch_names_cluster(const cushim_launch_config *config)
{
    return (config->cluster.x | config->cluster.y | config->cluster.z) != 0;
}

/* Whether the launch must pass a cluster. If the driver or GPU has no clusters, one of a single block is left out. */
bool cushim_launch_needs_cluster(const cushim_kernel *kernel, const cushim_launch_config *config);

/* Returns 0 if the driver does not report the attribute. */
unsigned cushim_kernel_attribute(const cushim_kernel *kernel, CUfunction_attribute attribute);

/* The cluster that the kernel was compiled for, or has been given by the host. Its x is 0 if there is none. */
cushim_dim cushim_kernel_fixed_cluster(const cushim_kernel *kernel);

/* Whether the kernel's grid counts clusters and not blocks, as with .blocksareclusters. */
bool cushim_kernel_counts_clusters(const cushim_kernel *kernel, const cushim_launch_config *config);

/* A configuration in the form that cuLaunchKernelEx takes. */
struct cushim_extended_launch {
    CUlaunchConfig config;
    CUlaunchAttribute attributes[2];
};
void cushim_launch_extend(const cushim_launch_config *config, struct cushim_extended_launch *extended);

/* Refuses a configuration that is wrong on every GPU. It does not check the grid. */
cushim_status cushim_launch_check_config(const char *call, const cushim_launch_config *config);

/* The most shared memory, static and dynamic, that a block can have. */
cushim_status cushim_gpu_most_shared(const char *call, CUdevice gpu, int *most);

/* If this much dynamic shared memory needs an opt-in, opts the kernel in. */
cushim_status cushim_kernel_allow_shared(const char *call, cushim_kernel *kernel, unsigned shared_bytes);

/* Refuses a cooperative grid whose blocks cannot all be resident at once. */
cushim_status cushim_launch_check_fit(const char *call, cushim_kernel *kernel, const cushim_launch_config *config);

/* Checks again without the cached result. A grid that fitted before may be too large on a green context's stream. */
cushim_status cushim_launch_check_fit_afresh(const char *call, cushim_kernel *kernel,
                                             const cushim_launch_config *config);

/* If the driver refused the configuration, adds each limit that it exceeds to the message. */
cushim_status cushim_launch_explain(cushim_status status, const cushim_kernel *kernel,
                                    const cushim_launch_config *config);
