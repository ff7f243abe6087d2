/* Graphs that add to one word, and user objects whose ends are counted. */
#pragma once

#include <stdatomic.h>
#include <unistd.h>

#include "api/kernels.h"

static cushim_module *module;
static cushim_buffer *word;
static atomic_int destructions;

static inline void count_destruction(void *data)
{
    atomic_fetch_add((atomic_int *)data, 1);
}

static inline void load(void)
{
    module = load_kernels(rig.device);
    word = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4);
    atomic_store(&destructions, 0);
}

static inline void queue_add(unsigned amount)
{
    cushim_launch_config config = one_block(1);
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "add"), &config, word, 1, amount));
}

static inline cushim_graph *end_capture(void)
{
    cushim_graph *graph;
    assert_ok(cushim_graph_end(rig.device, rig.stream, &graph));
    return graph;
}

static inline cushim_graph *graph_that_adds_one(void)
{
    load();
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    queue_add(1);
    return end_capture();
}

static inline void finish(cushim_graph *graph)
{
    assert_ok(cushim_graph_destroy(graph));
    assert_ok(cushim_buffer_destroy(word));
    assert_ok(cushim_module_destroy(module));
}

static inline void assert_graph_adds(cushim_graph *graph, unsigned amount)
{
    unsigned before = read_word(word, 0);
    assert_ok(cushim_graph_launch(graph, rig.stream));
    assert_int_equal(read_word(word, 0), before + amount);
}

static inline cushim_object new_object(unsigned references)
{
    cushim_object object;
    assert_ok(cushim_object_create(rig.device, &destructions, count_destruction, references, &object));
    return object;
}

/* A destructor runs some time after the last release, so wait a while before concluding that it has not run. */
static inline void assert_destructions(int expected)
{
    for (int tries = 0; tries < 5000 && (tries < 30 || atomic_load(&destructions) < expected); tries++) {
        assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
        usleep(1000);
    }
    assert_int_equal(atomic_load(&destructions), expected);
}
