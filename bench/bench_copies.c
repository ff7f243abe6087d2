/*
 * Threaded copies, and frames that are registered or bottom-up, beside the plain ways.
 *
 *   bench_copies gains | sizes
 *   bench_copies torch PYTHON torch_upload.py
 */
#include <stdbool.h>
#include <sys/wait.h>

#include "scene.h"
#include "support/system.h"

#define MIB ((size_t)1 << 20)
#define LARGE (256 * MIB)
/* 4K, with 4 bytes to a pixel. */
#define FRAME_WIDTH ((size_t)3840 * 4)
#define FRAME_HEIGHT ((size_t)2160)
#define FRAME (FRAME_WIDTH * FRAME_HEIGHT)

struct copy {
    cushim_buffer *buffer;
    char *host;
    size_t size;
};

static int repeats_of(const struct copy *copy)
{
    return copy->size <= 1 << 16 ? 50 : copy->size <= MIB ? 5 : 1;
}

static void write_all(const struct copy *copy)
{
    MUST(cushim_buffer_write(copy->buffer, 0, copy->host, copy->size, scene.stream));
}

static void read_all(const struct copy *copy)
{
    MUST(cushim_buffer_read(copy->buffer, 0, copy->host, copy->size, scene.stream));
}

static void raw_write_all(const struct copy *copy)
{
    MUST(cuMemcpyHtoD(cushim_buffer_address(copy->buffer), copy->host, copy->size));
}

static void raw_read_all(const struct copy *copy)
{
    MUST(cuMemcpyDtoH(copy->host, cushim_buffer_address(copy->buffer), copy->size));
}

TIMED_ROUND(writes, repeats_of(data), write_all(data))
TIMED_ROUND(reads, repeats_of(data), read_all(data))
TIMED_ROUND(raw_writes, 1, raw_write_all(data))
TIMED_ROUND(raw_reads, 1, raw_read_all(data))
TIMED_ROUND(up_and_down, 1, (write_all(data), read_all(data)))

static char *ordinary_memory(size_t size)
{
    char *host = malloc(size);
    if (!host)
        abort_with_errno("malloc");
    return memset(host, 1, size);
}

/* The setting is a device's, so each buffer gets a device of its own. */
static cushim_buffer *buffer_with_threads(int threads, size_t size)
{
    cushim_device *device;
    cushim_buffer *buffer;
    MUST(cushim_device_open(0, &device));
    MUST(cushim_device_copy_threads(device, threads));
    MUST(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, size, &buffer));
    MUST(cushim_device_close(device));
    return buffer;
}

static void compare_speeds(const char *what, const char *peer, double least_speed, bench_round ours, void *our_data,
                           bench_round theirs, void *their_data)
{
    compare_with_aim(&(struct comparison){what, peer, 0, 16, ours, theirs, our_data, their_data},
                     (struct aim){.least_speed = least_speed});
}

static void compare_large_copies(void)
{
    cushim_buffer *pinned_buffer;
    MUST(cushim_buffer_create(scene.device, CUSHIM_MEMORY_PINNED, LARGE, &pinned_buffer));
    struct copy ordinary = {buffer_with_threads(CUSHIM_AUTO, LARGE), ordinary_memory(LARGE), LARGE};
    struct copy pinned = {ordinary.buffer, cushim_buffer_host(pinned_buffer), LARGE};
    const char *up = "write 256 MiB with threads", *down = "read 256 MiB with threads";
    compare_speeds(up, "cuMemcpyHtoD", 4.5, writes, &ordinary, raw_writes, &ordinary);
    compare_speeds(up, "pinned memory, the limit", 0.75, writes, &ordinary, writes, &pinned);
    compare_speeds(down, "cuMemcpyDtoH", 2.3, reads, &ordinary, raw_reads, &ordinary);
    compare_speeds(down, "pinned memory, the limit", 0, reads, &ordinary, reads, &pinned);
    MUST(cushim_buffer_destroy(pinned_buffer));
    MUST(cushim_buffer_destroy(ordinary.buffer));
    free(ordinary.host);
}

static void compare_registered_frames(void)
{
    struct copy plain = {buffer_with_threads(1, FRAME), ordinary_memory(FRAME), FRAME};
    struct copy registered = {plain.buffer, ordinary_memory(FRAME), FRAME};
    cushim_buffer *registration;
    MUST(cushim_buffer_register(scene.device, registered.host, FRAME, 0, &registration));
    compare_speeds("a 4K frame up and down, registered", "unregistered", 4, up_and_down, &registered, up_and_down,
                   &plain);
    MUST(cushim_buffer_destroy(registration));
    MUST(cushim_buffer_destroy(plain.buffer));
    free(plain.host);
    free(registered.host);
}

struct frame {
    cushim_buffer *buffer; /* with room for two frames */
    char *host;
    bool bottom_up;
};

static size_t first_row(const struct frame *frame)
{
    return frame->bottom_up ? FRAME - FRAME_WIDTH : 0;
}

static size_t pitch_of(const struct frame *frame)
{
    return frame->bottom_up ? 0 - FRAME_WIDTH : FRAME_WIDTH;
}

static void send_and_fetch_frame(const struct frame *frame)
{
    cushim_rows up = {.width = FRAME_WIDTH, .height = FRAME_HEIGHT, .from_pitch = pitch_of(frame)};
    cushim_rows down = {.width = FRAME_WIDTH, .height = FRAME_HEIGHT, .to_pitch = pitch_of(frame)};
    MUST(cushim_buffer_write_2d(frame->buffer, 0, frame->host + first_row(frame), &up, scene.stream));
    MUST(cushim_buffer_read_2d(frame->buffer, 0, frame->host + first_row(frame), &down, scene.stream));
}

static void copy_frame(const struct frame *frame)
{
    cushim_rows rows = {.width = FRAME_WIDTH, .height = FRAME_HEIGHT, .from_pitch = pitch_of(frame)};
    MUST(cushim_buffer_copy_2d(frame->buffer, FRAME, frame->buffer, first_row(frame), &rows, scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

static void raw_flip_frame(const struct frame *frame)
{
    CUdeviceptr middle = cushim_buffer_address(frame->buffer) + FRAME;
    for (size_t at = 0; at < FRAME; at += FRAME_WIDTH)
        MUST(cuMemcpyDtoDAsync(middle + at, middle - FRAME_WIDTH - at, FRAME_WIDTH, scene.stream));
    MUST(cuStreamSynchronize(scene.stream));
}

TIMED_ROUND(frame_trips, 1, send_and_fetch_frame(data))
TIMED_ROUND(frame_copies, 1, copy_frame(data))
TIMED_ROUND(raw_frame_flips, 1, raw_flip_frame(data))

static void compare_bottom_up_frames(void)
{
    struct frame upright = {buffer_with_threads(1, 2 * FRAME), ordinary_memory(FRAME), false};
    struct frame flipped = {upright.buffer, upright.host, true};
    struct frame threaded = {buffer_with_threads(CUSHIM_AUTO, 2 * FRAME), upright.host, true};
    compare_speeds("a bottom-up 4K frame up and down", "top-down", 0, frame_trips, &flipped, frame_trips, &upright);
    compare_speeds("a bottom-up 4K frame up and down, with threads", "top-down, without", 0, frame_trips, &threaded,
                   frame_trips, &upright);
    compare_speeds("flipping a 4K frame on the GPU", "a raw copy for each row", 0, frame_copies, &flipped,
                   raw_frame_flips, &flipped);
    MUST(cushim_buffer_destroy(upright.buffer));
    MUST(cushim_buffer_destroy(threaded.buffer));
    free(upright.host);
}

static void compare_each_size(void)
{
    static const size_t sizes[] = {4, 4 << 10, 64 << 10, MIB, 4 * MIB, 8 * MIB, 16 * MIB, 64 * MIB, 1024 * MIB};
    const size_t count = sizeof sizes / sizeof *sizes, largest = sizes[count - 1];
    struct copy threaded = {buffer_with_threads(CUSHIM_AUTO, largest), ordinary_memory(largest), 0};
    struct copy plain = {buffer_with_threads(1, largest), threaded.host, 0};
    for (size_t i = 0; i < 2 * count; i++) {
        size_t size = threaded.size = plain.size = sizes[i % count];
        int shift = size >= MIB ? 20 : size >= 1 << 10 ? 10 : 0;
        char what[64];
        snprintf(what, sizeof what, "%s %zu %s, threads allowed", i < count ? "write" : "read", size >> shift,
                 (const char *[]){"B", "KiB", "MiB"}[shift / 10]);
        bench_round round = i < count ? writes : reads;
        int rounds = size > 64 * MIB ? 4 : size > 8 * MIB ? 16 : 100;
        compare(&(struct comparison){what, "the plain copy", 1.05, rounds, round, round, &threaded, &plain});
    }
    MUST(cushim_buffer_destroy(threaded.buffer));
    MUST(cushim_buffer_destroy(plain.buffer));
    free(threaded.host);
}

static double torch_round(void *socket)
{
    char seconds[64] = "";
    MUST(send(*(int *)socket, "\n", 1, MSG_NOSIGNAL) != 1);
    for (size_t length = 0; !strchr(seconds, '\n'); length++)
        MUST(length == sizeof seconds - 1 || recv(*(int *)socket, seconds + length, 1, 0) != 1);
    return strtod(seconds, NULL);
}

static void compare_with_torch(const char *python, const char *script)
{
    char size[32];
    snprintf(size, sizeof size, "%zu", LARGE);
    int socket;
    pid_t child = fork_with_socket(SOCK_STREAM, &socket);
    if (child == 0) {
        dup2(socket, STDIN_FILENO);
        dup2(socket, STDOUT_FILENO);
        execlp(python, python, script, size, (char *)NULL);
        abort_with_errno(python);
    }
    struct copy ordinary = {buffer_with_threads(CUSHIM_AUTO, LARGE), ordinary_memory(LARGE), LARGE};
    compare_speeds("write 256 MiB with threads", "PyTorch's .to('cuda')", 4.5, writes, &ordinary, torch_round, &socket);
    close(socket);
    waitpid(child, NULL, 0);
    MUST(cushim_buffer_destroy(ordinary.buffer));
    free(ordinary.host);
}

int main(int argc, char **argv)
{
    open_scene();
    if (argc == 4 && strcmp(argv[1], "torch") == 0) {
        compare_with_torch(argv[2], argv[3]);
    } else if (argc == 2 && strcmp(argv[1], "sizes") == 0) {
        compare_each_size();
    } else {
        compare_large_copies();
        compare_registered_frames();
        compare_bottom_up_frames();
    }
    close_scene();
    return 0;
}
