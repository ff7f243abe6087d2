/* Hands tensors from a shared pool to any workers that connect, until JOBS of them are answered. See messages.h. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "messages.h"

enum {
    MOST_WORKERS = 64,
    BIAS = 1
};

struct worker {
    int socket;
    unsigned long job;
    cushim_buffer *tensor; /* NULL while the worker has no job */
};

static cushim_pool *pool;
static cushim_stream stream;
static struct worker workers[MOST_WORKERS];
static size_t worker_count;

static unsigned long job_count, next_job, answered;
/* The jobs of workers that died. They are given out before any new one, so these never outnumber the workers. */
static unsigned long orphans[MOST_WORKERS];
static size_t orphan_count;

static float value_of(unsigned long job)
{
    return (float)(job % 1000);
}

/* The write waits for the stream, so a worker can read the tensor at once. */
static cushim_buffer *new_tensor(float value)
{
    static float values[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        values[i] = value;
    cushim_buffer *tensor;
    check(cushim_buffer_create_async(pool, SIZE, stream, &tensor));
    check(cushim_buffer_write(tensor, 0, values, SIZE, stream));
    return tensor;
}

/* If the worker has died, the next poll says so. */
static void send_tensor(const struct worker *worker, cushim_buffer *tensor)
{
    cushim_ipc_handle handle;
    check(cushim_buffer_export(tensor, &handle));
    peer_lives(cushim_ipc_send(worker->socket, &handle, SETUP_TIMEOUT_MS));
    cushim_ipc_close(&handle);
}

static void give_job(struct worker *worker)
{
    if (worker->tensor || (orphan_count == 0 && next_job == job_count))
        return;
    worker->job = orphan_count ? orphans[--orphan_count] : next_job++;
    worker->tensor = new_tensor(value_of(worker->job));
    send_tensor(worker, worker->tensor);
}

static void hear_from(struct worker *worker)
{
    double sum;
    bool lives = recv(worker->socket, &sum, sizeof sum, 0) == sizeof sum && worker->tensor;
    if (lives && sum != (double)LENGTH * (value_of(worker->job) + BIAS)) {
        fprintf(stderr, "server: the answer to job %lu is wrong\n", worker->job);
        exit(EXIT_FAILURE);
    }
    answered += lives;
    if (!lives && worker->tensor) {
        printf("server: a worker is gone, and job %lu goes to another\n", worker->job);
        orphans[orphan_count++] = worker->job;
    }
    check(cushim_buffer_destroy_async(worker->tensor, stream));
    worker->tensor = NULL;
    if (!lives) {
        close(worker->socket);
        *worker = workers[--worker_count];
    }
}

static void serve(int listener, cushim_buffer *bias)
{
    struct pollfd sockets[MOST_WORKERS + 1];
    size_t count = worker_count;
    for (size_t i = 0; i < count; i++) {
        give_job(&workers[i]);
        sockets[i] = (struct pollfd){.fd = workers[i].socket, .events = POLLIN};
    }
    sockets[count] = (struct pollfd){.fd = listener, .events = count < MOST_WORKERS ? POLLIN : 0};
    if (poll(sockets, count + 1, -1) < 0 && errno != EINTR) {
        perror("poll");
        exit(EXIT_FAILURE);
    }
    /* Backwards, since the last worker takes a dead one's place. */
    for (size_t i = count; i-- > 0;) {
        if (sockets[i].revents)
            hear_from(&workers[i]);
    }
    int newcomer = sockets[count].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (newcomer >= 0) {
        workers[worker_count] = (struct worker){.socket = newcomer};
        send_tensor(&workers[worker_count++], bias);
    }
}

int main(int argc, char **argv)
{
    job_count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (job_count == 0) {
        fprintf(stderr, "usage: %s SOCKET JOBS\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    require_gpu(CUSHIM_FEATURE_IPC);
    cushim_device *device;
    check(cushim_device_open(0, &device));
    check(cushim_stream_create(device, NULL, &stream));
    check(cushim_pool_create(device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
    cushim_buffer *bias = new_tensor(BIAS);

    int listener = open_socket(argv[1], true);
    printf("server: listening\n");
    while (answered < job_count)
        serve(listener, bias);

    size_t used;
    check(cushim_pool_usage(pool, &used, NULL));
    printf("server: %lu right answers, and %zu bytes of tensors left\n", answered, used - SIZE);
    unlink(argv[1]);
    close(listener);
    /* Each worker hangs up once it has destroyed its import of the bias. */
    for (size_t i = 0; i < worker_count; i++)
        shutdown(workers[i].socket, SHUT_WR);
    while (worker_count > 0)
        hear_from(&workers[0]);
    check(cushim_buffer_destroy(bias));
    check(cushim_pool_destroy(pool));
    check(cushim_stream_destroy(device, stream));
    check(cushim_device_close(device));
    return 0;
}
