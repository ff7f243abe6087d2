/* Graphs, capture and user objects. Lists of nodes hold handles. */
#pragma once

#include "mock/queue/work.h"

struct graph {
    struct object object;
    struct list nodes;
    struct chain holdings; /* of user objects */
    struct cushim_index holdings_by_object;
    bool capturing, has_memory_nodes;
    CUgraphExec executable; /* its latest */
};

/* What a node does. It owns the work, the child and the owners. */
struct action {
    CUgraphNodeType type;
    struct work *work;
    CUevent event;
    struct graph *child;
    CUDA_MEMCPY3D copy; /* as the user gave it */
    uint64_t *owners;   /* of each address in the work, when the node got it */
};

struct node {
    struct object object;
    struct graph *graph;
    struct list dependencies, dependents;
    struct action action;
    CUgraphNode original;
    bool disabled;
    bool visited; /* from here to the index is scratch for a walk of the graph */
    uint64_t seen_in;
    struct node *reached_from;
    size_t dependencies_followed;
    size_t index;
    void **args; /* for cuGraphKernelNodeGetParams */
};

struct graph *cushim_mock_new_graph(void);
/* The clone is internal. */
struct graph *cushim_mock_clone_graph(const struct graph *graph);
CUresult cushim_mock_graph(CUgraph handle, struct graph **graph);
CUresult cushim_mock_node(CUgraphNode handle, struct node **node);
CUresult cushim_mock_node_of_type(CUgraphNode handle, CUgraphNodeType type, struct node **node);
struct node *cushim_mock_node_at(const struct list *nodes, size_t index);
/* Keeps the first of each node in the list. */
void cushim_mock_drop_repeats(struct list *nodes);
struct node *cushim_mock_clone_of(const struct graph *clone, CUgraphNode original);
/* These take the action, even on failure. */
CUresult cushim_mock_add_node(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              struct action action);
CUresult cushim_mock_set_action(struct node *node, struct action action);
void cushim_mock_free_action(struct action action);
CUresult cushim_mock_allocation_action(struct device *device, size_t size, CUdeviceptr *address, struct action *action);
CUresult cushim_mock_free_node_action(CUdeviceptr address, struct action *action);
/* Whether an executable graph can change from one to the other. */
CUgraphExecUpdateResult cushim_mock_compare_actions(const struct action *old, const struct action *action,
                                                    CUgraphNode *culprit);
/* The node of an executable graph that came from this one. */
CUresult cushim_mock_executable_node(CUgraphExec executable, CUgraphNode original, struct node **node);
#if CUDA_VERSION >= 12030
/* Only ordinary dependencies are modelled. */
CUresult cushim_mock_require_plain_edges(const CUgraphEdgeData *edges, size_t count);
#endif

/* ---- The memory that a node uses ---- */

/* Gives the action owners of its own: those of @p original, or if that is NULL the present ones. */
bool cushim_mock_note_uses(struct action *action, const struct action *original);
/* An address whose memory has been freed since, or 0. */
uintptr_t cushim_mock_find_freed_use(const struct action *action);
/* Whether it copies or fills memory that lives only inside some other graph. */
bool cushim_mock_uses_anothers_temporary(const struct action *action, CUgraph graph);

/* ---- Capture ---- */

struct capture {
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    CUgraph graph;
    bool owns_graph, invalid;
    struct stream *origin;
    struct list streams;
    struct chain_link among_captures;
};

/* Invalidates the capture, and gives the result. */
CUresult cushim_mock_invalidate(struct capture *capture, CUresult result);
/* For a call that might synchronise: refused while a capture that is not relaxed could be upset by it. */
CUresult cushim_mock_refuse_unsafe_call(void);
/* The current context, for such a call. */
CUresult cushim_mock_begin_unsafe_call(struct context **context);
CUresult cushim_mock_refuse_context_capture(const struct context *context);
/* The legacy stream cannot be used while a stream that it would wait for is capturing. */
CUresult cushim_mock_refuse_implicit(const struct stream *stream, bool invalidate);
/* For a call that cannot be captured. */
CUresult cushim_mock_refuse_capture(const struct stream *stream);
/* The capture, unless it has ended or is invalid. */
struct capture *cushim_mock_capture_with_id(uint64_t id);
/* Passes on the result of a call, which invalidates any capture of the stream if it is a failure. */
CUresult cushim_mock_spoil_capture(const struct stream *stream, CUresult result);
CUresult cushim_mock_capture_action(struct stream *stream, struct action action);
CUresult cushim_mock_capture_work(struct stream *stream, struct work *work);
CUresult cushim_mock_capture_wait(struct stream *stream, const struct event *event);
void cushim_mock_leave_capture(struct stream *stream);

/* ---- User objects ---- */

struct holding {
    CUuserObject object;
    uint64_t count;
    struct chain_link in_order;
    struct cushim_link by_object;
};

void cushim_mock_retain_object(CUuserObject object, uint64_t count);
void cushim_mock_release_object(CUuserObject object, uint64_t count);
/* Gives the destructors that this call set off a moment to finish. */
void cushim_mock_await_destructors(void);
void cushim_mock_forget_destructors(void); /* those that no thread is left to run */
bool cushim_mock_copy_holdings(struct graph *to, const struct graph *from);
void cushim_mock_release_holdings(struct graph *graph);
