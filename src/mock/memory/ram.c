#include "mock/memory/ram.h"

#include <stdio.h>

#include "mock/base/log.h"
#include "os/ram.h"

/* How many bytes may be touched before the system is asked again. Asking takes a dozen system calls. */
static size_t credit = 2 * RAM_STEP;

CUresult cushim_mock_check_ram(uintptr_t start, size_t extent, size_t size)
{
    size = larger(size, 4 * KIB);
    if (size <= credit) {
        credit -= size;
        return CUDA_SUCCESS;
    }
    size_t spare = cushim_ram_spare(2 * RAM_STEP);
    size_t needed = size <= spare || !start ? size : smaller(size, cushim_ram_absent(start, extent));
    /* A page that has only been read counts as present, yet takes RAM when it is written. So the credit is only a part
     * of what is left. */
    if (needed < spare) {
        credit = smaller((spare - needed) / 4, 256 * MIB);
        return CUDA_SUCCESS;
    }
    char text[256];
    snprintf(text, sizeof text,
             "the mock keeps GPU memory in RAM, and this work needs %zu MiB with %zu MiB to spare: use smaller "
             "buffers, or give the GPU less with memory= in CUSHIM_MOCK",
             round_up(needed, MIB) / MIB, spare / MIB);
    fprintf(stderr, "cushim mock: %s\n", text);
    return cushim_mock_log(CUDA_ERROR_OUT_OF_MEMORY, "%s", text);
}
