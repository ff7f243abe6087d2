/* Listing devices, and their names and attributes. */
#include "../../scene.h"

#define ATTRIBUTE(name) GET(int, cuDeviceGetAttribute(&out, CU_DEVICE_ATTRIBUTE_##name, 0))

/* Whether the attribute differs between Hopper boards, hosts or driver releases. */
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

CASE(queries_of_a_device_far_out_of_range)
{
    char text[64];
    SEE(cuDeviceGetName(text, 64, 9));
    SEE(cuDeviceTotalMem(OUT(size_t), -2));
    SEE(cuDeviceGetUuid(OUT(CUuuid), 9));
    SEE(cuDeviceGetPCIBusId(text, 64, 9));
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

CASE(name_cut_short)
{
    char text[16] = "xxxxxxxxxxxxxxx";
    SEE(cuDeviceGetName(text, 5, 0));
    see_host_bytes(text, 8);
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

CASE(texture_limits)
{
    ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH);
    ATTRIBUTE(MAXIMUM_SURFACE3D_DEPTH);
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT);
    ATTRIBUTE(MAX_PITCH);
}

CASE(multiprocessor_limits)
{
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR);
    ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
}

CASE(attribute_out_of_range)
{
    see_attributes(-1, 0);
    see_attributes(BAD_ENUM, BAD_ENUM);
    SEE(cuDeviceGetAttribute(OUT(int), BAD_ENUM, 1));
}

CASE(attribute_and_device_out_of_range)
{
    GET(int, cuDeviceGetAttribute(&out, 0, 0));
    GET(int, cuDeviceGetAttribute(&out, 500, 7));
    SEE(cuDeviceGetAttribute(NULL, 1, 7));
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

CASE(old_capability_queries)
{
    int minor = 7;
    GET(int, cuDeviceComputeCapability(&out, &minor, 0));
    VALUE(minor);
    CUdevprop properties;
    SEE(cuDeviceGetProperties(&properties, 0));
    VALUE(properties.SIMDWidth);
}

CASE(affinity_support)
{
    GET(int, cuDeviceGetExecAffinitySupport(&out, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    GET(size_t, cuDeviceGetTexture1DLinearMaxWidth(&out, CU_AD_FORMAT_FLOAT, 1, 0));
}

CASE(rare_device_queries)
{
    char luid[8];
    SEE(cuDeviceGetLuid(luid, OUT(unsigned), 0));
    GET(size_t, cuDeviceGetTexture1DLinearMaxWidth(&out, CU_AD_FORMAT_FLOAT, 1, 0));
    GET(int, cuDeviceGetExecAffinitySupport(&out, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    SEE(cuDeviceGraphMemTrim(0));
    SEE(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, OUT(cuuint64_t)));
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

CASE(bus_id_in_a_buffer_that_just_fits)
{
    char text[32];
    SEE(cuDeviceGetPCIBusId(text, 13, 0));
    VALUE(strlen(text));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, text));
}

CASE(bus_id_that_is_wrong)
{
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, "gpu"));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, "00ff:fe:1f.0"));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, ""));
}
