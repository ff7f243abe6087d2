/* What a video host and its effects agree on. It names nothing of cushim, since a real host would not. */
#pragma once

#include <stddef.h>

struct CUctx_st;
struct CUstream_st;

/* RGBA with 8 bits a channel, in the host's GPU memory. */
struct frame {
    unsigned long long address;
    size_t pitch;
};

struct instance;

/* A function that fails gives NULL or a number other than 0, and `problem` then says why. */
struct effect {
    struct instance *(*open)(struct CUctx_st *context, unsigned width, unsigned height);
    /* Queues the work and returns. An output pixel covers @p step input pixels, so a step below 1 zooms in. */
    int (*render)(struct instance *instance, struct frame in, struct frame out, float step, struct CUstream_st *stream);
    void (*close)(struct instance *instance);
    const char *(*problem)(void);
};
