/* Steps that export and import. */
#include <cushim/mock.h>
#include <unistd.h>

#include "model.h"

static void pass_through_socket(struct worker *worker, cushim_ipc_handle *handle)
{
    INSIST(cushim_ipc_send(worker->sockets[0], handle, CUSHIM_FOREVER));
    cushim_ipc_close(handle);
    INSIST(cushim_ipc_receive(worker->sockets[1], handle, 0));
}

/* On the exporter's GPU, since a free waits only for the work of its own. */
static void import_view(struct worker *worker, int gpu, struct view view, const cushim_ipc_handle *handle)
{
    view.exportable = false;
    view.read_only = handle->has_fd && !view.pooled && draw(worker, 2);
    INSIST(
        cushim_buffer_import(worker->devices[gpu], handle, view.read_only ? CUSHIM_IMPORT_READ_ONLY : 0, &view.buffer));
    shelve_view(worker, gpu, view, NULL);
}

void share_buffer(struct worker *worker)
{
    struct item *item = borrow(worker, VIEWS);
    if (!item || !item->view.exportable)
        return;
    cushim_ipc_handle handle;
    cushim_ipc_info info;
    INSIST(cushim_buffer_export(item->view.buffer, &handle));
    pass_through_socket(worker, &handle);
    INSIST(cushim_ipc_check(&handle));
    INSIST(cushim_ipc_describe(&handle, &info));
    REQUIRE(info.size == cushim_buffer_size(item->view.buffer));
    if (handle.has_fd || item->view.pooled || draw(worker, 2)) {
        import_view(worker, item->gpu, item->view, &handle);
    } else {
        unsigned char raw[64];
        size_t offset;
        struct view view = item->view;
        view.exportable = false;
        INSIST(cushim_buffer_export_raw(item->view.buffer, raw, &offset));
        INSIST(cushim_buffer_import_raw(worker->devices[item->gpu], raw, sizeof raw, offset, info.size, &view.buffer));
        shelve_view(worker, item->gpu, view, NULL);
    }
    cushim_ipc_close(&handle);
}

void share_event(struct worker *worker)
{
    struct item *item = borrow(worker, EVENTS);
    if (!item)
        return;
    cushim_ipc_handle handle;
    INSIST_ON(cushim_event_export(item->event, &handle),
              item->event_is_exportable ? CUSHIM_OK : CUSHIM_ERROR_UNSUPPORTED);
    if (!item->event_is_exportable)
        return;
    pass_through_socket(worker, &handle);
    struct item import = {.destroy = destroy_event, .gpu = item->gpu};
    INSIST(cushim_event_import(worker->devices[item->gpu], &handle, &import.event));
    shelve(worker, EVENTS, import);
}

void import_foreign(struct worker *worker)
{
    size_t which = draw(worker, FOREIGN_MEMORIES + 1);
    if (which < FOREIGN_MEMORIES) {
        struct view view = {.memory = &foreign.memories[which], .pooled = which >= 2};
        if (view.pooled && driver_version < 11020)
            INSIST_ON(cushim_buffer_import(worker->devices[0], &foreign.memory_handles[which], 0, &view.buffer),
                      CUSHIM_ERROR_DRIVER_TOO_OLD);
        else
            import_view(worker, 0, view, &foreign.memory_handles[which]);
        return;
    }
    struct item import = {.destroy = destroy_event};
    INSIST(cushim_ipc_check(&foreign.event_handle));
    INSIST(cushim_event_import(worker->devices[0], &foreign.event_handle, &import.event));
    shelve(worker, EVENTS, import);
}

static void destroy_external(struct worker *worker, struct item *item)
{
    (void)worker;
    WORKED(cushim_external_destroy(item->external));
    REQUIRE(close(item->fd) == 0);
}

void import_external(struct worker *worker)
{
    struct item item = {.destroy = destroy_external, .external_memory = new_memory()};
    item.fd = cushim_mock_memory_fd(MEMORY_SIZE);
    cushim_device *device = some_device(worker, &item.gpu);
    INSIST(cushim_external_import(device, item.fd, MEMORY_SIZE, 0, &item.external));
    shelve(worker, EXTERNALS, item);
}

void map_external(struct worker *worker)
{
    struct item *item = borrow(worker, EXTERNALS);
    if (!item)
        return;
    if (draw(worker, 2))
        INSIST(cushim_external_reimport(item->external, item->fd, MEMORY_SIZE, 0));
    cushim_image *image;
    cushim_image_config config = {.width = 8, .height = 8, .levels = 2};
    INSIST(cushim_external_map_image(item->external, 0, &config, &image));
    struct view view = {.memory = item->external_memory, .start = LANE * draw(worker, 2)};
    INSIST(cushim_external_map(item->external, view.start, MEMORY_SIZE - view.start, &view.buffer));
    shelve_view(worker, item->gpu, view, NULL);
    give_back_all(worker);
    WORKED(cushim_image_destroy(image));
}

void pass_semaphore(struct worker *worker)
{
    bool timeline = driver_version >= 11020 && draw(worker, 2);
    uint64_t value = timeline ? 1 + draw(worker, 1000) : 0;
    int gpu, fd = cushim_mock_semaphore_fd(timeline);
    cushim_device *device = some_device(worker, &gpu);
    cushim_stream stream = stream_on(worker, gpu);
    cushim_semaphore *semaphore;
    INSIST(cushim_semaphore_import(device, timeline ? CUSHIM_SEMAPHORE_TIMELINE : CUSHIM_SEMAPHORE_BINARY, fd,
                                   &semaphore));
    INSIST(cushim_semaphore_signal(semaphore, value, stream));
    INSIST(cushim_semaphore_wait(semaphore, value, stream));
    finish_work(worker);
    REQUIRE(cushim_mock_semaphore_value(fd) == value);
    WORKED(cushim_semaphore_destroy(semaphore));
    REQUIRE(close(fd) == 0);
}
