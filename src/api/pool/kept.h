/* Buffers that a captured graph uses, but does not allocate. Each is kept until the driver says that its graph is gone.
 * A driver before 11.3 cannot say, so there it is kept until no keeper of api/core/device.h is left. */
#pragma once

#include "api/memory/buffer.h"

/* Keeps the buffer's memory for @p graph, which is NULL if the driver does not name it. Call it in a relaxed scope. */
cushim_status cushim_keep_for_graph(const char *call, const cushim_buffer *buffer, CUgraph graph);

/* Frees what was kept for graphs that are gone. If there is any, this waits for its device. */
cushim_status cushim_kept_collect(const char *call);

/* Whether there is anything to collect. */
bool cushim_kept_is_due(void);
