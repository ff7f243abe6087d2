/* What a node does. */
#pragma once

#include "mock/queue/work.h"

/* An action owns its work, its child and its array of owners. */
struct action {
    CUgraphNodeType type;
    struct work *work;
    CUevent event;
    struct graph *child;
    CUDA_MEMCPY3D copy; /* as the user gave it; zero if the copy was captured */
    uint64_t *owners;   /* for each address in the work, what owned it when the node got the action */
};

static inline struct action action_of(struct work *work)
{
    return (struct action){.type = work->kind->node_type, .work = work};
}
