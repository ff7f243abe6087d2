#include "api/compile/nvrtc.h"

#include <stdio.h>

#include "os/driver_files.h"

enum {
    MOST_ARCHITECTURES = 256
};

static struct cushim_nvrtc_output output_of(void *library, const char *size, const char *get)
{
    return (struct cushim_nvrtc_output){(int (*)(nvrtc_program, size_t *))cushim_library_function(library, size),
                                        (int (*)(nvrtc_program, char *))cushim_library_function(library, get)};
}

static bool resolve(void *library, struct cushim_nvrtc *nvrtc)
{
    *nvrtc = (struct cushim_nvrtc){
        .library = library,
        .create = (int (*)(nvrtc_program *, const char *, const char *, int, const char *const *,
                           const char *const *))cushim_library_function(library, "nvrtcCreateProgram"),
        .compile =
            (int (*)(nvrtc_program, int, const char *const *))cushim_library_function(library, "nvrtcCompileProgram"),
        .destroy = (int (*)(nvrtc_program *))cushim_library_function(library, "nvrtcDestroyProgram"),
        .result_name = (const char *(*)(int))cushim_library_function(library, "nvrtcGetErrorString"),
        .log = output_of(library, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog"),
        .ptx = output_of(library, "nvrtcGetPTXSize", "nvrtcGetPTX"),
        .cubin = output_of(library, "nvrtcGetCUBINSize", "nvrtcGetCUBIN"),
    };
    int (*version)(int *, int *) = (int (*)(int *, int *))cushim_library_function(library, "nvrtcVersion");
    return nvrtc->create && nvrtc->compile && nvrtc->destroy && nvrtc->result_name && nvrtc->log.size &&
           nvrtc->log.get && nvrtc->ptx.size && nvrtc->ptx.get && nvrtc->cubin.size && nvrtc->cubin.get && version &&
           version(&nvrtc->major, &nvrtc->minor) == NVRTC_OK && nvrtc->major > 0;
}

/* False if the library cannot list what it compiles for. */
static bool choose_arch(struct cushim_nvrtc *nvrtc, unsigned gpu_arch)
{
    int (*get_count)(int *) = (int (*)(int *))cushim_library_function(nvrtc->library, "nvrtcGetNumSupportedArchs");
    int (*get_all)(int *) = (int (*)(int *))cushim_library_function(nvrtc->library, "nvrtcGetSupportedArchs");
    int count = 0, known[MOST_ARCHITECTURES];
    if (!get_count || !get_all || get_count(&count) != NVRTC_OK || count > MOST_ARCHITECTURES ||
        get_all(known) != NVRTC_OK)
        return false;
    for (int i = 0; i < count; i++)
        if ((unsigned)known[i] <= gpu_arch && (unsigned)known[i] > nvrtc->arch)
            nvrtc->arch = (unsigned)known[i];
    return true;
}

bool cushim_nvrtc_adopt(struct cushim_attempt *attempt, unsigned gpu_arch, struct cushim_nvrtc *nvrtc)
{
    if (!resolve(attempt->library, nvrtc) || !choose_arch(nvrtc, gpu_arch)) {
        cushim_attempt_explain(attempt, "is not NVRTC 11.2 or later", NULL);
        cushim_library_close(attempt->library);
        return false;
    }
    /* A real NVRTC is never closed, because the host or the driver may have come to rely on it. */
    if (nvrtc->arch == 0) {
        snprintf(attempt->reason, sizeof attempt->reason, "is NVRTC %d.%d, which is too new to compile for sm_%u",
                 nvrtc->major, nvrtc->minor, gpu_arch);
        return false;
    }
    cushim_nvrtc_pin_builtins(nvrtc->library, nvrtc->major, nvrtc->minor);
    return true;
}
