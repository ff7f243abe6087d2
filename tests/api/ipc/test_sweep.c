/* Each way of sharing, with each of its driver calls failed in turn. */
#include <fcntl.h>
#include <unistd.h>

#include "api/pool/pools.h"
#include "api/sweep.h"
#include "objects.h"

enum {
    SIZE = 2 * MIB,
    BYTE = 0x5a,
    /* Device memory, shareable memory, and two buffers of one pool. */
    EXPORTS = 4,
    IMPORTS = 2 * EXPORTS
};

static cushim_status check_last_byte(const cushim_buffer *buffer)
{
    unsigned char byte = 0;
    cushim_status status = cushim_buffer_read(buffer, cushim_buffer_size(buffer) - 1, &byte, 1, NULL);
    if (status == CUSHIM_OK)
        assert_int_equal(byte, BYTE);
    return status;
}

static cushim_status share_with_self(void *kind)
{
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL, *wrapper = NULL, *import = NULL;
    cushim_event *event = NULL, *event_import = NULL;
    cushim_ipc_handle handle = {0}, event_handle;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_buffer_create(device, *(cushim_memory_kind *)kind, SIZE, &buffer));
    STEP(cushim_buffer_write(buffer, SIZE - 1, &(unsigned char){BYTE}, 1, NULL));
    STEP(cushim_buffer_export(buffer, &handle));
    STEP(cushim_buffer_import(device, &handle, 0, &import));
    STEP(check_last_byte(import));
    if (!handle.has_fd) {
        STEP(cushim_buffer_wrap(device, cushim_buffer_address(buffer), 1, &wrapper));
        STEP(cushim_buffer_export(wrapper, &handle));
        STEP(cushim_buffer_export(wrapper, &handle));
    }
    STEP(cushim_event_create(device, CUSHIM_EVENT_SHAREABLE, &event));
    STEP(cushim_event_export(event, &event_handle));
    STEP(cushim_event_import(device, &event_handle, &event_import));
    cushim_ipc_close(&handle);
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_buffer_destroy(wrapper));
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_event_destroy(event));
    CLEAN_UP(cushim_buffer_destroy(import));
    CLEAN_UP(cushim_event_destroy(event_import));
    return status;
}

static cushim_status export_shareable_memory_as_the_hosts(void *unused)
{
    (void)unused;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL, *wrapper = NULL;
    cushim_ipc_handle handle = {0};
    STEP(cushim_device_open(0, &device));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_SHAREABLE, SIZE, &buffer));
    STEP(cushim_buffer_wrap(device, cushim_buffer_address(buffer), SIZE, &wrapper));
    STEP(cushim_buffer_export(wrapper, &handle));
    assert_int_equal(handle.has_fd, status == CUSHIM_OK);
    cushim_ipc_close(&handle);
    CLEAN_UP(cushim_buffer_destroy(wrapper));
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

static cushim_status share_a_pool_with_self(void *unused)
{
    (void)unused;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_pool *pool = NULL;
    cushim_buffer *buffer = NULL, *wrapper = NULL, *imports[2] = {0};
    cushim_ipc_handle handles[2] = {0};
    STEP(cushim_device_open(0, &device));
    STEP(cushim_pool_create(device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
    STEP(cushim_buffer_create_async(pool, SIZE, NULL, &buffer));
    STEP(cushim_buffer_write(buffer, SIZE - 1, &(unsigned char){BYTE}, 1, NULL));
    STEP(cushim_buffer_wrap(device, cushim_buffer_address(buffer), SIZE, &wrapper));
    for (size_t i = 0; i < 2; i++) {
        STEP(cushim_buffer_export(i ? wrapper : buffer, &handles[i]));
        STEP(cushim_buffer_import(device, &handles[i], 0, &imports[i]));
        STEP(check_last_byte(imports[i]));
        cushim_ipc_close(&handles[i]);
    }
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_pool_destroy(pool));
    CLEAN_UP(cushim_buffer_destroy(imports[1]));
    CLEAN_UP(cushim_buffer_destroy(wrapper));
    CLEAN_UP(cushim_buffer_destroy_async(buffer, NULL));
    CLEAN_UP(cushim_buffer_destroy(imports[0]));
    return status;
}

DEFINE_TEST(exporting)
{
    sweep(share_with_self, &(cushim_memory_kind){CUSHIM_MEMORY_DEVICE});
    sweep(share_with_self, &(cushim_memory_kind){CUSHIM_MEMORY_SHAREABLE});
    sweep(export_shareable_memory_as_the_hosts, NULL);
    sweep(share_a_pool_with_self, NULL);
}

struct exports {
    cushim_ipc_handle memory[EXPORTS], event;
};

static void export_everything(int socket)
{
    cushim_pool *pool = new_pool(0, CUSHIM_POOL_SHAREABLE);
    cushim_buffer *buffers[EXPORTS] = {
        filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, BYTE), filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, BYTE),
        pooled_buffer(pool, SIZE, BYTE, rig.stream), pooled_buffer(pool, SIZE, BYTE, rig.stream)};
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    cushim_event *event = shareable_event();
    cushim_ipc_handle handle = handle_of_event(event);
    for (size_t i = 0; i < EXPORTS; i++)
        send_buffer(socket, buffers[i]);
    handle_send(socket, &handle);
    await_hang_up(socket);
    for (size_t i = 0; i < EXPORTS; i++)
        assert_ok(cushim_buffer_destroy(buffers[i]));
    assert_ok(cushim_pool_destroy(pool));
    assert_ok(cushim_event_destroy(event));
}

static cushim_status import_everything(void *data)
{
    const struct exports *exports = data;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_buffer *buffers[IMPORTS] = {0};
    cushim_event *event = NULL;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_event_import(device, &exports->event, &event));
    STEP(cushim_event_wait(event, NULL));
    STEP(cushim_event_sync(event, CUSHIM_FOREVER));
    for (size_t i = 0; i < IMPORTS; i++) {
        STEP(cushim_buffer_import(device, &exports->memory[i % EXPORTS], 0, &buffers[i]));
        STEP(check_last_byte(buffers[i]));
    }
    CLEAN_UP(cushim_device_close(device));
    for (size_t i = 0; i < IMPORTS; i++)
        CLEAN_UP(cushim_buffer_destroy(buffers[i]));
    CLEAN_UP(cushim_event_destroy(event));
    assert_int_not_equal(status, CUSHIM_ERROR_PEER_GONE);
    return status;
}

static cushim_status map_everything(void *data)
{
    int fd = ((const struct exports *)data)->memory[1].fd;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_external *external = NULL;
    cushim_buffer *buffer = NULL;
    cushim_image *image = NULL;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_external_import(device, fd, SIZE, 0, &external));
    STEP(cushim_external_reimport(external, fd, SIZE, 0));
    STEP(cushim_external_map(external, MIB, MIB, &buffer));
    STEP(cushim_external_reimport(external, fd, SIZE, 0));
    STEP(cushim_external_map_image(external, 0, &(cushim_image_config){.width = 8, .height = 8, .levels = 2}, &image));
    STEP(check_last_byte(buffer));
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_external_destroy(external));
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_image_destroy(image));
    assert_true(fcntl(fd, F_GETFD) >= 0);
    return status;
}

static void sweep_over_exports(sweep_scenario *scenario)
{
    struct peer exporter = peer_with_rig(export_everything);
    struct exports exports;
    for (size_t i = 0; i < EXPORTS; i++)
        exports.memory[i] = handle_receive(exporter.socket);
    exports.event = handle_receive(exporter.socket);
    sweep(scenario, &exports);
    for (size_t i = 0; i < EXPORTS; i++)
        cushim_ipc_close(&exports.memory[i]);
    peer_finish(exporter);
}

DEFINE_TEST(importing)
{
    sweep_over_exports(import_everything);
}

DEFINE_TEST(external_memory)
{
    sweep_over_exports(map_everything);
}

static cushim_status signal_and_wait(void *unused)
{
    (void)unused;
    int fd = cushim_mock_semaphore_fd(false);
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_semaphore *semaphore = NULL;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_semaphore_import(device, CUSHIM_SEMAPHORE_BINARY, fd, &semaphore));
    STEP(cushim_semaphore_signal(semaphore, 0, NULL));
    STEP(cushim_semaphore_wait(semaphore, 0, NULL));
    STEP(cushim_stream_sync(device, NULL, CUSHIM_FOREVER));
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_semaphore_destroy(semaphore));
    assert_int_equal(close(fd), 0);
    return status;
}

DEFINE_TEST(semaphores)
{
    needs_mock();
    sweep(signal_and_wait, NULL);
}

DEFINE_TEST(closing_an_import_reports_the_drivers_error)
{
    needs_mock();
    struct peer exporter = peer_with_rig(export_everything);
    static const char *const closers[] = {"cuIpcCloseMemHandle", "cuMemUnmap"};
    for (size_t i = 0; i < 2; i++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        cushim_buffer *buffer = imported(&handle, 0);
        cushim_mock_fail(closers[i], 1, CUDA_ERROR_UNKNOWN);
        assert_fails(cushim_buffer_destroy(buffer), CUDA_ERROR_UNKNOWN, closers[i]);
        cushim_ipc_close(&handle);
    }
    peer_finish(exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(exporting),
        TEST(importing),
        TEST(external_memory),
        TEST(semaphores),
        TEST(closing_an_import_reports_the_drivers_error),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
