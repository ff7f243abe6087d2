/* Copies that name the context of each side. */
#include "../../scene.h"

CASE(peer_copy_within_a_context)
{
    CUcontext context = current_context();
    CUdeviceptr to = device(64), from = device_pattern(64);
    SEE(cuMemcpyPeer(to, context, from, context, 64));
    see_bytes(to, 64);
    SEE(cuMemcpyPeer(to, context, from, context, 65));
    SEE(cuMemcpyPeer(to, context, from, context, 0));
    SEE(cuMemcpyPeer(to, NULL, from, NULL, 64));
    SEE(cuMemcpyPeerAsync(to, context, from, context, 64, new_stream()));
    SEE(cuMemcpyPeer(0, context, from, context, 64));
}

CASE(peer_copy_in_one_context)
{
    CUcontext context = current_context();
    CUdeviceptr target = device(8);
    SEE(cuMemcpyPeer(target, context, device_pattern(8), context, 8));
    see_bytes(target, 8);
    SEE(cuMemcpyPeerAsync(target, context, device(16), context, 9, NULL));
    SEE(cuMemcpyPeer(target, NULL, device(8), NULL, 8));
}

CASE(peer_copy_of_host_memory)
{
    CUcontext context = current_context();
    SEE(cuMemcpyPeer(device(8), context, ADDRESS(pinned(8)), context, 8));
    SEE(cuMemcpyPeer(device(8), context, ADDRESS(pageable(8)), context, 8));
}
