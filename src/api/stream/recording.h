/* The work of one capture. After an update several graphs do it, and share its executable. A copy would not serve,
 * because the driver neither clones a graph that allocates nor makes two executables of it. */
#pragma once

#include "api/core/checked.h"
#include "api/core/references.h"
#include "os/lock.h"

struct cushim_recording {
    CUgraph native;
    cushim_references references;
    cushim_mutex lock; /* the driver's graphs are not safe from several threads; take it after a graph's own */
    CUgraphExec executable;
    unsigned changes_since_launch;
};

static inline bool cushim_recording_is_shared(struct cushim_recording *recording)
{
    return atomic_load(&recording->references) > 1;
}

/* Makes an executable do the work of this graph, and hold its user objects. Pending launches keep what they had. False,
 * with the message left alone, if the driver refuses. */
bool cushim_executable_patch(CUgraphExec executable, CUgraph native);

/* An executable has its own copy of the user objects. So call this, with the recording locked, after those change. */
void cushim_recording_objects_changed(struct cushim_recording *recording);

/* How much of a recording the driver can still destroy. */
enum cushim_recording_remains {
    CUSHIM_NOTHING_REMAINS,
    CUSHIM_GRAPH_REMAINS, /* after a reset: the executable went with the context, and destroying it would crash */
    CUSHIM_ALL_REMAINS
};

/* Drops a reference, and destroys the recording with the last one. */
cushim_status cushim_recording_drop(const char *call, struct cushim_recording *recording,
                                    enum cushim_recording_remains remains);
