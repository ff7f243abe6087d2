/* Transfers, prefetch, graphs and module load, beside other ways to do the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

static struct {
    cushim_buffer *buffer;
    CUdeviceptr address;
    void *host;
    size_t size;
    int repeats;
} memory;

static void open_memory(cushim_memory_kind kind, size_t size)
{
    MUST(cushim_buffer_create(scene.device, kind, size, &memory.buffer));
    memory.address = cushim_buffer_address(memory.buffer);
    memory.size = size;
    memory.repeats = size <= 1 << 16 ? 50 : size <= 1 << 20 ? 5 : 1;
}

static void raw_write(void)
{
    MUST(cuMemcpyHtoDAsync(memory.address, memory.host, memory.size, scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

static void raw_read(void)
{
    MUST(cuMemcpyDtoHAsync(memory.host, memory.address, memory.size, scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

TIMED_ROUND(our_write, memory.repeats,
            MUST(cushim_buffer_write(memory.buffer, 0, memory.host, memory.size, scene.stream)))
TIMED_ROUND(their_write, memory.repeats, raw_write())
TIMED_ROUND(our_read, memory.repeats,
            MUST(cushim_buffer_read(memory.buffer, 0, memory.host, memory.size, scene.stream)))
TIMED_ROUND(unfinished_write, memory.repeats, MUST(cuMemcpyHtoD(memory.address, memory.host, memory.size)))
TIMED_ROUND(their_read, memory.repeats, raw_read())

static void compare_transfers(size_t size, const char *label)
{
    open_memory(CUSHIM_MEMORY_DEVICE, size);
    memory.host = malloc(size);
    MUST(!memory.host);
    memset(memory.host, 1, size);
    int rounds = size > 16 << 20 ? 16 : size > 1 << 20 ? 60 : 200;
    char what[64];
    snprintf(what, sizeof what, "write %s", label);
    compare(&(struct comparison){what, "raw", 1.05, rounds, our_write, their_write, NULL, NULL});
    if (size == 4)
        compare(&(struct comparison){what, "cuMemcpyHtoD, which returns early", 0, rounds, our_write, unfinished_write,
                                     NULL, NULL});
    snprintf(what, sizeof what, "read %s", label);
    compare(&(struct comparison){what, "raw", 1.05, rounds, our_read, their_read, NULL, NULL});
    free(memory.host);
    MUST(cushim_buffer_destroy(memory.buffer));
}

static void prefetch_both_ways(void)
{
    MUST(cushim_buffer_prefetch(memory.buffer, 0, memory.size, (cushim_location){CUSHIM_LOCATION_OWN_DEVICE, 0},
                                scene.stream));
    MUST(cushim_buffer_prefetch(memory.buffer, 0, memory.size, (cushim_location){CUSHIM_LOCATION_HOST, 0},
                                scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

/* The form that every driver has, whatever the headers call by this name. */
static CUresult (*raw_prefetch)(CUdeviceptr, size_t, CUdevice, CUstream);

static void raw_prefetch_both_ways(void)
{
    MUST(raw_prefetch(memory.address, memory.size, 0, scene.stream));
    MUST(raw_prefetch(memory.address, memory.size, CU_DEVICE_CPU, scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

TIMED_ROUND(our_prefetch, memory.repeats, prefetch_both_ways())
TIMED_ROUND(their_prefetch, memory.repeats, raw_prefetch_both_ways())

static void compare_prefetches(void)
{
    raw_prefetch = (__typeof__(raw_prefetch))cushim_driver_symbol("cuMemPrefetchAsync");
    open_memory(CUSHIM_MEMORY_MANAGED, 1 << 16);
    compare(&(struct comparison){"prefetch 64 KiB there and back", "raw", 1.05, 60, our_prefetch, their_prefetch, NULL,
                                 NULL});
    MUST(cushim_buffer_destroy(memory.buffer));
}

TIMED_ROUND(our_graph_launches, 50, MUST(cushim_graph_launch(data, scene.stream)))
TIMED_ROUND(their_graph_launches, 50, MUST(cuGraphLaunch(data, scene.stream)))

static double our_graph_round(void *graph)
{
    MUST(cuStreamSynchronize(scene.stream));
    return our_graph_launches(graph);
}

static double their_graph_round(void *executable)
{
    MUST(cuStreamSynchronize(scene.stream));
    return their_graph_launches(executable);
}

static cushim_graph *capture_launches(int count, unsigned blocks)
{
    cushim_graph *graph;
    MUST(cushim_graph_begin(scene.device, scene.stream));
    for (int i = 0; i < count; i++)
        MUST(cuLaunchKernel(scene.function, blocks, 1, 1, 1, 1, 1, 0, scene.stream, scene.arguments, NULL));
    MUST(cushim_graph_end(scene.device, scene.stream, &graph));
    return graph;
}

static void compare_graph_launches(void)
{
    cushim_graph *graph = capture_launches(4, 1);
    CUgraphExec executable;
    MUST(cuGraphInstantiateWithFlags(&executable, cushim_graph_native(graph), 0));
    compare(
        &(struct comparison){"graph launch", "raw", 1.05, 400, our_graph_round, their_graph_round, graph, executable});
    MUST(cuGraphExecDestroy(executable));
    MUST(cushim_graph_destroy(graph));
}

struct changing_graph {
    cushim_graph *current, *newer;
    bool updates;
    unsigned blocks;
};

static void change_and_launch(struct changing_graph *graph)
{
    if (graph->updates)
        MUST(cushim_graph_update(graph->current, graph->newer));
    MUST(cushim_graph_destroy(graph->updates ? graph->newer : graph->current));
    graph->current = graph->updates ? graph->current : graph->newer;
    MUST(cushim_graph_launch(graph->current, scene.stream));
}

TIMED_ROUND(one_change, 1, change_and_launch(data))

static double change_round(void *data)
{
    struct changing_graph *graph = data;
    graph->newer = capture_launches(100, 1 + ++graph->blocks % 2);
    MUST(cuStreamSynchronize(scene.stream));
    return one_change(graph);
}

static void compare_graph_updates(void)
{
    struct changing_graph updated = {capture_launches(100, 1), .updates = true}, replaced = {.current = NULL};
    compare(&(struct comparison){"update and launch a graph of 100 kernels", "launching the new graph", 0, 100,
                                 change_round, change_round, &updated, &replaced});
    MUST(cushim_graph_destroy(updated.current));
    MUST(cushim_graph_destroy(replaced.current));
}

static void load_module(void)
{
    cushim_module *module;
    MUST(cushim_module_load(scene.device, store_ptx, strlen(store_ptx) + 1, &module));
    MUST(cushim_module_destroy(module));
}

static void raw_load_module(void)
{
    CUmodule module;
    MUST(cuModuleLoadData(&module, store_ptx));
    MUST(cuModuleUnload(module));
}

TIMED_ROUND(our_load, 3, load_module())
TIMED_ROUND(their_load, 3, raw_load_module())

int main(void)
{
    open_scene();
    compare_transfers(4, "4 B");
    compare_transfers(1 << 16, "64 KiB");
    compare_transfers(16 << 20, "16 MiB");
    compare_transfers(256 << 20, "256 MiB");
    compare_prefetches();
    compare_graph_launches();
    compare_graph_updates();
    compare(&(struct comparison){"module load and unload", "raw", 1.05, 100, our_load, their_load, NULL, NULL});
    close_scene();
    return 0;
}
