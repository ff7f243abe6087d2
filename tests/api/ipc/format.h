/* The handle, as docs/sharing.md gives it. It shares no code with the library, so that a change to the
 * format fails a test. */
#pragma once

#include <cushim/ipc.h>

enum {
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
    AT_PIDFD_INODE = 76,
    AT_START_TIME = 80,
    AT_ALLOCATION_ID = 96,
    AT_POOL = 100, /* in version 2 */
    AT_LEDGER = 104,
    AT_RAW = 120,
    AT_CHECKSUM = 184
};

static inline uint64_t handle_field(const cushim_ipc_handle *handle, size_t at, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | handle->bytes[at + size];
    return value;
}

static inline void handle_put(cushim_ipc_handle *handle, size_t at, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        handle->bytes[at + i] = (unsigned char)value;
}

/* A copy with one field changed, and the checksum to match. */
static inline cushim_ipc_handle handle_with(cushim_ipc_handle handle, size_t at, size_t size, uint64_t value)
{
    handle_put(&handle, at, size, value);
    uint64_t sum = 0;
    for (size_t word = 0; word < AT_CHECKSUM; word += 8) {
        sum = (sum ^ handle_field(&handle, word, 8)) * 0x9e3779b97f4a7c15U;
        sum = (sum ^ sum >> 32) * 0x9e3779b97f4a7c15U;
    }
    handle_put(&handle, AT_CHECKSUM, 8, sum);
    return handle;
}
