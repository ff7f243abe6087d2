/* The profile of a first export. It follows an allocation, which leaves the caches cold, so each step is timed once
 * after one and not in a loop. */
#include <unistd.h>

#include "scene.h"
#include "steps.h"

struct step {
    const char *name;
    buffer_step run;
};

static void do_nothing(cushim_buffer *fresh)
{
    (void)fresh;
}

static void enter_and_leave(cushim_buffer *fresh)
{
    (void)fresh;
    CUcontext current;
    MUST(cuCtxGetCurrent(&current));
    MUST(cuCtxGetId(current, &(unsigned long long){0}));
    MUST(cuCtxGetId(current, &(unsigned long long){0}));
    relax_and_restore();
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

static void make_all_the_calls(cushim_buffer *fresh)
{
    enter_and_leave(fresh);
    raw_export_memory(fresh);
    ask_for_buffer_id(fresh);
    ask_for_uuid_and_pid(fresh);
}

int main(void)
{
    static struct step raw = {"raw", raw_export_memory};
    static struct step steps[] = {
        {"the clock alone", do_nothing},
        {"entering and leaving the context", enter_and_leave},
        {"cuPointerGetAttribute", ask_for_buffer_id},
        {"cuDeviceGetUuid and getpid", ask_for_uuid_and_pid},
        {"those three together", make_the_added_calls},
        {"those and the raw export", make_all_the_calls},
        {"cushim_buffer_export", export_memory},
    };
    open_scene();
    for (size_t i = 0; cushim_driver_symbol("cuCtxGetId") && i < sizeof steps / sizeof *steps; i++)
        compare(&(struct comparison){steps[i].name, raw.name, 0, 400, after_an_allocation, after_an_allocation,
                                     &steps[i].run, &raw.run});
    close_scene();
    return 0;
}
