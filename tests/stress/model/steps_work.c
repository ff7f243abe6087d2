/* Steps with devices, modules, events, graphs and user objects. */
#include <string.h>

#include "api/kernels.h"
#include "model.h"

static void close_device(struct worker *worker, struct item *item)
{
    (void)worker;
    WORKED(cushim_device_close(item->device));
}

void open_device(struct worker *worker)
{
    struct item item = {.destroy = close_device, .gpu = (int)draw(worker, GPUS)};
    cushim_device_info info;
    if (draw(worker, 2)) {
        INSIST(cushim_device_borrow(cushim_device_native(worker->devices[item.gpu]), &item.device));
    } else {
        INSIST(cushim_device_describe(item.gpu, &info));
        INSIST(cushim_device_open_uuid(info.uuid, &item.device));
    }
    REQUIRE(cushim_device_ordinal(item.device) == item.gpu);
    shelve(worker, DEVICES, item);
}

static void destroy_module(struct worker *worker, struct item *item)
{
    (void)worker;
    WORKED(cushim_module_destroy(item->module));
}

void load_module(struct worker *worker)
{
    struct item item = {.destroy = destroy_module};
    cushim_device *device = some_device(worker, &item.gpu);
    INSIST(cushim_module_load(device, kernels_ptx, strlen(kernels_ptx), &item.module));
    shelve(worker, MODULES, item);
}

void read_global(struct worker *worker)
{
    struct item *item = borrow(worker, MODULES);
    if (!item)
        return;
    cushim_stream stream = stream_on(worker, item->gpu);
    cushim_buffer *counter;
    unsigned value = 0;
    INSIST(cushim_module_global(item->module, "counter", &counter));
    give_back_all(worker);
    clear_a_place(worker);
    INSIST(cushim_buffer_read(counter, 0, &value, sizeof value, stream));
    REQUIRE(value == 7);
    WORKED(cushim_buffer_destroy(counter));
}

struct addition {
    struct range range;
    cushim_kernel *kernel;
    unsigned amount;
};

static bool draw_addition(struct worker *worker, struct addition *addition)
{
    struct item *module = borrow(worker, MODULES);
    if (!module || !draw_range(worker, true, &addition->range) || addition->range.item->gpu != module->gpu)
        return false;
    INSIST(cushim_module_kernel(module->module, "add", &addition->kernel));
    addition->amount = (unsigned)draw(worker, UINT32_MAX);
    return true;
}

static void queue_addition(struct worker *worker, const struct addition *addition, unsigned flags)
{
    const struct range *range = &addition->range;
    cushim_address address = cushim_buffer_address(range->buffer) + range->offset;
    unsigned words = (unsigned)(range->size / sizeof words);
    cushim_launch_config config = {.grid.x = 1, .block.x = words, .flags = flags, .stream = range->stream};
    /* Past 48 KiB the workers race to opt the kernel in. */
    config.shared_bytes = draw(worker, 4) ? 0 : (unsigned)draw(worker, 200 * 1024);
    INSIST(CUSHIM_LAUNCH(addition->kernel, &config, address, words, addition->amount));
}

static void model_addition(const struct addition *addition)
{
    for (size_t at = 0; at < addition->range.size; at += sizeof addition->amount) {
        unsigned word;
        memcpy(&word, addition->range.model + at, sizeof word);
        word += addition->amount;
        memcpy(addition->range.model + at, &word, sizeof word);
    }
}

void launch_kernel(struct worker *worker)
{
    struct addition addition;
    if (!draw_addition(worker, &addition))
        return;
    queue_addition(worker, &addition, draw(worker, 4) ? 0 : CUSHIM_LAUNCH_COOPERATIVE);
    model_addition(&addition);
}

void replay_own_work(struct worker *worker)
{
    struct addition addition;
    if (!draw_addition(worker, &addition))
        return;
    cushim_device *device = worker->devices[worker->gpu];
    cushim_stream stream = addition.range.stream;
    cushim_graph *graph;
    INSIST(cushim_graph_begin(device, stream));
    queue_addition(worker, &addition, 0);
    INSIST_ON(cushim_stream_sync(device, stream, 0), CUSHIM_ERROR_ARGUMENT);
    if (!WORKED(cushim_graph_end(device, stream, &graph)))
        return;
    for (size_t launches = draw(worker, 3); launches > 0; launches--) {
        INSIST(cushim_graph_launch(graph, stream));
        model_addition(&addition);
    }
    WORKED(cushim_graph_destroy(graph));
}

void destroy_event(struct worker *worker, struct item *item)
{
    (void)worker;
    WORKED(cushim_event_destroy(item->event));
}

void create_event(struct worker *worker)
{
    cushim_event_kind kind = (cushim_event_kind)draw(worker, CUSHIM_EVENT_SHAREABLE + 1);
    struct item item = {.destroy = destroy_event, .event_is_exportable = kind == CUSHIM_EVENT_SHAREABLE};
    cushim_device *device = some_device(worker, &item.gpu);
    INSIST(cushim_event_create(device, kind, &item.event));
    shelve(worker, EVENTS, item);
}

void use_event(struct worker *worker)
{
    struct item *item = borrow(worker, EVENTS);
    if (!item)
        return;
    if (draw(worker, 2))
        INSIST(cushim_event_record(item->event, stream_on(worker, item->gpu)));
    else if (draw(worker, 2))
        INSIST(cushim_event_wait(item->event, worker->streams[worker->gpu]));
    else
        INSIST(cushim_event_sync(item->event, draw(worker, 2) ? CUSHIM_FOREVER : INT32_MAX));
}

/* A call is expected before anything is done that may cause it. */
static void count_call(void *data)
{
    struct tally *tally = data;
    if (atomic_fetch_add(&tally->calls, 1) >= atomic_load(&tally->expected))
        FAIL("a host function or a destructor ran too early, or once too often");
}

static void destroy_graph(struct worker *worker, struct item *item)
{
    (void)worker;
    if (item->destructions)
        atomic_store(&item->destructions->expected, 1);
    WORKED(cushim_graph_destroy(item->graph));
}

/* NULL where the driver is too old. */
static cushim_object make_object(struct worker *worker, struct tally *destructions)
{
    cushim_object object;
    INSIST_ON(cushim_object_create(worker->devices[worker->gpu], destructions, count_call, 1, &object),
              driver_version >= 11030 ? CUSHIM_OK : CUSHIM_ERROR_DRIVER_TOO_OLD);
    return object;
}

void create_graph(struct worker *worker)
{
    struct item item = {.destroy = destroy_graph, .launches = new_tally()};
    cushim_device *device = some_device(worker, &item.gpu);
    cushim_stream stream = stream_on(worker, item.gpu);
    INSIST(cushim_graph_begin(device, stream));
    INSIST(cushim_stream_call(device, stream, count_call, item.launches));
    if (!WORKED(cushim_graph_end(device, stream, &item.graph)))
        return;
    struct tally *destructions = new_tally();
    cushim_object object = make_object(worker, destructions);
    if (object) {
        INSIST(cushim_graph_retain_object(item.graph, object, 1, CUSHIM_OBJECT_MOVE));
        item.destructions = destructions;
    }
    shelve(worker, GRAPHS, item);
}

void launch_graph(struct worker *worker)
{
    struct item *item = borrow(worker, GRAPHS);
    if (!item)
        return;
    atomic_fetch_add(&item->launches->expected, 1);
    INSIST(cushim_graph_launch(item->graph, stream_on(worker, item->gpu)));
}

void lend_an_object(struct worker *worker)
{
    struct item *item = borrow(worker, GRAPHS);
    struct tally *destructions = item ? new_tally() : NULL;
    cushim_object object = item ? make_object(worker, destructions) : NULL;
    if (!object)
        return;
    INSIST(cushim_object_retain(object, 1));
    INSIST(cushim_graph_retain_object(item->graph, object, 2, 0));
    WORKED(cushim_object_release(object, 2));
    INSIST_ON(cushim_graph_release_object(item->graph, object, 3), CUSHIM_ERROR_ARGUMENT);
    atomic_store(&destructions->expected, 1);
    /* After a failure the graph may still hold them, and then gives them up when it is destroyed. */
    WORKED(cushim_graph_release_object(item->graph, object, 2));
}
