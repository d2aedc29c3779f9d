// Wraps the driver at DRIVER, to give it the shortcomings of other devices. The variable PRETENCE chooses one.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

static PFN_vkGetDeviceProcAddr find_on_device;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties2 get_families_2;
static PFN_vkGetPhysicalDeviceProperties get_properties;
static PFN_vkCreateDevice create_device;
static PFN_vkCreateShaderModule create_module;
static PFN_vkCreateBuffer create_buffer;
static PFN_vkGetDeviceBufferMemoryRequirements get_needs;

static int pretends(const char *what) { return getenv("PRETENCE") && strcmp(getenv("PRETENCE"), what) == 0; }
static void *real(const char *name) { return dlsym(dlopen(DRIVER, RTLD_NOW | RTLD_NODELETE), name); }

// The program uses the first family. A second stays as it is, since Vulkan requires one that can compute.
static void change_family(VkQueueFamilyProperties *family) {
    if (pretends("no-compute")) family->queueFlags &= ~VK_QUEUE_COMPUTE_BIT;
    if (pretends("two-queues")) family->queueCount = 2;
}

static void GetFamilies(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *families) {
    for (uint32_t i = 0, one = 1; families && i < *count; ++i) get_families(physical, &one, families + i);
    if (families) change_family(families);
    else *count = 2;
}

static void GetFamilies2(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties2 *families) {
    for (uint32_t i = 0, one = 1; families && i < *count; ++i) get_families_2(physical, &one, families + i);
    if (families) change_family(&families->queueFamilyProperties);
    else *count = 2;
}

static void GetProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties) {
    get_properties(physical, properties);
    if (pretends("few-descriptors")) properties->limits.maxPerStageDescriptorUniformBuffers = 12;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *given,
                             const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkDeviceQueueCreateInfo queues = *given->pQueueCreateInfos;
    VkDeviceCreateInfo info = *given;
    queues.queueCount = 1;
    info.pQueueCreateInfos = &queues;
    return create_device(physical, &info, allocator, device);
}

static VkResult CreateModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    return pretends("no-more-modules") ? VK_ERROR_OUT_OF_HOST_MEMORY : create_module(device, info, allocator, module);
}

static VkBufferCreateInfo padded(VkBufferCreateInfo info) {
    if (pretends("padded-sources") && (info.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT)) info.size += 4096;
    return info;
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *given, const VkAllocationCallbacks *allocator,
                             VkBuffer *buffer) {
    const VkBufferCreateInfo info = padded(*given);
    return create_buffer(device, &info, allocator, buffer);
}

static void GetNeeds(VkDevice device, const VkDeviceBufferMemoryRequirements *given, VkMemoryRequirements2 *needs) {
    const VkBufferCreateInfo info = padded(*given->pCreateInfo);
    get_needs(device, &(VkDeviceBufferMemoryRequirements){given->sType, given->pNext, &info}, needs);
}

static PFN_vkVoidFunction FindOnDevice(VkDevice device, const char *name);

static PFN_vkVoidFunction wrapped(PFN_vkVoidFunction found, const char *name) {
#define WRAP(wanted, original, wrapper) \
    if (found && strcmp(name, wanted) == 0) return original = (void *)found, (PFN_vkVoidFunction)wrapper
    WRAP("vkGetDeviceProcAddr", find_on_device, FindOnDevice);
    WRAP("vkGetPhysicalDeviceQueueFamilyProperties", get_families, GetFamilies);
    WRAP("vkGetPhysicalDeviceQueueFamilyProperties2", get_families_2, GetFamilies2);
    WRAP("vkGetPhysicalDeviceProperties", get_properties, GetProperties);
    WRAP("vkCreateDevice", create_device, CreateDevice);
    WRAP("vkCreateShaderModule", create_module, CreateModule);
    WRAP("vkCreateBuffer", create_buffer, CreateBuffer);
    WRAP("vkGetDeviceBufferMemoryRequirements", get_needs, GetNeeds);
    return found;
}

static PFN_vkVoidFunction FindOnDevice(VkDevice device, const char *name) {
    return wrapped(find_on_device(device, name), name);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return wrapped(((PFN_vkGetInstanceProcAddr)real(__func__))(instance, name), name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((VkResult(*)(uint32_t *))real(__func__))(version);
}
