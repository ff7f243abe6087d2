#include "api/ipc/handle_format.h"

#include <errno.h>
#include <string.h>

#include "api/core/checked.h"
#include "os/descriptor.h"

enum {
    AT_MAGIC = 0,
    AT_VERSION = 4,
    AT_KIND = 6,
    AT_FLAGS = 7,
    AT_OFFSET = 8,
    AT_SIZE = 16,
    AT_ALLOCATION_SIZE = 24,
    AT_UUID = 32,
    AT_BOOT = 48,
    AT_PID = 64,
    AT_PID_NAMESPACE = 68,
    AT_TIME_NAMESPACE = 72,
    AT_PIDFD_INODE = 76,
    AT_START_TIME = 80,
    AT_ALLOCATION_ADDRESS = 88,
    AT_ALLOCATION_ID = 96,
    AT_POOL = 100, /* in version 2, where the id is shorter */
    AT_LEDGER = 104,
    AT_SLOT = 108,
    AT_STAMP = 112,
    AT_RAW = 120,
    AT_CHECKSUM = 184
};
enum {
    FIRST_VERSION = 1,
    POOL_VERSION = 2,
    NEWEST_VERSION = POOL_VERSION,
    FLAG_BY_DESCRIPTOR = 1,
    FLAG_OWNED = 2
};

static const unsigned char magic[4] = {'C', 'U', 'S', 'H'};

static uint64_t load(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

static void store(unsigned char *bytes, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

/* Each step is one-to-one, so damage within any one word always shows. A CRC would cost more than the driver's call. */
static uint64_t checksum(const unsigned char *bytes)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < AT_CHECKSUM; at += 8) {
        sum = (sum ^ load(bytes + at, 8)) * 0x9e3779b97f4a7c15U;
        sum ^= sum >> 32;
        sum *= 0x9e3779b97f4a7c15U;
    }
    return sum;
}

void cushim_handle_fill(cushim_ipc_handle *handle, const unsigned char bytes[CUSHIM_HANDLE_SIZE])
{
    memcpy(handle->bytes, bytes, sizeof handle->bytes);
    handle->fd = -1;
}

cushim_status cushim_handle_take_descriptor(const char *call, cushim_ipc_handle *handle, int fd)
{
    if ((fd = cushim_descriptor_move_up(fd)) < 0)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM, "there is no descriptor for the handle: %s", strerror(errno));
    /* Today's driver has set this already, but does not promise to. */
    cushim_descriptor_close_on_exec(fd);
    handle->fd = fd;
    handle->has_fd = 1;
    return CUSHIM_OK;
}

void cushim_handle_set_range(unsigned char bytes[CUSHIM_HANDLE_SIZE], uint64_t offset, uint64_t size)
{
    store(bytes + AT_OFFSET, 8, offset);
    store(bytes + AT_SIZE, 8, size);
    store(bytes + AT_CHECKSUM, 8, checksum(bytes));
}

void cushim_handle_encode(const struct cushim_handle_fields *fields, unsigned char bytes[CUSHIM_HANDLE_SIZE])
{
    memcpy(bytes + AT_MAGIC, magic, sizeof magic);
    store(bytes + AT_VERSION, 2, fields->pool ? POOL_VERSION : FIRST_VERSION);
    store(bytes + AT_KIND, 1, fields->kind);
    store(bytes + AT_FLAGS, 1, (fields->by_descriptor ? FLAG_BY_DESCRIPTOR : 0) | (fields->owned ? FLAG_OWNED : 0));
    store(bytes + AT_ALLOCATION_SIZE, 8, fields->allocation_size);
    memcpy(bytes + AT_UUID, fields->uuid, sizeof fields->uuid);
    memcpy(bytes + AT_BOOT, fields->exporter.boot, sizeof fields->exporter.boot);
    store(bytes + AT_PID, 4, fields->exporter.pid);
    store(bytes + AT_PID_NAMESPACE, 4, fields->exporter.pid_namespace);
    store(bytes + AT_TIME_NAMESPACE, 4, fields->exporter.time_namespace);
    store(bytes + AT_PIDFD_INODE, 4, fields->exporter.pidfd_inode);
    store(bytes + AT_START_TIME, 8, fields->exporter.start_time);
    store(bytes + AT_ALLOCATION_ADDRESS, 8, fields->allocation_address);
    store(bytes + AT_ALLOCATION_ID, 8, fields->allocation_id);
    if (fields->pool)
        store(bytes + AT_POOL, 4, fields->pool);
    store(bytes + AT_LEDGER, 4, fields->entry.ledger);
    store(bytes + AT_SLOT, 4, fields->entry.slot);
    store(bytes + AT_STAMP, 8, fields->entry.stamp);
    memcpy(bytes + AT_RAW, fields->raw, sizeof fields->raw);
    cushim_handle_set_range(bytes, fields->offset, fields->size);
}

static void read_fields(const unsigned char *bytes, struct cushim_handle_fields *fields)
{
    fields->kind = (cushim_ipc_kind)bytes[AT_KIND];
    fields->by_descriptor = bytes[AT_FLAGS] & FLAG_BY_DESCRIPTOR;
    fields->owned = bytes[AT_FLAGS] & FLAG_OWNED;
    fields->offset = load(bytes + AT_OFFSET, 8);
    fields->size = load(bytes + AT_SIZE, 8);
    fields->allocation_size = load(bytes + AT_ALLOCATION_SIZE, 8);
    memcpy(fields->uuid, bytes + AT_UUID, sizeof fields->uuid);
    memcpy(fields->exporter.boot, bytes + AT_BOOT, sizeof fields->exporter.boot);
    fields->exporter.pid = (uint32_t)load(bytes + AT_PID, 4);
    fields->exporter.pid_namespace = (uint32_t)load(bytes + AT_PID_NAMESPACE, 4);
    fields->exporter.time_namespace = (uint32_t)load(bytes + AT_TIME_NAMESPACE, 4);
    fields->exporter.pidfd_inode = (uint32_t)load(bytes + AT_PIDFD_INODE, 4);
    fields->exporter.start_time = load(bytes + AT_START_TIME, 8);
    fields->allocation_address = load(bytes + AT_ALLOCATION_ADDRESS, 8);
    bool has_pool = load(bytes + AT_VERSION, 2) == POOL_VERSION;
    fields->allocation_id = load(bytes + AT_ALLOCATION_ID, has_pool ? 4 : 8);
    fields->pool = has_pool ? (uint32_t)load(bytes + AT_POOL, 4) : 0;
    fields->entry.ledger = (uint32_t)load(bytes + AT_LEDGER, 4);
    fields->entry.slot = (uint32_t)load(bytes + AT_SLOT, 4);
    fields->entry.stamp = load(bytes + AT_STAMP, 8);
    memcpy(fields->raw, bytes + AT_RAW, sizeof fields->raw);
}

/* A faulty writer puts a correct checksum on wrong fields, so the fields are checked too. */
static const char *impossible_field(const unsigned char *bytes, const struct cushim_handle_fields *fields)
{
    uint64_t version = load(bytes + AT_VERSION, 2);
    if (version < FIRST_VERSION)
        return "version";
    if (version == POOL_VERSION && (fields->pool == 0 || !fields->by_descriptor))
        return "pool";
    if (fields->kind != CUSHIM_IPC_MEMORY && fields->kind != CUSHIM_IPC_EVENT)
        return "kind";
    bool event = fields->kind == CUSHIM_IPC_EVENT;
    if ((bytes[AT_FLAGS] & ~(FLAG_BY_DESCRIPTOR | FLAG_OWNED)) || (event && fields->by_descriptor))
        return "set of flags";
    if (event ? fields->allocation_size != 0 : fields->size == 0)
        return "size";
    if (fields->allocation_size > PTRDIFF_MAX || fields->offset > fields->allocation_size ||
        fields->size > fields->allocation_size - fields->offset)
        return "range";
    if (fields->exporter.pid == 0 || fields->exporter.pid > INT32_MAX)
        return "process id";
    return NULL;
}

static cushim_status check_envelope(const char *call, const unsigned char *bytes)
{
    if (memcmp(bytes + AT_MAGIC, magic, sizeof magic) != 0) {
        if (cushim_all_zero(bytes, CUSHIM_HANDLE_SIZE))
            return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                               "the handle is empty: fill it by an export or by cushim_ipc_receive, and close it last");
        return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                           "the handle is damaged, or is not cushim's: it does not start with \"CUSH\". The driver's "
                           "own 64 bytes go to the _import_raw calls");
    }
    unsigned version = (unsigned)load(bytes + AT_VERSION, 2);
    if (load(bytes + AT_CHECKSUM, 8) != checksum(bytes)) {
        cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                    "the handle is damaged: its checksum is wrong. Pass on all %d bytes unchanged", CUSHIM_HANDLE_SIZE);
        if (version > NEWEST_VERSION)
            cushim_fail_append(" (it claims the newer version %u)", version);
        return CUSHIM_ERROR_BAD_HANDLE;
    }
    if (version > NEWEST_VERSION)
        return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                           "the handle is version %u, newer than the version %d that this cushim reads: update cushim "
                           "in this program",
                           version, NEWEST_VERSION);
    return CUSHIM_OK;
}

cushim_status cushim_handle_decode(const char *call, const cushim_ipc_handle *handle,
                                   struct cushim_handle_fields *fields)
{
    if (!handle)
        return cushim_fail_null(call, "the handle");
    read_fields(handle->bytes, fields);
    cushim_status status = check_envelope(call, handle->bytes);
    if (status != CUSHIM_OK)
        return status;
    const char *field = impossible_field(handle->bytes, fields);
    if (field)
        return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                           "the handle is damaged: it has an impossible %s. Export it again", field);
    if (!cushim_all_zero(handle->reserved, sizeof handle->reserved))
        return cushim_fail_reserved(call, "cushim_ipc_handle");
    return CUSHIM_OK;
}

cushim_status cushim_handle_decode_whole(const char *call, const cushim_ipc_handle *handle,
                                         struct cushim_handle_fields *fields)
{
    cushim_status status = cushim_handle_decode(call, handle, fields);
    if (status != CUSHIM_OK || fields->by_descriptor == (handle->has_fd != 0))
        return status;
    return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE, "%s",
                       fields->by_descriptor
                           ? "the handle is for shareable memory, but has no descriptor: pass it on with "
                             "cushim_ipc_send, since its bytes alone are not enough"
                           : "the handle has a descriptor, but only shareable memory travels with one: copy its bytes "
                             "into a zeroed handle");
}
