/* Between them these use the whole API, and check their results. Each stops at its first failure and cleans up. */
#pragma once

#include "api/kernels.h"

typedef cushim_status scenario(cushim_device *device);

scenario copy_around, copy_registered_rows, time_and_call, follow_hints, launch_every_way, replay_a_graph,
    update_a_graph, link_and_cover;
