/* The buffers of a shareable pool, in another process. */
#include <fcntl.h>
#include <pthread.h>

#include "api/pool/pools.h"
#include "api/sweep.h"
#include "format.h"
#include "objects.h"

enum {
    SIZE = 1001,
    MANY = 3000
};

static cushim_buffer *send_new(int socket, cushim_pool *pool, size_t size, unsigned char byte)
{
    cushim_buffer *buffer = pooled_buffer(pool, size, byte, rig.stream);
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    send_buffer(socket, buffer);
    return buffer;
}

static cushim_buffer *import_next(int socket)
{
    cushim_ipc_handle handle = handle_receive(socket);
    cushim_buffer *buffer = imported(&handle, 0);
    cushim_ipc_close(&handle);
    return buffer;
}

static void export_a_slice_of_each_kind_of_pool(int socket)
{
    for (int is_plain = 0; is_plain < 2; is_plain++) {
        cushim_pool *pool = pool_of_kind(is_plain, 0, CUSHIM_POOL_SHAREABLE);
        cushim_buffer *whole = pooled_buffer(pool, 3 * MIB, 1, rig.stream), *part;
        assert_ok(cushim_pool_destroy(pool));
        assert_ok(cushim_buffer_slice(whole, 2 * MIB + 3, SIZE, &part));
        fill(part, 2);
        send_buffer(socket, part);
        step_await(socket);
        assert_filled(part, SIZE, 3);
        assert_int_equal(read_word(whole, 2 * MIB / 4), 0x03010101);
        assert_int_equal(read_word(whole, (2 * MIB + 3 + SIZE) / 4), 0x01010101);
        assert_ok(cushim_buffer_destroy_async(part, rig.stream));
        assert_ok(cushim_buffer_destroy_async(whole, rig.stream));
    }
}

DEFINE_TEST(an_import_is_the_exported_range)
{
    struct peer exporter = peer_with_rig(export_a_slice_of_each_kind_of_pool);
    for (int is_plain = 0; is_plain < 2; is_plain++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        cushim_ipc_info info;
        assert_ok(cushim_ipc_describe(&handle, &info));
        assert_int_equal(info.size, SIZE);
        assert_false(info.unguarded);
        assert_int_equal(handle_field(&handle, AT_VERSION, 2), is_plain || rig.driver_version < 11040 ? 1 : 2);
        assert_import_fails(handle, CUSHIM_IMPORT_READ_ONLY, CUSHIM_ERROR_UNSUPPORTED, "read-only");

        cushim_buffer *first = imported(&handle, 0), *second = imported(&handle, 0);
        cushim_ipc_close(&handle);
        cushim_address address = cushim_buffer_address(first);
        assert_int_equal(cushim_buffer_address(second), address);
        assert_filled(first, SIZE, 2);
        assert_ok(cushim_buffer_destroy_async(first, rig.stream));
        fill(second, 3);
        assert_fails(cushim_buffer_export(second, &handle), CUSHIM_ERROR_UNSUPPORTED, "imported memory");
        assert_ok(cushim_buffer_destroy(second));
        assert_false(is_mapped(address));
        step_done(exporter.socket);
    }
    peer_finish(exporter);
}

DEFINE_TEST(only_a_shareable_pool_exports_and_never_as_raw_bytes)
{
    for (int is_plain = 0; is_plain < 2; is_plain++) {
        for (unsigned flags = 0; flags <= CUSHIM_POOL_SHAREABLE; flags++) {
            cushim_pool *pool = pool_of_kind(is_plain, 0, flags);
            cushim_buffer *buffer = pooled_buffer(pool, SIZE, 0, rig.stream);
            unsigned char raw[64];
            if (!flags)
                assert_fails(cushim_buffer_export(buffer, &(cushim_ipc_handle){0}), CUSHIM_ERROR_UNSUPPORTED,
                             "CUSHIM_POOL_SHAREABLE");
            assert_fails(cushim_buffer_export_raw(buffer, raw, &(size_t){0}), CUSHIM_ERROR_UNSUPPORTED, "");
            assert_ok(cushim_buffer_destroy(buffer));
            assert_ok(cushim_pool_destroy(pool));
        }
    }
}

static void export_many(int socket)
{
    static cushim_buffer *buffers[MANY];
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    size_t descriptors = open_descriptors();
    for (size_t i = 0; i < MANY; i++) {
        buffers[i] = send_new(socket, pool, i % 100 ? SIZE : MIB, (unsigned char)i);
        /* Descriptors in flight count against the limit too. */
        if (i % 100 == 0)
            step_await(socket);
    }
    assert_in_range(open_descriptors(), 0, descriptors + 8);
    await_hang_up(socket);
    for (size_t i = 0; i < MANY; i++)
        assert_ok(cushim_buffer_destroy_async(buffers[i], rig.stream));
    assert_ok(cushim_pool_destroy(pool));
}

DEFINE_TEST(thousands_of_imports_hold_a_few_descriptors)
{
    static cushim_buffer *buffers[MANY];
    needs_feature(CUSHIM_FEATURE_POOLS);
    struct peer exporter = peer_with_rig(export_many);
    size_t descriptors = open_descriptors();
    for (size_t i = 0; i < MANY; i++) {
        buffers[i] = import_next(exporter.socket);
        if (i % 100 == 0)
            step_done(exporter.socket);
    }
    assert_in_range(open_descriptors(), 0, descriptors + 8);
    if (!rig.on_gpu)
        assert_int_equal(cushim_mock_calls("cuMemPoolImportFromShareableHandle"), 1);
    for (size_t i = 0; i < MANY; i++) {
        assert_filled(buffers[i], i % 100 ? SIZE : MIB, (unsigned char)i);
        assert_ok(cushim_buffer_destroy(buffers[i]));
    }
    assert_int_equal(open_descriptors(), descriptors);
    peer_finish(exporter);
}

/* Sends a buffer of 9s that stays, one of 1s, and after a step one of 2s in that one's place. */
static void export_free_and_reuse(int socket)
{
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *lasting = send_new(socket, pool, SIZE, 9), *buffer = send_new(socket, pool, SIZE, 1);
    step_await(socket);
    assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));
    buffer = send_new(socket, pool, SIZE, 2);
    await_hang_up(socket);
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_buffer_destroy(lasting));
    assert_ok(cushim_pool_destroy(pool));
}

struct reuse {
    struct peer exporter;
    cushim_ipc_handle lasting, stale, fresh;
};

static struct reuse start_reuse(void)
{
    struct reuse reuse = {.exporter = peer_with_rig(export_free_and_reuse)};
    reuse.lasting = handle_receive(reuse.exporter.socket);
    reuse.stale = handle_receive(reuse.exporter.socket);
    return reuse;
}

static void finish_reuse(struct reuse *reuse)
{
    step_done(reuse->exporter.socket);
    reuse->fresh = handle_receive(reuse->exporter.socket);
}

static void close_handles(struct reuse *reuse)
{
    cushim_ipc_close(&reuse->lasting);
    cushim_ipc_close(&reuse->stale);
    cushim_ipc_close(&reuse->fresh);
}

DEFINE_TEST(a_stale_handle_is_refused_whatever_is_open)
{
    struct reuse reuse = start_reuse();
    cushim_buffer *old = imported(&reuse.stale, 0);
    finish_reuse(&reuse);
    assert_import_fails(reuse.stale, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    cushim_buffer *fresh = imported(&reuse.fresh, 0);
    assert_ok(cushim_buffer_destroy(old));
    assert_filled(fresh, SIZE, 2);
    assert_import_fails(reuse.stale, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    assert_ok(cushim_buffer_destroy(fresh));
    assert_import_fails(reuse.stale, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    close_handles(&reuse);
    peer_finish(reuse.exporter);
}

/* Each buffer takes the place of the one before, but for a gap that the exporter keeps. */
static const struct {
    size_t gap, size;
} successors[] = {{0, 960},  {0, 960},   {0, 4000},    {0, 900},       {960, 960},
                  {0, 4000}, {960, 960}, {0, 5 * MIB}, {MIB, 8 * MIB}, {0, 8}};

static void export_successors(int socket)
{
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    bool trims;
    assert_int_equal(read(socket, &trims, sizeof trims), sizeof trims);
    for (size_t i = 0; i < sizeof successors / sizeof *successors; i++) {
        cushim_buffer *gap = successors[i].gap ? pooled_buffer(pool, successors[i].gap, 0, rig.stream) : NULL;
        cushim_buffer *buffer = send_new(socket, pool, successors[i].size, (unsigned char)(i + 1));
        step_await(socket);
        assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));
        assert_ok(cushim_buffer_destroy_async(gap, rig.stream));
        assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
        if (trims)
            assert_ok(cushim_pool_trim(pool, 0));
    }
    assert_ok(cushim_pool_destroy(pool));
}

DEFINE_TEST(a_stale_import_never_harms_the_import_that_took_its_place)
{
    enum {
        COUNT = sizeof successors / sizeof *successors
    };
    for (int way = 0; way < 4; way++) {
        size_t kept = way % 2 ? COUNT : 1;
        bool trims = way / 2;
        struct peer exporter = peer_with_rig(export_successors);
        assert_int_equal(write(exporter.socket, &trims, sizeof trims), sizeof trims);
        cushim_buffer *buffers[COUNT] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            buffers[i] = import_next(exporter.socket);
            assert_filled(buffers[i], successors[i].size, (unsigned char)(i + 1));
            if (i >= kept) {
                assert_ok(cushim_buffer_destroy(buffers[i - kept]));
                buffers[i - kept] = NULL;
                assert_filled(buffers[i], successors[i].size, (unsigned char)(i + 1));
            }
            step_done(exporter.socket);
        }
        for (size_t i = 0; i < COUNT; i++)
            assert_ok(cushim_buffer_destroy(buffers[i]));
        peer_finish(exporter);
    }
}

/* The mock reads all of an allocation when it exports it. */
#define HUGE_SIZE (rig.on_gpu ? (size_t)6 << 30 : ((size_t)2 << 30) + 1)

/* Only the last byte is touched, since the mock's memory is RAM. */
static void export_huge(int socket)
{
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *buffer, *wrapper;
    assert_ok(cushim_buffer_create_async(pool, HUGE_SIZE, rig.stream, &buffer));
    assert_ok(cushim_buffer_write(buffer, HUGE_SIZE - 1, "x", 1, rig.stream));
    send_buffer(socket, buffer);
    await_hang_up(socket);
    assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));

    CUdeviceptr hosts;
    assert_raw_ok(cuMemAllocFromPoolAsync(&hosts, HUGE_SIZE, cushim_pool_native(pool), rig.stream));
    assert_ok(cushim_buffer_wrap(rig.device, hosts, 8, &wrapper));
    assert_fails(cushim_buffer_export(wrapper, &(cushim_ipc_handle){0}), CUSHIM_ERROR_UNSUPPORTED, "over 2 GiB");
    assert_ok(cushim_buffer_destroy(wrapper));
    assert_raw_ok(cuMemFreeAsync(hosts, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_ok(cushim_pool_destroy(pool));
}

DEFINE_TEST(a_buffer_too_large_for_the_driver_to_share_from_a_pool_is_still_shared)
{
    needs_feature(CUSHIM_FEATURE_POOLS);
    /* A sanitizer takes RAM for every byte that is read. */
    if (getenv("UNDER_A_SANITIZER"))
        skip();
    struct peer exporter = peer_with_rig(export_huge);
    cushim_buffer *buffer = import_next(exporter.socket);
    char last = 0;
    assert_ok(cushim_buffer_read(buffer, HUGE_SIZE - 1, &last, 1, rig.stream));
    assert_int_equal(last, 'x');
    assert_ok(cushim_buffer_destroy(buffer));
    peer_finish(exporter);
}

DEFINE_TEST(an_open_pool_outlives_its_exporter_and_still_refuses_stale_handles)
{
    needs_feature(CUSHIM_FEATURE_POOLS);
    struct reuse reuse = start_reuse();
    cushim_buffer *lasting = imported(&reuse.lasting, 0);
    finish_reuse(&reuse);
    peer_kill(reuse.exporter);
    assert_fails(cushim_ipc_check(&reuse.fresh), CUSHIM_ERROR_PEER_GONE, "has died");
    assert_filled(lasting, SIZE, 9);
    assert_import_fails(reuse.stale, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    cushim_buffer *fresh = imported(&reuse.fresh, 0);
    assert_filled(fresh, SIZE, 2);
    assert_ok(cushim_buffer_destroy(fresh));
    assert_ok(cushim_buffer_destroy(lasting));
    /* The ledger went with the last import, so a stale handle could no longer be told from this one. */
    assert_import_fails(reuse.fresh, 0, CUSHIM_ERROR_PEER_GONE, "has died");
    close_handles(&reuse);
}

static void import_and_write_for_ever(int socket)
{
    cushim_buffer *buffer = import_next(socket);
    fill(buffer, 4);
    step_done(socket);
    for (;;)
        fill(buffer, 4);
}

DEFINE_TEST(the_exporter_carries_on_when_an_importer_is_killed)
{
    struct peer importer = peer_with_rig(import_and_write_for_ever);
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *buffer = send_new(importer.socket, pool, SIZE, 1);
    step_await(importer.socket);
    peer_kill(importer);
    assert_filled(buffer, SIZE, 4);
    assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));
    buffer = pooled_buffer(pool, SIZE, 5, rig.stream);
    assert_int_equal(read_word(buffer, 0), 0x05050505);
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_pool_destroy(pool));
}

static void export_from_pools_that_come_and_go(int socket)
{
    for (unsigned char byte = 1; byte <= 3; byte++) {
        cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
        cushim_buffer *buffer = send_new(socket, pool, SIZE, byte);
        step_await(socket);
        assert_ok(cushim_buffer_destroy(buffer));
        assert_ok(cushim_pool_destroy(pool));
    }
}

DEFINE_TEST(a_new_pool_is_not_mistaken_for_an_old_one_that_is_still_open)
{
    struct peer exporter = peer_with_rig(export_from_pools_that_come_and_go);
    cushim_buffer *buffers[3];
    for (unsigned char i = 0; i < 3; i++) {
        buffers[i] = import_next(exporter.socket);
        assert_filled(buffers[i], SIZE, i + 1);
        step_done(exporter.socket);
    }
    for (size_t i = 0; i < 3; i++)
        assert_ok(cushim_buffer_destroy(buffers[i]));
    peer_finish(exporter);
}

DEFINE_TEST(the_exporter_can_import_its_own_buffer)
{
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *buffer = pooled_buffer(pool, SIZE, 6, rig.stream);
    cushim_ipc_handle handle = handle_of_part(buffer, 1, 8);
    cushim_buffer *own = imported(&handle, 0);
    assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));
    assert_int_equal(read_word(own, 1), 0x06060606);
    assert_ok(cushim_buffer_destroy(own));
    buffer = pooled_buffer(pool, SIZE, 7, rig.stream);
    assert_import_fails(handle, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    cushim_ipc_close(&handle);
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_pool_destroy(pool));
}

DEFINE_TEST(a_wrong_descriptor_or_size_is_refused)
{
    needs_feature(CUSHIM_FEATURE_POOLS);
    struct reuse reuse = start_reuse();
    finish_reuse(&reuse);
    cushim_ipc_handle wrong = handle_with(handle_with(reuse.fresh, AT_ALLOCATION_SIZE, 8, MIB), AT_SIZE, 8, MIB);
    assert_import_fails(wrong, 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    assert_import_fails(handle_with(reuse.fresh, AT_ALLOCATION_SIZE, 8, HUGE_SIZE), 0, CUSHIM_ERROR_UNSUPPORTED,
                        "2 GiB");
    wrong = reuse.fresh;
    wrong.fd = open("/dev/null", O_RDWR);
    assert_import_fails(wrong, 0, CUSHIM_ERROR_BAD_HANDLE, "not GPU memory");
    assert_int_equal(close(wrong.fd), 0);
    wrong.has_fd = 0;
    assert_import_fails(wrong, 0, CUSHIM_ERROR_BAD_HANDLE, "has no descriptor");
    close_handles(&reuse);
    peer_finish(reuse.exporter);
}

DEFINE_TEST(another_gpu_can_import)
{
    needs_two_gpus();
    struct reuse reuse = start_reuse();
    finish_reuse(&reuse);
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *own = pooled_buffer(pool, SIZE, 2, rig.stream);
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    cushim_ipc_handle handles[] = {reuse.fresh, handle_of(own)};
    cushim_device *other;
    assert_ok(cushim_device_open(1, &other));
    for (size_t i = 0; i < 2; i++) {
        cushim_buffer *buffer;
        assert_ok(cushim_buffer_import(other, &handles[i], 0, &buffer));
        assert_filled(buffer, SIZE, 2);
        assert_ok(cushim_buffer_destroy(buffer));
    }
    if (!rig.on_gpu && cushim_pool_native(pool))
        assert_int_equal(cushim_mock_calls("cuMemPoolSetAccess"), 2);
    cushim_ipc_close(&handles[1]);
    assert_ok(cushim_device_close(other));
    assert_ok(cushim_buffer_destroy(own));
    assert_ok(cushim_pool_destroy(pool));
    close_handles(&reuse);
    peer_finish(reuse.exporter);
}

static cushim_status import_and_read(cushim_device *device, const cushim_ipc_handle *handle, unsigned char wanted,
                                     cushim_buffer **buffer)
{
    unsigned char last = 0;
    cushim_status status = cushim_buffer_import(device, handle, 0, buffer);
    STEP(cushim_buffer_read(*buffer, SIZE - 1, &last, 1, NULL));
    if (status == CUSHIM_OK && last != wanted)
        abort();
    return status;
}

static cushim_status import_three_times(void *data)
{
    const struct reuse *reuse = data;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_buffer *buffers[3] = {0};
    STEP(cushim_device_open(0, &device));
    for (size_t i = 0; i < 3; i++)
        STEP(import_and_read(device, i ? &reuse->fresh : &reuse->lasting, i ? 2 : 9, &buffers[i]));
    CLEAN_UP(cushim_device_close(device));
    for (size_t i = 0; i < 3; i++)
        CLEAN_UP(cushim_buffer_destroy(buffers[i]));
    return status;
}

static void *import_repeatedly(void *reuse)
{
    for (int round = 0; round < 20; round++) {
        if (import_three_times(reuse) != CUSHIM_OK)
            return NULL;
    }
    return reuse;
}

DEFINE_TEST(threads_may_open_and_close_one_pool_at_once)
{
    struct reuse reuse = start_reuse();
    finish_reuse(&reuse);
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, import_repeatedly, &reuse), 0);
    size_t passed = 0;
    for (size_t i = 0; i < 4; i++) {
        void *result;
        passed += pthread_join(threads[i], &result) == 0 && result;
    }
    assert_int_equal(passed, 4);
    close_handles(&reuse);
    peer_finish(reuse.exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_import_is_the_exported_range),
        TEST(only_a_shareable_pool_exports_and_never_as_raw_bytes),
        TEST(thousands_of_imports_hold_a_few_descriptors),
        TEST(a_stale_handle_is_refused_whatever_is_open),
        TEST(a_stale_import_never_harms_the_import_that_took_its_place),
        TEST(a_buffer_too_large_for_the_driver_to_share_from_a_pool_is_still_shared),
        TEST(an_open_pool_outlives_its_exporter_and_still_refuses_stale_handles),
        TEST(the_exporter_carries_on_when_an_importer_is_killed),
        TEST(a_new_pool_is_not_mistaken_for_an_old_one_that_is_still_open),
        TEST(the_exporter_can_import_its_own_buffer),
        TEST(a_wrong_descriptor_or_size_is_refused),
        TEST(another_gpu_can_import),
        TEST(threads_may_open_and_close_one_pool_at_once),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
