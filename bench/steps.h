/* The steps that both a benchmark and its profile time. Inline, so that sharing them adds no call. */
#pragma once

#include "scene.h"

enum {
    EXPORT_SIZE = 4 << 20
};

typedef void (*buffer_step)(cushim_buffer *buffer);

static inline void relax_and_restore(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
}

static inline void export_memory(cushim_buffer *buffer)
{
    cushim_ipc_handle exported;
    MUST(cushim_buffer_export(buffer, &exported));
    cushim_ipc_close(&exported);
}

static inline void raw_export_memory(cushim_buffer *buffer)
{
    CUipcMemHandle exported;
    MUST(cuIpcGetMemHandle(&exported, cushim_buffer_address(buffer)));
}

/* A bench_round that times a buffer_step once, on a new buffer: only a first export does the driver's work. */
static inline double after_an_allocation(void *step)
{
    cushim_buffer *fresh;
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, EXPORT_SIZE, &fresh));
    double start = now();
    (*(buffer_step *)step)(fresh);
    double seconds = now() - start;
    MUST(cushim_buffer_destroy(fresh));
    return seconds;
}
