/* One ordinary use of each driver call, in groups. cases/device/calls_in_each_state.c and
 * cases/graph/calls_during_capture.c repeat every group in each situation that changes the answers. */
#ifndef CONFORMANCE_EVERYDAY_CALLS_H
#define CONFORMANCE_EVERYDAY_CALLS_H

#include "scene.h"

/* The objects that the calls work on. make_props creates them in the primary context; before cuInit they are null. */
struct props {
    CUcontext context;
    CUdeviceptr device, spare_device, managed, pooled, mapped, reserved;
    char *pinned, *spare_pinned, *registered, *pageable;
    CUmemoryPool pool;
    physical_memory physical;
    int descriptor;
    CUstream stream, spare_stream;
    CUevent event, spare_event, ipc_event;
    CUmodule module, spare_module;
    CUfunction function;
    CUgraph graph;
    CUgraphExec executable;
    CUuserObject object;
    bool no_context;
    /* If set, these hooks run before and after each call. */
    void (*before)(struct props *), (*after)(struct props *);
};

void make_props(struct props *props);

void device_calls(struct props *p);
void context_calls(struct props *p);
void allocation_calls(struct props *p);
void memory_query_calls(struct props *p);
void virtual_memory_calls(struct props *p);
void legacy_stream_calls(struct props *p);
void own_stream_calls(struct props *p);
void handle_calls(struct props *p);
void module_calls(struct props *p);
void graph_calls(struct props *p);

typedef void calls(struct props *);

/* Defines the case "situation_group", which passes the group to the function `situation`. DEFINE is a CASE macro. */
#define IN_SITUATION(DEFINE, situation, group) \
    DEFINE(situation##_##group)                \
    {                                          \
        situation(group);                      \
    }

#define GROUPS_WITHOUT_HANDLES(DEFINE, situation)         \
    IN_SITUATION(DEFINE, situation, device_calls)         \
    IN_SITUATION(DEFINE, situation, context_calls)        \
    IN_SITUATION(DEFINE, situation, allocation_calls)     \
    IN_SITUATION(DEFINE, situation, memory_query_calls)   \
    IN_SITUATION(DEFINE, situation, virtual_memory_calls) \
    IN_SITUATION(DEFINE, situation, legacy_stream_calls)  \
    IN_SITUATION(DEFINE, situation, module_calls)         \
    IN_SITUATION(DEFINE, situation, graph_calls)

#define EVERY_GROUP(DEFINE, situation)                \
    GROUPS_WITHOUT_HANDLES(DEFINE, situation)         \
    IN_SITUATION(DEFINE, situation, own_stream_calls) \
    IN_SITUATION(DEFINE, situation, handle_calls)

#endif
