/* A whole unit test on the mock beside the real driver from cold, and the mock with few and many live buffers. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cushim/mock.h>

#include "scene.h"

enum {
    FEW = 10000,
    MANY = 100000,
    OPERATIONS = 2000,
    BUFFER_SIZE = 256
};

static void use_a_fresh_mock(void)
{
    cushim_mock_reset(NULL);
    MUST(cushim_driver_use(cushim_mock_symbols()));
}

static void open_allocate_launch_read_close(void)
{
    open_scene();
    float stored = 0;
    cushim_launch_config config = {.grid.x = 1, .block.x = 1, .stream = scene.stream};
    MUST(CUSHIM_LAUNCH(scene.kernel, &config, scene.target, scene.index, scene.value));
    MUST(cushim_buffer_read(scene.target, 0, &stored, sizeof stored, scene.stream));
    MUST(stored != scene.value);
    close_scene();
}

TIMED_ROUND(on_the_mock, 20, (use_a_fresh_mock(), open_allocate_launch_read_close()))

/* Runs the test in a child, since the driver is cold only in a fresh process. */
static int run_on_the_real_driver(void)
{
    int status;
    MUST(cushim_driver_use(NULL));
    pid_t child = fork();
    if (child == 0) {
        open_allocate_launch_read_close();
        _exit(0);
    }
    MUST(waitpid(child, &status, 0) != child || !WIFEXITED(status));
    return WEXITSTATUS(status);
}

TIMED_ROUND(on_the_real_driver, 1, MUST(run_on_the_real_driver()))

static cushim_buffer *buffers[MANY];
static int live;

static void create(int index)
{
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_DEVICE, BUFFER_SIZE, &buffers[index]));
}

static void keep_live(int count)
{
    for (; live < count; live++)
        create(live);
    while (live > count)
        MUST(cushim_buffer_destroy(buffers[--live]));
}

static void replace(int index)
{
    MUST(cushim_buffer_destroy(buffers[index]));
    create(index);
}

static void write_and_read(int index)
{
    int back = -1;
    MUST(cushim_buffer_write(buffers[index], 0, &index, sizeof index, scene.stream));
    MUST(cushim_buffer_read(buffers[index], 0, &back, sizeof back, scene.stream));
    MUST(back != index);
}

static void launch_on(int index)
{
    cushim_launch_config config = {.grid.x = 1, .block.x = 1, .stream = scene.stream};
    MUST(CUSHIM_LAUNCH(scene.kernel, &config, buffers[index], scene.index, scene.value));
    MUST(cushim_stream_sync(scene.device, scene.stream, CUSHIM_FOREVER));
}

struct load {
    void (*operation)(int index);
    int live;
};

/* Both sides use the same number of buffers, spread over all the live ones, and use each once before the clock starts.
 * The processor's caches then affect both alike, and any growth comes from the bookkeeping. */
static double round_under_load(void *data)
{
    const struct load *load = data;
    keep_live(load->live);
    double start = 0;
    for (int pass = 0; pass < 2; pass++) {
        start = now();
        for (int i = 0; i < OPERATIONS; i++)
            load->operation((int)((i * 7919L) % live));
    }
    return (now() - start) / OPERATIONS;
}

static void compare_loads(const char *what, void (*operation)(int))
{
    compare(&(struct comparison){what, "10,000 buffers", 1.5, 12, round_under_load, round_under_load,
                                 &(struct load){operation, MANY}, &(struct load){operation, FEW}});
}

int main(void)
{
    if (run_on_the_real_driver() == 0)
        compare(&(struct comparison){"a unit test on the mock", "the real driver from cold", 0, 4, on_the_mock,
                                     on_the_real_driver, NULL, NULL});

    use_a_fresh_mock();
    open_scene();
    compare_loads("destroy and create, among 100,000 buffers", replace);
    compare_loads("write and read, among 100,000 buffers", write_and_read);
    compare_loads("launch, among 100,000 buffers", launch_on);
    keep_live(0);
    close_scene();
    return 0;
}
