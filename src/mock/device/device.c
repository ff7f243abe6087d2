/* Which GPUs there are, what they are called, and which can reach each other. */
#include <limits.h>
#include <stdio.h>

#include "mock/base/core.h"
#include "mock/graph/graph.h"

enum {
    UUID_TEXT = 41
};

struct device *cushim_mock_device(int ordinal)
{
    return ordinal >= 0 && ordinal < cushim_mock_state.device_count ? &cushim_mock_state.devices[ordinal] : NULL;
}

/* The same in every process, and distinct from the first byte on, since a prefix can name a GPU. */
static CUuuid uuid_of(int physical)
{
    CUuuid uuid;
    memcpy(uuid.bytes, "?cushim mock GPU", sizeof uuid.bytes);
    uuid.bytes[0] = (char)(0x10 + physical);
    return uuid;
}

static bool uuid_starts_with(int physical, const char *prefix, size_t length)
{
    CUuuid uuid = uuid_of(physical);
    char text[UUID_TEXT] = "GPU";
    size_t end = strlen(text);
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        end += (size_t)snprintf(text + end, sizeof text - end, "%s%02x", starts_group ? "-" : "",
                                (unsigned char)uuid.bytes[i]);
    }
    return strncmp(text, prefix, length) == 0;
}

/* The GPU that one item of CUDA_VISIBLE_DEVICES names, or -1. */
static int named_device(const char *item)
{
    if (strncmp(item, "GPU-", 4) != 0) {
        char *end;
        long index = strtol(item, &end, 10);
        return end != item && index >= 0 && index < cushim_mock_state.config.devices ? (int)index : -1;
    }
    int found = -1, matches = 0;
    for (int i = 0; i < cushim_mock_state.config.devices; i++) {
        if (uuid_starts_with(i, item, strcspn(item, ","))) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

static void add_device(int physical)
{
    cushim_mock_state.devices[cushim_mock_state.device_count] =
        (struct device){.ordinal = cushim_mock_state.device_count, .physical = physical};
    cushim_mock_state.device_count++;
}

struct device *cushim_mock_physical_device(int physical)
{
    for (int i = 0; i < cushim_mock_state.device_count; i++) {
        if (cushim_mock_state.devices[i].physical == physical)
            return &cushim_mock_state.devices[i];
    }
    return NULL;
}

CUresult cushim_mock_discover_devices(void)
{
    const char *item = getenv("CUDA_VISIBLE_DEVICES");
    cushim_mock_state.device_count = 0;
    for (int i = 0; !item && i < cushim_mock_state.config.devices; i++)
        add_device(i);
    /* The list ends at the first item that names no GPU. */
    for (int physical; item && (physical = named_device(item)) >= 0;) {
        REQUIRE(!cushim_mock_physical_device(physical), CUDA_ERROR_INVALID_DEVICE);
        add_device(physical);
        item = strchr(item, ',');
        item = item ? item + 1 : NULL;
    }
    return cushim_mock_state.device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cushim_mock_cuDeviceGetCount(int *count)
{
    ARGUMENT(count);
    *count = cushim_mock_state.device_count;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGet(CUdevice *device, int ordinal)
{
    ARGUMENT(device);
    DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetName(char *name, int length, CUdevice device)
{
    ARGUMENT(name && length > 0);
    DEVICE(device);
    snprintf(name, (size_t)length, "NVIDIA Hopper (cushim mock GPU)");
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    ARGUMENT(uuid);
    DEVICE(device);
    *uuid = uuid_of(cushim_mock_device(device)->physical);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    ARGUMENT(bytes);
    DEVICE(device);
    *bytes = cushim_mock_state.config.memory;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    ARGUMENT(major && minor);
    DEVICE(device);
    *major = GPU_ARCH / 10;
    *minor = GPU_ARCH % 10;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetPCIBusId(char *text, int length, CUdevice device)
{
    ARGUMENT(text && length > 0);
    DEVICE(device);
    int bus = cushim_mock_device_attribute(cushim_mock_device(device), CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
    ARGUMENT(snprintf(text, (size_t)length, "0000:%02X:00.0", (unsigned)bus) < length);
    return CUDA_SUCCESS;
}

/* It takes domain:bus:device.function, where the domain or the function may be left out. */
CUresult cushim_mock_cuDeviceGetByPCIBusId(CUdevice *device, const char *text)
{
    ARGUMENT(device && text);
    unsigned long parts[3] = {0};
    int count = 0;
    char *end;
    do {
        parts[0] = parts[1];
        parts[1] = parts[2];
        parts[2] = strtoul(text, &end, 16);
        ARGUMENT(end != text);
        text = end + 1;
    } while (++count < 3 && *end == ':');
    ARGUMENT(count == 3 || (count == 2 && *end == '.'));
    for (int i = 0; i < cushim_mock_state.device_count; i++) {
        unsigned long bus =
            (unsigned long)cushim_mock_device_attribute(cushim_mock_device(i), CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
        if (parts[0] == 0 && parts[1] == bus && parts[2] == 0) {
            *device = i;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cushim_mock_cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice device)
{
    ARGUMENT(supported && type == CU_EXEC_AFFINITY_TYPE_SM_COUNT);
    DEVICE(device);
    *supported = 0;
    return CUDA_SUCCESS;
}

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
