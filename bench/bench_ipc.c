/* Export, import and close, beside the raw calls, with a second process as the exporter. */
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"
#include "steps.h"
#include "support/system.h"

/* Both processes make these; the parent times its own exports, and imports the child's. */
static cushim_buffer *own, *own_shareable;
static cushim_event *own_event;

static cushim_ipc_handle memory_handle, shareable_handle, event_handle;
static struct {
    CUipcMemHandle memory;
    CUipcEventHandle event;
} raw;

static void make_objects(void)
{
    open_scene();
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, EXPORT_SIZE, &own));
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_SHAREABLE, EXPORT_SIZE, &own_shareable));
    MUST(cushim_event_create(scene.device, CUSHIM_EVENT_SHAREABLE, &own_event));
    /* With a small allocation alive, the wait in closing shareable memory would look cheaper than it can be. */
    MUST(cushim_buffer_destroy(scene.target));
    scene.target = NULL;
}

static void destroy_objects(void)
{
    cushim_ipc_close(&shareable_handle);
    MUST(cushim_event_destroy(own_event));
    MUST(cushim_buffer_destroy(own_shareable));
    MUST(cushim_buffer_destroy(own));
    close_scene();
}

static void be_the_exporter(int socket)
{
    make_objects();
    MUST(cushim_buffer_export(own, &memory_handle));
    MUST(cushim_buffer_export(own_shareable, &shareable_handle));
    MUST(cushim_event_export(own_event, &event_handle));
    MUST(cuIpcGetMemHandle(&raw.memory, cushim_buffer_address(own)));
    MUST(cuIpcGetEventHandle(&raw.event, cushim_event_native(own_event)));
    MUST(cushim_ipc_send(socket, &memory_handle, CUSHIM_FOREVER));
    MUST(cushim_ipc_send(socket, &shareable_handle, CUSHIM_FOREVER));
    MUST(cushim_ipc_send(socket, &event_handle, CUSHIM_FOREVER));
    MUST(write(socket, &raw, sizeof raw) != sizeof raw);
    MUST(read(socket, &(char){0}, 1));
    destroy_objects();
}

static void import_memory(const cushim_ipc_handle *handle)
{
    cushim_buffer *imported;
    MUST(cushim_buffer_import(scene.device, handle, 0, &imported));
    MUST(cushim_buffer_destroy(imported));
}

static void raw_import_memory(void)
{
    CUdeviceptr imported;
    MUST(cuIpcOpenMemHandle(&imported, raw.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    MUST(cuIpcCloseMemHandle(imported));
}

static void raw_import_shareable(void)
{
    CUmemGenericAllocationHandle allocation;
    CUdeviceptr address;
    CUmemAccessDesc access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemImportFromShareableHandle(&allocation, (void *)(intptr_t)shareable_handle.fd,
                                        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    MUST(cuMemAddressReserve(&address, EXPORT_SIZE, 0, 0, 0));
    MUST(cuMemMap(address, EXPORT_SIZE, 0, allocation, 0));
    MUST(cuMemSetAccess(address, EXPORT_SIZE, &access, 1));
    MUST(cuMemUnmap(address, EXPORT_SIZE));
    MUST(cuMemAddressFree(address, EXPORT_SIZE));
    MUST(cuMemRelease(allocation));
}

static void import_event(void)
{
    cushim_event *imported;
    MUST(cushim_event_import(scene.device, &event_handle, &imported));
    MUST(cushim_event_destroy(imported));
}

static void raw_import_event(void)
{
    CUevent imported;
    MUST(cuIpcOpenEventHandle(&imported, raw.event));
    MUST(cuEventDestroy(imported));
}

TIMED_ROUND(our_export, 1000, export_memory(own))
TIMED_ROUND(their_export, 1000, raw_export_memory(own))
TIMED_ROUND(our_event_export, 1000, MUST(cushim_event_export(own_event, &(cushim_ipc_handle){0})))
TIMED_ROUND(their_event_export, 1000, MUST(cuIpcGetEventHandle(&(CUipcEventHandle){0}, cushim_event_native(own_event))))
TIMED_ROUND(our_import, 10, import_memory(data))
TIMED_ROUND(their_import, 10, raw_import_memory())
TIMED_ROUND(their_shareable_import, 10, raw_import_shareable())
TIMED_ROUND(our_event_import, 100, import_event())
TIMED_ROUND(their_event_import, 100, raw_import_event())

static void compare_with_raw(const char *what, bench_round ours, bench_round theirs, void *our_data, void *their_data)
{
    compare(&(struct comparison){what, "raw", 1.1, 200, ours, theirs, our_data, their_data});
}

static void be_the_importer(int socket)
{
    make_objects();
    MUST(cushim_ipc_receive(socket, &memory_handle, CUSHIM_FOREVER));
    MUST(cushim_ipc_receive(socket, &shareable_handle, CUSHIM_FOREVER));
    MUST(cushim_ipc_receive(socket, &event_handle, CUSHIM_FOREVER));
    MUST(recv(socket, &raw, sizeof raw, MSG_WAITALL) != sizeof raw);

    buffer_step ours = export_memory, theirs = raw_export_memory;
    compare_with_raw("memory: first export", after_an_allocation, after_an_allocation, &ours, &theirs);
    compare_with_raw("memory: export again", our_export, their_export, NULL, NULL);
    compare_with_raw("memory: import and close", our_import, their_import, &memory_handle, NULL);
    compare_with_raw("shareable memory: import and close", our_import, their_shareable_import, &shareable_handle, NULL);
    compare_with_raw("event: export", our_event_export, their_event_export, NULL, NULL);
    compare_with_raw("event: import and close", our_event_import, their_event_import, NULL, NULL);
    destroy_objects();
}

int main(void)
{
    int socket, status;
    pid_t exporter = fork_with_socket(SOCK_STREAM, &socket);
    if (exporter == 0) {
        be_the_exporter(socket);
        return 0;
    }
    be_the_importer(socket);
    close(socket);
    MUST(waitpid(exporter, &status, 0) != exporter || status);
    return 0;
}
