/* Peer access between devices and between contexts. */
#include "../../scene.h"

CASE(peer_query)
{
    GET(int, cuDeviceCanAccessPeer(&out, 0, 0));
    SEE(cuDeviceCanAccessPeer(OUT(int), 0, 1));
    SEE(cuDeviceCanAccessPeer(OUT(int), 1, 0));
    SEE(cuDeviceCanAccessPeer(OUT(int), 0, -1));
    SEE(cuDeviceCanAccessPeer(NULL, 0, 0));
}

CASE(peer_attributes)
{
    GET(int, cuDeviceGetP2PAttribute(&out, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    SEE(cuDeviceGetP2PAttribute(OUT(int), 1, 0, 1));
    SEE(cuDeviceGetP2PAttribute(OUT(int), BAD_ENUM, 0, 0));
    SEE(cuDeviceGetP2PAttribute(NULL, 1, 0, 0));
}

CASE(peer_access_to_itself)
{
    SEE(cuCtxEnablePeerAccess(current_context(), 0));
    SEE(cuCtxEnablePeerAccess(current_context(), 1));
    SEE(cuCtxDisablePeerAccess(current_context()));
}

CASE(peer_access_to_null)
{
    SEE(cuCtxEnablePeerAccess(NULL, 0));
    SEE(cuCtxEnablePeerAccess(NULL, 1));
    SEE(cuCtxDisablePeerAccess(NULL));
}

CASE_ALONE(peer_access_between_contexts_of_one_device)
{
    CUcontext primary = current_context();
    new_context();
    SEE(cuCtxDisablePeerAccess(primary));
    SEE(cuCtxEnablePeerAccess(primary, 1));
    SEE(cuCtxEnablePeerAccess(primary, 0));
    SEE(cuCtxEnablePeerAccess(primary, 0));
    SEE(cuCtxDisablePeerAccess(primary));
}

CASE(peer_of_itself)
{
    GET(int, cuDeviceCanAccessPeer(&out, 0, 0));
    GET(int, cuDeviceGetP2PAttribute(&out, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    SEE(cuCtxEnablePeerAccess(current_context(), 0));
    SEE(cuCtxDisablePeerAccess(current_context()));
}

CASE(peer_that_is_missing)
{
    GET(int, cuDeviceCanAccessPeer(&out, -1, 0));
    GET(int, cuDeviceGetP2PAttribute(&out, 1, 0, 5));
    SEE(cuCtxEnablePeerAccess(NULL, 0));
    SEE(cuCtxEnablePeerAccess(current_context(), 1));
}
