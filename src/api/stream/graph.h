/* What a graph is. */
#pragma once

#include <cushim/graph.h>

#include "api/core/device.h"
#include "api/stream/recording.h"

/* A graph's references to one user object. cushim counts them because the driver lets a graph release more than it
 * holds, which would destroy the object while its owner still uses it. */
struct cushim_holding {
    cushim_object object;
    uint64_t count;
    struct cushim_link by_object;
};

/* A reference to a recording, and one in it to each object that came with the work in an update. */
struct cushim_stake {
    struct cushim_recording *recording;
    cushim_object *objects;
    size_t count;
};

struct cushim_graph {
    cushim_device *device;
    cushim_mutex lock; /* guards the rest */
    struct cushim_stake work;
    struct cushim_index holdings; /* the driver has these references in the recording */
};

/* Locks the graph and then its recording, which it gives. */
static inline struct cushim_recording *cushim_graph_lock(cushim_graph *graph)
{
    cushim_mutex_lock(&graph->lock);
    cushim_mutex_lock(&graph->work.recording->lock);
    return graph->work.recording;
}

static inline void cushim_graph_unlock(cushim_graph *graph)
{
    cushim_mutex_unlock(&graph->work.recording->lock);
    cushim_mutex_unlock(&graph->lock);
}

/* Takes a new stake in a locked graph's work, with all the objects that it has now. End the stake even if this fails.
 */
cushim_status cushim_stake_take(const char *call, const cushim_graph *graph, struct cushim_stake *stake);

/* Gives a recording, which must be locked, a graph's holdings. If this fails, it may keep some until it ends. */
cushim_status cushim_holdings_bring(const char *call, const struct cushim_index *holdings, struct cushim_recording *to);

/* If the recording lives on, the stake's objects are taken out of it, and so are @p holdings unless that is NULL. */
cushim_status cushim_stake_end(const char *call, struct cushim_stake stake, const struct cushim_index *holdings,
                               enum cushim_recording_remains remains);
