/* Which GPUs and contexts can reach each other. */
#include "mock/device/capture_rules.h"

CUresult cushim_mock_cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    ARGUMENT(can);
    DEVICE(device);
    DEVICE(peer);
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device,
                                             CUdevice peer)
{
    ARGUMENT(value);
    REQUIRE(cushim_mock_device(device) && cushim_mock_device(peer) && device != peer, CUDA_ERROR_INVALID_DEVICE);
    ARGUMENT(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
             attribute <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
    *value = attribute != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxEnablePeerAccess(CUcontext handle, unsigned flags)
{
    struct context *context, *peer;
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_context(handle, &peer));
    ARGUMENT(flags == 0);
    REQUIRE(peer->device != context->device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    REQUIRE(!cushim_mock_list_has(&context->peers, peer), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    ALLOCATED(cushim_mock_list_add(&context->peers, peer));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxDisablePeerAccess(CUcontext handle)
{
    struct context *context, *peer;
    TRY(cushim_mock_begin_unsafe_call(&context));
    TRY(cushim_mock_context(handle, &peer));
    REQUIRE(cushim_mock_list_remove(&context->peers, peer), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    return CUDA_SUCCESS;
}
