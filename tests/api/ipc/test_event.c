/* Events shared with another process. */
#include <pthread.h>
#include <signal.h>
#include <sys/shm.h>
#include <unistd.h>

#include "format.h"
#include "objects.h"

enum {
    SIZE = 4096
};

static void await_release(void *socket)
{
    char byte;
    if (read((int)(intptr_t)socket, &byte, 1) != 1)
        _exit(1);
}

/* Sends a buffer, an event in both forms, and an event that is never recorded. The first stays pending until the
 * importer's step, after which the buffer holds 2. */
static void export_pending_work(int socket)
{
    cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 1);
    cushim_event *event = shareable_event(), *idle = shareable_event();
    cushim_ipc_handle handles[] = {handle_of(buffer), handle_of_event(event), handle_of_event(idle)};
    unsigned char raw[64];
    assert_ok(cushim_event_export_raw(event, raw));
    assert_ok(cushim_stream_call(rig.device, rig.stream, await_release, (void *)(intptr_t)socket));
    assert_ok(cushim_buffer_fill(buffer, 0, SIZE, 2, rig.stream));
    assert_ok(cushim_event_record(event, rig.stream));
    for (size_t i = 0; i < 3; i++)
        handle_send(socket, &handles[i]);
    assert_int_equal(write(socket, raw, sizeof raw), sizeof raw);
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    await_hang_up(socket);
    assert_ok(cushim_event_destroy(event));
    assert_ok(cushim_event_destroy(idle));
    assert_ok(cushim_buffer_destroy(buffer));
}

static struct {
    struct peer exporter;
    cushim_ipc_handle handle;
    cushim_buffer *buffer;
    cushim_event *pending, *idle, *raw;
} shared;

static void import_pending_work(void)
{
    shared.exporter = peer_with_rig(export_pending_work);
    int socket = shared.exporter.socket;
    cushim_ipc_handle handle = handle_receive(socket);
    shared.buffer = imported(&handle, 0);
    cushim_ipc_close(&handle);
    shared.handle = handle_receive(socket);
    assert_ok(cushim_event_import(rig.device, &shared.handle, &shared.pending));
    handle = handle_receive(socket);
    assert_ok(cushim_event_import(rig.device, &handle, &shared.idle));
    unsigned char raw[64];
    assert_int_equal(read(socket, raw, sizeof raw), sizeof raw);
    assert_ok(cushim_event_import_raw(rig.device, raw, &shared.raw));
}

static void destroy_imports(void)
{
    assert_ok(cushim_event_destroy(shared.pending));
    assert_ok(cushim_event_destroy(shared.idle));
    assert_ok(cushim_event_destroy(shared.raw));
    assert_ok(cushim_buffer_destroy(shared.buffer));
}

DEFINE_TEST(an_import_follows_the_exporters_work)
{
    import_pending_work();
    assert_fails(cushim_event_sync(shared.pending, 50), CUSHIM_ERROR_TIMEOUT, "pending");
    assert_fails(cushim_event_sync(shared.raw, 0), CUSHIM_ERROR_TIMEOUT, "pending");
    cushim_buffer *copy = filled_buffer(CUSHIM_MEMORY_PINNED, SIZE, 0);
    assert_ok(cushim_event_wait(shared.pending, rig.stream));
    assert_ok(cushim_buffer_copy(copy, 0, shared.buffer, 0, SIZE, rig.stream));
    step_done(shared.exporter.socket);
    assert_ok(cushim_stream_sync(rig.device, rig.stream, 60 * 1000));
    assert_filled(copy, SIZE, 2);
    assert_ok(cushim_event_sync(shared.raw, CUSHIM_FOREVER));

    cushim_ipc_handle handle;
    assert_fails(cushim_event_export(shared.pending, &handle), CUSHIM_ERROR_UNSUPPORTED, "imported");
    assert_import_fails(shared.handle, 0, CUSHIM_ERROR_BAD_HANDLE, "cushim_event_import");
    assert_ok(cushim_buffer_destroy(copy));
    destroy_imports();
    peer_finish(shared.exporter);
}

static void *kill_exporter_soon(void *unused)
{
    sleep_ms(50);
    kill(shared.exporter.pid, SIGKILL);
    return unused;
}

DEFINE_TEST(a_killed_exporter_ends_the_wait_and_is_waited_for_no_more)
{
    import_pending_work();
    pthread_t killer;
    assert_int_equal(pthread_create(&killer, NULL, kill_exporter_soon, NULL), 0);
    assert_fails(cushim_event_sync(shared.pending, CUSHIM_FOREVER), CUSHIM_ERROR_PEER_GONE, "died");
    pthread_join(killer, NULL);
    peer_kill(shared.exporter);

    assert_fails(cushim_event_sync(shared.pending, 0), CUSHIM_ERROR_PEER_GONE, "died");
    assert_fails(cushim_event_wait(shared.pending, rig.stream), CUSHIM_ERROR_PEER_GONE, "died");
    assert_fails(cushim_event_record(shared.pending, rig.stream), CUSHIM_ERROR_PEER_GONE, "died");
    assert_fails(cushim_event_sync(shared.raw, 30), CUSHIM_ERROR_TIMEOUT, "pending");
    cushim_event *late;
    assert_fails(cushim_event_import(rig.device, &shared.handle, &late), CUSHIM_ERROR_PEER_GONE, "has died");

    /* An event that the dead exporter did not leave pending can still be used. */
    assert_ok(cushim_event_sync(shared.idle, 0));
    assert_ok(cushim_event_wait(shared.idle, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, 60 * 1000));
    assert_filled(shared.buffer, SIZE, 1);
    destroy_imports();
}

static __typeof__(cuIpcOpenEventHandle) *drivers_open;

static CUresult kill_exporter_then_open(CUevent *event, CUipcEventHandle handle)
{
    peer_kill(shared.exporter);
    return drivers_open(event, handle);
}

DEFINE_TEST(an_exporter_that_dies_during_the_import_is_not_taken_to_have_finished)
{
    import_pending_work();
    drivers_open = (__typeof__(drivers_open))cushim_driver_symbol("cuIpcOpenEventHandle");
    cushim_symbol overrides[] = {CUSHIM_SYMBOL(cuIpcOpenEventHandle, kill_exporter_then_open), {0}};
    assert_ok(cushim_driver_override(overrides));
    cushim_event *late;
    assert_fails(cushim_event_import(rig.device, &shared.handle, &late), CUSHIM_ERROR_PEER_GONE, "has died");
    assert_null(late);
    destroy_imports();
}

static void export_and_leave_a_child(int socket)
{
    cushim_ipc_handle handle = handle_of_event(shareable_event());
    if (fork() == 0) {
        /* Keep the ledger attached. A real driver has the same effect, through the descriptors that the child
         * inherits. */
        assert_ptr_not_equal(shmat((int)handle_field(&handle, AT_LEDGER, 4), NULL, SHM_RDONLY), (void *)-1);
        handle_send(socket, &handle);
        await_hang_up(socket);
        _exit(0);
    }
    pause();
}

/* Sends the handles of a destroyed event, of the event made after it, and of a destroyed wrapper of that second
 * event. */
static void export_successive_events(int socket)
{
    cushim_event *event = shareable_event(), *wrapper;
    cushim_ipc_handle handles[3] = {handle_of_event(event)};
    assert_ok(cushim_event_destroy(event));
    event = shareable_event();
    handles[1] = handle_of_event(event);
    assert_ok(cushim_event_wrap(rig.device, cushim_event_native(event), &wrapper));
    handles[2] = handle_of_event(wrapper);
    assert_ok(cushim_event_destroy(wrapper));
    for (size_t i = 0; i < 3; i++)
        handle_send(socket, &handles[i]);
    await_hang_up(socket);
    assert_ok(cushim_event_destroy(event));
}

DEFINE_TEST(an_event_destroyed_and_made_again_is_not_mistaken_for_the_old)
{
    struct peer exporter = peer_with_rig(export_successive_events);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    cushim_event *event;
    assert_int_equal(cushim_event_import(rig.device, &handle, &event), CUSHIM_ERROR_BAD_HANDLE);
    assert_null(event);
    for (int live = 0; live < 2; live++) {
        handle = handle_receive(exporter.socket);
        assert_ok(cushim_event_import(rig.device, &handle, &event));
        assert_ok(cushim_event_destroy(event));
    }
    peer_finish(exporter);
}

DEFINE_TEST(an_exporters_child_does_not_stand_in_for_it)
{
    struct peer exporter = peer_with_rig(export_and_leave_a_child);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    peer_kill_unreaped(exporter);
    cushim_event *event;
    assert_fails(cushim_event_import(rig.device, &handle, &event), CUSHIM_ERROR_PEER_GONE, "has died");
    peer_kill(exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_import_follows_the_exporters_work),
        TEST(a_killed_exporter_ends_the_wait_and_is_waited_for_no_more),
        TEST(an_exporter_that_dies_during_the_import_is_not_taken_to_have_finished),
        TEST(an_event_destroyed_and_made_again_is_not_mistaken_for_the_old),
        TEST(an_exporters_child_does_not_stand_in_for_it),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
