/* Pools and shared mappings, beside the plain calls. A second process is the exporter. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "scene.h"
#include "support/system.h"

enum {
    MIB = 1 << 20,
    TEMPORARY = 16 * MIB,
    BUFFERS = 1000,
    SLICES = 100
};

static cushim_pool *pool;
static cushim_ipc_handle pooled_handles[BUFFERS], slice_handles[SLICES];
static CUipcMemHandle plain_handles[BUFFERS];
static cushim_buffer *buffers[BUFFERS];
static CUdeviceptr addresses[BUFFERS];

static void make_and_free(void)
{
    cushim_buffer *buffer;
    MUST(cushim_buffer_create_async(pool, TEMPORARY, scene.stream, &buffer));
    MUST(cushim_buffer_destroy_async(buffer, scene.stream));
}

static void raw_pool_calls(CUmemoryPool native)
{
    CUdeviceptr address;
    MUST(cuMemAllocFromPoolAsync(&address, TEMPORARY, native, scene.stream));
    MUST(cuMemFreeAsync(address, scene.stream));
}

static void plain_calls(void)
{
    CUdeviceptr address;
    MUST(cuMemAlloc(&address, TEMPORARY));
    MUST(cuMemFree(address));
}

TIMED_ROUND(our_temporaries, 200, make_and_free())
TIMED_ROUND(raw_temporaries, 200, raw_pool_calls(data))
TIMED_ROUND(plain_temporaries, 10, plain_calls())

static void destroy_buffers(size_t count)
{
    for (size_t i = 0; i < count; i++)
        MUST(cushim_buffer_destroy(buffers[i]));
}

static double time_imports(const cushim_ipc_handle *handles, size_t first, size_t end)
{
    double start = now();
    for (size_t i = first; i < end; i++)
        MUST(cushim_buffer_import(scene.device, &handles[i], 0, &buffers[i]));
    return now() - start;
}

/* Each round opens the pool afresh. */
static double import_pooled(void *unused)
{
    (void)unused;
    double taken = time_imports(pooled_handles, 0, BUFFERS);
    destroy_buffers(BUFFERS);
    return taken;
}

static double import_plain(void *unused)
{
    (void)unused;
    double start = now();
    for (size_t i = 0; i < BUFFERS; i++)
        MUST(cuIpcOpenMemHandle(&addresses[i], plain_handles[i], CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    double taken = now() - start;
    for (size_t i = 0; i < BUFFERS; i++)
        MUST(cuIpcCloseMemHandle(addresses[i]));
    return taken;
}

static double import_first_slice(void *unused)
{
    (void)unused;
    double taken = time_imports(slice_handles, 0, 1);
    destroy_buffers(1);
    return taken;
}

static double import_further_slices(void *unused)
{
    (void)unused;
    time_imports(slice_handles, 0, 1);
    double taken = time_imports(slice_handles, 1, SLICES);
    destroy_buffers(SLICES);
    return taken / (SLICES - 1);
}

static void send_handle(int socket, cushim_buffer *buffer)
{
    cushim_ipc_handle handle;
    MUST(cushim_buffer_export(buffer, &handle));
    MUST(cushim_ipc_send(socket, &handle, CUSHIM_FOREVER));
    cushim_ipc_close(&handle);
}

static void be_the_exporter(int socket)
{
    cushim_buffer *arena, *slice;
    MUST(cushim_pool_create(scene.device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_SHAREABLE, (size_t)SLICES * MIB, &arena));
    for (size_t i = 0; i < BUFFERS; i++) {
        MUST(cushim_buffer_create_async(pool, MIB, scene.stream, &buffers[i]));
        MUST(cuMemAlloc(&addresses[i], MIB));
        MUST(cuIpcGetMemHandle(&plain_handles[i], addresses[i]));
        send_handle(socket, buffers[i]);
    }
    for (size_t i = 0; i < SLICES; i++) {
        MUST(cushim_buffer_slice(arena, i * MIB, MIB, &slice));
        send_handle(socket, slice);
        MUST(cushim_buffer_destroy(slice));
    }
    MUST(cushim_stream_sync(scene.device, scene.stream, CUSHIM_FOREVER));
    MUST(write(socket, plain_handles, sizeof plain_handles) != sizeof plain_handles);
    MUST(read(socket, &(char){0}, 1));
}

static void be_the_importer(int socket)
{
    for (size_t i = 0; i < BUFFERS; i++)
        MUST(cushim_ipc_receive(socket, &pooled_handles[i], CUSHIM_FOREVER));
    for (size_t i = 0; i < SLICES; i++)
        MUST(cushim_ipc_receive(socket, &slice_handles[i], CUSHIM_FOREVER));
    MUST(recv(socket, plain_handles, sizeof plain_handles, MSG_WAITALL) != sizeof plain_handles);

    static const char what[] = "make and free 16 MiB from a pool";
    MUST(cushim_pool_create(scene.device, NULL, &pool));
    compare_with_aim(
        &(struct comparison){what, "cuMemAlloc and cuMemFree", 0, 100, our_temporaries, plain_temporaries, NULL, NULL},
        (struct aim){.least_speed = 20});
    compare_with_aim(&(struct comparison){what, "the raw pool calls", 0, 400, our_temporaries, raw_temporaries, NULL,
                                          cushim_pool_native(pool)},
                     (struct aim){.most_added = 0.3e-6});
    MUST(cushim_pool_destroy(pool));
    compare_with_aim(&(struct comparison){"import 1,000 buffers of 1 MiB from a pool", "cuIpcOpenMemHandle", 0, 12,
                                          import_pooled, import_plain, NULL, NULL},
                     (struct aim){.least_speed = 5});
    compare_with_aim(&(struct comparison){"import a further slice", "the first import", 0, 50, import_further_slices,
                                          import_first_slice, NULL, NULL},
                     (struct aim){.least_speed = 10});
}

int main(void)
{
    /* Each handle holds a descriptor, and all are kept for the next round. */
    struct rlimit descriptors;
    MUST(getrlimit(RLIMIT_NOFILE, &descriptors));
    descriptors.rlim_cur = descriptors.rlim_max;
    MUST(setrlimit(RLIMIT_NOFILE, &descriptors));

    int socket, status;
    pid_t exporter = fork_with_socket(SOCK_STREAM, &socket);
    open_scene();
    if (exporter == 0) {
        be_the_exporter(socket);
        return 0;
    }
    be_the_importer(socket);
    close_scene();
    close(socket);
    MUST(waitpid(exporter, &status, 0) != exporter || status);
    return 0;
}
