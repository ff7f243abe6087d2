/* Export, import and close, beside the raw calls, with a second process as the exporter. */
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

enum {
    SIZE = 4 << 20
};

static cushim_buffer *own;
static cushim_ipc_handle handle;
static CUipcMemHandle raw_handle;

static int be_the_exporter(int socket)
{
    open_scene();
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, SIZE, &own));
    MUST(cushim_buffer_export(own, &handle));
    MUST(cuIpcGetMemHandle(&raw_handle, cushim_buffer_address(own)));
    MUST(cushim_ipc_send(socket, &handle, CUSHIM_FOREVER));
    MUST(write(socket, &raw_handle, sizeof raw_handle) != sizeof raw_handle);
    char end;
    MUST(read(socket, &end, 1));
    MUST(cushim_buffer_destroy(own));
    close_scene();
    return 0;
}

static void export(void)
{
    cushim_ipc_handle exported;
    MUST(cushim_buffer_export(own, &exported));
    cushim_ipc_close(&exported);
}

static void raw_export(void)
{
    CUipcMemHandle exported;
    MUST(cuIpcGetMemHandle(&exported, cushim_buffer_address(own)));
}

/* The first export of an allocation is the one that does the driver's work. */
static double first_export(void *export_own)
{
    cushim_buffer *kept = own;
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, SIZE, &own));
    double start = now();
    (*(void (**)(void))export_own)();
    double seconds = now() - start;
    MUST(cushim_buffer_destroy(own));
    own = kept;
    return seconds;
}

static void import_and_close(void)
{
    cushim_buffer *imported;
    MUST(cushim_buffer_import(scene.device, &handle, 0, &imported));
    MUST(cushim_buffer_destroy(imported));
}

static void raw_import_and_close(void)
{
    CUdeviceptr imported;
    MUST(cuIpcOpenMemHandle(&imported, raw_handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    MUST(cuIpcCloseMemHandle(imported));
}

TIMED_ROUND(our_export, 1000, export())
TIMED_ROUND(their_export, 1000, raw_export())
TIMED_ROUND(our_import, 10, import_and_close())
TIMED_ROUND(their_import, 10, raw_import_and_close())

int main(void)
{
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pid_t exporter = fork();
    MUST(exporter < 0);
    close(ends[exporter == 0 ? 0 : 1]);
    if (exporter == 0)
        return be_the_exporter(ends[1]);

    open_scene();
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, SIZE, &own));
    MUST(cushim_ipc_receive(ends[0], &handle, CUSHIM_FOREVER));
    MUST(recv(ends[0], &raw_handle, sizeof raw_handle, MSG_WAITALL) != sizeof raw_handle);
    void (*ours)(void) = export, (*theirs)(void) = raw_export;
    compare(&(struct comparison){"IPC export", "raw", 1.1, 400, first_export, first_export, &ours, &theirs});
    compare(&(struct comparison){"IPC export, again", "raw", 1.1, 200, our_export, their_export, NULL, NULL});
    compare(&(struct comparison){"IPC import and close", "raw", 1.1, 200, our_import, their_import, NULL, NULL});

    int status;
    close(ends[0]);
    MUST(waitpid(exporter, &status, 0) != exporter || status);
    MUST(cushim_buffer_destroy(own));
    close_scene();
    return 0;
}
