/* Devices, their attributes and peer access. */
#include "../scene.h"

/* Those that tell one Hopper board, host or driver release from another. */
static bool varies(int attribute)
{
    static const int varying[] = {13, 16, 17, 32,  33,  34,  36,  37,  38,  40,  50, 85,
                                  86, 87, 88, 100, 108, 110, 113, 116, 117, 118, 124};
    for (size_t i = 0; i < COUNT(varying); i++)
        if (varying[i] == attribute)
            return true;
    return false;
}

static void see_attributes(int first, int last)
{
    for (int attribute = first; attribute <= last; attribute++)
        if (!varies(attribute)) {
            note(" #%d", attribute);
            GET(int, cuDeviceGetAttribute(&out, (CUdevice_attribute)attribute, 0));
        }
}

CASE(ordinals)
{
    GET(int, cuDeviceGetCount(&out));
    GET(CUdevice, cuDeviceGet(&out, 0));
    SEE(cuDeviceGet(OUT(CUdevice), 1));
    SEE(cuDeviceGet(OUT(CUdevice), -1));
    SEE(cuDeviceGet(OUT(CUdevice), INT_MAX));
}

CASE(null_outputs)
{
    SEE(cuDeviceGetCount(NULL));
    SEE(cuDeviceGet(NULL, 0));
    SEE(cuDeviceGet(NULL, 1));
    SEE(cuDeviceGetName(NULL, 10, 0));
    SEE(cuDeviceTotalMem(NULL, 0));
    SEE(cuDeviceGetUuid(NULL, 0));
    SEE(cuDeviceGetAttribute(NULL, 1, 0));
    SEE(cuDeviceGetAttribute(NULL, 1, 1));
}

CASE(queries_of_a_missing_device)
{
    char text[64];
    for (CUdevice missing = -1; missing <= 1; missing += 2) {
        SEE(cuDeviceGetName(text, sizeof text, missing));
        SEE(cuDeviceTotalMem(OUT(size_t), missing));
        SEE(cuDeviceGetUuid(OUT(CUuuid), missing));
        SEE(cuDeviceGetAttribute(OUT(int), 1, missing));
        SEE(cuDeviceGetPCIBusId(text, sizeof text, missing));
        SEE(cuDeviceComputeCapability(OUT(int), OUT(int), missing));
        SEE(cuDeviceGetProperties(OUT(CUdevprop), missing));
    }
}

CASE(name_in_a_short_buffer)
{
    char name[16] = "xxxxxxxxxxxxxxx";
    SEE(cuDeviceGetName(name, 4, 0));
    VALUE(strlen(name));
    VALUE(name[4] == 'x');
    SEE(cuDeviceGetName(name, 1, 0));
    VALUE(strlen(name));
}

CASE(uuid_is_stable)
{
    CUuuid first = {0}, second = {0};
    SEE(cuDeviceGetUuid(&first, 0));
    SEE(cuDeviceGetUuid(&second, 0));
    VALUE(memcmp(&first, &second, sizeof first) == 0);
    VALUE(memcmp(&first, OUT(CUuuid), sizeof first) == 0);
}

CASE(total_memory_agrees_with_the_context)
{
    size_t total = 0, available = 0, in_context = 0;
    SEE(cuDeviceTotalMem(&total, 0));
    SEE(cuMemGetInfo(&available, &in_context));
    VALUE(total == in_context);
    VALUE(available <= total);
}

CASE(launch_limit_attributes)
{
    see_attributes(1, 12);
}

CASE(basic_attributes)
{
    see_attributes(13, 41);
}

CASE(texture_and_surface_attributes)
{
    see_attributes(42, 74);
}

CASE(architecture_attributes)
{
    see_attributes(75, 101);
}

CASE(feature_attributes)
{
    see_attributes(102, 127);
}

CASE(attribute_out_of_range)
{
    see_attributes(-1, 0);
    see_attributes(BAD_ENUM, BAD_ENUM);
    SEE(cuDeviceGetAttribute(OUT(int), BAD_ENUM, 1));
}

CASE(compute_capability)
{
    GET(int, cuDeviceComputeCapability(&out, OUT(int), 0));
    GET(int, cuDeviceComputeCapability(OUT(int), &out, 0));
    SEE(cuDeviceComputeCapability(NULL, NULL, 0));
}

CASE(legacy_properties)
{
    CUdevprop p = {0};
    SEE(cuDeviceGetProperties(&p, 0));
    VALUE(p.maxThreadsPerBlock);
    VALUE(p.maxGridSize[1]);
    VALUE(p.sharedMemPerBlock);
    VALUE(p.SIMDWidth);
    VALUE(p.textureAlign);
    SEE(cuDeviceGetProperties(NULL, 0));
}

CASE(bus_id_round_trip)
{
    char id[32] = "";
    SEE(cuDeviceGetPCIBusId(id, sizeof id, 0));
    VALUE(strlen(id));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, id));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, id + 5));
    SEE(cuDeviceGetByPCIBusId(NULL, id));
}

CASE(bus_id_in_a_short_buffer)
{
    char id[32] = "";
    SEE(cuDeviceGetPCIBusId(id, 5, 0));
    VALUE(strlen(id));
    SEE(cuDeviceGetPCIBusId(id, 0, 0));
    SEE(cuDeviceGetPCIBusId(id, -1, 0));
    SEE(cuDeviceGetPCIBusId(NULL, 32, 0));
}

CASE(bus_id_of_nothing)
{
    SEE(cuDeviceGetByPCIBusId(OUT(CUdevice), "7fff:fe:1f.0"));
    SEE(cuDeviceGetByPCIBusId(OUT(CUdevice), "words"));
    SEE(cuDeviceGetByPCIBusId(OUT(CUdevice), ""));
    SEE(cuDeviceGetByPCIBusId(OUT(CUdevice), NULL));
}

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
