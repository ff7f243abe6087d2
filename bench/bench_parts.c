/* The profile: each step that cushim adds to a raw call, beside the driver's cheapest call. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/shm.h>
#include <unistd.h>

#include "scene.h"
#include "steps.h"

static int segment;

static void lock_and_unlock(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    MUST(pthread_mutex_lock(&lock));
    MUST(pthread_mutex_unlock(&lock));
}

static void read_segment(void)
{
    const volatile char *bytes = shmat(segment, NULL, SHM_RDONLY);
    MUST(bytes == (void *)-1 || *bytes != 0);
    MUST(shmdt((const void *)bytes));
}

static void read_own_stat(void)
{
    char text[1024];
    int file = open("/proc/self/stat", O_RDONLY);
    MUST(file < 0 || read(file, text, sizeof text) <= 0 || close(file) != 0);
}

static void allocate_and_free(void)
{
    CUdeviceptr scrap;
    MUST(cuMemAlloc(&scrap, 1));
    MUST(cuMemFree(scrap));
}

TIMED_ROUND(yardstick, 1000, MUST(cuCtxGetCurrent(&(CUcontext){0})))
TIMED_ROUND(context_id, 1000, MUST(cuCtxGetId(data, &(unsigned long long){0})))
TIMED_ROUND(is_capturing, 1000, MUST(cuStreamIsCapturing(scene.stream, &(CUstreamCaptureStatus){0})))
TIMED_ROUND(capture_mode, 1000, relax_and_restore())
TIMED_ROUND(uuid, 1000, MUST(cuDeviceGetUuid(&(CUuuid){{0}}, 0)))
TIMED_ROUND(buffer_id, 1000,
            MUST(cuPointerGetAttribute(&(unsigned long long){0}, CU_POINTER_ATTRIBUTE_BUFFER_ID, scene.address)))
TIMED_ROUND(mutex, 1000, lock_and_unlock())
TIMED_ROUND(own_pid, 1000, MUST(getpid() <= 0))
TIMED_ROUND(look_at_proc, 100, read_own_stat())
TIMED_ROUND(segment_mode, 1000, MUST(shmctl(segment, IPC_STAT, &(struct shmid_ds){0})))
TIMED_ROUND(segment_slot, 100, read_segment())
TIMED_ROUND(drain, 10, allocate_and_free())

static void profile(const char *what, bench_round part, void *data)
{
    compare(&(struct comparison){what, "cuCtxGetCurrent", 0, 50, part, yardstick, data, NULL});
}

static void profile_system_calls(void)
{
    profile("getpid", own_pid, NULL);
    profile("reading /proc/PID/stat", look_at_proc, NULL);
    segment = shmget(IPC_PRIVATE, 1 << 20, 0600);
    MUST(segment < 0);
    void *kept = shmat(segment, NULL, 0);
    MUST(shmctl(segment, IPC_RMID, NULL) != 0 || kept == (void *)-1);
    profile("shmctl", segment_mode, NULL);
    profile("shmat, read and shmdt", segment_slot, NULL);
    MUST(shmdt(kept));
}

int main(void)
{
    open_scene();
    if (cushim_driver_symbol("cuCtxGetId"))
        profile("cuCtxGetId", context_id, cushim_device_native(scene.device));
    profile("cuStreamIsCapturing", is_capturing, NULL);
    profile("relaxing and restoring the capture mode", capture_mode, NULL);
    profile("cuDeviceGetUuid", uuid, NULL);
    profile("cuPointerGetAttribute", buffer_id, NULL);
    profile("a mutex", mutex, NULL);
    profile_system_calls();
    profile("cuMemAlloc and cuMemFree, beside a live small allocation", drain, NULL);
    MUST(cushim_buffer_destroy(scene.target));
    scene.target = NULL;
    profile("cuMemAlloc and cuMemFree, with none", drain, NULL);
    close_scene();
    return 0;
}
