/* Decompressing a fatbin's zstd entries, with libzstd. */
#pragma once

#include "image/fatbin.h"

/* NULL if the mock was built without libzstd. */
cushim_code_decoder *cushim_mock_zstd_decoder(void);
