/* Graphs: the memory that they outlive, and shapes that a capture never makes. */
#include "support.h"

static CUstream stream;

static void begin(void)
{
    stream = new_stream();
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
}

static CUgraphExec end(void)
{
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static CUresult run(CUgraphExec executable)
{
    OK(cuGraphLaunch(executable, stream));
    return cuStreamSynchronize(stream);
}

/* Its kernel touches no memory, so only the graph's own check can fail it. */
static CUgraphExec graph_given(CUdeviceptr first, CUdeviceptr second)
{
    static const char ptx[] = ".version 7.0\n.target sm_80\n.address_size 64\n"
                              ".entry pair(.param .u64 first, .param .u64 second) { ret; }\n";
    CUmodule module;
    CUfunction pair;
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&pair, module, "pair"));
    begin();
    OK(cuLaunchKernel(pair, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&first, &second}, NULL));
    return end();
}

static CUdeviceptr mapped_at(CUdeviceptr wanted)
{
    const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUdeviceptr address;
    CUmemGenericAllocationHandle memory;
    OK(cuMemAddressReserve(&address, 32 * MIB, 0, wanted, 0));
    OK(cuMemCreate(&memory, 32 * MIB, &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu},
                   0));
    OK(cuMemMap(address, 32 * MIB, 0, memory, 0));
    OK(cuMemRelease(memory));
    OK(cuMemSetAccess(address, 32 * MIB, &(CUmemAccessDesc){gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    return address;
}

static void a_kernels_memory_must_not_be_freed_even_if_its_address_is_taken_again(void **state)
{
    (void)state;
    CUdeviceptr kept = zeroed(8), freed = zeroed(8);
    CUgraphExec graph = graph_given(kept, freed);
    OK(run(graph));
    OK(cuMemFree(freed));
    assert_int_equal(zeroed(8), freed);
    assert_int_equal(run(graph), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void nor_unmapped_under_its_reservation(void **state)
{
    (void)state;
    CUdeviceptr address = mapped_at(0);
    CUgraphExec graph = graph_given(address, 0);
    OK(run(graph));
    OK(cuMemUnmap(address, 32 * MIB));
    assert_int_equal(run(graph), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void nor_freed_after_another_graph_allocated_it(void **state)
{
    (void)state;
    CUdeviceptr address;
    begin();
    OK(cuMemAllocAsync(&address, 8, stream));
    OK(run(end()));
    CUgraphExec user = graph_given(address, 0);
    OK(run(user));
    OK(cuMemFreeAsync(address, stream));
    assert_int_equal(run(user), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void the_end_of_a_range_is_no_use_of_the_memory_after_it(void **state)
{
    (void)state;
    CUdeviceptr start;
    OK(cuMemAddressReserve(&start, 64 * MIB, 0, 0, 0));
    OK(cuMemAddressFree(start, 64 * MIB));
    assert_int_equal(mapped_at(start), start);
    CUdeviceptr after = mapped_at(start + 32 * MIB);
    assert_int_equal(after, start + 32 * MIB);
    CUgraphExec graph = graph_given(start, after);
    OK(cuMemUnmap(after, 32 * MIB));
    OK(cuMemAddressFree(after, 32 * MIB));
    OK(run(graph));
}

static CUresult add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
#if CUDA_VERSION >= 13000
    return cuGraphAddDependencies(graph, &from, &to, NULL, 1);
#else
    return cuGraphAddDependencies(graph, &from, &to, 1);
#endif
}

static void nodes_that_were_added_last_first_run_in_the_order_of_their_edges(void **state)
{
    (void)state;
    enum {
        COUNT = 20000
    };
    static CUgraphNode nodes[COUNT];
    CUcontext context;
    CUgraph graph;
    CUgraphExec executable;
    CUdeviceptr word = zeroed(4);
    OK(cuCtxGetCurrent(&context));
    OK(cuGraphCreate(&graph, 0));
    for (unsigned i = 0; i < COUNT; i++) {
        OK(cuGraphAddMemsetNode(&nodes[i], graph, NULL, 0, &(CUDA_MEMSET_NODE_PARAMS){word, 0, i + 1, 4, 1, 1},
                                context));
        if (i > 0)
            OK(add_edge(graph, nodes[i], nodes[i - 1]));
    }
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    stream = new_stream();
    OK(run(executable));
    assert_int_equal(*(unsigned *)BYTES(word), 1);

    OK(add_edge(graph, nodes[0], nodes[COUNT - 1]));
    assert_int_equal(cuGraphInstantiateWithFlags(&executable, graph, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuGraphDestroyNode(nodes[1]));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(run(executable));
    assert_int_equal(*(unsigned *)BYTES(word), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_GPU(a_kernels_memory_must_not_be_freed_even_if_its_address_is_taken_again),
        ON_A_GPU(nor_unmapped_under_its_reservation),
        ON_A_GPU(nor_freed_after_another_graph_allocated_it),
        ON_A_GPU(the_end_of_a_range_is_no_use_of_the_memory_after_it),
        ON_A_GPU(nodes_that_were_added_last_first_run_in_the_order_of_their_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
