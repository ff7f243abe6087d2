/* What the launch itself leaves to slower code. Each of these needs the kernel's context to be current. */
#pragma once

#include <string.h>

#include <cushim/launch.h>

#include "api/kernel/module.h"
#include "os/compiler.h"

/* A kernel's parameters take at most this many bytes. */
#define CUSHIM_MOST_ARGUMENTS 32764

static inline cushim_dim cushim_dim_whole(cushim_dim dim)
{
    return (cushim_dim){dim.x, dim.y ? dim.y : 1, dim.z ? dim.z : 1};
}

/* Saturates, so that it can be compared with any limit. */
static inline unsigned long long cushim_dim_volume(cushim_dim dim)
{
    cushim_dim whole = cushim_dim_whole(dim);
    unsigned long long volume;
    return CUSHIM_MULTIPLY_OVERFLOWS((unsigned long long)whole.x * whole.y, whole.z, &volume) ? ~0ULL : volume;
}

/* Both must be whole. */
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

/* A cluster of one block is what every launch has, so a driver or GPU without clusters can do it. */
bool cushim_launch_needs_cluster(const cushim_kernel *kernel, const cushim_launch_config *config);

/* 0 where the driver does not say. */
unsigned cushim_kernel_attribute(const cushim_kernel *kernel, CUfunction_attribute attribute);

/* The cluster that the kernel was compiled for, or has been given by the host. Its x is 0 if there is none. */
cushim_dim cushim_kernel_fixed_cluster(const cushim_kernel *kernel);

/* Whether the kernel's grid counts clusters and not blocks, as with .blocksareclusters. */
bool cushim_kernel_counts_clusters(const cushim_kernel *kernel, const cushim_launch_config *config);

/* The configuration in the form that takes clusters. */
struct cushim_extended_launch {
    CUlaunchConfig config;
    CUlaunchAttribute attributes[2];
};
void cushim_launch_extend(const cushim_launch_config *config, struct cushim_extended_launch *extended);

/* Refuses what is wrong in a configuration whatever the GPU, leaving the grid aside. */
cushim_status cushim_launch_check_config(const char *call, const cushim_launch_config *config);

/* Opts the kernel in to this much dynamic shared memory, if it has to be. */
cushim_status cushim_kernel_allow_shared(const char *call, cushim_kernel *kernel, unsigned shared_bytes);

/* Refuses a cooperative grid whose blocks cannot all be resident at once. */
cushim_status cushim_launch_check_fit(const char *call, cushim_kernel *kernel, const cushim_launch_config *config);

/* After the driver has found a grid too large that fitted last time, as it may on the stream of a green context. */
cushim_status cushim_launch_check_fit_afresh(const char *call, cushim_kernel *kernel,
                                             const cushim_launch_config *config);

/* After the driver has refused a configuration: adds each limit that it really exceeds to the message. */
cushim_status cushim_launch_explain(cushim_status status, const cushim_kernel *kernel,
                                    const cushim_launch_config *config);
