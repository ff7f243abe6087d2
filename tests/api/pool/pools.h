/* Pools, their buffers and stalled streams, on the rig's device. Each of these asserts that it worked. */
#pragma once

#include "api/kernels.h"

static inline cushim_pool *new_pool(size_t limit, unsigned flags)
{
    cushim_pool *pool;
    assert_ok(cushim_pool_create(rig.device, &(cushim_pool_config){.limit = limit, .flags = flags}, &pool));
    return pool;
}

/* The fill is queued, and not waited for. */
static inline cushim_buffer *pooled_buffer(cushim_pool *pool, size_t size, unsigned char byte, cushim_stream stream)
{
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_create_async(pool, size, stream, &buffer));
    assert_ok(cushim_buffer_fill(buffer, 0, size, byte, stream));
    return buffer;
}

static inline size_t used_of(const cushim_pool *pool)
{
    size_t used;
    assert_ok(cushim_pool_usage(pool, &used, NULL));
    return used;
}

static inline size_t held_by(const cushim_pool *pool)
{
    size_t held;
    assert_ok(cushim_pool_usage(pool, NULL, &held));
    return held;
}

/* A host function. */
static inline void pause_briefly(void *unused)
{
    (void)unused;
    usleep(150000);
}

/* A new stream that does none of its work until it is let go. */
struct stall {
    cushim_stream stream;
    cushim_buffer *gate;
};

static inline struct stall stall_a_stream(void)
{
    struct stall stall = {.gate = zeroed_buffer(CUSHIM_MEMORY_PINNED, 4)};
    assert_ok(cushim_stream_create(rig.device, NULL, &stall.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_raw_ok(cuStreamWaitValue32(stall.stream, cushim_buffer_address(stall.gate), 1, CU_STREAM_WAIT_VALUE_EQ));
    return stall;
}

static inline void let_go(struct stall stall)
{
    assert_int_equal(cushim_stream_sync(rig.device, stall.stream, 0), CUSHIM_ERROR_TIMEOUT);
    *(volatile unsigned *)cushim_buffer_host(stall.gate) = 1;
    assert_ok(cushim_stream_sync(rig.device, stall.stream, CUSHIM_FOREVER));
    assert_ok(cushim_stream_destroy(rig.device, stall.stream));
    assert_ok(cushim_buffer_destroy(stall.gate));
}

static CUresult (*real_attribute)(int *, CUdevice_attribute, CUdevice);

static inline CUresult deny_pools(int *value, CUdevice_attribute attribute, CUdevice device)
{
    CUresult result = real_attribute(value, attribute, device);
    if (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
        *value = 0;
    return result;
}

/* A pool as a GPU without pools would give it. */
static inline cushim_pool *new_plain_pool(size_t limit, unsigned flags)
{
    real_attribute = (__typeof__(real_attribute))cushim_driver_symbol("cuDeviceGetAttribute");
    const cushim_symbol denial[] = {{"cuDeviceGetAttribute", (cushim_function)deny_pools}, {0}};
    assert_ok(cushim_driver_override(denial));
    cushim_pool *pool = new_pool(limit, flags);
    assert_ok(cushim_driver_override(NULL));
    assert_null(cushim_pool_native(pool));
    return pool;
}

/* For a test that runs on both kinds of pool. */
static inline cushim_pool *pool_of_kind(int is_plain, size_t limit, unsigned flags)
{
    return is_plain ? new_plain_pool(limit, flags) : new_pool(limit, flags);
}
