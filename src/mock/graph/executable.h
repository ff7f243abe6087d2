/* Executable graphs. Each is a private clone of a graph, whose nodes a launch queues one after another. */
#pragma once

#include "mock/graph/graph.h"

/* The node of an executable graph that was cloned from @p original. */
CUresult cushim_mock_executable_node(CUgraphExec executable, CUgraphNode original, struct node **node);
/* Whether a node of an executable graph can change from one action to the other. */
CUgraphExecUpdateResult cushim_mock_compare_actions(const struct action *old, const struct action *action,
                                                    CUgraphNode *culprit);
