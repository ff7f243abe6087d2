/* Memory, events and semaphores between processes, and with a test that plays Vulkan. */
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"

static struct {
    CUipcMemHandle memory;
    CUipcEventHandle event;
} offer;
static pid_t exporter;
static int channel;

static void export_until_killed(void)
{
    static sem_t never;
    CUevent event;
    char order;
    open_gpu(NULL);
    CUdeviceptr address = zeroed(1000);
    CUstream stream = new_stream();
    OK(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    OK(cuIpcGetMemHandle(&offer.memory, address));
    OK(cuIpcGetEventHandle(&offer.event, event));
    sem_init(&never, 0, 0);
    /* It never synchronises. An order of 0 leaves the event pending, and any other is a byte to write. */
    while (write(channel, &offer, sizeof offer) == sizeof offer && read(channel, &order, 1) == 1) {
        OK(order ? launch_fill(kernel("fill"), address, order, 1000, stream)
                 : cuLaunchHostFunc(stream, await_post, &never));
        OK(cuEventRecord(event, stream));
    }
}

static void await_exporter(void)
{
    assert_int_equal(read(channel, &offer, sizeof offer), sizeof offer);
}

static void start_exporter(void)
{
    exporter = fork_with_socket(SOCK_SEQPACKET, &channel);
    if (exporter == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        export_until_killed();
        _exit(1);
    }
    await_exporter();
}

static void order(char byte)
{
    assert_int_equal(write(channel, &byte, 1), 1);
    await_exporter();
}

static void kill_exporter(void)
{
    kill(exporter, SIGKILL);
    waitpid(exporter, NULL, 0);
    close(channel);
}

static CUresult open_memory(CUdeviceptr *address)
{
    return cuIpcOpenMemHandle(address, offer.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
}

static void import_from_a_new_exporter(CUdeviceptr *address, CUevent *event)
{
    start_exporter();
    OK(open_memory(address));
    OK(cuIpcOpenEventHandle(event, offer.event));
}

static void work_before_an_exported_event_runs_at_once(void **state)
{
    (void)state;
    CUdeviceptr address;
    CUevent event;
    import_from_a_new_exporter(&address, &event);
    for (char byte = 1; byte <= 3; byte++) {
        order(byte);
        OK(cuStreamWaitEvent(NULL, event, 0));
        assert_int_equal(first_byte(address + 999), byte);
    }
    kill_exporter();
}

static void a_killed_exporter_leaves_its_memory_open_and_its_event_pending(void **state)
{
    (void)state;
    CUdeviceptr address;
    CUevent event;
    import_from_a_new_exporter(&address, &event);
    order(9);
    OK(cuEventSynchronize(event));
    order(0);
    kill_exporter();
    for (int i = 0; i < 3; i++)
        assert_int_equal(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    assert_int_equal(first_byte(address), 9);
    OK(cuIpcCloseMemHandle(address));
    assert_int_equal(open_memory(&address), CUDA_ERROR_INVALID_HANDLE);
}

static void an_overrun_of_imported_memory_faults(void **state)
{
    (void)state;
    CUdeviceptr address;
    start_exporter();
    OK(open_memory(&address));
    OK(launch_fill(kernel("fill"), address, 1, 1001, NULL));
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    kill_exporter();
}

static void *close_memory(void *address)
{
    CUcontext context;
    bool failed = cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                  cuIpcCloseMemHandle(*(CUdeviceptr *)address);
    return failed ? address : NULL;
}

static void the_last_close_waits_for_an_open_that_came_and_went_meanwhile(void **state)
{
    (void)state;
    CUdeviceptr first, second;
    CUstream held = new_stream(), late = new_stream();
    pthread_t closer;
    void *failed;
    sem_t gate;
    sem_init(&gate, 0, 0);
    start_exporter();
    OK(open_memory(&first));
    OK(cuLaunchHostFunc(held, await_post, &gate));
    assert_int_equal(pthread_create(&closer, NULL, close_memory, &first), 0);
    while (cushim_mock_calls("cuIpcCloseMemHandle") == 0)
        usleep(100);
    OK(open_memory(&second));
    OK(cuMemsetD8Async(second, 1, 8, late));
    OK(cuIpcCloseMemHandle(second));
    sem_post(&gate);
    pthread_join(closer, &failed);
    kill_exporter();
    assert_null(failed);
    OK(cuStreamSynchronize(late));
}

/* Of the files that the process maps at an address, a nameless one shows as a deleted memfd. */
static void assert_is_nameless(CUdeviceptr address)
{
    char line[512] = "", *rest = line;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (fgets(line, sizeof line, maps) &&
           !(strtoull(line, &rest, 16) <= address && address < strtoull(rest + 1, NULL, 16)))
        continue;
    fclose(maps);
    assert_contains(line, "/memfd:cushim-mock (deleted)");
}

static void nothing_is_left_on_disk_or_open(void **state)
{
    (void)state;
    CUdeviceptr address;
    CUevent event;
    setenv("TMPDIR", ".", 1);
    setenv("XDG_RUNTIME_DIR", ".", 1);
    open_gpu(NULL);
    size_t descriptors = open_descriptors();
    import_from_a_new_exporter(&address, &event);
    assert_is_nameless(address);
    kill_exporter();
    OK(cuIpcCloseMemHandle(address));
    OK(cuEventDestroy(event));
    assert_int_equal(count_entries("."), 0);
    assert_int_equal(open_descriptors(), descriptors);
    unsetenv("TMPDIR");
}

static void exporting_keeps_the_contents_of_the_whole_block(void **state)
{
    (void)state;
    CUdeviceptr neighbour = zeroed(8), exported = zeroed(8);
    OK(cuMemsetD8(neighbour, 1, 8));
    OK(cuMemsetD8(exported, 2, 8));
    OK(cuCtxSynchronize());
    OK(cuIpcGetMemHandle(&offer.memory, exported));
    assert_int_equal(first_byte(neighbour), 1);
    assert_int_equal(first_byte(exported), 2);
}

static void write_last_element(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    const cushim_mock_surface *surface = *(const cushim_mock_surface **)launch->args[0];
    unsigned char *row = (unsigned char *)surface->data + (surface->height - 1) * surface->pitch;
    row[(surface->width - 1) * surface->element_size] = 42;
}

static void a_body_writes_a_level_of_an_external_image(void **state)
{
    (void)state;
    enum {
        SIZE = 4096,
        OFFSET = 256,
        FIRST_LEVEL = 8 * 4 * 4,
        SECOND_LEVEL = 4 * 2 * 4
    };
    int fd = cushim_mock_memory_fd(SIZE);
    unsigned char *other_side = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);
    CUexternalMemory memory;
    CUmipmappedArray mipmap;
    CUsurfObject surface;
    CUDA_RESOURCE_DESC level = {.resType = CU_RESOURCE_TYPE_ARRAY};
    OK(cuImportExternalMemory(&memory,
                              &(CUDA_EXTERNAL_MEMORY_HANDLE_DESC){
                                  .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle.fd = fd, .size = SIZE}));
    assert_int_equal(fcntl(fd, F_GETFD), -1);
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC image = {
        .offset = OFFSET,
        .arrayDesc = {8, 4, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, CUDA_ARRAY3D_SURFACE_LDST},
        .numLevels = 2};
    OK(cuExternalMemoryGetMappedMipmappedArray(&mipmap, memory, &image));
    OK(cuMipmappedArrayGetLevel(&level.res.array.hArray, mipmap, 1));
    OK(cuSurfObjectCreate(&surface, &level));
    cushim_mock_kernel("fill", write_last_element, NULL);
    OK(launch_fill(kernel("fill"), surface, 0, 0, NULL));
    OK(cuCtxSynchronize());
    assert_int_equal(other_side[OFFSET + FIRST_LEVEL + SECOND_LEVEL - 4], 42);
    munmap(other_side, SIZE);
}

static void dedicated_memory_maps_only_from_its_start(void **state)
{
    (void)state;
    CUexternalMemory memory;
    CUdeviceptr address;
    OK(cuImportExternalMemory(&memory,
                              &(CUDA_EXTERNAL_MEMORY_HANDLE_DESC){.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                                                                  .handle.fd = cushim_mock_memory_fd(MIB),
                                                                  .size = MIB,
                                                                  .flags = CUDA_EXTERNAL_MEMORY_DEDICATED}));
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC part = {.offset = 4097, .size = 2}, whole = {.size = MIB};
    assert_int_equal(cuExternalMemoryGetMappedBuffer(&address, memory, &part), CUDA_ERROR_INVALID_VALUE);
    OK(cuExternalMemoryGetMappedBuffer(&address, memory, &whole));
}

static CUexternalSemaphore import_semaphore(int fd, CUexternalSemaphoreHandleType type)
{
    CUexternalSemaphore semaphore;
    OK(cuImportExternalSemaphore(&semaphore,
                                 &(CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC){.type = type, .handle.fd = dup(fd)}));
    return semaphore;
}

static void a_timeline_semaphore_holds_a_stream_until_its_value_comes(void **state)
{
    (void)state;
    int fd = cushim_mock_semaphore_fd(true);
    CUexternalSemaphore semaphore = import_semaphore(fd, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD);
    unsigned char *host = pinned(8);
    OK(cuWaitExternalSemaphoresAsync(&semaphore, &(CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS){.params.fence.value = 2}, 1,
                                     NULL));
    OK(cuMemsetD8Async((uintptr_t)host, 1, 8, NULL));
    OK(cuSignalExternalSemaphoresAsync(&semaphore, &(CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS){.params.fence.value = 3}, 1,
                                       NULL));
    assert_true(cushim_mock_semaphore_signal(fd, 1));
    usleep(5000);
    assert_int_equal(cushim_mock_semaphore_value(fd), 1);
    assert_true(cushim_mock_semaphore_signal(fd, 2));
    while (cushim_mock_semaphore_value(fd) != 3)
        usleep(100);
    assert_int_equal(host[0], 1);
    close(fd);
}

static void a_wait_resets_a_binary_semaphore(void **state)
{
    (void)state;
    int fd = cushim_mock_semaphore_fd(false);
    CUexternalSemaphore semaphore = import_semaphore(fd, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD);
    OK(cuSignalExternalSemaphoresAsync(&semaphore, &(CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS){0}, 1, NULL));
    assert_int_equal(cushim_mock_semaphore_value(fd), 1);
    OK(cuWaitExternalSemaphoresAsync(&semaphore, &(CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS){0}, 1, NULL));
    OK(cuCtxSynchronize());
    assert_int_equal(cushim_mock_semaphore_value(fd), 0);
    close(fd);
    assert_false(cushim_mock_semaphore_signal(fd, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_GPU(work_before_an_exported_event_runs_at_once),
        ON_A_GPU(a_killed_exporter_leaves_its_memory_open_and_its_event_pending),
        ON_A_GPU(an_overrun_of_imported_memory_faults),
        ON_A_GPU(the_last_close_waits_for_an_open_that_came_and_went_meanwhile),
        cmocka_unit_test_setup_teardown(nothing_is_left_on_disk_or_open, enter_scratch_folder, leave_scratch_folder),
        ON_A_GPU(exporting_keeps_the_contents_of_the_whole_block),
        ON_A_GPU(a_body_writes_a_level_of_an_external_image),
        ON_A_GPU(dedicated_memory_maps_only_from_its_start),
        ON_A_GPU(a_timeline_semaphore_holds_a_stream_until_its_value_comes),
        ON_A_GPU(a_wait_resets_a_binary_semaphore),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
