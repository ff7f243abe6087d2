/** @file Work that is captured once and launched many times, and the objects that it keeps alive. */
#ifndef CUSHIM_GRAPH_H
#define CUSHIM_GRAPH_H

#include "stream.h"

CUSHIM_BEGIN_DECLS

struct CUgraph_st;

/**
 * Captured work. It keeps its device alive, but not the buffers, images and modules that it uses: once one of those is
 * destroyed, do not launch the graph again.
 *
 * cushim instantiates the graph at its first launch. Every launch holds the user objects that the graph has at that
 * time.
 */
typedef struct cushim_graph cushim_graph;

/**
 * Start capturing: work given to @p stream is recorded instead of run.
 *
 * The capture is in CUDA's relaxed mode, so any thread may allocate meanwhile, and any thread may end it.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  @p stream is the legacy default stream, or is already capturing
 */
CUSHIM_API cushim_status cushim_graph_begin(cushim_device *device, cushim_stream stream);

/**
 * End the capture and make a graph of it. The capture ends even if this call fails.
 *
 * @param graph  NULL to discard the work
 * @retval CUSHIM_ERROR_ARGUMENT                  the stream is not capturing
 * @retval CUDA_ERROR_STREAM_CAPTURE_INVALIDATED  a call that failed during the capture invalidated it
 */
CUSHIM_API cushim_status cushim_graph_end(cushim_device *device, cushim_stream stream, cushim_graph **graph);

/**
 * Queue the graph's work on a stream. Returns at once. Several threads may launch the same graph.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  the stream is capturing
 */
CUSHIM_API cushim_status cushim_graph_launch(cushim_graph *graph, cushim_stream stream);

/**
 * Make later launches of @p graph do the work of @p newer. Launches that are pending do the old work.
 *
 * The two may have any shapes. If they differ only in such things as arguments, sizes and addresses, the driver patches
 * what it has already built, which is cheaper than the first launch of @p newer would be. A graph that makes a pool's
 * buffer is always built anew.
 *
 * @p newer stays the caller's, to launch or destroy. While both graphs do its work, their launches run one at a time.
 * @p graph keeps its own user objects, and until its next update it also holds those that @p newer has now.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  the graphs belong to different contexts
 */
CUSHIM_API cushim_status cushim_graph_update(cushim_graph *graph, const cushim_graph *newer);

/** The CUgraph, for raw calls. Make any change to it before the first launch or update. An update replaces it. */
CUSHIM_API struct CUgraph_st *cushim_graph_native(const cushim_graph *graph);

/** Destroy a graph. Launches that are pending still run, and hold its user objects until they are done. */
CUSHIM_API cushim_status cushim_graph_destroy(cushim_graph *graph);

/** A user object: host data with a count of references, which graphs can hold. It is the driver's own handle. */
typedef struct CUuserObject_st *cushim_object;

/**
 * Make a user object.
 *
 * @p destroy runs once, some time after the last reference is gone, on a driver thread. It must call neither cushim nor
 * CUDA. The library that holds it stays loaded for the life of the process. It is not called if this call fails, or if
 * other code resets the context while a graph that has been launched holds the object.
 *
 * @param references  how many the caller starts with; this and every other count is from 1 to INT_MAX
 * @retval CUSHIM_ERROR_DRIVER_TOO_OLD  user objects need driver 11.3
 */
CUSHIM_API cushim_status cushim_object_create(cushim_device *device, void *data, void (*destroy)(void *),
                                              unsigned references, cushim_object *object);

/** Add to the caller's references. The caller must hold one already. */
CUSHIM_API cushim_status cushim_object_retain(cushim_object object, unsigned count);

/** Give up references that the caller holds. NULL succeeds. */
CUSHIM_API cushim_status cushim_object_release(cushim_object object, unsigned count);

/** The flags of cushim_graph_retain_object(). */
enum {
    CUSHIM_OBJECT_MOVE = 1 /**< the graph takes the caller's references instead of adding new ones */
};

/** Give the graph references to an object. If this fails, the caller keeps its own. */
CUSHIM_API cushim_status cushim_graph_retain_object(cushim_graph *graph, cushim_object object, unsigned count,
                                                    unsigned flags);

/**
 * Release references that the graph holds. Launches that are pending hold the object until they are done.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  cushim_graph_retain_object() gave the graph fewer than @p count
 */
CUSHIM_API cushim_status cushim_graph_release_object(cushim_graph *graph, cushim_object object, unsigned count);

CUSHIM_END_DECLS

#endif
