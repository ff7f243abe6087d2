/* The driver's private tables, which the mock lacks. */
#include <stdio.h>
#include <string.h>

#include "mock/base/log.h"

/* The first table that the CUDA runtime asks for. NVRTC asks for another, and manages without. */
static const unsigned char runtime_table[] = {0x6b, 0xd5, 0xfb, 0x6c, 0x5b, 0xf4, 0xe7, 0x4a,
                                              0x89, 0x87, 0xd9, 0x39, 0x12, 0xfd, 0x9d, 0xf9};

CUresult cushim_mock_cuGetExportTable(const void **table, const CUuuid *id)
{
    static const char advice[] = "the CUDA runtime (cudart, <<<>>>, cuBLAS, CuPy, PyTorch) cannot run on the mock, "
                                 "since it needs the driver's private tables: load and launch the kernels with the "
                                 "driver API or cushim, or use a real GPU";
    static bool has_said_so;
    (void)table;
    REQUIRE(id && memcmp(id->bytes, runtime_table, sizeof runtime_table) == 0, CUDA_ERROR_NOT_SUPPORTED);
    if (!has_said_so)
        fprintf(stderr, "cushim mock: %s\n", advice);
    has_said_so = true;
    return cushim_mock_log(CUDA_ERROR_NOT_SUPPORTED, "%s", advice);
}
