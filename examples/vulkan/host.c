#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) check(call, #call)
#define DEVICE_FUNCTION(host, name) ((PFN_##name)vkGetDeviceProcAddr((host)->device, #name))

static const VkExternalMemoryHandleTypeFlagBits opaque_memory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
static const VkExternalSemaphoreHandleTypeFlagBits opaque_semaphore = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

static void check(VkResult result, const char *call)
{
    if (result != VK_SUCCESS) {
        fprintf(stderr, "%s gave %d\n", call, result);
        exit(1);
    }
}

static VkPhysicalDevice find_gpu(VkInstance instance, const unsigned char uuid[16])
{
    VkPhysicalDevice gpus[64];
    uint32_t count = sizeof gpus / sizeof *gpus;
    if (vkEnumeratePhysicalDevices(instance, &count, gpus) < 0)
        return VK_NULL_HANDLE;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                                  .pNext = &id};
        vkGetPhysicalDeviceProperties2(gpus[i], &properties);
        if (memcmp(id.deviceUUID, uuid, VK_UUID_SIZE) == 0)
            return gpus[i];
    }
    return VK_NULL_HANDLE;
}

static void open_device(struct host *host)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = sizeof families / sizeof *families;
    vkGetPhysicalDeviceQueueFamilyProperties(host->gpu, &count, families);
    while (host->queue_family + 1 < count && !(families[host->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        host->queue_family++;

    const char *extensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
    VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                 .timelineSemaphore = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = host->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = 2,
                                 .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateDevice(host->gpu, &device, NULL, &host->device));
    vkGetDeviceQueue(host->device, host->queue_family, 0, &host->queue);
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = host->queue_family};
    CHECK(vkCreateCommandPool(host->device, &pool, NULL, &host->commands));
}

static VkDeviceMemory allocate(const struct host *host, VkMemoryRequirements needs, VkMemoryPropertyFlags wanted,
                               const void *next)
{
    VkPhysicalDeviceMemoryProperties offer;
    vkGetPhysicalDeviceMemoryProperties(host->gpu, &offer);
    uint32_t type = 0;
    while (type + 1 < offer.memoryTypeCount &&
           !((needs.memoryTypeBits >> type & 1) && (offer.memoryTypes[type].propertyFlags & wanted) == wanted))
        type++;
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, needs.size, type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(host->device, &info, NULL, &memory));
    return memory;
}

static struct exported_memory export_memory(const struct host *host, VkMemoryRequirements needs, VkImage image,
                                            VkBuffer buffer)
{
    VkMemoryDedicatedAllocateInfo dedicated = {VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, NULL, image, buffer};
    VkExportMemoryAllocateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, &dedicated, opaque_memory};
    struct exported_memory exported = {allocate(host, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exportable),
                                       needs.size, -1};
    VkMemoryGetFdInfoKHR request = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL, exported.memory, opaque_memory};
    CHECK(DEVICE_FUNCTION(host, vkGetMemoryFdKHR)(host->device, &request, &exported.fd));
    return exported;
}

static VkMemoryRequirements create_buffer(const struct host *host, size_t words, const void *next, VkBuffer *buffer)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .pNext = next,
                               .size = words * sizeof(uint32_t),
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(host->device, &info, NULL, buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(host->device, *buffer, &needs);
    return needs;
}

static void create_buffers(struct host *host)
{
    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL,
                                                 opaque_memory};
    VkMemoryRequirements needs = create_buffer(host, BUFFER_WORDS, &external, &host->buffer);
    host->buffer_memory = export_memory(host, needs, VK_NULL_HANDLE, host->buffer);
    CHECK(vkBindBufferMemory(host->device, host->buffer, host->buffer_memory.memory, 0));

    needs = create_buffer(host, READBACK_WORDS, NULL, &host->readback);
    host->readback_memory =
        allocate(host, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, NULL);
    CHECK(vkBindBufferMemory(host->device, host->readback, host->readback_memory, 0));
}

static void create_image(struct host *host)
{
    VkExternalMemoryImageCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, NULL,
                                                opaque_memory};
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .pNext = &external,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = VK_FORMAT_R8G8B8A8_UNORM,
                              .extent = {SIDE, SIDE, 1},
                              .mipLevels = LEVELS,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .tiling = VK_IMAGE_TILING_OPTIMAL,
                              .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    CHECK(vkCreateImage(host->device, &info, NULL, &host->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(host->device, host->image, &needs);
    host->image_memory = export_memory(host, needs, host->image, VK_NULL_HANDLE);
    CHECK(vkBindImageMemory(host->device, host->image, host->image_memory.memory, 0));
}

static void create_timeline(struct host *host)
{
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE,
                                      0};
    VkExportSemaphoreCreateInfo exportable = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &type, opaque_semaphore};
    VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exportable, 0};
    CHECK(vkCreateSemaphore(host->device, &info, NULL, &host->timeline));
    VkSemaphoreGetFdInfoKHR request = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL, host->timeline,
                                       opaque_semaphore};
    CHECK(DEVICE_FUNCTION(host, vkGetSemaphoreFdKHR)(host->device, &request, &host->timeline_fd));
}

bool host_open(struct host *host, const unsigned char uuid[16])
{
    *host = (struct host){0};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    if (vkCreateInstance(&info, NULL, &host->instance) != VK_SUCCESS)
        return false;
    host->gpu = find_gpu(host->instance, uuid);
    if (!host->gpu) {
        vkDestroyInstance(host->instance, NULL);
        return false;
    }
    open_device(host);
    create_buffers(host);
    create_image(host);
    create_timeline(host);
    return true;
}

static VkCommandBuffer begin(const struct host *host)
{
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, host->commands,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(host->device, &info, &commands));
    VkCommandBufferBeginInfo beginning = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &beginning));
    return commands;
}

/* Passes the buffer and the image between Vulkan's queue and CUDA, which uses the image in the general layout. */
static void transfer(const struct host *host, VkCommandBuffer commands, uint32_t from, uint32_t to,
                     VkImageLayout layout)
{
    VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
                                    .srcQueueFamilyIndex = from,
                                    .dstQueueFamilyIndex = to,
                                    .buffer = host->buffer,
                                    .size = VK_WHOLE_SIZE};
    VkImageMemoryBarrier image = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
                                  .oldLayout = layout,
                                  .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                  .srcQueueFamilyIndex = from,
                                  .dstQueueFamilyIndex = to,
                                  .image = host->image,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, LEVELS, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         1, &buffer, 1, &image);
}

/* A value of 0 stands for no wait, or no signal. */
static void submit(const struct host *host, VkCommandBuffer commands, uint64_t wait, uint64_t signal)
{
    CHECK(vkEndCommandBuffer(commands));
    VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, wait != 0, &wait, signal != 0, &signal};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = &values,
                         .waitSemaphoreCount = wait != 0,
                         .pWaitSemaphores = &host->timeline,
                         .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands,
                         .signalSemaphoreCount = signal != 0,
                         .pSignalSemaphores = &host->timeline};
    CHECK(vkQueueSubmit(host->queue, 1, &info, VK_NULL_HANDLE));
}

void host_hand_over(struct host *host, uint32_t word, uint64_t value)
{
    VkCommandBuffer commands = begin(host);
    vkCmdFillBuffer(commands, host->buffer, 0, VK_WHOLE_SIZE, word);
    transfer(host, commands, host->queue_family, VK_QUEUE_FAMILY_EXTERNAL, VK_IMAGE_LAYOUT_UNDEFINED);
    submit(host, commands, 0, value);
}

const uint32_t *host_read_back(struct host *host, uint64_t value)
{
    VkCommandBuffer commands = begin(host);
    transfer(host, commands, VK_QUEUE_FAMILY_EXTERNAL, host->queue_family, VK_IMAGE_LAYOUT_GENERAL);
    VkDeviceSize copied = BUFFER_WORDS * sizeof(uint32_t);
    vkCmdCopyBuffer(commands, host->buffer, host->readback, 1, &(VkBufferCopy){.size = copied});
    for (uint32_t level = 0, side = SIDE; level < LEVELS; level++, side /= 2) {
        VkBufferImageCopy region = {.bufferOffset = copied,
                                    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                                    .imageExtent = {side, side, 1}};
        vkCmdCopyImageToBuffer(commands, host->image, VK_IMAGE_LAYOUT_GENERAL, host->readback, 1, &region);
        copied += sizeof(uint32_t) * side * side;
    }
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                         0, NULL);
    submit(host, commands, value, 0);
    CHECK(vkQueueWaitIdle(host->queue));
    void *words;
    CHECK(vkMapMemory(host->device, host->readback_memory, 0, VK_WHOLE_SIZE, 0, &words));
    return words;
}

void host_close(struct host *host)
{
    close(host->timeline_fd);
    close(host->image_memory.fd);
    close(host->buffer_memory.fd);
    vkDestroyCommandPool(host->device, host->commands, NULL);
    vkDestroySemaphore(host->device, host->timeline, NULL);
    vkDestroyImage(host->device, host->image, NULL);
    vkDestroyBuffer(host->device, host->buffer, NULL);
    vkDestroyBuffer(host->device, host->readback, NULL);
    vkFreeMemory(host->device, host->image_memory.memory, NULL);
    vkFreeMemory(host->device, host->buffer_memory.memory, NULL);
    vkFreeMemory(host->device, host->readback_memory, NULL);
    vkDestroyDevice(host->device, NULL);
    vkDestroyInstance(host->instance, NULL);
}
