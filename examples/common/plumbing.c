#include "plumbing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INFO(Type, NAME, ...) &(Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__}
#define CHECK(call) ((call) < VK_SUCCESS ? fail(__func__, "a Vulkan call failed") : (void)0)

enum { SIDE = 256, MAX_BINDINGS = 8, MAX_WORDS = 1 << 16 };
static const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;

void fail(const char *subject, const char *cause) {
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(1);
}

static void make_layout(Gpu *gpu, const Binding *wanted, uint32_t count) {
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    for (uint32_t at = 0; at < count; at++) {
        bindings[at] = (VkDescriptorSetLayoutBinding){at, wanted[at].type, wanted[at].count, VK_SHADER_STAGE_ALL, NULL};
        sizes[at] = (VkDescriptorPoolSize){wanted[at].type, wanted[at].count};
    }
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    CHECK(vkCreateDescriptorSetLayout(gpu->device,
        INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count,
             .pBindings = bindings), NULL, &set_layout));
    CHECK(vkCreatePipelineLayout(gpu->device,
        INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
             .pushConstantRangeCount = 1, .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 128}),
        NULL, &gpu->layout));
    CHECK(vkCreateDescriptorPool(gpu->device,
        INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = count,
             .pPoolSizes = sizes), NULL, &pool));
    CHECK(vkAllocateDescriptorSets(gpu->device,
        INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
             .descriptorSetCount = 1, .pSetLayouts = &set_layout), &gpu->set));
}

Gpu open_gpu(const Binding *bindings, uint32_t count, int is_bindless) {
    Gpu gpu = {.is_bindless = is_bindless};
    const VkPhysicalDeviceFeatures2 *bindless = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
        .features.shaderUniformBufferArrayDynamicIndexing = VK_TRUE,
        .pNext = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                      .bufferDeviceAddress = VK_TRUE));
    VkInstance instance;
    uint32_t devices = 1;
    CHECK(vkCreateInstance(
        INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
             .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO,
                                      .apiVersion = is_bindless ? VK_API_VERSION_1_2 : VK_API_VERSION_1_0)),
        NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &devices, &gpu.physical));
    if (!devices) fail("Vulkan", "there is no device");
    /* Drivers put their queue for both graphics and compute first. */
    CHECK(vkCreateDevice(gpu.physical,
        INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = is_bindless ? bindless : NULL, .queueCreateInfoCount = 1,
             .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                       .pQueuePriorities = &(float){1})), NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(gpu.device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), NULL,
                              &pool));
    CHECK(vkAllocateCommandBuffers(gpu.device,
        INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &gpu.commands));
    CHECK(vkBeginCommandBuffer(gpu.commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
    make_layout(&gpu, bindings, count);
    return gpu;
}

static VkDeviceMemory allocate(Gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &offered);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & flags) != flags) type++;
    const VkMemoryAllocateFlagsInfo *addressable =
        INFO(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(gpu->device,
        INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .pNext = gpu->is_bindless ? addressable : NULL,
             .allocationSize = needs.size, .memoryTypeIndex = type), NULL, &memory));
    return memory;
}

Buffer new_buffer(Gpu *gpu, const void *bytes, size_t size) {
    const VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
        (gpu->is_bindless ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
    Buffer buffer = {.size = size};
    VkMemoryRequirements needs;
    CHECK(vkCreateBuffer(gpu->device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size, .usage = usage), NULL,
                         &buffer.handle));
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkDeviceMemory memory =
        allocate(gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu->device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
    if (bytes) memcpy(buffer.bytes, bytes, size);
    if (gpu->is_bindless)
        buffer.address = vkGetBufferDeviceAddress(
            gpu->device, INFO(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.handle));
    return buffer;
}

void bind_buffer(Gpu *gpu, uint32_t binding, uint32_t element, VkDescriptorType type, Buffer buffer) {
    vkUpdateDescriptorSets(gpu->device, 1,
        INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = gpu->set, .dstBinding = binding,
             .dstArrayElement = element, .descriptorCount = 1, .descriptorType = type,
             .pBufferInfo = &(VkDescriptorBufferInfo){buffer.handle, 0, buffer.size}), 0, NULL);
}

static FILE *open_file(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "rb");
}

int has_file(const char *folder, const char *name) {
    FILE *file = open_file(folder, name);
    return file && !fclose(file);
}

size_t read_file(const char *folder, const char *name, void *bytes, size_t room) {
    FILE *file = open_file(folder, name);
    if (!file) fail(name, "cannot be read");
    size_t size = fread(bytes, 1, room, file);
    if (fgetc(file) != EOF) fail(name, "is too large");
    fclose(file);
    return size;
}

static VkPipelineShaderStageCreateInfo load_stage(Gpu *gpu, const char *folder, const char *name,
                                                  VkShaderStageFlagBits stage) {
    static uint32_t words[MAX_WORDS];
    size_t size = read_file(folder, name, words, sizeof words);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(gpu->device,
        INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words), NULL, &module));
    return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .module = module,
                 .pName = "main");
}

void bind_compute(Gpu *gpu, const char *folder, const char *name) {
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1,
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = gpu->layout,
             .stage = load_stage(gpu, folder, name, VK_SHADER_STAGE_COMPUTE_BIT)), NULL, &pipeline));
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, gpu->layout, 0, 1, &gpu->set, 0, NULL);
}

static VkRenderPass new_render_pass(Gpu *gpu) {
    const VkAttachmentDescription colour = {
        .format = FORMAT, .samples = VK_SAMPLE_COUNT_1_BIT, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE, .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    const VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDependency then_copy = {
        0, VK_SUBPASS_EXTERNAL, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
        VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT, 0};
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(gpu->device,
        INFO(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO, .attachmentCount = 1, .pAttachments = &colour,
             .subpassCount = 1,
             .pSubpasses = &(VkSubpassDescription){.colorAttachmentCount = 1, .pColorAttachments = &reference},
             .dependencyCount = 1, .pDependencies = &then_copy), NULL, &pass));
    return pass;
}

static VkFramebuffer new_framebuffer(Gpu *gpu, VkRenderPass pass, VkImage *image) {
    VkMemoryRequirements needs;
    VkImageView view;
    VkFramebuffer framebuffer;
    CHECK(vkCreateImage(gpu->device,
        INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = FORMAT,
             .extent = {SIDE, SIDE, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
             .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT), NULL, image));
    vkGetImageMemoryRequirements(gpu->device, *image, &needs);
    CHECK(vkBindImageMemory(gpu->device, *image, allocate(gpu, needs, 0), 0));
    CHECK(vkCreateImageView(gpu->device,
        INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = *image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
             .format = FORMAT, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}), NULL, &view));
    CHECK(vkCreateFramebuffer(gpu->device,
        INFO(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO, .renderPass = pass, .attachmentCount = 1,
             .pAttachments = &view, .width = SIDE, .height = SIDE, .layers = 1), NULL, &framebuffer));
    return framebuffer;
}

static VkPipeline graphics_pipeline(Gpu *gpu, VkRenderPass pass, const VkPipelineShaderStageCreateInfo stages[2]) {
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1,
        INFO(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = 2, .pStages = stages,
             .layout = gpu->layout, .renderPass = pass,
             .pVertexInputState = INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                       .flags = 0),
             .pInputAssemblyState = INFO(VkPipelineInputAssemblyStateCreateInfo,
                                         PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                         .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
             .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                    .viewportCount = 1, .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1},
                                    .scissorCount = 1, .pScissors = &(VkRect2D){{0, 0}, {SIDE, SIDE}}),
             .pRasterizationState = INFO(VkPipelineRasterizationStateCreateInfo,
                                         PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
             .pMultisampleState = INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                       .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
             .pColorBlendState = INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                      .attachmentCount = 1,
                                      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15})),
        NULL, &pipeline));
    return pipeline;
}

static void save_image(Gpu *gpu, VkImage image, const char *picture) {
    Buffer pixels = new_buffer(gpu, NULL, SIDE * SIDE * 4);
    const VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                     .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyImageToBuffer(gpu->commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels.handle, 1, &whole);
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
        INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
             .dstAccessMask = VK_ACCESS_HOST_READ_BIT), 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(gpu->commands));
    CHECK(vkQueueSubmit(gpu->queue, 1,
        INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &gpu->commands), VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(gpu->queue));

    FILE *file = fopen(picture, "wb");
    if (!file) fail(picture, "cannot be written");
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    for (int at = 0; at < SIDE * SIDE; at++) fwrite((char *)pixels.bytes + 4 * at, 1, 3, file);
    if (fclose(file)) fail(picture, "cannot be written");
}

void draw_picture(Gpu *gpu, Draw draw, const char *picture) {
    const VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(gpu, draw.folder, draw.vertex, VK_SHADER_STAGE_VERTEX_BIT),
        load_stage(gpu, draw.folder, draw.fragment, VK_SHADER_STAGE_FRAGMENT_BIT)};
    VkImage image;
    VkRenderPass pass = new_render_pass(gpu);
    vkCmdBeginRenderPass(gpu->commands,
        INFO(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .renderPass = pass,
             .framebuffer = new_framebuffer(gpu, pass, &image), .renderArea = {{0, 0}, {SIDE, SIDE}},
             .clearValueCount = 1, .pClearValues = &(VkClearValue){{{0.1f, 0.1f, 0.12f, 1}}}),
        VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics_pipeline(gpu, pass, stages));
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, gpu->layout, 0, 1, &gpu->set, 0, NULL);
    vkCmdDraw(gpu->commands, draw.vertices, draw.instances, 0, draw.first_instance);
    vkCmdEndRenderPass(gpu->commands);
    save_image(gpu, image, picture);
}
