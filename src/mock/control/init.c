/* Initialising the driver. */
#include <errno.h>
#include <stdio.h>

#include "mock/base/log.h"
#include "mock/base/state.h"
#include "mock/code/body.h"
#include "mock/control/process.h"
#include "mock/device/device.h"
#include "os/descriptor.h"

/* The mock opens no device files, but a program that is short of descriptors must fail here as it would on a GPU. */
static CUresult open_device_files(void)
{
    enum {
        ENOUGH_TO_RECOVER = 6,
        ENOUGH_TO_SEARCH = 8,
        ENOUGH = 13
    };
    int left = cushim_descriptors_left(ENOUGH);
    if (left < ENOUGH_TO_RECOVER)
        cushim_mock_state.phase = PHASE_RUINED;
    REQUIRE(cushim_mock_state.phase != PHASE_RUINED, CUDA_ERROR_OPERATING_SYSTEM);
    if (left == ENOUGH)
        return CUDA_SUCCESS;
    errno = EMFILE;
    return left < ENOUGH_TO_SEARCH ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_NO_DEVICE;
}

CUresult cushim_mock_cuInit(unsigned flags)
{
    REQUIRE(cushim_mock_state.phase != PHASE_FORKED, CUDA_ERROR_NOT_INITIALIZED);
    REQUIRE(cushim_mock_state.phase != PHASE_EXITED, CUDA_ERROR_DEINITIALIZED);
    ARGUMENT(flags == 0);
    if (cushim_mock_state.config_error[0] || !cushim_mock_load_body_library()) {
        fprintf(stderr, "%s\n", cushim_mock_state.config_error);
        return cushim_mock_log(CUDA_ERROR_INVALID_VALUE, "%s", cushim_mock_state.config_error);
    }
    if (cushim_mock_state.phase == PHASE_READY)
        return CUDA_SUCCESS;
    TRY(open_device_files());
    TRY(cushim_mock_discover_devices());
    cushim_mock_state.phase = PHASE_READY;
    cushim_mock_shut_down_at_exit();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDriverGetVersion(int *version)
{
    ARGUMENT(version);
    *version = cushim_mock_state.config.driver_version;
    return CUDA_SUCCESS;
}
