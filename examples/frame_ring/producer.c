/* Fills a ring of frames for one consumer after another, until one has taken FRAMES of them. See ring.h. */
#include <unistd.h>

#include "ring.h"

/* Gives the number of frames that the consumer took. */
static unsigned long serve(cushim_device *device, cushim_buffer *ring, cushim_stream stream, int consumer,
                           unsigned long frames)
{
    cushim_event *filled[SLOTS] = {0}, *drained[SLOTS] = {0};
    cushim_ipc_handle handle;
    check(cushim_buffer_export(ring, &handle));
    bool lives = peer_lives(cushim_ipc_send(consumer, &handle, SETUP_TIMEOUT_MS)) &&
                 swap_events(device, consumer, filled, drained);
    cushim_ipc_close(&handle);

    unsigned long sent = 0, taken = 0;
    while (lives && taken < frames) {
        if (sent < frames && sent - taken < SLOTS) {
            check(cushim_buffer_fill(ring, sent % SLOTS * FRAME_SIZE, FRAME_SIZE, shade_of(sent), stream));
            check(cushim_event_record(filled[sent % SLOTS], stream));
            lives = tell(consumer, sent++);
        } else {
            unsigned long frame;
            lives = hear(consumer, &frame) && peer_lives(cushim_event_sync(drained[frame % SLOTS], CUSHIM_FOREVER));
            taken += lives;
        }
    }
    check(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
    destroy_events(drained);
    destroy_events(filled);
    return taken;
}

int main(int argc, char **argv)
{
    unsigned long frames = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (frames == 0) {
        fprintf(stderr, "usage: %s SOCKET FRAMES\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    require_gpu(CUSHIM_FEATURE_IPC | CUSHIM_FEATURE_SHAREABLE_MEMORY);
    cushim_device *device;
    cushim_buffer *ring;
    cushim_stream stream;
    check(cushim_device_open(0, &device));
    check(cushim_buffer_create(device, CUSHIM_MEMORY_SHAREABLE, SLOTS * FRAME_SIZE, &ring));
    check(cushim_stream_create(device, NULL, &stream));

    int listener = open_socket(argv[1], true);
    printf("producer: listening\n");
    unsigned long taken = 0;
    for (int consumer; taken < frames && (consumer = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        taken = serve(device, ring, stream, consumer, frames);
        printf("producer: the consumer %s %lu frames\n", taken < frames ? "is gone, after" : "took all", taken);
        close(consumer);
    }

    unlink(argv[1]);
    close(listener);
    check(cushim_stream_destroy(device, stream));
    check(cushim_buffer_destroy(ring));
    check(cushim_device_close(device));
    return taken == frames ? 0 : 1;
}
