/* The least Vulkan that can draw into a file. Nothing here knows of predraw. A failure ends the program. */
#ifndef PLUMBING_H
#define PLUMBING_H

#include <vulkan/vulkan.h>

typedef struct {
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands; /* Recording. */
    VkPipelineLayout layout;
    VkDescriptorSet set;
    int is_bindless;
} Gpu;

typedef struct {
    VkDescriptorType type;
    uint32_t count;
} Binding;

typedef struct {
    VkBuffer handle;
    void *bytes;
    size_t size;
    VkDeviceAddress address; /* Only on a bindless device. */
} Buffer;

typedef struct {
    const char *folder, *vertex, *fragment;
    uint32_t vertices, instances, first_instance;
} Draw;

void fail(const char *subject, const char *cause);
/* The first device, with one descriptor set that has these bindings, and 128 bytes of push constants for all stages.
 * A bindless one is Vulkan 1.2 with buffer addresses and arrays of descriptors. */
Gpu open_gpu(const Binding *bindings, uint32_t count, int is_bindless);
/* `bytes` are its first contents, or NULL. */
Buffer new_buffer(Gpu *gpu, const void *bytes, size_t size);
void bind_buffer(Gpu *gpu, uint32_t binding, uint32_t element, VkDescriptorType type, Buffer buffer);
int has_file(const char *folder, const char *name);
size_t read_file(const char *folder, const char *name, void *bytes, size_t room);
/* Binds a compute shader and the descriptor set. */
void bind_compute(Gpu *gpu, const char *folder, const char *name);
/* Records a render pass with one draw, submits all the commands, and saves the result. */
void draw_picture(Gpu *gpu, Draw draw, const char *picture);

#endif
