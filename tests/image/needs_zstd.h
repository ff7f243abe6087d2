/* For tests that load a fatbin that is compressed with zstd. */
#pragma once

#include "api/kernels.h"

/* Skips the test if the driver is a mock that was built without libzstd. */
static inline void needs_zstd(void)
{
    cushim_device *device;
    cushim_module *module;
    assert_ok(cushim_device_open(0, &device));
    bool lacking = cushim_module_load_file(device, fixture_path("zstd.fatbin"), &module) != CUSHIM_OK &&
                   strstr(cushim_error_message(), "this mock was built without libzstd");
    assert_ok(cushim_module_destroy(module));
    assert_ok(cushim_device_close(device));
    if (lacking)
        skip();
}
