/* Waiting for a kernel with a timeout, beside waiting with none. */
#include <stdio.h>

#include "scene.h"

/* Runs for this many of the GPU's cycles. */
static const char spin_ptx[] = ".version 7.0\n"
                               ".target sm_52\n"
                               ".address_size 64\n"
                               ".visible .entry spin(.param .u64 cycles)\n"
                               "{\n"
                               "    .reg .u64 %now, %end;\n"
                               "    .reg .pred %early;\n"
                               "    ld.param.u64 %end, [cycles];\n"
                               "    mov.u64 %now, %clock64;\n"
                               "    add.u64 %end, %end, %now;\n"
                               "again:\n"
                               "    mov.u64 %now, %clock64;\n"
                               "    setp.lt.u64 %early, %now, %end;\n"
                               "    @%early bra again;\n"
                               "    ret;\n"
                               "}\n";

static cushim_kernel *spin;
static cushim_event *event;
static unsigned long long cycles;

static void launch(void)
{
    MUST(CUSHIM_LAUNCH(spin, &((cushim_launch_config){.grid.x = 1, .block.x = 1, .stream = scene.stream}), cycles));
}

static void wait_for_stream(const int *timeout_ms)
{
    launch();
    MUST(cushim_stream_sync(scene.device, scene.stream, *timeout_ms));
}

static void wait_for_event(const int *timeout_ms)
{
    launch();
    MUST(cushim_event_record(event, scene.stream));
    MUST(cushim_event_sync(event, *timeout_ms));
}

TIMED_ROUND(stream_waits, 3, wait_for_stream(data))
TIMED_ROUND(event_waits, 3, wait_for_event(data))

static void compare_waits(const char *way, bench_round round, int microseconds, const char *length)
{
    int kilohertz, minute = 60 * 1000, forever = CUSHIM_FOREVER;
    MUST(cushim_device_attribute(scene.device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &kilohertz));
    cycles = (unsigned long long)kilohertz * (unsigned)microseconds / 1000;
    char what[80];
    snprintf(what, sizeof what, "wait with a timeout for a %s kernel%s", length, way);
    compare(
        &(struct comparison){what, "with none", 1.1, microseconds > 1000 ? 20 : 100, round, round, &minute, &forever});
}

int main(void)
{
    open_scene();
    cushim_module *module;
    MUST(cushim_module_load(scene.device, spin_ptx, sizeof spin_ptx, &module));
    MUST(cushim_module_kernel(module, "spin", &spin));
    MUST(cushim_event_create(scene.device, CUSHIM_EVENT_PLAIN, &event));
    compare_waits("", stream_waits, 100, "100 µs");
    compare_waits(", by an event", event_waits, 100, "100 µs");
    compare_waits("", stream_waits, 500, "500 µs");
    /* The wait has just begun to sleep, which is where sleeping costs the most. */
    compare_waits("", stream_waits, 2500, "2.5 ms");
    MUST(cushim_event_destroy(event));
    MUST(cushim_module_destroy(module));
    close_scene();
    return 0;
}
