#include "api/scenarios.h"

#include <stdatomic.h>

#include "api/sweep.h"

/* A sync that was made to fail would leave work pending on memory that is about to go. */
static cushim_status drain(cushim_device *device, cushim_stream stream)
{
    cushim_status status = stream ? cushim_stream_sync(device, stream, CUSHIM_FOREVER) : CUSHIM_OK;
    if (status != CUSHIM_OK)
        cushim_stream_sync(device, stream, CUSHIM_FOREVER);
    return sweep_first_failure(status, cushim_stream_destroy(device, stream));
}

cushim_status copy_around(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_stream stream = NULL;
    cushim_buffer *frame = NULL, *pinned = NULL, *slice = NULL, *wrapper = NULL;
    cushim_rows rows = {.width = 2, .height = 2, .from_pitch = 4};
    char got[5] = "";
    STEP(cushim_stream_create(device, NULL, &stream));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 8, &frame));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_PINNED, 8, &pinned));
    STEP(cushim_buffer_slice(frame, 4, 4, &slice));
    STEP(cushim_buffer_wrap(device, cushim_buffer_address(pinned), 4, &wrapper));
    STEP(cushim_buffer_write(frame, 0, "abcdefgh", 8, stream));
    STEP(cushim_buffer_fill(slice, 0, 1, 'E', stream));
    STEP(cushim_buffer_copy_2d(wrapper, 0, frame, 0, &rows, stream));
    STEP(cushim_buffer_copy(slice, 0, wrapper, 0, 4, stream));
    STEP(cushim_buffer_read(frame, 4, got, 4, stream));
    if (status == CUSHIM_OK)
        assert_string_equal(got, "abEf");
    CLEAN_UP(drain(device, stream));
    CLEAN_UP(cushim_buffer_destroy(frame));
    CLEAN_UP(cushim_buffer_destroy(slice));
    CLEAN_UP(cushim_buffer_destroy(wrapper));
    CLEAN_UP(cushim_buffer_destroy(pinned));
    return status;
}

cushim_status copy_registered_rows(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_stream stream = NULL;
    cushim_buffer *frame = NULL, *source = NULL, *target = NULL;
    char given[] = "abcdef", got[7] = "";
    size_t pitch = 0, unused = 0, total = 0;
    STEP(cushim_stream_create(device, NULL, &stream));
    STEP(cushim_device_memory(device, &unused, &total));
    STEP(cushim_buffer_create_2d(device, 3, 2, &pitch, &frame));
    STEP(cushim_buffer_register(device, given, 6, CUSHIM_REGISTER_READ_ONLY, &source));
    STEP(cushim_buffer_register(device, got, 6, 0, &target));
    STEP(
        cushim_buffer_copy_2d(frame, 0, source, 0, &(cushim_rows){.width = 3, .height = 2, .to_pitch = pitch}, stream));
    STEP(cushim_buffer_copy_2d(target, 0, frame, 0, &(cushim_rows){.width = 3, .height = 2, .from_pitch = pitch},
                               stream));
    CLEAN_UP(drain(device, stream));
    if (status == CUSHIM_OK)
        assert_true(strcmp(got, given) == 0 && unused <= total);
    CLEAN_UP(cushim_buffer_destroy(target));
    CLEAN_UP(cushim_buffer_destroy(source));
    CLEAN_UP(cushim_buffer_destroy(frame));
    return status;
}

static void count_call(void *calls)
{
    atomic_fetch_add((atomic_int *)calls, 1);
}

cushim_status time_and_call(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_stream stream = NULL;
    cushim_event *start = NULL, *end = NULL;
    atomic_int calls = 0;
    float ms = -1;
    STEP(cushim_stream_create(device, &(cushim_stream_config){.priority = -1}, &stream));
    STEP(cushim_event_create(device, CUSHIM_EVENT_TIMED, &start));
    STEP(cushim_event_create(device, CUSHIM_EVENT_TIMED, &end));
    STEP(cushim_event_record(start, stream));
    STEP(cushim_event_wait(start, stream));
    STEP(cushim_stream_call(device, stream, count_call, &calls));
    STEP(cushim_event_record(end, stream));
    STEP(cushim_event_sync(start, CUSHIM_FOREVER));
    STEP(cushim_event_sync(end, 60000));
    STEP(cushim_stream_sync(device, stream, 60000));
    STEP(cushim_event_elapsed(start, end, &ms));
    if (status == CUSHIM_OK)
        assert_true(ms >= 0 && atomic_load(&calls) == 1);
    CLEAN_UP(drain(device, stream));
    CLEAN_UP(cushim_event_destroy(start));
    CLEAN_UP(cushim_event_destroy(end));
    return status;
}

cushim_status follow_hints(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_stream stream = NULL;
    cushim_buffer *managed = NULL;
    STEP(cushim_stream_create(device, NULL, &stream));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_MANAGED, 4096, &managed));
    STEP(cushim_buffer_advise(managed, 0, 4096, CUSHIM_ADVISE_PREFERRED_LOCATION,
                              (cushim_location){CUSHIM_LOCATION_DEVICE, 0}));
    STEP(cushim_buffer_prefetch(managed, 0, 4096, (cushim_location){0}, stream));
    STEP(cushim_buffer_fill(managed, 0, 4096, 'x', stream));
    STEP(cushim_buffer_prefetch(managed, 0, 4096, (cushim_location){.kind = CUSHIM_LOCATION_HOST}, stream));
    CLEAN_UP(drain(device, stream));
    if (status == CUSHIM_OK)
        assert_memory_equal(cushim_buffer_host(managed), "xxxx", 4);
    CLEAN_UP(cushim_buffer_destroy(managed));
    return status;
}

cushim_status launch_every_way(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_module *module = NULL;
    cushim_kernel *add = NULL;
    cushim_buffer *counter = NULL;
    cushim_launch_config config = {.grid.x = 2, .block.x = 32};
    unsigned got = 0;
    STEP(cushim_stream_create(device, NULL, &config.stream));
    STEP(cushim_module_load(device, kernels_ptx, strlen(kernels_ptx), &module));
    STEP(cushim_module_kernel(module, "add", &add));
    STEP(cushim_module_global(module, "counter", &counter));
    STEP(CUSHIM_LAUNCH(add, &config, counter, 1, 10));
    config.shared_bytes = 60000;
    STEP(CUSHIM_LAUNCH(add, &config, counter, 1, 100));
    config.flags = CUSHIM_LAUNCH_COOPERATIVE;
    STEP(cushim_kernel_max_blocks(add, &config, &config.grid.x));
    STEP(CUSHIM_LAUNCH(add, &config, counter, 1, 1000));
    STEP(cushim_buffer_read(counter, 0, &got, sizeof got, config.stream));
    if (status == CUSHIM_OK)
        assert_int_equal(got, 1117);
    CLEAN_UP(drain(device, config.stream));
    CLEAN_UP(cushim_module_destroy(module));
    CLEAN_UP(cushim_buffer_destroy(counter));
    return status;
}

static cushim_status attach_object(cushim_device *device, cushim_graph *graph)
{
    static atomic_int destructions;
    cushim_status status = CUSHIM_OK;
    cushim_object object = NULL;
    STEP(cushim_object_create(device, &destructions, count_call, 1, &object));
    STEP(cushim_graph_retain_object(graph, object, 2, 0));
    STEP(cushim_graph_release_object(graph, object, 1));
    CLEAN_UP(cushim_object_release(object, 1));
    return status;
}

cushim_status replay_a_graph(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_module *module = NULL;
    cushim_kernel *add = NULL;
    cushim_buffer *word = NULL;
    cushim_graph *graph = NULL;
    cushim_launch_config config = {.grid.x = 1, .block.x = 1};
    unsigned got = 0;
    STEP(cushim_stream_create(device, NULL, &config.stream));
    STEP(cushim_module_load(device, kernels_ptx, strlen(kernels_ptx), &module));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, sizeof got, &word));
    STEP(cushim_buffer_write(word, 0, &got, sizeof got, config.stream));
    STEP(cushim_graph_begin(device, config.stream));
    if (status == CUSHIM_OK) {
        STEP(cushim_module_kernel(module, "add", &add));
        STEP(CUSHIM_LAUNCH(add, &config, word, 1, 2));
        CLEAN_UP(cushim_graph_end(device, config.stream, &graph));
        /* Whatever failed, the capture is over. */
        assert_true(cushim_stream_sync(device, config.stream, 0) != CUSHIM_ERROR_ARGUMENT);
    }
    STEP(cushim_graph_launch(graph, config.stream));
    if (rig.driver_version >= 11030)
        STEP(attach_object(device, graph));
    STEP(cushim_graph_launch(graph, config.stream));
    STEP(cushim_buffer_read(word, 0, &got, sizeof got, config.stream));
    if (status == CUSHIM_OK)
        assert_int_equal(got, 4);
    CLEAN_UP(cushim_graph_destroy(graph));
    CLEAN_UP(drain(device, config.stream));
    CLEAN_UP(cushim_buffer_destroy(word));
    CLEAN_UP(cushim_module_destroy(module));
    return status;
}

static cushim_status capture_add(cushim_device *device, cushim_kernel *add, cushim_stream stream, cushim_buffer *word,
                                 unsigned amount, cushim_graph **graph)
{
    cushim_launch_config config = {.grid.x = 1, .block.x = 1, .stream = stream};
    cushim_status status = cushim_graph_begin(device, stream);
    if (status == CUSHIM_OK) {
        STEP(CUSHIM_LAUNCH(add, &config, word, 1, amount));
        CLEAN_UP(cushim_graph_end(device, stream, graph));
    }
    return status;
}

cushim_status update_a_graph(cushim_device *device)
{
    cushim_status status = CUSHIM_OK;
    cushim_stream stream = NULL;
    cushim_module *module = NULL;
    cushim_kernel *add = NULL;
    cushim_buffer *word = NULL;
    cushim_graph *graphs[3] = {0};
    unsigned got = 0;
    STEP(cushim_stream_create(device, NULL, &stream));
    STEP(cushim_module_load(device, kernels_ptx, strlen(kernels_ptx), &module));
    STEP(cushim_module_kernel(module, "add", &add));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, sizeof got, &word));
    STEP(cushim_buffer_write(word, 0, &got, sizeof got, stream));
    for (unsigned i = 0; i < 3; i++)
        STEP(capture_add(device, add, stream, word, 1U << i, &graphs[i]));
    if (rig.driver_version >= 11030)
        for (unsigned i = 0; i < 2; i++)
            STEP(attach_object(device, graphs[i]));
    for (unsigned i = 0; i < 3; i++) {
        STEP(cushim_graph_update(graphs[0], graphs[i]));
        STEP(cushim_graph_launch(graphs[0], stream));
    }
    STEP(cushim_buffer_read(word, 0, &got, sizeof got, stream));
    if (status == CUSHIM_OK)
        assert_int_equal(got, 7);
    for (unsigned i = 0; i < 3; i++)
        CLEAN_UP(cushim_graph_destroy(graphs[i]));
    CLEAN_UP(drain(device, stream));
    CLEAN_UP(cushim_buffer_destroy(word));
    CLEAN_UP(cushim_module_destroy(module));
    return status;
}

cushim_status link_and_cover(cushim_device *device)
{
    static const char exact[] =
        ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry exact() .reqntid 1020 {}";
    const cushim_code parts[] = {{kernels_ptx, strlen(kernels_ptx), NULL}, {exact, sizeof exact, "exact.ptx"}};
    cushim_module *module = NULL;
    cushim_kernel *add = NULL, *fixed = NULL;
    cushim_kernel_info info;
    cushim_launch_config any = {0}, required = {0};
    cushim_status status = cushim_module_link(device, parts, 2, &module);
    STEP(cushim_module_kernel(module, "add", &add));
    STEP(cushim_module_kernel(module, "exact", &fixed));
    STEP(cushim_kernel_describe(add, &info));
    STEP(cushim_kernel_cover(add, 5000, &any));
    STEP(cushim_kernel_cover(fixed, 5000, &required));
    if (status == CUSHIM_OK)
        assert_true(info.param_count == 3 && any.grid.x * any.block.x >= 5000 && required.block.x == 1020);
    CLEAN_UP(cushim_module_destroy(module));
    return status;
}
