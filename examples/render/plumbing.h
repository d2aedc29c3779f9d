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
} Gpu;

typedef struct {
    VkBuffer handle;
    void *bytes;
} Buffer;

/* The first device, with one descriptor set that has a binding of each type, in order. */
Gpu open_gpu(const VkDescriptorType *types, uint32_t count);
Buffer new_buffer(Gpu *gpu, size_t size);
void bind_buffer(Gpu *gpu, uint32_t binding, VkDescriptorType type, Buffer buffer);
size_t read_file(const char *folder, const char *name, void *bytes, size_t room);
VkPipeline compute_pipeline(Gpu *gpu, const char *folder, const char *name);
/* Records a render pass with one draw, submits all the commands, and saves the result. */
void draw_picture(Gpu *gpu, const char *folder, const char *vertex, const char *fragment, uint32_t vertices,
                  const char *picture);

#endif
