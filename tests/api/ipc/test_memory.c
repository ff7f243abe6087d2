/* Memory shared with another process. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "format.h"
#include "objects.h"

enum {
    OFFSET = 2 * MIB + 3,
    SIZE = 1001,
    WHOLE = 3 * MIB,
    THREADS = 8
};

/* The part that is sent holds 2, and the rest 1. In the end the part must hold 3. */
static void export_a_part(int socket, cushim_buffer *whole, cushim_ipc_handle handle)
{
    cushim_buffer *before, *part, *after;
    assert_ok(cushim_buffer_slice(whole, 0, OFFSET, &before));
    assert_ok(cushim_buffer_slice(whole, OFFSET, SIZE, &part));
    assert_ok(cushim_buffer_slice(whole, OFFSET + SIZE, 100, &after));
    assert_ok(cushim_buffer_destroy(whole));
    fill(part, 2);
    handle_send(socket, &handle);
    step_await(socket);
    assert_filled(before, OFFSET, 1);
    assert_filled(part, SIZE, 3);
    assert_filled(after, 100, 1);
    assert_ok(cushim_buffer_destroy(before));
    assert_ok(cushim_buffer_destroy(part));
    assert_ok(cushim_buffer_destroy(after));
}

static void export_parts_of_each_kind(int socket)
{
    cushim_buffer *whole = filled_buffer(CUSHIM_MEMORY_DEVICE, WHOLE, 1), *wrapper;
    export_a_part(socket, whole, handle_of_part(whole, OFFSET, SIZE));
    whole = filled_buffer(CUSHIM_MEMORY_SHAREABLE, WHOLE, 1);
    export_a_part(socket, whole, handle_of_part(whole, OFFSET, SIZE));

    whole = filled_buffer(CUSHIM_MEMORY_DEVICE, WHOLE, 1);
    assert_ok(cushim_buffer_wrap(rig.device, cushim_buffer_address(whole) + MIB, 2 * MIB, &wrapper));
    cushim_ipc_handle handle = handle_of_part(wrapper, OFFSET - MIB, SIZE);
    assert_ok(cushim_buffer_destroy(wrapper));
    export_a_part(socket, whole, handle);
}

DEFINE_TEST(an_import_is_the_exported_range_and_the_last_destroy_unmaps_it)
{
    cushim_device_info gpu;
    assert_ok(cushim_device_describe(0, &gpu));
    struct peer exporter = peer_with_rig(export_parts_of_each_kind);
    for (int kind = 0; kind < 3; kind++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        cushim_ipc_info info;
        assert_ok(cushim_ipc_describe(&handle, &info));
        assert_int_equal(info.kind, CUSHIM_IPC_MEMORY);
        assert_int_equal(info.size, SIZE);
        assert_memory_equal(info.uuid, gpu.uuid, sizeof info.uuid);

        cushim_buffer *first = imported(&handle, 0), *second = imported(&handle, 0);
        cushim_ipc_close(&handle);
        assert_filled(first, SIZE, 2);
        assert_ok(cushim_buffer_destroy(first));
        fill(second, 3);
        assert_fails(cushim_buffer_export(second, &handle), CUSHIM_ERROR_UNSUPPORTED, "imported memory");
        cushim_address address = cushim_buffer_address(second);
        assert_true(is_mapped(address));
        assert_ok(cushim_buffer_destroy(second));
        assert_false(is_mapped(address));
        step_done(exporter.socket);
    }
    peer_finish(exporter);
}

static void export_both_kinds(int socket)
{
    cushim_buffer *device = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 4);
    cushim_buffer *shareable = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 4);
    send_buffer(socket, device);
    send_buffer(socket, shareable);
    await_hang_up(socket);
    assert_filled(shareable, SIZE, 4);
    assert_ok(cushim_buffer_destroy(device));
    assert_ok(cushim_buffer_destroy(shareable));
}

static void *import_repeatedly(void *handle)
{
    for (int round = 0; round < 20; round++) {
        cushim_buffer *buffer;
        unsigned char last = 0;
        if (cushim_buffer_import(rig.device, handle, 0, &buffer) != CUSHIM_OK ||
            cushim_buffer_read(buffer, SIZE - 1, &last, 1, NULL) != CUSHIM_OK ||
            cushim_buffer_destroy(buffer) != CUSHIM_OK || last != 4)
            return NULL;
    }
    return handle;
}

DEFINE_TEST(threads_may_import_one_handle_at_once)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_buffer *own = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 4);
    cushim_ipc_handle handles[3] = {handle_of(own)};
    handles[1] = handle_receive(exporter.socket);
    handles[2] = handle_receive(exporter.socket);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, import_repeatedly, &handles[(i + 1) % 3]), 0);
    int failed = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        failed += pthread_join(threads[i], &result) != 0 || !result;
    }
    assert_int_equal(failed, 0);
    cushim_ipc_close(&handles[2]);
    assert_ok(cushim_buffer_destroy(own));
    peer_finish(exporter);
}

/* The driver treats an allocation that shares a block, and one that has its own, differently. */
static const size_t reused_sizes[] = {SIZE, 4 * MIB};

static void export_free_and_export_again(int socket)
{
    cushim_buffer *neighbour = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 9);
    for (size_t i = 0; i < 2; i++) {
        for (unsigned char byte = 1; byte <= 2; byte++) {
            cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_DEVICE, reused_sizes[i], byte);
            send_buffer(socket, buffer);
            step_await(socket);
            assert_ok(cushim_buffer_destroy(buffer));
        }
    }
    assert_ok(cushim_buffer_destroy(neighbour));
}

DEFINE_TEST(memory_freed_and_made_again_is_not_mistaken_for_the_old)
{
    struct peer exporter = peer_with_rig(export_free_and_export_again);
    for (size_t i = 0; i < 2; i++) {
        cushim_ipc_handle stale = handle_receive(exporter.socket);
        cushim_buffer *old = imported(&stale, 0);
        step_done(exporter.socket);
        cushim_ipc_handle fresh = handle_receive(exporter.socket);
        cushim_buffer *buffer = imported(&fresh, 0);
        assert_filled(buffer, reused_sizes[i], 2);
        assert_import_fails(stale, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed the memory");
        assert_ok(cushim_buffer_destroy(old));
        assert_ok(cushim_buffer_destroy(buffer));
        step_done(exporter.socket);
    }
    peer_finish(exporter);
}

DEFINE_TEST(only_shareable_memory_outlives_its_exporter)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_ipc_handle device = handle_receive(exporter.socket), shareable = handle_receive(exporter.socket);
    cushim_buffer *held = imported(&device, 0), *early = imported(&shareable, 0);
    peer_kill_unreaped(exporter);
    assert_import_fails(device, 0, CUSHIM_ERROR_PEER_GONE, "has died");
    assert_ok(cushim_buffer_destroy(held));
    peer_kill(exporter);
    assert_import_fails(device, 0, CUSHIM_ERROR_PEER_GONE, "has died");
    assert_fails(cushim_ipc_check(&shareable), CUSHIM_ERROR_PEER_GONE, "has died");

    cushim_buffer *late = imported(&shareable, 0);
    cushim_ipc_close(&shareable);
    assert_filled(late, SIZE, 4);
    fill(late, 5);
    assert_filled(early, SIZE, 5);
    assert_ok(cushim_buffer_destroy(early));
    assert_ok(cushim_buffer_destroy(late));
}

DEFINE_TEST(only_shareable_memory_can_be_read_only)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    assert_import_fails(handle_receive(exporter.socket), CUSHIM_IMPORT_READ_ONLY, CUSHIM_ERROR_UNSUPPORTED,
                        "CUSHIM_MEMORY_SHAREABLE");
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    cushim_buffer *buffer = imported(&handle, CUSHIM_IMPORT_READ_ONLY);
    assert_filled(buffer, SIZE, 4);
    assert_refused(cushim_buffer_fill(buffer, 0, 1, 0, rig.stream), "read-only");
    assert_ok(cushim_buffer_fill(buffer, 0, 0, 0, rig.stream));
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(rig.device)));
    CUresult result = cuMemsetD8(cushim_buffer_address(buffer), 0, 1);
    assert_raw_ok(cuCtxPopCurrent(NULL));
    assert_int_not_equal(result, CUDA_SUCCESS);
    assert_ok(cushim_buffer_destroy(buffer));
    cushim_ipc_close(&handle);
    peer_finish(exporter);
}

DEFINE_TEST(each_wrong_handle_has_its_own_error)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_ipc_handle device = handle_receive(exporter.socket), shareable = handle_receive(exporter.socket);
    assert_import_fails((cushim_ipc_handle){0}, 0, CUSHIM_ERROR_BAD_HANDLE, "empty");
    assert_import_fails(handle_with(device, AT_VERSION, 2, 3), 0, CUSHIM_ERROR_BAD_HANDLE, "newer");
    assert_import_fails(handle_with(device, AT_BOOT, 8, 1), 0, CUSHIM_ERROR_BAD_HANDLE, "another host");
    cushim_ipc_handle unknown = device;
    memset(unknown.bytes + AT_RAW, 0, CU_IPC_HANDLE_SIZE);
    assert_import_fails(handle_with(unknown, AT_UUID, 4, 0x78563412), 0, CUSHIM_ERROR_BAD_HANDLE, "GPU-12345678");
    assert_import_fails(device, 2, CUSHIM_ERROR_ARGUMENT, "flags");
    assert_import_fails(handle_with(handle_with(device, AT_ALLOCATION_SIZE, 8, 8 * MIB), AT_SIZE, 8, 8 * MIB), 0,
                        CUSHIM_ERROR_BAD_HANDLE, "stale");
    assert_import_fails(handle_with(shareable, AT_ALLOCATION_SIZE, 8, 8 * MIB), 0, CUSHIM_ERROR_BAD_HANDLE,
                        "own descriptor");
    cushim_event *event;
    assert_fails(cushim_event_import(rig.device, &device, &event), CUSHIM_ERROR_BAD_HANDLE, "cushim_buffer_import");

    close(shareable.fd);
    assert_import_fails(shareable, 0, CUSHIM_ERROR_BAD_HANDLE, "is closed");
    shareable.fd = open("/dev/null", O_RDWR);
    assert_import_fails(shareable, 0, CUSHIM_ERROR_BAD_HANDLE, "not GPU memory");
    assert_int_equal(close(shareable.fd), 0);
    shareable.has_fd = 0;
    assert_import_fails(shareable, 0, CUSHIM_ERROR_BAD_HANDLE, "has no descriptor");
    peer_finish(exporter);
}

DEFINE_TEST(an_exporter_whose_ledger_is_out_of_reach_is_taken_at_its_word)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_ipc_handle handle = handle_with(handle_receive(exporter.socket), AT_LEDGER, 4, UINT32_MAX);
    cushim_buffer *buffer = imported(&handle, 0);
    assert_filled(buffer, SIZE, 4);
    assert_ok(cushim_buffer_destroy(buffer));
    peer_kill(exporter);
    assert_import_fails(handle, 0, CUSHIM_ERROR_PEER_GONE, "has died");
}

DEFINE_TEST(another_gpu_can_import)
{
    needs_two_gpus();
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_device *other;
    assert_ok(cushim_device_open(1, &other));
    for (int kind = 0; kind < 2; kind++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        cushim_buffer *buffer;
        assert_ok(cushim_buffer_import(other, &handle, 0, &buffer));
        assert_filled(buffer, SIZE, 4);
        assert_ok(cushim_buffer_destroy(buffer));
        cushim_ipc_close(&handle);
    }
    assert_ok(cushim_device_close(other));
    peer_finish(exporter);
}

struct raw_form {
    unsigned char torch[66];
    size_t offset;
};

static void export_raw(int socket)
{
    cushim_buffer *whole = filled_buffer(CUSHIM_MEMORY_DEVICE, WHOLE, 1), *part;
    assert_ok(cushim_buffer_slice(whole, OFFSET, SIZE, &part));
    fill(part, 2);
    static struct raw_form form = {{2, 'c'}, 0};
    assert_ok(cushim_buffer_export_raw(part, form.torch + 2, &form.offset));
    CUipcMemHandle drivers = {{0}};
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(rig.device)));
    assert_raw_ok(cuIpcGetMemHandle(&drivers, cushim_buffer_address(whole)));
    assert_raw_ok(cuCtxPopCurrent(NULL));
    assert_memory_equal(form.torch + 2, &drivers, sizeof drivers);
    assert_int_equal(write(socket, &form, sizeof form), sizeof form);
    await_hang_up(socket);
    assert_ok(cushim_buffer_destroy(part));
    assert_ok(cushim_buffer_destroy(whole));
}

DEFINE_TEST(the_raw_forms_are_the_drivers_and_pytorchs)
{
    struct peer exporter = peer_with_rig(export_raw);
    struct raw_form form;
    assert_int_equal(read(exporter.socket, &form, sizeof form), sizeof form);
    assert_int_equal(form.offset, OFFSET);
    cushim_buffer *buffer;
    for (size_t skipped = 0; skipped <= 2; skipped += 2) {
        assert_ok(cushim_buffer_import_raw(rig.device, form.torch + skipped, 66 - skipped, OFFSET, SIZE, &buffer));
        assert_filled(buffer, SIZE, 2);
        assert_ok(cushim_buffer_destroy(buffer));
    }
    assert_refused(cushim_buffer_import_raw(rig.device, form.torch, 66, WHOLE - 1, 2, &buffer), "leave");
    assert_refused(cushim_buffer_import_raw(rig.device, form.torch, 66, SIZE_MAX, 2, &buffer), "leave");
    assert_refused(cushim_buffer_import_raw(rig.device, form.torch, 66, 0, 0, &buffer), "size is 0");
    assert_fails(cushim_buffer_import_raw(rig.device, form.torch, 65, 0, 1, &buffer), CUSHIM_ERROR_BAD_HANDLE, "65");
    form.torch[1] = 'e';
    assert_fails(cushim_buffer_import_raw(rig.device, form.torch, 66, 0, 1, &buffer), CUSHIM_ERROR_UNSUPPORTED,
                 "expandable");
    memset(form.torch, 0, sizeof form.torch);
    assert_fails(cushim_buffer_import_raw(rig.device, form.torch, 64, 0, 1, &buffer), CUSHIM_ERROR_BAD_HANDLE,
                 "does not know");
    peer_finish(exporter);
}

DEFINE_TEST(a_handle_from_a_gpu_that_is_hidden_is_left_to_the_driver)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    for (int kind = 0; kind < 2; kind++) {
        cushim_ipc_handle handle = handle_with(handle_receive(exporter.socket), AT_UUID, 4, 0x78563412);
        cushim_buffer *buffer = imported(&handle, 0);
        assert_filled(buffer, SIZE, 4);
        assert_ok(cushim_buffer_destroy(buffer));
        cushim_ipc_close(&handle);
    }
    peer_finish(exporter);
}

DEFINE_TEST(an_import_into_a_second_context_is_told_of_the_first)
{
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_ipc_handle handle = handle_receive(exporter.socket), shareable = handle_receive(exporter.socket);
    cushim_buffer *first = imported(&handle, 0), *second;
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = (__typeof__(create))cushim_driver_symbol("cuCtxCreate_v2");
    CUcontext context;
    cushim_device *device;
    assert_raw_ok(create(&context, 0, 0));
    assert_ok(cushim_device_borrow_current(&device));
    assert_fails(cushim_buffer_import(device, &handle, 0, &second), CUSHIM_ERROR_BAD_HANDLE, "another context");
    assert_contains(cushim_error_message(), "CUSHIM_MEMORY_SHAREABLE");
    assert_ok(cushim_buffer_import(device, &shareable, 0, &second));
    assert_ok(cushim_buffer_destroy(second));
    assert_ok(cushim_device_close(device));
    assert_raw_ok(cuCtxDestroy(context));
    assert_ok(cushim_buffer_destroy(first));
    cushim_ipc_close(&shareable);
    peer_finish(exporter);
}

DEFINE_TEST(each_refusal_of_the_driver_gets_its_usual_cause)
{
    needs_mock();
    static const struct {
        int code;
        cushim_status status;
        const char *words;
    } causes[] = {
        {1, CUSHIM_ERROR_BAD_HANDLE, "must keep"},
        {2, 2, "no room to map"},
        {101, 101, "cushim_device_open_uuid"},
        {201, 201, "only one context"},
        {205, CUSHIM_ERROR_BAD_HANDLE, "cannot be mapped"},
        {217, 217, "cushim_device_open_uuid"},
        {711, 711, "as many peers"},
        {801, 801, "CUSHIM_FEATURE_IPC"},
    };
    struct peer exporter = peer_with_rig(export_both_kinds);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        cushim_mock_fail("cuIpcOpenMemHandle", 1, causes[i].code);
        assert_import_fails(handle, 0, causes[i].status, causes[i].words);
    }
    cushim_ipc_handle twin = handle_with(handle_with(handle, AT_PID, 4, (uint64_t)getpid()), AT_PID_NAMESPACE, 4, 1);
    cushim_mock_fail("cuIpcOpenMemHandle", 1, CUDA_ERROR_INVALID_CONTEXT);
    assert_import_fails(twin, 0, CUDA_ERROR_INVALID_CONTEXT, "in another PID namespace");
    peer_kill(exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_import_is_the_exported_range_and_the_last_destroy_unmaps_it),
        TEST(threads_may_import_one_handle_at_once),
        TEST(memory_freed_and_made_again_is_not_mistaken_for_the_old),
        TEST(only_shareable_memory_outlives_its_exporter),
        TEST(only_shareable_memory_can_be_read_only),
        TEST(each_wrong_handle_has_its_own_error),
        TEST(an_exporter_whose_ledger_is_out_of_reach_is_taken_at_its_word),
        TEST(another_gpu_can_import),
        TEST(the_raw_forms_are_the_drivers_and_pytorchs),
        TEST(a_handle_from_a_gpu_that_is_hidden_is_left_to_the_driver),
        TEST(an_import_into_a_second_context_is_told_of_the_first),
        TEST(each_refusal_of_the_driver_gets_its_usual_cause),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
