#include "mock/code/zstd.h"

#ifdef CUSHIM_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static cushim_code_fault decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size)
{
    /* An entry holds one frame. Given any padding after it, libzstd would take that for a second, damaged frame. */
    size_t frame_size = ZSTD_findFrameCompressedSize(in, in_size);
    if (ZSTD_isError(frame_size))
        return CUSHIM_CODE_DAMAGED;
    size_t size = ZSTD_decompress(out, out_size, in, frame_size);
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
