#include "mock/code/zstd.h"

#ifdef CUSHIM_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static cushim_code_fault decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size)
{
    size_t size = ZSTD_decompress(out, out_size, in, in_size);
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        return CUSHIM_CODE_NO_MEMORY;
    return size == out_size ? CUSHIM_CODE_OK : CUSHIM_CODE_DAMAGED;
}
#endif

cushim_code_decoder *cushim_mock_zstd_decoder(void)
{
#ifdef CUSHIM_HAVE_ZSTD
    return decode;
#else
    return NULL;
#endif
}
