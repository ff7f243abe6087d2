/* Launches, and the limits that they are held to. */
#pragma once

#include "mock/code/function.h"
#include "mock/code/kernel_work.h"

enum {
    LAST_LAUNCH_ATTRIBUTE = 16
};

/* Of the attributes, only the cluster's size, the priority and the cooperative flag are kept. */
CUresult cushim_mock_read_launch_config(const CUlaunchConfig *config, CUfunction function, struct launch *launch);
CUresult cushim_mock_check_block(const struct function *function, cushim_dim block);
/* If the launch names no cluster, gives it the one that its kernel requires. Then checks the cluster. */
CUresult cushim_mock_settle_cluster(const struct function *function, struct launch *launch);
/* Checks a launch against every limit, and makes work that has a copy of its arguments. */
CUresult cushim_mock_plan_launch(struct context *context, struct launch launch, void **params, void **extra,
                                 struct work **work);
