/* Destroys objects from an exit handler that was registered before the driver's own, and so runs after it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/kernels.h"

static cushim_buffer *buffer;
static cushim_event *event;
static cushim_module *module;
static cushim_graph *graph;
static cushim_device *device;
static cushim_stream stream;

static void destroy_at_exit(void)
{
    if (!device)
        return;
    CUcontext current;
    printf("at exit the driver answers %s\n", cushim_status_name(cuCtxGetCurrent(&current)));
    if (cushim_graph_destroy(graph) || cushim_module_destroy(module) || cushim_event_destroy(event) ||
        cushim_buffer_destroy(buffer) || cushim_stream_destroy(device, stream) || cushim_device_close(device)) {
        fprintf(stderr, "%s\n", cushim_error_message());
        _exit(EXIT_FAILURE);
    }
}

static void leave_objects_for_the_exit_handler(void **state)
{
    (void)state;
    if (!rig.on_gpu)
        rig_reset_mock((cushim_mock_config){0});
    assert_ok(cushim_device_open(0, &device));
    module = load_kernels(device);
    assert_ok(cushim_stream_create(device, NULL, &stream));
    assert_ok(cushim_buffer_create(device, CUSHIM_MEMORY_PINNED, 4, &buffer));
    assert_ok(cushim_event_create(device, CUSHIM_EVENT_PLAIN, &event));
    assert_ok(cushim_graph_begin(device, stream));
    assert_ok(cushim_buffer_fill(buffer, 0, 4, 0, stream));
    assert_ok(cushim_graph_end(device, stream, &graph));
    assert_ok(cushim_graph_launch(graph, stream));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(leave_objects_for_the_exit_handler)};
    return atexit(destroy_at_exit) != 0 ? EXIT_FAILURE : RUN_SUITE(argc, argv, tests);
}
