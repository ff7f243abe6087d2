/* The shape of a graph: its nodes and edges. Every list of nodes holds their handles. */
#pragma once

#include "mock/base/object.h"
#include "mock/graph/action.h"
#include "mock/graph/user_object.h"

struct graph {
    struct object object;
    struct list nodes;
    struct holdings holdings;
    bool capturing, has_memory_nodes;
    CUgraphExec executable; /* the last one that was made from it */
};

struct node {
    struct object object;
    struct graph *graph;
    struct list dependencies, dependents;
    struct action action;
    CUgraphNode original; /* that it is a clone of, or NULL */
    bool disabled;
    void **args; /* for cuGraphKernelNodeGetParams */

    /* Scratch space for a walk of the graph. */
    bool visited;
    uint64_t seen_in;
    struct node *reached_from;
    size_t dependencies_followed;
    size_t index;
};

/* Both give NULL when out of memory. The clone is an internal object. */
struct graph *cushim_mock_new_graph(void);
struct graph *cushim_mock_clone_graph(const struct graph *graph);

CUresult cushim_mock_graph(CUgraph handle, struct graph **graph);
CUresult cushim_mock_node(CUgraphNode handle, struct node **node);
CUresult cushim_mock_node_of_type(CUgraphNode handle, CUgraphNodeType type, struct node **node);
struct node *cushim_mock_node_at(const struct list *nodes, size_t index);
struct node *cushim_mock_clone_of(const struct graph *clone, CUgraphNode original);
/* Keeps only the first of each node in the list. */
void cushim_mock_drop_repeats(struct list *nodes);

/* These take the action, even on failure. */
CUresult cushim_mock_add_node(CUgraphNode *handle, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              struct action action);
CUresult cushim_mock_set_action(struct node *node, struct action action);
void cushim_mock_free_action(struct action action);

#if CUDA_VERSION >= 12030
/* Only ordinary dependencies are modelled. */
CUresult cushim_mock_require_plain_edges(const CUgraphEdgeData *edges, size_t count);
#endif
