/* The Vulkan half of the example: ordinary Vulkan 1.2, with nothing of cushim in it. Any failure ends the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <vulkan/vulkan.h>

/* The buffer is SIDE x SIDE words. The image is as many RGBA8 pixels, with a second level of half the side. */
enum {
    SIDE = 256,
    LEVELS = 2,
    BUFFER_WORDS = SIDE * SIDE,
    READBACK_WORDS = BUFFER_WORDS + SIDE * SIDE + SIDE / 2 * (SIDE / 2)
};

/* A dedicated allocation. */
struct exported_memory {
    VkDeviceMemory memory;
    VkDeviceSize size;
    int fd;
};

struct host {
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    VkCommandPool commands;

    VkBuffer buffer, readback;
    VkImage image;
    VkSemaphore timeline;
    struct exported_memory buffer_memory, image_memory;
    VkDeviceMemory readback_memory;
    int timeline_fd;
};

/* False if Vulkan does not know the GPU with this UUID. */
bool host_open(struct host *host, const unsigned char uuid[16]);

/* Fills the buffer with @p word, hands it and the image over, and signals @p value. */
void host_hand_over(struct host *host, uint32_t word, uint64_t value);

/* Waits for @p value, takes both back, and gives the buffer followed by the image's levels. */
const uint32_t *host_read_back(struct host *host, uint64_t value);

void host_close(struct host *host);
