#include "mock/memory/ram.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* How much may be touched before the next look, which takes a dozen system calls. */
static size_t credit = 2 * RAM_STEP;

static size_t absent_bytes(uintptr_t start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), absent = 0;
    unsigned char present[4096];
    for (uintptr_t at = start / page * page; at < start + size; at += sizeof present * page) {
        size_t pages = smaller(sizeof present, (start + size - at + page - 1) / page);
        if (mincore((void *)at, pages * page, present) != 0)
            return size;
        for (size_t i = 0; i < pages; i++)
            absent += present[i] & 1 ? 0 : page;
    }
    return absent;
}

CUresult cushim_mock_check_ram(uintptr_t start, size_t extent, size_t size)
{
    size = larger(size, 4 * KIB);
    if (size <= credit) {
        credit -= size;
        return CUDA_SUCCESS;
    }
    size_t spare = cushim_mock_spare_ram();
    size_t needed = size <= spare || !start ? size : smaller(size, absent_bytes(start, extent));
    /* A page that has only been read counts as present, yet takes RAM when it is written. So some must be left. */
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
