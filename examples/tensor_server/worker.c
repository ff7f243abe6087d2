/* Adds the bias to each of the server's tensors, and answers with the sum, until the server ends. See messages.h. */
#include <unistd.h>

#include "../saxpy_ptx.h"
#include "messages.h"

static cushim_device *device;

/* NULL once the server has gone. The first handle says which GPU to open. */
static cushim_buffer *receive_tensor(int server)
{
    cushim_ipc_handle handle;
    cushim_ipc_info info;
    cushim_buffer *tensor = NULL;
    if (!peer_lives(cushim_ipc_receive(server, &handle, CUSHIM_FOREVER)))
        return NULL;
    check(cushim_ipc_describe(&handle, &info));
    if (!device)
        check(cushim_device_open_uuid(info.uuid, &device));
    peer_lives(cushim_buffer_import(device, &handle, 0, &tensor));
    cushim_ipc_close(&handle);
    return tensor;
}

static double sum_of(cushim_buffer *tensor, cushim_buffer *bias, cushim_kernel *saxpy, cushim_pool *temporaries)
{
    static float values[LENGTH];
    cushim_buffer *result;
    cushim_launch_config config = {.grid.x = LENGTH / 256, .block.x = 256};
    check(cushim_buffer_create_async(temporaries, SIZE, NULL, &result));
    check(cushim_buffer_copy(result, 0, bias, 0, SIZE, NULL));
    check(CUSHIM_LAUNCH(saxpy, &config, (unsigned)LENGTH, 1.0F, tensor, result));
    check(cushim_buffer_read(result, 0, values, SIZE, NULL));
    check(cushim_buffer_destroy_async(result, NULL));
    double sum = 0;
    for (size_t i = 0; i < LENGTH; i++)
        sum += values[i];
    return sum;
}

/* Gives the number of its answers. */
static unsigned long work(int server, cushim_buffer *bias)
{
    cushim_module *module;
    cushim_kernel *saxpy;
    cushim_pool *temporaries;
    check(cushim_module_load(device, saxpy_ptx, sizeof saxpy_ptx, &module));
    check(cushim_module_kernel(module, "saxpy", &saxpy));
    check(cushim_pool_create(device, NULL, &temporaries));
    unsigned long count = 0;
    for (cushim_buffer *tensor; (tensor = receive_tensor(server));) {
        double sum = sum_of(tensor, bias, saxpy, temporaries);
        check(cushim_buffer_destroy(tensor));
        if (send(server, &sum, sizeof sum, MSG_NOSIGNAL) == sizeof sum && count++ == 0)
            printf("worker: working\n");
    }
    check(cushim_pool_destroy(temporaries));
    check(cushim_module_destroy(module));
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s SOCKET\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int server = open_socket(argv[1], false);
    printf("worker: connected\n");
    cushim_buffer *bias = receive_tensor(server);
    unsigned long count = bias ? work(server, bias) : 0;
    check(cushim_buffer_destroy(bias));
    check(cushim_device_close(device));
    printf("worker: the server is gone, after %lu answers\n", count);
    close(server);
    return 0;
}
