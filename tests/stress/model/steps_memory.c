/* Steps that make buffers and move bytes. */
#include <string.h>

#include "model.h"

enum {
    WORD = sizeof(unsigned)
};

static void require_stale(struct worker *worker, const cushim_ipc_handle *handle)
{
    cushim_buffer *buffer;
    INSIST_ON(cushim_buffer_import(worker->devices[0], handle, 0, &buffer), CUSHIM_ERROR_BAD_HANDLE);
    REQUIRE(!buffer);
}

static void destroy_view(struct worker *worker, struct item *item)
{
    struct memory *memory = item->view.memory;
    WORKED(cushim_buffer_destroy(item->view.buffer));
    if (atomic_fetch_sub(&memory->views, 1) == 1 && memory->has_handle)
        require_stale(worker, &memory->handle);
}

void shelve_view(struct worker *worker, int gpu, struct view view, struct item *needs)
{
    atomic_fetch_add(&view.memory->views, 1);
    shelve(worker, VIEWS, (struct item){.destroy = destroy_view, .gpu = gpu, .needs = needs, .view = view});
}

static void scramble(struct worker *worker, unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)draw(worker, 256);
}

void scramble_view(struct worker *worker, int gpu, const struct view *view)
{
    scramble(worker, view->memory->bytes, MEMORY_SIZE);
    INSIST(cushim_buffer_write(view->buffer, 0, view->memory->bytes, MEMORY_SIZE, stream_on(worker, gpu)));
}

/* Pinned and device memory can each be had in two ways. */
static cushim_status make_buffer(struct worker *worker, cushim_device *device, cushim_memory_kind kind,
                                 struct view *view)
{
    if (kind == CUSHIM_MEMORY_PINNED && draw(worker, 2))
        return cushim_buffer_register(device, view->memory->to_register, MEMORY_SIZE, 0, &view->buffer);
    /* On the mock, rows of this width get no padding. */
    if (kind == CUSHIM_MEMORY_DEVICE && !draw(worker, 4))
        return cushim_buffer_create_2d(device, MEMORY_SIZE / 3, 3, &(size_t){0}, &view->buffer);
    return cushim_buffer_create(device, kind, MEMORY_SIZE, &view->buffer);
}

void create_buffer(struct worker *worker)
{
    int gpu;
    cushim_device *device = some_device(worker, &gpu);
    cushim_memory_kind kind = draw(worker, 3) ? (cushim_memory_kind)draw(worker, 3) : CUSHIM_MEMORY_DEVICE;
    /* Rare, since each is a whole block to clear. */
    kind = draw(worker, 10) ? kind : CUSHIM_MEMORY_SHAREABLE;
    struct view view = {.memory = new_memory(),
                        .managed = kind == CUSHIM_MEMORY_MANAGED,
                        .exportable = kind == CUSHIM_MEMORY_DEVICE || kind == CUSHIM_MEMORY_SHAREABLE};
    if (!WORKED(make_buffer(worker, device, kind, &view))) {
        REQUIRE(!view.buffer);
        return;
    }
    if (kind != CUSHIM_MEMORY_SHAREABLE)
        scramble_view(worker, gpu, &view);
    /* The others are left for several workers to export at once. */
    if (kind == CUSHIM_MEMORY_DEVICE && draw(worker, 2))
        view.memory->has_handle = WORKED(cushim_buffer_export(view.buffer, &view.memory->handle));
    shelve_view(worker, gpu, view, NULL);
}

/* Trims only a little off each end, so that the part keeps most of the lanes. */
static size_t draw_part(struct worker *worker, const cushim_buffer *buffer, size_t *offset)
{
    size_t size = cushim_buffer_size(buffer), most = size / WORD / 8 + 1;
    *offset = WORD * draw(worker, most);
    return size - *offset - WORD * draw(worker, most);
}

void slice_buffer(struct worker *worker)
{
    struct item *item = borrow(worker, VIEWS);
    if (!item)
        return;
    struct view part = item->view;
    size_t offset, size = draw_part(worker, part.buffer, &offset);
    INSIST(cushim_buffer_slice(item->view.buffer, offset, size, &part.buffer));
    part.start += offset;
    shelve_view(worker, item->gpu, part, item->needs);
}

void wrap_buffer(struct worker *worker)
{
    struct item *item = borrow(worker, VIEWS);
    if (!item || item->view.read_only)
        return;
    struct view part = item->view;
    size_t offset, size = draw_part(worker, part.buffer, &offset);
    cushim_address address = cushim_buffer_address(part.buffer) + offset;
    INSIST(cushim_buffer_wrap(worker->devices[item->gpu], address, size, &part.buffer));
    part.start += offset;
    part.exportable = false;
    shelve_view(worker, item->gpu, part, item);
}

bool draw_range(struct worker *worker, bool to_write, struct range *range)
{
    struct item *item = borrow(worker, VIEWS);
    if (!item)
        return false;
    const struct view *view = &item->view;
    if (to_write && view->read_only) {
        INSIST_ON(cushim_buffer_fill(view->buffer, 0, 1, 0, NULL), CUSHIM_ERROR_ARGUMENT);
        return false;
    }
    size_t lane = worker->lane * LANE, view_end = view->start + cushim_buffer_size(view->buffer);
    size_t start = view->start > lane ? view->start : lane, end = view_end < lane + LANE ? view_end : lane + LANE;
    if (start >= end)
        return false;
    if (to_write) {
        start += WORD * draw(worker, (end - start) / WORD);
        end -= WORD * draw(worker, (end - start) / WORD);
    }
    *range = (struct range){.item = item,
                            .buffer = view->buffer,
                            .offset = start - view->start,
                            .size = end - start,
                            .model = view->memory->bytes + start,
                            .stream = stream_on(worker, item->gpu)};
    return true;
}

void check_range(struct worker *worker, const struct range *range)
{
    unsigned char got[LANE];
    const unsigned char *host = cushim_buffer_host(range->buffer);
    cushim_stream stream = stream_on(worker, range->item->gpu);
    if (host && draw(worker, 2)) {
        finish_work(worker);
        memcpy(got, host + range->offset, range->size);
    } else if (draw(worker, 2)) {
        INSIST(cushim_buffer_read(range->buffer, range->offset, got, range->size, stream));
    } else {
        INSIST(cushim_buffer_read_async(range->buffer, range->offset, got, range->size, stream));
        finish_work(worker);
    }
    for (size_t i = 0; i < range->size; i++)
        if (got[i] != range->model[i])
            FAIL("byte %zu of a buffer is %#x, and the model has %#x", range->offset + i, got[i], range->model[i]);
}

void read_bytes(struct worker *worker)
{
    struct range range;
    if (draw_range(worker, false, &range))
        check_range(worker, &range);
}

void write_bytes(struct worker *worker)
{
    struct range range;
    if (!draw_range(worker, true, &range))
        return;
    scramble(worker, range.model, range.size);
    if (draw(worker, 2)) {
        INSIST(cushim_buffer_write(range.buffer, range.offset, range.model, range.size, range.stream));
    } else {
        INSIST(cushim_buffer_write_async(range.buffer, range.offset, range.model, range.size, range.stream));
        finish_work(worker);
    }
}

void fill_bytes(struct worker *worker)
{
    struct range range;
    if (!draw_range(worker, true, &range))
        return;
    memset(range.model, (int)draw(worker, 256), range.size);
    INSIST(cushim_buffer_fill(range.buffer, range.offset, range.size, range.model[0], range.stream));
}

/* Two mappings of one memory have different addresses, so cushim cannot see them overlap. */
static bool draw_two_ranges(struct worker *worker, struct range *to, struct range *from)
{
    if (!draw_range(worker, false, from) || !draw_range(worker, true, to))
        return false;
    to->size = to->size < from->size ? to->size : from->size;
    return to->item->view.memory != from->item->view.memory;
}

/* A free waits only for the work of its own GPU, so a copy from the other must not be left pending. */
static void finish_if_between_gpus(struct worker *worker, const struct range *to, const struct range *from)
{
    if (to->item->gpu != from->item->gpu)
        finish_work(worker);
}

void copy_bytes(struct worker *worker)
{
    struct range to, from;
    if (!draw_two_ranges(worker, &to, &from))
        return;
    INSIST(cushim_buffer_copy(to.buffer, to.offset, from.buffer, from.offset, to.size, to.stream));
    memcpy(to.model, from.model, to.size);
    finish_if_between_gpus(worker, &to, &from);
}

void copy_rows(struct worker *worker)
{
    struct range to, from;
    if (!draw_two_ranges(worker, &to, &from))
        return;
    cushim_rows rows = {.height = 1 + draw(worker, WORD)};
    size_t most = to.size / rows.height;
    rows.width = 1 + draw(worker, most);
    rows.to_pitch = rows.width + draw(worker, most - rows.width + 1);
    rows.from_pitch = rows.width + draw(worker, most - rows.width + 1);
    if (draw(worker, 2))
        INSIST(cushim_buffer_copy_2d(to.buffer, to.offset, from.buffer, from.offset, &rows, to.stream));
    else
        INSIST(cushim_buffer_write_2d(to.buffer, to.offset, from.model, &rows, to.stream));
    for (size_t row = 0; row < rows.height; row++)
        memcpy(to.model + row * rows.to_pitch, from.model + row * rows.from_pitch, rows.width);
    finish_if_between_gpus(worker, &to, &from);
}

void give_hints(struct worker *worker)
{
    struct range range;
    if (!draw_range(worker, false, &range))
        return;
    cushim_status wanted = range.item->view.managed ? CUSHIM_OK : CUSHIM_ERROR_ARGUMENT;
    cushim_location place = {(cushim_location_kind)draw(worker, CUSHIM_LOCATION_HOST + 1), (int)draw(worker, GPUS)};
    cushim_advice advice = (cushim_advice)(1 + draw(worker, CUSHIM_ADVISE_UNSET_ACCESSED_BY));
    INSIST_ON(cushim_buffer_advise(range.buffer, range.offset, range.size, advice, place), wanted);
    INSIST_ON(cushim_buffer_prefetch(range.buffer, range.offset, range.size, place, range.stream), wanted);
}

void overstep_a_buffer(struct worker *worker)
{
    struct range range;
    if (!draw_range(worker, true, &range))
        return;
    size_t size = draw(worker, 2) ? cushim_buffer_size(range.buffer) - range.offset + 1 : SIZE_MAX;
    INSIST_ON(cushim_buffer_fill(range.buffer, range.offset, size, 0, range.stream), CUSHIM_ERROR_ARGUMENT);
    check_range(worker, &range);
}
