/* The profile of a first export. It follows an allocation, which leaves the caches cold, so each step is timed once
 * after one and not in a loop. */
#include <unistd.h>

#include "scene.h"

struct step {
    const char *name;
    void (*run)(cushim_buffer *fresh);
};

static void do_nothing(cushim_buffer *fresh)
{
    (void)fresh;
}

static void enter_and_leave(cushim_buffer *fresh)
{
    (void)fresh;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUcontext current;
    MUST(cuCtxGetCurrent(&current));
    MUST(cuCtxGetId(current, &(unsigned long long){0}));
    MUST(cuCtxGetId(current, &(unsigned long long){0}));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
}

static void ask_for_buffer_id(cushim_buffer *fresh)
{
    MUST(cuPointerGetAttribute(&(unsigned long long){0}, CU_POINTER_ATTRIBUTE_BUFFER_ID, cushim_buffer_address(fresh)));
}

static void ask_for_uuid_and_pid(cushim_buffer *fresh)
{
    (void)fresh;
    MUST(cuDeviceGetUuid(&(CUuuid){{0}}, 0));
    MUST(getpid() <= 0);
}

static void make_the_added_calls(cushim_buffer *fresh)
{
    enter_and_leave(fresh);
    ask_for_buffer_id(fresh);
    ask_for_uuid_and_pid(fresh);
}

static void export_raw(cushim_buffer *fresh)
{
    MUST(cuIpcGetMemHandle(&(CUipcMemHandle){{0}}, cushim_buffer_address(fresh)));
}

static void make_all_the_calls(cushim_buffer *fresh)
{
    enter_and_leave(fresh);
    export_raw(fresh);
    ask_for_buffer_id(fresh);
    ask_for_uuid_and_pid(fresh);
}

static void export(cushim_buffer *fresh)
{
    cushim_ipc_handle handle;
    MUST(cushim_buffer_export(fresh, &handle));
    cushim_ipc_close(&handle);
}

static double after_an_allocation(void *step)
{
    cushim_buffer *fresh;
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, 4 << 20, &fresh));
    double start = now();
    ((const struct step *)step)->run(fresh);
    double seconds = now() - start;
    MUST(cushim_buffer_destroy(fresh));
    return seconds;
}

int main(void)
{
    static struct step raw = {"raw", export_raw};
    static struct step steps[] = {
        {"profile, cold: the clock alone", do_nothing},
        {"profile, cold: entering and leaving the context", enter_and_leave},
        {"profile, cold: cuPointerGetAttribute", ask_for_buffer_id},
        {"profile, cold: cuDeviceGetUuid and getpid", ask_for_uuid_and_pid},
        {"profile, cold: those three together", make_the_added_calls},
        {"profile, cold: those and the raw export", make_all_the_calls},
        {"profile, cold: cushim_buffer_export", export},
    };
    open_scene();
    for (size_t i = 0; cushim_driver_symbol("cuCtxGetId") && i < sizeof steps / sizeof *steps; i++)
        compare(&(struct comparison){steps[i].name, raw.name, 0, 400, after_an_allocation, after_an_allocation,
                                     &steps[i], &raw});
    close_scene();
    return 0;
}
