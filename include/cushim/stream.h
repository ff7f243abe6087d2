/**
 * @file Queues of work on a GPU.
 *
 * Two uses of a stream would ruin a graph capture, so every call refuses them with CUSHIM_ERROR_ARGUMENT and leaves the
 * capture intact: waiting for a stream that is capturing, and using the legacy default stream while a blocking stream
 * is capturing.
 */
#ifndef CUSHIM_STREAM_H
#define CUSHIM_STREAM_H

#include "device.h"

CUSHIM_BEGIN_DECLS

/**
 * The driver's own handle, so any CUstream or cudaStream_t can be passed as it is.
 *
 * NULL is the legacy default stream of the device that the call works on.
 */
typedef struct CUstream_st *cushim_stream;

/** The calling thread's own default stream. */
#define CUSHIM_STREAM_PER_THREAD ((cushim_stream)2)

/** A timeout that never runs out. A timeout of 0 polls; other negative ones are refused. */
#define CUSHIM_FOREVER (-1)

/** How to make a stream. Zero it for the defaults. */
typedef struct {
    int priority;  /**< lower runs sooner; the driver clamps it to the GPU's range */
    bool blocking; /**< whether it and the legacy default stream wait for each other */
    unsigned char reserved[27];
} cushim_stream_config;
CUSHIM_ASSERT_SIZE(cushim_stream_config, 32);

/**
 * Make a stream. It does not keep the device alive: destroy it before closing the device.
 *
 * @param config  NULL for the defaults
 */
CUSHIM_API cushim_status cushim_stream_create(cushim_device *device, const cushim_stream_config *config,
                                              cushim_stream *stream);

/**
 * Wait until the stream has done all its work. A kernel's fault is reported here.
 *
 * @retval CUSHIM_ERROR_TIMEOUT   work was still pending after @p timeout_ms; it is not cancelled
 * @retval CUSHIM_ERROR_ARGUMENT  the stream is capturing
 */
CUSHIM_API cushim_status cushim_stream_sync(cushim_device *device, cushim_stream stream, int timeout_ms);

/**
 * Call @p function once the stream's earlier work is done; the stream's later work waits until it returns.
 *
 * Returns at once. The function runs on a driver thread, and must call neither cushim nor CUDA. The library that holds
 * it stays loaded for the life of the process.
 */
CUSHIM_API cushim_status cushim_stream_call(cushim_device *device, cushim_stream stream, void (*function)(void *),
                                            void *data);

/** Destroy a stream. Returns at once, and pending work still runs. A default stream is left as it is. */
CUSHIM_API cushim_status cushim_stream_destroy(cushim_device *device, cushim_stream stream);

CUSHIM_END_DECLS

#endif
