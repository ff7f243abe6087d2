/* Vulkan shares a buffer, an image and a timeline semaphore with a kernel, and reads back what the kernel wrote. */
#include "../check.h"
#include "host.h"
#include "paint_ptx.h"

enum {
    HANDED_OVER = 1,
    PAINTED = 2,
    SEED = 0x01020304,
    SKIPPED = 77
};

static cushim_external *import(cushim_device *device, const struct exported_memory *memory)
{
    cushim_external *external;
    check(cushim_external_import(device, memory->fd, memory->size, CUSHIM_EXTERNAL_DEDICATED, &external));
    return external;
}

/* Does the kernel's work on the CPU, and counts the differences. */
static size_t count_wrong(const uint32_t *readback)
{
    static uint32_t words[BUFFER_WORDS];
    for (size_t i = 0; i < BUFFER_WORDS; i++)
        words[i] = SEED;
    size_t wrong = 0;
    const uint32_t *pixel = readback + BUFFER_WORDS;
    for (uint32_t level = 0, side = SIDE; level < LEVELS; level++, side /= 2)
        for (uint32_t i = 0; i < side * side; i++) {
            words[i] += i % side + (i / side << 16);
            wrong += *pixel++ != words[i];
        }
    for (size_t i = 0; i < BUFFER_WORDS; i++)
        wrong += readback[i] != words[i];
    return wrong;
}

static size_t share(cushim_device *device, struct host *host)
{
    cushim_external *buffer_memory = import(device, &host->buffer_memory);
    cushim_external *image_memory = import(device, &host->image_memory);
    cushim_image_config shape = {.width = SIDE, .height = SIDE, .levels = LEVELS};
    cushim_buffer *buffer;
    cushim_image *image;
    cushim_semaphore *timeline;
    check(cushim_external_map(buffer_memory, 0, BUFFER_WORDS * sizeof(uint32_t), &buffer));
    check(cushim_external_map_image(image_memory, 0, &shape, &image));
    check(cushim_semaphore_import(device, CUSHIM_SEMAPHORE_TIMELINE, host->timeline_fd, &timeline));
    /* The mappings keep their memory. */
    check(cushim_external_destroy(buffer_memory));
    check(cushim_external_destroy(image_memory));

    cushim_module *module;
    cushim_kernel *paint;
    cushim_stream stream;
    check(cushim_module_load(device, paint_ptx, sizeof paint_ptx, &module));
    check(cushim_module_kernel(module, "paint", &paint));
    check(cushim_stream_create(device, NULL, &stream));

    /* From here to the read, only the semaphore orders the two sides. */
    host_hand_over(host, SEED, HANDED_OVER);
    check(cushim_semaphore_wait(timeline, HANDED_OVER, stream));
    for (unsigned level = 0, side = SIDE; level < LEVELS; level++, side /= 2) {
        cushim_launch_config config = {.grid = {.x = side}, .block = {.x = side}, .stream = stream};
        check(CUSHIM_LAUNCH(paint, &config, buffer, cushim_image_surface(image, level)));
    }
    check(cushim_semaphore_signal(timeline, PAINTED, stream));
    size_t wrong = count_wrong(host_read_back(host, PAINTED));

    check(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
    check(cushim_stream_destroy(device, stream));
    check(cushim_module_destroy(module));
    check(cushim_semaphore_destroy(timeline));
    check(cushim_image_destroy(image));
    check(cushim_buffer_destroy(buffer));
    return wrong;
}

int main(void)
{
    cushim_device_info gpu;
    struct host host;
    require_gpu(CUSHIM_FEATURE_TIMELINE_SEMAPHORES);
    check(cushim_device_describe(0, &gpu));
    if (!host_open(&host, gpu.uuid)) {
        printf("Vulkan has no driver for %s\n", gpu.name);
        return SKIPPED;
    }
    cushim_device *device;
    check(cushim_device_open_uuid(gpu.uuid, &device));
    size_t wrong = share(device, &host);
    check(cushim_device_close(device));
    host_close(&host);
    printf("%s: Vulkan read back %d words and %d pixels that a kernel wrote, %zu of them wrong\n", gpu.name,
           BUFFER_WORDS, READBACK_WORDS - BUFFER_WORDS, wrong);
    return wrong != 0;
}
