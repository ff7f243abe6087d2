/* Checks every byte of each frame in the producer's ring, until the producer ends or dies. See ring.h. */
#include <string.h>
#include <unistd.h>

#include "ring.h"

static void check_frame(const cushim_buffer *copy, unsigned long frame)
{
    const unsigned char *bytes = cushim_buffer_host(copy);
    if (bytes[0] != shade_of(frame) || memcmp(bytes, bytes + 1, FRAME_SIZE - 1) != 0) {
        fprintf(stderr, "consumer: frame %lu is wrong\n", frame);
        exit(1);
    }
}

/* Gives the number of frames that it checked. */
static unsigned long consume(cushim_device *device, const cushim_buffer *ring, int producer)
{
    cushim_buffer *copy;
    cushim_stream stream;
    cushim_event *filled[SLOTS] = {0}, *drained[SLOTS] = {0};
    check(cushim_buffer_create(device, CUSHIM_MEMORY_PINNED, FRAME_SIZE, &copy));
    check(cushim_stream_create(device, NULL, &stream));

    unsigned long count = 0, frame;
    bool lives = swap_events(device, producer, drained, filled);
    while (lives && hear(producer, &frame) && peer_lives(cushim_event_sync(filled[frame % SLOTS], CUSHIM_FOREVER))) {
        /* Shareable memory outlives its exporter, so the producer may die during this. */
        check(cushim_buffer_copy(copy, 0, ring, frame % SLOTS * FRAME_SIZE, FRAME_SIZE, stream));
        check(cushim_event_record(drained[frame % SLOTS], stream));
        lives = tell(producer, frame);
        check(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
        check_frame(copy, frame);
        if (count++ == 0)
            printf("consumer: receiving\n");
    }

    destroy_events(filled);
    destroy_events(drained);
    check(cushim_stream_destroy(device, stream));
    check(cushim_buffer_destroy(copy));
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s SOCKET\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int producer = open_socket(argv[1], false);

    unsigned long count = 0;
    cushim_ipc_handle handle;
    if (peer_lives(cushim_ipc_receive(producer, &handle, SETUP_TIMEOUT_MS))) {
        /* The two processes may number their GPUs differently. */
        cushim_ipc_info info;
        cushim_device *device;
        cushim_buffer *ring;
        check(cushim_ipc_describe(&handle, &info));
        check(cushim_device_open_uuid(info.uuid, &device));
        check(cushim_buffer_import(device, &handle, CUSHIM_IMPORT_READ_ONLY, &ring));
        cushim_ipc_close(&handle);
        count = consume(device, ring, producer);
        check(cushim_buffer_destroy(ring));
        check(cushim_device_close(device));
    }
    printf("consumer: the producer is gone, after %lu correct frames\n", count);
    close(producer);
    return 0;
}
