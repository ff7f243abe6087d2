/* How the time grows with the number of things, on the mock: all of 100,000, beside all of 10,000. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include <cushim/mock.h>

#include "scene.h"
#include "support/system.h"

enum {
    FEW = 10000,
    MANY = 100000,
    ROUNDS = 6,
    LONGEST_DECLARATION = 48
};

static cushim_device *device;
static void *things[MANY];
static cushim_ipc_handle handles[MANY];

static void open_a_fresh_mock(void)
{
    cushim_mock_reset(NULL);
    MUST(cushim_driver_use(cushim_mock_symbols()));
    MUST(cushim_device_open(0, &device));
}

static cushim_module *load_module_of(int count, const char *before_number, const char *after_number)
{
    char *ptx = malloc((size_t)(count + 2) * LONGEST_DECLARATION);
    MUST(!ptx);
    int size = sprintf(ptx, ".version 7.0\n.target sm_52\n.address_size 64\n");
    for (int i = 0; i < count; i++)
        size += sprintf(ptx + size, "%s%d%s\n", before_number, i, after_number);
    cushim_module *module;
    MUST(cushim_module_load(device, ptx, (size_t)size, &module));
    free(ptx);
    return module;
}

static const char *name_of(int number)
{
    static char name[16];
    snprintf(name, sizeof name, "n%d", number);
    return name;
}

static void find_kernels(int count)
{
    cushim_module *module = load_module_of(count, ".entry n", "() { ret; }");
    for (int i = 0; i < count; i++)
        MUST(cushim_module_kernel(module, name_of(i), &(cushim_kernel *){0}));
    MUST(cushim_module_destroy(module));
}

static void find_variables(int count)
{
    cushim_module *module = load_module_of(count, ".global .u32 n", ";");
    for (int i = 0; i < count; i++) {
        cushim_buffer *variable;
        MUST(cushim_module_global(module, name_of(i), &variable));
        MUST(cushim_buffer_destroy(variable));
    }
    MUST(cushim_module_destroy(module));
}

static void destroy_nothing(void *data)
{
    (void)data;
}

static void put_objects_on_a_graph(int count)
{
    cushim_stream stream;
    cushim_graph *graph;
    MUST(cushim_stream_create(device, NULL, &stream));
    MUST(cushim_graph_begin(device, stream));
    MUST(cushim_graph_end(device, stream, &graph));
    for (int i = 0; i < count; i++) {
        cushim_object object;
        MUST(cushim_object_create(device, NULL, destroy_nothing, 1, &object));
        MUST(cushim_graph_retain_object(graph, object, 1, CUSHIM_OBJECT_MOVE));
    }
    MUST(cushim_graph_launch(graph, stream));
    MUST(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
    MUST(cushim_graph_destroy(graph));
    MUST(cushim_stream_destroy(device, stream));
}

static void import_buffers(int count)
{
    for (int i = 0; i < count; i++) {
        cushim_buffer *import;
        MUST(cushim_buffer_import(device, &handles[i], 0, &import));
        things[i] = import;
    }
    for (int i = 0; i < count; i++)
        MUST(cushim_buffer_destroy(things[i]));
}

static void use_streams(int count)
{
    cushim_buffer *buffer;
    MUST(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 4, &buffer));
    for (int i = 0; i < count; i++) {
        cushim_stream stream;
        MUST(cushim_stream_create(device, NULL, &stream));
        MUST(cushim_buffer_fill(buffer, 0, 4, 1, stream));
        things[i] = stream;
    }
    for (int i = 0; i < count; i++) {
        MUST(cushim_stream_sync(device, things[i], CUSHIM_FOREVER));
        MUST(cushim_stream_destroy(device, things[i]));
    }
    MUST(cushim_buffer_destroy(buffer));
}

static void export_until_hang_up(int socket)
{
    open_a_fresh_mock();
    for (int i = 0; i < MANY; i++) {
        cushim_buffer *buffer;
        MUST(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 256, &buffer));
        MUST(cushim_buffer_export(buffer, &handles[i]));
        MUST(cushim_ipc_send(socket, &handles[i], CUSHIM_FOREVER));
    }
    _exit((int)read(socket, &(char){0}, 1));
}

struct job {
    void (*run)(int count);
    int count;
};

/* The smaller job is repeated, so that both sides run equally long and see the same drift in the machine's speed. */
static double time_job(void *data)
{
    const struct job *job = data;
    int repeats = MANY / job->count;
    double took = 0;
    for (int i = 0; i < repeats; i++) {
        open_a_fresh_mock();
        double start = now();
        job->run(job->count);
        took += now() - start;
        MUST(cushim_device_close(device));
    }
    return took / repeats;
}

static void compare_growth(const char *what, void (*run)(int count))
{
    compare(&(struct comparison){what, "10,000", 12, ROUNDS, time_job, time_job, &(struct job){run, MANY},
                                 &(struct job){run, FEW}});
}

int main(void)
{
    int socket;
    pid_t exporter = fork_with_socket(SOCK_STREAM, &socket);
    if (exporter == 0)
        export_until_hang_up(socket);
    for (int i = 0; i < MANY; i++)
        MUST(cushim_ipc_receive(socket, &handles[i], CUSHIM_FOREVER));

    compare_growth("100,000 kernels loaded and looked up", find_kernels);
    compare_growth("100,000 variables loaded and looked up", find_variables);
    compare_growth("100,000 objects on a graph", put_objects_on_a_graph);
    compare_growth("100,000 imports opened and closed", import_buffers);
    compare_growth("100,000 streams made, used and destroyed", use_streams);
    close(socket);
    MUST(waitpid(exporter, NULL, 0) != exporter);
    return 0;
}
