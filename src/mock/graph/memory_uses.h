/* The memory that a node uses. Once that is freed, its address soon belongs to another buffer, so the address alone
 * would not show that a launch comes too late. An action therefore notes the owner of each of its addresses. */
#pragma once

#include "mock/graph/action.h"

/* Gives the action an array of owners: a copy of @p original's, or if that is NULL the present owners. False when out
 * of memory. */
bool cushim_mock_note_uses(struct action *action, const struct action *original);
/* The work to queue for an action that has some. If memory that it uses has been freed since, the work only faults,
 * unless it can tell whether it touches that memory. NULL when out of memory. */
struct work *cushim_mock_work_to_launch(const struct action *action);
/* Whether the action copies or fills memory that exists only during a launch of some other graph. */
bool cushim_mock_uses_anothers_temporary(const struct action *action, CUgraph graph);
