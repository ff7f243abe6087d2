/* What happens within the exporting process: what can be exported, shareable memory, and imports of its own handles. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "format.h"
#include "objects.h"

enum {
    SIZE = 5000
};

static void assert_cannot_export(cushim_buffer *buffer, const char *text)
{
    static const cushim_ipc_handle empty;
    cushim_ipc_handle handle;
    memset(&handle, 0xff, sizeof handle);
    assert_fails(cushim_buffer_export(buffer, &handle), CUSHIM_ERROR_UNSUPPORTED, text);
    assert_contains(cushim_error_message(), "CUSHIM_MEMORY_SHAREABLE");
    assert_memory_equal(&handle, &empty, sizeof handle);
}

static cushim_buffer *wrapper_of(const cushim_buffer *buffer)
{
    cushim_buffer *wrapper;
    assert_ok(cushim_buffer_wrap(rig.device, cushim_buffer_address(buffer), cushim_buffer_size(buffer), &wrapper));
    return wrapper;
}

DEFINE_TEST(other_kinds_of_memory_are_told_which_to_use)
{
    static const char *const names[] = {[CUSHIM_MEMORY_MANAGED] = "managed", [CUSHIM_MEMORY_PINNED] = "pinned"};
    for (cushim_memory_kind kind = CUSHIM_MEMORY_MANAGED; kind <= CUSHIM_MEMORY_SHAREABLE; kind++) {
        cushim_buffer *buffer = filled_buffer(kind, SIZE, 1), *wrapper = wrapper_of(buffer);
        if (kind != CUSHIM_MEMORY_SHAREABLE) {
            assert_cannot_export(wrapper, names[kind]);
            assert_cannot_export(buffer, names[kind]);
        }
        unsigned char raw[64];
        size_t offset;
        assert_fails(cushim_buffer_export_raw(buffer, raw, &offset), CUSHIM_ERROR_UNSUPPORTED, "CUSHIM_MEMORY_DEVICE");
        assert_ok(cushim_buffer_destroy(wrapper));
        assert_ok(cushim_buffer_destroy(buffer));
    }
}

DEFINE_TEST(other_kinds_of_event_are_told_which_to_use)
{
    cushim_event *events[2];
    cushim_ipc_handle handle;
    assert_ok(cushim_event_create(rig.device, CUSHIM_EVENT_PLAIN, &events[0]));
    assert_ok(cushim_event_wrap(rig.device, cushim_event_native(events[0]), &events[1]));
    for (int i = 1; i >= 0; i--) {
        assert_fails(cushim_event_export(events[i], &handle), CUSHIM_ERROR_UNSUPPORTED, "CUSHIM_EVENT_SHAREABLE");
        assert_ok(cushim_event_destroy(events[i]));
    }
}

DEFINE_TEST(shareable_memory_starts_zeroed_and_lives_on_in_its_handle)
{
    assert_ok(cushim_buffer_destroy(filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 0xff)));
    size_t descriptors = open_descriptors();
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_create(rig.device, CUSHIM_MEMORY_SHAREABLE, SIZE, &buffer));
    assert_filled(buffer, SIZE, 0);
    cushim_ipc_handle handle = handle_of(buffer);
    assert_int_equal(fcntl(handle.fd, F_GETFD), FD_CLOEXEC);
    fill(buffer, 6);
    assert_ok(cushim_buffer_destroy(buffer));
    buffer = imported(&handle, 0);
    assert_filled(buffer, SIZE, 6);
    assert_ok(cushim_buffer_destroy(buffer));
    cushim_ipc_close(&handle);
    assert_int_equal(open_descriptors(), descriptors);
    assert_fails(cushim_buffer_create(rig.device, CUSHIM_MEMORY_SHAREABLE, (size_t)1 << 42, &buffer),
                 CUDA_ERROR_OUT_OF_MEMORY, "free of");
}

static void dawdle(void *unused)
{
    (void)unused;
    sleep_ms(100);
}

DEFINE_TEST(destroying_shareable_memory_waits_for_the_work_that_uses_it)
{
    cushim_buffer *source = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 7);
    cushim_buffer *target = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 0);
    assert_ok(cushim_stream_call(rig.device, rig.stream, dawdle, NULL));
    assert_ok(cushim_buffer_copy(target, 0, source, 0, SIZE, rig.stream));
    assert_ok(cushim_buffer_destroy(source));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_filled(target, SIZE, 7);
    assert_ok(cushim_buffer_destroy(target));
}

DEFINE_TEST(sharing_leaves_the_hosts_capture_intact)
{
    cushim_buffer *buffer;
    cushim_external *external;
    CUgraph graph;
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(rig.device)));
    assert_raw_ok(cuStreamBeginCapture(rig.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int kind = CUSHIM_MEMORY_DEVICE; kind <= CUSHIM_MEMORY_SHAREABLE; kind += CUSHIM_MEMORY_SHAREABLE) {
        assert_ok(cushim_buffer_create(rig.device, kind, SIZE, &buffer));
        cushim_ipc_handle handle = handle_of(buffer);
        assert_ok(cushim_buffer_destroy(imported(&handle, 0)));
        if (handle.has_fd) {
            assert_ok(cushim_external_import(rig.device, handle.fd, SIZE, 0, &external));
            assert_ok(cushim_external_destroy(external));
        }
        cushim_ipc_close(&handle);
        assert_ok(cushim_buffer_destroy(buffer));
    }
    assert_raw_ok(cuStreamEndCapture(rig.stream, &graph));
    assert_raw_ok(cuGraphDestroy(graph));
    assert_raw_ok(cuCtxPopCurrent(NULL));
}

DEFINE_TEST(an_import_into_the_exporter_keeps_the_memory_alive)
{
    cushim_buffer *original = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1), *raw_import;
    cushim_ipc_handle handle = handle_of_part(original, 10, 20);
    cushim_buffer *import = imported(&handle, 0);
    assert_int_equal(cushim_buffer_address(import), cushim_buffer_address(original) + 10);
    unsigned char raw[64];
    size_t offset;
    assert_ok(cushim_buffer_export_raw(original, raw, &offset));
    assert_refused(cushim_buffer_import_raw(rig.device, raw, 64, SIZE, 1, &raw_import), "leave");
    assert_ok(cushim_buffer_import_raw(rig.device, raw, 64, offset + 10, 20, &raw_import));
    assert_ok(cushim_buffer_destroy(original));
    fill(import, 2);
    assert_ok(cushim_buffer_destroy(import));
    assert_filled(raw_import, 20, 2);
    assert_ok(cushim_buffer_destroy(raw_import));
    assert_import_fails(handle, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed the memory");
}

DEFINE_TEST(wrapped_memory_freed_and_made_again_is_not_mistaken_for_the_old)
{
    cushim_buffer *memory = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1);
    cushim_buffer *kept = wrapper_of(memory), *brief = wrapper_of(memory);
    cushim_ipc_handle handle = handle_of(kept);
    handle = handle_of(brief);
    assert_ok(cushim_buffer_destroy(brief));
    assert_ok(cushim_buffer_destroy(imported(&handle, 0)));

    assert_ok(cushim_buffer_destroy(memory));
    memory = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 2);
    assert_import_fails(handle, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed the memory");
    assert_refused(cushim_buffer_export(kept, &handle), "freed since it was wrapped");
    assert_ok(cushim_buffer_destroy(kept));
    assert_ok(cushim_buffer_destroy(memory));
}

DEFINE_TEST(wrapped_memory_freed_before_its_first_export_is_said_to_be_freed)
{
    cushim_buffer *memory = filled_buffer(CUSHIM_MEMORY_DEVICE, 4 * MIB, 1), *wrapper;
    assert_ok(cushim_buffer_wrap(rig.device, cushim_buffer_address(memory), SIZE, &wrapper));
    assert_ok(cushim_buffer_destroy(memory));
    cushim_ipc_handle handle;
    assert_refused(cushim_buffer_export(wrapper, &handle), "freed since it was wrapped");
    assert_ok(cushim_buffer_destroy(wrapper));
}

DEFINE_TEST(the_handle_of_wrapped_memory_names_the_gpu_that_it_lies_on)
{
    needs_two_gpus();
    cushim_device *other;
    cushim_buffer *memory, *wrapper;
    assert_ok(cushim_device_open(1, &other));
    assert_ok(cushim_buffer_create(other, CUSHIM_MEMORY_DEVICE, SIZE, &memory));
    assert_ok(cushim_buffer_wrap(rig.device, cushim_buffer_address(memory), SIZE, &wrapper));
    cushim_ipc_handle handle = handle_of(wrapper);
    cushim_ipc_info exported;
    cushim_device_info gpu;
    assert_ok(cushim_ipc_describe(&handle, &exported));
    assert_ok(cushim_device_describe(1, &gpu));
    assert_memory_equal(exported.uuid, gpu.uuid, sizeof gpu.uuid);
    assert_ok(cushim_buffer_destroy(wrapper));
    assert_ok(cushim_buffer_destroy(memory));
    assert_ok(cushim_device_close(other));
}

DEFINE_TEST(an_import_into_the_exporter_keeps_the_event_alive)
{
    cushim_event *original = shareable_event(), *import, *raw_import;
    cushim_ipc_handle handle = handle_of_event(original);
    unsigned char raw[64];
    assert_ok(cushim_event_export_raw(original, raw));
    assert_ok(cushim_event_import(rig.device, &handle, &import));
    assert_ok(cushim_event_import_raw(rig.device, raw, &raw_import));
    assert_ptr_equal(cushim_event_native(import), cushim_event_native(original));
    assert_ok(cushim_event_destroy(original));
    assert_ok(cushim_event_record(import, rig.stream));
    assert_ok(cushim_event_destroy(import));
    assert_ok(cushim_event_sync(raw_import, CUSHIM_FOREVER));
    assert_ok(cushim_event_destroy(raw_import));

    cushim_event *successor = shareable_event();
    handle_of_event(successor);
    assert_fails(cushim_event_import(rig.device, &handle, &import), CUSHIM_ERROR_BAD_HANDLE, "destroyed");
    assert_ok(cushim_event_destroy(successor));
}

DEFINE_TEST(an_import_into_the_exporters_other_gpu_enables_peer_access)
{
    needs_two_gpus();
    cushim_device *other;
    cushim_buffer *original = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1), *import;
    cushim_ipc_handle handle = handle_of(original);
    assert_ok(cushim_device_open(1, &other));
    for (int round = 0; round < 2; round++) {
        assert_ok(cushim_buffer_import(other, &handle, 0, &import));
        assert_ok(cushim_buffer_destroy(import));
    }
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(other)));
    assert_raw_ok(cuCtxDisablePeerAccess(cushim_device_native(rig.device)));
    assert_raw_ok(cuCtxPopCurrent(NULL));
    assert_ok(cushim_device_close(other));
    assert_ok(cushim_buffer_destroy(original));
}

static void *second_copy;

static cushim_function in_second_copy(const char *name)
{
    void *symbol = dlsym(second_copy, name);
    cushim_function function;
    assert_non_null(symbol);
    memcpy(&function, &symbol, sizeof function);
    return function;
}

#define SECOND(name) ((__typeof__(name) *)in_second_copy(#name))

DEFINE_TEST(a_second_copy_of_cushim_shares_with_this_one_and_leaves_nothing_behind)
{
    assert_non_null(getenv("CUSHIM_LIBRARY"));
    second_copy = dlopen(getenv("CUSHIM_LIBRARY"), RTLD_NOW);
    assert_non_null(second_copy);
    cushim_device *device;
    cushim_buffer *buffer;
    cushim_event *event, *event_import;
    cushim_ipc_handle buffer_handle, event_handle;
    assert_ok(SECOND(cushim_driver_use)(rig.on_gpu ? NULL : cushim_mock_symbols()));
    assert_ok(SECOND(cushim_device_open)(0, &device));
    assert_ok(SECOND(cushim_buffer_create)(device, CUSHIM_MEMORY_DEVICE, SIZE, &buffer));
    assert_ok(SECOND(cushim_event_create)(device, CUSHIM_EVENT_SHAREABLE, &event));
    assert_ok(SECOND(cushim_buffer_export)(buffer, &buffer_handle));
    assert_ok(SECOND(cushim_event_export)(event, &event_handle));

    cushim_buffer *import = imported(&buffer_handle, 0);
    assert_ok(cushim_event_import(rig.device, &event_handle, &event_import));
    assert_int_equal(cushim_buffer_address(import), SECOND(cushim_buffer_address)(buffer));
    assert_ptr_equal(cushim_event_native(event_import), SECOND(cushim_event_native)(event));
    assert_ok(cushim_buffer_destroy(import));
    assert_ok(cushim_event_destroy(event_import));

    assert_ok(SECOND(cushim_buffer_destroy)(buffer));
    assert_ok(SECOND(cushim_event_destroy)(event));
    assert_import_fails(buffer_handle, 0, CUSHIM_ERROR_BAD_HANDLE, "has freed");
    assert_fails(cushim_event_import(rig.device, &event_handle, &event_import), CUSHIM_ERROR_BAD_HANDLE, "destroyed");
    assert_ok(SECOND(cushim_device_close)(device));
    assert_ok(SECOND(cushim_driver_use)(NULL));

    struct shmid_ds about;
    int ledger = (int)handle_field(&buffer_handle, AT_LEDGER, 4);
    assert_int_equal(shmctl(ledger, IPC_STAT, &about), 0);
    dlclose(second_copy);
    /* musl unloads nothing. */
    bool stays_loaded = dlopen(getenv("CUSHIM_LIBRARY"), RTLD_NOW | RTLD_NOLOAD) != NULL;
    assert_int_equal(shmctl(ledger, IPC_STAT, &about) == 0, stays_loaded);
}

static int use_in_forked_child(void *buffer)
{
    cushim_ipc_handle handle = {0};
    cushim_buffer *import;
    cushim_event *event;
    cushim_external *external;
    cushim_semaphore *semaphore;
    return cushim_buffer_export(buffer, &handle) != CUSHIM_ERROR_FORKED ||
           cushim_buffer_import(rig.device, &handle, 0, &import) != CUSHIM_ERROR_FORKED ||
           cushim_buffer_import_raw(rig.device, &handle, 64, 0, 1, &import) != CUSHIM_ERROR_FORKED ||
           cushim_event_import(rig.device, &handle, &event) != CUSHIM_ERROR_FORKED ||
           cushim_event_import_raw(rig.device, handle.bytes, &event) != CUSHIM_ERROR_FORKED ||
           cushim_external_import(rig.device, 0, 1, 0, &external) != CUSHIM_ERROR_FORKED ||
           cushim_semaphore_import(rig.device, CUSHIM_SEMAPHORE_BINARY, 0, &semaphore) != CUSHIM_ERROR_FORKED ||
           cushim_buffer_destroy(buffer) != CUSHIM_ERROR_FORKED;
}

DEFINE_TEST(a_forked_child_is_refused_and_withdraws_nothing)
{
    cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1);
    cushim_ipc_handle handle = handle_of(buffer);
    assert_in_child(use_in_forked_child, buffer);
    assert_ok(cushim_buffer_destroy(imported(&handle, 0)));
    assert_ok(cushim_buffer_destroy(buffer));
}

DEFINE_TEST(null_is_refused)
{
    cushim_ipc_handle handle = {0};
    cushim_buffer *buffer;
    cushim_event *event;
    size_t offset;
    assert_refused(cushim_buffer_export(NULL, &handle), "NULL");
    assert_refused(cushim_buffer_export(NULL, NULL), "NULL");
    assert_refused(cushim_buffer_export_raw(NULL, handle.bytes, &offset), "NULL");
    assert_refused(cushim_buffer_export_raw(NULL, NULL, NULL), "NULL");
    assert_refused(cushim_buffer_import(NULL, &handle, 0, &buffer), "NULL");
    assert_refused(cushim_buffer_import(rig.device, NULL, 0, &buffer), "NULL");
    assert_refused(cushim_buffer_import(rig.device, &handle, 0, NULL), "NULL");
    assert_refused(cushim_buffer_import_raw(rig.device, NULL, 64, 0, 1, &buffer), "NULL");
    assert_refused(cushim_buffer_import_raw(rig.device, &handle, 64, 0, 1, NULL), "NULL");
    assert_refused(cushim_event_export(NULL, &handle), "NULL");
    assert_refused(cushim_event_export(NULL, NULL), "NULL");
    assert_refused(cushim_event_export_raw(NULL, NULL), "NULL");
    assert_refused(cushim_event_import(rig.device, &handle, NULL), "NULL");
    assert_refused(cushim_event_import_raw(NULL, handle.bytes, &event), "NULL");
    assert_refused(cushim_event_import_raw(rig.device, handle.bytes, NULL), "NULL");
}

DEFINE_TEST(no_descriptor_takes_the_number_of_a_closed_standard_one)
{
    /* The real driver's own descriptors do take the numbers of closed standard ones. */
    needs_mock();
    int sockets[2], saved = dup(STDIN_FILENO);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    close(STDIN_FILENO);
    cushim_buffer *buffer = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SIZE, 1);
    cushim_buffer *plain = filled_buffer(CUSHIM_MEMORY_DEVICE, SIZE, 1);
    cushim_event *event = shareable_event();
    cushim_ipc_handle sent = handle_of(buffer), received;
    handle_of(plain);
    handle_of_event(event);
    assert_ok(cushim_ipc_send(sockets[0], &sent, 0));
    assert_ok(cushim_ipc_receive(sockets[1], &received, 0));
    cushim_buffer *import = imported(&received, 0);
    int others[] = {cushim_mock_memory_fd(SIZE), cushim_mock_semaphore_fd(true), sockets[0], sockets[1], saved};
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);

    dup2(saved, STDIN_FILENO);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        close(others[i]);
    cushim_ipc_close(&sent);
    cushim_ipc_close(&received);
    assert_ok(cushim_event_destroy(event));
    assert_ok(cushim_buffer_destroy(import));
    assert_ok(cushim_buffer_destroy(plain));
    assert_ok(cushim_buffer_destroy(buffer));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(other_kinds_of_memory_are_told_which_to_use),
        TEST(other_kinds_of_event_are_told_which_to_use),
        TEST(shareable_memory_starts_zeroed_and_lives_on_in_its_handle),
        TEST(sharing_leaves_the_hosts_capture_intact),
        TEST(an_import_into_the_exporter_keeps_the_memory_alive),
        TEST(wrapped_memory_freed_and_made_again_is_not_mistaken_for_the_old),
        TEST(wrapped_memory_freed_before_its_first_export_is_said_to_be_freed),
        TEST(the_handle_of_wrapped_memory_names_the_gpu_that_it_lies_on),
        TEST(an_import_into_the_exporter_keeps_the_event_alive),
        TEST(an_import_into_the_exporters_other_gpu_enables_peer_access),
        TEST(a_second_copy_of_cushim_shares_with_this_one_and_leaves_nothing_behind),
        TEST(a_forked_child_is_refused_and_withdraws_nothing),
        TEST(null_is_refused),
        TEST(destroying_shareable_memory_waits_for_the_work_that_uses_it),
        TEST(no_descriptor_takes_the_number_of_a_closed_standard_one),
    };
    return RUN_SUITE(argc, argv, tests);
}
