/* NVRTC, the toolkit's compiler library. Its calls are declared here, so that building cushim needs no nvrtc.h. */
#pragma once

#include <cushim/status.h>

#include "os/library.h"

typedef struct nvrtc_program *nvrtc_program;

/* The results that cushim tells apart. */
enum {
    NVRTC_OK = 0,
    NVRTC_NO_MEMORY = 1,
    NVRTC_BAD_OPTION = 5,
    NVRTC_BAD_SOURCE = 6
};

/* One thing that a compilation leaves. A text's size counts its NUL. */
struct cushim_nvrtc_output {
    int (*size)(nvrtc_program program, size_t *size);
    int (*get)(nvrtc_program program, char *bytes);
};

struct cushim_nvrtc {
    void *library;
    int major, minor;
    unsigned arch; /* the newest that it knows, up to the GPU's own */
    int (*create)(nvrtc_program *program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(nvrtc_program program, int option_count, const char *const *options);
    int (*destroy)(nvrtc_program *program);
    const char *(*result_name)(int result);
    struct cushim_nvrtc_output log, ptx, cubin;
};

/* Fills in @p nvrtc from the attempt's library. If that is no NVRTC for this GPU, sets the attempt's reason. */
bool cushim_nvrtc_adopt(struct cushim_attempt *attempt, unsigned gpu_arch, struct cushim_nvrtc *nvrtc);

/* Searches anew at each call. That is quick once NVRTC is in the process, and leaves cushim no state to keep. */
cushim_status cushim_nvrtc_find(const char *call, unsigned gpu_arch, struct cushim_nvrtc *nvrtc);
