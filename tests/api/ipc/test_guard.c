/* The ledger, which keeps a handle to freed memory from opening whatever took its place. */
#include <errno.h>
#include <sys/shm.h>

#include "format.h"
#include "objects.h"

enum {
    SIZE = 256,
    SLOTS_IN_A_SEGMENT = 65536
};

static bool is_unguarded(const cushim_ipc_handle *handle)
{
    cushim_ipc_info info;
    assert_ok(cushim_ipc_describe(handle, &info));
    return info.unguarded;
}

/* A neighbour keeps the driver's block, so that the old handle would open the new buffer. */
static void export_then_replace(int socket)
{
    cushim_buffer *neighbour = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 9);
    cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1);
    send_buffer(socket, buffer);
    step_await(socket);
    assert_ok(cushim_buffer_destroy(buffer));
    buffer = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 2);
    step_done(socket);
    await_hang_up(socket);
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_buffer_destroy(neighbour));
}

static int to_exporter;
static __typeof__(cuIpcOpenMemHandle) *drivers_open;
static CUdeviceptr opened_at;

static CUresult open_after_the_free(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    step_done(to_exporter);
    step_await(to_exporter);
    CUresult result = drivers_open(address, handle, flags);
    opened_at = result == CUDA_SUCCESS ? *address : 0;
    return result;
}

DEFINE_TEST(a_free_between_the_check_and_the_open_is_noticed)
{
    needs_driver(11010);
    struct peer exporter = peer_with_rig(export_then_replace);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    to_exporter = exporter.socket;
    drivers_open = (__typeof__(drivers_open))cushim_driver_symbol("cuIpcOpenMemHandle_v2");
    assert_ok(cushim_driver_override((cushim_symbol[]){CUSHIM_SYMBOL(cuIpcOpenMemHandle, open_after_the_free), {0}}));
    assert_import_fails(handle, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed the memory");
    assert_int_not_equal(opened_at, 0);
    assert_false(is_mapped(opened_at));
    peer_finish(exporter);
}

static void fill_a_segment_then_export(int socket)
{
    static cushim_buffer *buffers[SLOTS_IN_A_SEGMENT];
    cushim_ipc_handle first = {0};
    for (size_t i = 0; i < SLOTS_IN_A_SEGMENT; i++) {
        assert_ok(cushim_buffer_create(rig.device, CUSHIM_MEMORY_DEVICE, SIZE, &buffers[i]));
        cushim_ipc_handle handle = handle_of(buffers[i]);
        first = i ? first : handle;
    }
    handle_send(socket, &first);
    export_then_replace(socket);
    for (size_t i = 0; i < SLOTS_IN_A_SEGMENT; i++)
        assert_ok(cushim_buffer_destroy(buffers[i]));
}

DEFINE_TEST(exports_past_a_full_segment_are_guarded_by_the_next)
{
    needs_mock();
    struct peer exporter = peer_with_rig(fill_a_segment_then_export);
    cushim_ipc_handle first, last;
    assert_ok(cushim_ipc_receive(exporter.socket, &first, CUSHIM_FOREVER));
    last = handle_receive(exporter.socket);
    assert_int_not_equal(handle_field(&first, AT_LEDGER, 4), handle_field(&last, AT_LEDGER, 4));
    assert_false(is_unguarded(&last));
    assert_ok(cushim_buffer_destroy(imported(&last, 0)));
    step_done(exporter.socket);
    step_await(exporter.socket);
    assert_import_fails(last, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed the memory");
    assert_ok(cushim_buffer_destroy(imported(&first, 0)));
    peer_finish(exporter);
}

DEFINE_TEST(a_new_ledger_has_the_mode_that_makes_the_first_release_read_it)
{
    struct peer exporter = peer_with_rig(export_then_replace);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    struct shmid_ds about;
    assert_int_equal(shmctl((int)handle_field(&handle, AT_LEDGER, 4), IPC_STAT, &about), 0);
    assert_int_equal(about.shm_perm.mode & 0777, 0710);
    step_done(exporter.socket);
    step_await(exporter.socket);
    peer_finish(exporter);
}

DEFINE_TEST(only_wrapped_memory_is_unguarded_where_there_is_a_ledger)
{
    cushim_buffer *buffers[] = {filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1),
                                filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 1), NULL};
    assert_ok(cushim_buffer_wrap(rig.device, cushim_buffer_address(buffers[0]), SIZE, &buffers[2]));
    for (int i = 2; i >= 0; i--) {
        cushim_ipc_handle handle = handle_of(buffers[i]);
        assert_int_equal(is_unguarded(&handle), i == 2);
        cushim_ipc_close(&handle);
        assert_ok(cushim_buffer_destroy(buffers[i]));
    }
    cushim_event *event = shareable_event();
    cushim_ipc_handle handle = handle_of_event(event);
    assert_false(is_unguarded(&handle));
    assert_ok(cushim_event_destroy(event));
}

/* Makes shmget fail in this program, and so in cushim, as in a sandbox without System V segments. */
static bool segments_are_forbidden;
int __real_shmget(key_t key, size_t size, int flags);

int __wrap_shmget(key_t key, size_t size, int flags)
{
    errno = ENOSYS;
    return segments_are_forbidden ? -1 : __real_shmget(key, size, flags);
}

static void export_without_a_ledger(int socket)
{
    segments_are_forbidden = true;
    cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 5);
    cushim_event *event = shareable_event(), *own_import;
    cushim_ipc_handle handle = handle_of_event(event);
    assert_ok(cushim_event_import(rig.device, &handle, &own_import));
    handle_send(socket, &handle);
    handle = handle_of(buffer);
    assert_ok(cushim_buffer_destroy(imported(&handle, 0)));
    handle_send(socket, &handle);
    await_hang_up(socket);
    assert_ok(cushim_event_destroy(own_import));
    assert_ok(cushim_event_destroy(event));
    assert_ok(cushim_buffer_destroy(buffer));
}

DEFINE_TEST(without_a_ledger_all_sharing_works_and_the_handles_say_that_they_are_unguarded)
{
    struct peer exporter = peer_with_rig(export_without_a_ledger);
    cushim_ipc_handle of_event = handle_receive(exporter.socket), of_memory = handle_receive(exporter.socket);
    assert_true(is_unguarded(&of_event) && is_unguarded(&of_memory));
    cushim_event *event;
    assert_ok(cushim_event_import(rig.device, &of_event, &event));
    assert_ok(cushim_event_sync(event, CUSHIM_FOREVER));
    cushim_buffer *buffer = imported(&of_memory, 0);
    assert_filled(buffer, SIZE, 5);
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_event_destroy(event));
    peer_finish(exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_free_between_the_check_and_the_open_is_noticed),
        TEST(exports_past_a_full_segment_are_guarded_by_the_next),
        TEST(a_new_ledger_has_the_mode_that_makes_the_first_release_read_it),
        TEST(only_wrapped_memory_is_unguarded_where_there_is_a_ledger),
        TEST(without_a_ledger_all_sharing_works_and_the_handles_say_that_they_are_unguarded),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
