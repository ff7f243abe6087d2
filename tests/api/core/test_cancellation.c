/* Threads that the host cancels inside cushim. */
#include <pthread.h>
#include <semaphore.h>

#include "api/kernels.h"

static void *join_cancelled(void *(*body)(void *), void *data, unsigned after_us)
{
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, body, data), 0);
    usleep(after_us);
    assert_int_equal(pthread_cancel(thread), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    return result;
}

static cushim_status make_and_share_everything(void)
{
    cushim_buffer *buffer = NULL, *import = NULL;
    cushim_event *event = NULL;
    cushim_module *module = NULL;
    cushim_ipc_handle handle = {0};
    bool failed = cushim_buffer_create(rig.device, CUSHIM_MEMORY_SHAREABLE, 4, &buffer) ||
                  cushim_buffer_fill(buffer, 0, 4, 1, rig.stream) || cushim_buffer_export(buffer, &handle) ||
                  cushim_ipc_check(&handle) || cushim_buffer_import(rig.device, &handle, 0, &import) ||
                  cushim_event_create(rig.device, CUSHIM_EVENT_SHAREABLE, &event) ||
                  cushim_module_load(rig.device, kernels_ptx, strlen(kernels_ptx), &module);
    cushim_ipc_close(&handle);
    return failed || cushim_module_destroy(module) || cushim_event_destroy(event) || cushim_buffer_destroy(import) ||
           cushim_buffer_destroy(buffer);
}

static void *work_with_a_cancellation_pending(void *status)
{
    pthread_cancel(pthread_self());
    *(cushim_status *)status = make_and_share_everything();
    pthread_testcancel();
    return NULL;
}

DEFINE_TEST(a_call_that_does_not_wait_finishes_and_the_cancellation_comes_after_it)
{
    assert_ok(make_and_share_everything());
    size_t descriptors = open_descriptors();
    cushim_status status = CUSHIM_ERROR_SYSTEM;
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, work_with_a_cancellation_pending, &status), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    assert_int_equal(status, CUSHIM_OK);
    assert_int_equal(open_descriptors(), descriptors);
}

static void *load_from(void *path)
{
    cushim_module_load_file(rig.device, path, &(cushim_module *){0});
    return NULL;
}

static void *receive_from(void *socket)
{
    cushim_ipc_receive(*(int *)socket, &(cushim_ipc_handle){0}, CUSHIM_FOREVER);
    return NULL;
}

DEFINE_TEST(a_wait_for_a_pipe_or_a_socket_can_be_cancelled_and_leaves_nothing_open)
{
    int pipe_ends[2], sockets[2];
    char path[64];
    assert_int_equal(pipe(pipe_ends), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", pipe_ends[0]);
    size_t descriptors = open_descriptors();
    for (unsigned delay_us = 0; delay_us < 2000; delay_us += 200) {
        assert_ptr_equal(join_cancelled(load_from, path, delay_us), PTHREAD_CANCELED);
        assert_ptr_equal(join_cancelled(receive_from, &sockets[0], delay_us), PTHREAD_CANCELED);
    }
    assert_int_equal(open_descriptors(), descriptors);
    for (int i = 0; i < 2; i++) {
        close(pipe_ends[i]);
        close(sockets[i]);
    }
}

static sem_t stream_is_held, stream_may_go_on;

static void hold_the_stream(void *unused)
{
    (void)unused;
    sem_post(&stream_is_held);
    sem_wait(&stream_may_go_on);
}

static void *wait_for_the_stream(void *unused)
{
    cushim_stream_sync(rig.device, rig.stream, 100 * 1000);
    return unused;
}

DEFINE_TEST(so_can_a_timed_wait_for_the_gpu)
{
    sem_init(&stream_is_held, 0, 0);
    sem_init(&stream_may_go_on, 0, 0);
    assert_ok(cushim_stream_call(rig.device, rig.stream, hold_the_stream, NULL));
    sem_wait(&stream_is_held);
    void *result = join_cancelled(wait_for_the_stream, NULL, 5000);
    sem_post(&stream_may_go_on);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_call_that_does_not_wait_finishes_and_the_cancellation_comes_after_it),
        TEST(a_wait_for_a_pipe_or_a_socket_can_be_cancelled_and_leaves_nothing_open),
        TEST(so_can_a_timed_wait_for_the_gpu),
    };
    return RUN_SUITE(argc, argv, tests);
}
