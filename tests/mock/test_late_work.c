/* Work runs as late as it may, so a missing synchronisation gives wrong data every time. */
#include "support.h"

#include <unistd.h>

static void a_download_arrives_only_with_the_synchronisation(void **state)
{
    (void)state;
    CUdeviceptr address = zeroed(8);
    unsigned char *host = pinned(8);
    CUstream stream = new_stream();
    OK(launch_fill(kernel("fill"), address, 7, 8, stream));
    OK(cuMemcpyDtoHAsync(host, address, 8, stream));
    usleep(20000);
    assert_int_equal(host[0], 0);
    OK(cuStreamSynchronize(stream));
    assert_int_equal(host[0], 7);
}

static void an_upload_reads_pinned_memory_late(void **state)
{
    (void)state;
    CUdeviceptr address = zeroed(8);
    unsigned char *host = pinned(8);
    host[0] = 1;
    OK(cuMemcpyHtoDAsync(address, host, 8, NULL));
    host[0] = 2;
    assert_int_equal(first_byte(address), 2);
}

static void a_stream_sees_anothers_work_only_through_an_event(void **state)
{
    (void)state;
    CUdeviceptr address = zeroed(8);
    CUstream producer = new_stream();
    CUevent done;
    OK(cuEventCreate(&done, 0));
    OK(cuMemsetD8Async(address, 1, 8, producer));
    OK(cuEventRecord(done, producer));
    OK(cuMemsetD8Async(address, 2, 8, producer));
    assert_int_equal(first_byte(address), 0);
    OK(cuStreamWaitEvent(NULL, done, 0));
    assert_int_equal(first_byte(address), 1);
}

static void a_plain_memset_does_not_hold_up_a_nonblocking_stream(void **state)
{
    (void)state;
    CUdeviceptr address = zeroed(8);
    unsigned char *host = pinned(8);
    CUstream stream = new_stream();
    OK(cuMemsetD8(address, 1, 8));
    OK(cuMemcpyDtoHAsync(host, address, 8, stream));
    OK(cuStreamSynchronize(stream));
    assert_int_equal(host[0], 0);
}

static void a_graph_runs_late_too(void **state)
{
    (void)state;
    unsigned char *host = pinned(8);
    CUstream stream = new_stream();
    CUfunction fill = kernel("fill");
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch_fill(fill, (uintptr_t)host, 3, 8, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
    assert_int_equal(host[0], 0);
    OK(cuStreamSynchronize(stream));
    assert_int_equal(host[0], 3);
}

static void polling_never_blocks_and_gets_there_in_the_end(void **state)
{
    (void)state;
    unsigned char *host = pinned(8);
    CUstream stream = new_stream();
    sem_t gate;
    sem_init(&gate, 0, 0);
    OK(cuLaunchHostFunc(stream, await_post, &gate));
    OK(launch_fill(kernel("fill"), (uintptr_t)host, 4, 8, stream));
    for (int i = 0; i < 5; i++)
        assert_int_equal(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    sem_post(&gate);
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        usleep(100);
    assert_int_equal(host[0], 4);
}

static void a_host_function_runs_although_nothing_synchronises(void **state)
{
    (void)state;
    unsigned char *host = pinned(8);
    sem_t ran;
    sem_init(&ran, 0, 0);
    OK(cuMemsetD8Async((uintptr_t)host, 5, 8, NULL));
    OK(cuLaunchHostFunc(NULL, post, &ran));
    await_post(&ran);
    assert_int_equal(host[0], 5);
    OK(cuCtxSynchronize());
}

static void a_full_queue_runs_its_oldest_work(void **state)
{
    (void)state;
    CUfunction function = kernel("abort");
    for (int i = 0; i < 70000; i++)
        OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    assert_in_range(cushim_mock_launches(NULL), 1, 69999);
    OK(cuCtxSynchronize());
    assert_int_equal(cushim_mock_launches(NULL), 70000);
}

static void memory_freed_on_one_stream_faults_on_another_that_did_not_wait(void **state)
{
    (void)state;
    CUstream owner = new_stream(), other = new_stream();
    CUdeviceptr address;
    OK(cuMemAllocAsync(&address, 8, owner));
    OK(cuMemsetD8Async(address, 1, 8, other));
    OK(cuMemFreeAsync(address, owner));
    OK(cuStreamSynchronize(owner));
    assert_int_equal(cuStreamSynchronize(other), CUDA_ERROR_ILLEGAL_ADDRESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_GPU(a_download_arrives_only_with_the_synchronisation),
        ON_A_GPU(an_upload_reads_pinned_memory_late),
        ON_A_GPU(a_stream_sees_anothers_work_only_through_an_event),
        ON_A_GPU(a_plain_memset_does_not_hold_up_a_nonblocking_stream),
        ON_A_GPU(a_graph_runs_late_too),
        ON_A_GPU(polling_never_blocks_and_gets_there_in_the_end),
        ON_A_GPU(a_host_function_runs_although_nothing_synchronises),
        ON_A_GPU(a_full_queue_runs_its_oldest_work),
        ON_A_GPU(memory_freed_on_one_stream_faults_on_another_that_did_not_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
