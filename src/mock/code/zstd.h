/* Decompressing a fatbin's zstd entries, with libzstd. */
#pragma once

#include "image/code.h"

/* NULL where the mock was built without libzstd. */
cushim_code_decoder *cushim_mock_zstd_decoder(void);
