/* Steps that use pools. */
#include "model.h"

static void destroy_pool(struct worker *worker, struct item *item)
{
    (void)worker;
    WORKED(cushim_pool_destroy(item->pool));
}

void create_pool(struct worker *worker)
{
    struct item item = {.destroy = destroy_pool, .pool_is_shareable = draw(worker, 2)};
    cushim_device *device = some_device(worker, &item.gpu);
    cushim_pool_config config = {.flags = item.pool_is_shareable ? CUSHIM_POOL_SHAREABLE : 0};
    INSIST(cushim_pool_create(device, &config, &item.pool));
    shelve(worker, POOLS, item);
}

void create_pooled_buffer(struct worker *worker)
{
    struct item *item = borrow(worker, POOLS);
    if (!item)
        return;
    struct view view = {.memory = new_memory(), .pooled = true, .exportable = item->pool_is_shareable};
    INSIST(cushim_buffer_create_async(item->pool, MEMORY_SIZE, stream_on(worker, item->gpu), &view.buffer));
    scramble_view(worker, item->gpu, &view);
    shelve_view(worker, item->gpu, view, NULL);
}

/* Nothing waits before the destroy, so memory that is reused too early shows as wrong bytes. */
void pass_through_a_temporary(struct worker *worker)
{
    struct range range;
    struct item *item = borrow(worker, POOLS);
    if (!item || !draw_range(worker, true, &range) || range.item->gpu != item->gpu)
        return;
    cushim_buffer *temporary, *slice;
    INSIST(cushim_buffer_create_async(item->pool, LANE, range.stream, &temporary));
    INSIST(cushim_buffer_slice(temporary, 0, range.size, &slice));
    INSIST(cushim_buffer_copy(temporary, 0, range.buffer, range.offset, range.size, range.stream));
    WORKED(cushim_buffer_destroy_async(temporary, range.stream));
    INSIST(cushim_buffer_fill(range.buffer, range.offset, range.size, 0, range.stream));
    INSIST(cushim_buffer_copy(range.buffer, range.offset, slice, 0, range.size, range.stream));
    WORKED(cushim_buffer_destroy_async(slice, range.stream));
}

void trim_pool(struct worker *worker)
{
    struct item *item = borrow(worker, POOLS);
    if (!item)
        return;
    size_t used, held;
    INSIST(cushim_pool_trim(item->pool, 0));
    INSIST(cushim_pool_usage(item->pool, &used, &held));
    REQUIRE(used <= held && used % LANE == 0);
}
