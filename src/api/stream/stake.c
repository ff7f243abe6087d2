/* Putting a graph's user objects into a recording that others share, and taking them out again. */
#include <limits.h>
#include <stdlib.h>

#include "api/stream/graph.h"

static const struct cushim_holding *holding_at(const struct chain_link *link)
{
    return CUSHIM_ITEM(link, struct cushim_holding, by_object.by_age);
}

static cushim_status change(const char *call, CUgraph native, cushim_object object, uint64_t count, bool retain)
{
    cushim_status status = CUSHIM_OK;
    for (unsigned step; status == CUSHIM_OK && count > 0; count -= step) {
        step = count < INT_MAX ? (unsigned)count : INT_MAX;
        status = retain ? CUSHIM_CALL(call, cuGraphRetainUserObject, native, object, step, 0)
                        : CUSHIM_CALL_FREE(call, cuGraphReleaseUserObject, native, object, step);
    }
    return status;
}

static cushim_status change_all(const char *call, CUgraph native, const struct cushim_index *holdings, bool retain)
{
    cushim_status status = CUSHIM_OK;
    for (const struct chain_link *link = holdings->by_age.first; link && status == CUSHIM_OK; link = link->next)
        status = change(call, native, holding_at(link)->object, holding_at(link)->count, retain);
    return status;
}

static int compare_objects(const void *one, const void *other)
{
    uintptr_t first = (uintptr_t)(*(const cushim_object *)one), second = (uintptr_t)(*(const cushim_object *)other);
    return (first > second) - (first < second);
}

cushim_status cushim_stake_take(const char *call, const cushim_graph *graph, struct cushim_stake *stake)
{
    *stake = (struct cushim_stake){.recording = graph->work.recording};
    cushim_references_add(&stake->recording->references);
    size_t total = graph->work.count + graph->holdings.count, listed = 0;
    if (total == 0)
        return CUSHIM_OK;
    cushim_object *objects = stake->objects = calloc(total, sizeof(cushim_object));
    if (!objects)
        return cushim_fail_memory(call);
    for (; listed < graph->work.count; listed++)
        objects[listed] = graph->work.objects[listed];
    for (const struct chain_link *link = graph->holdings.by_age.first; link; link = link->next)
        objects[listed++] = holding_at(link)->object;

    /* Repeats are dropped, or the lists of two graphs that are updated from each other would grow for ever. */
    qsort(objects, total, sizeof(cushim_object), compare_objects);
    for (size_t i = 0; i < total; i++) {
        if (stake->count > 0 && objects[i] == objects[stake->count - 1])
            continue;
        cushim_status status = change(call, stake->recording->native, objects[i], 1, true);
        if (status != CUSHIM_OK)
            return status;
        objects[stake->count++] = objects[i];
    }
    return CUSHIM_OK;
}

cushim_status cushim_holdings_bring(const char *call, const struct cushim_index *holdings, struct cushim_recording *to)
{
    cushim_status status = change_all(call, to->native, holdings, true);
    if (holdings->count != 0)
        cushim_recording_objects_changed(to);
    return status;
}

cushim_status cushim_stake_end(const char *call, struct cushim_stake stake, const struct cushim_index *holdings,
                               enum cushim_recording_remains remains)
{
    struct cushim_recording *recording = stake.recording;
    cushim_status status = CUSHIM_OK;
    if (remains == CUSHIM_ALL_REMAINS && (stake.count != 0 || (holdings && holdings->count != 0)) &&
        cushim_recording_is_shared(recording)) {
        cushim_mutex_lock(&recording->lock);
        if (holdings)
            status = change_all(call, recording->native, holdings, false);
        for (size_t i = 0; i < stake.count; i++)
            status = cushim_last_failure(status, change(call, recording->native, stake.objects[i], 1, false));
        cushim_recording_objects_changed(recording);
        cushim_mutex_unlock(&recording->lock);
    }
    free(stake.objects);
    return cushim_last_failure(status, cushim_recording_drop(call, recording, remains));
}
