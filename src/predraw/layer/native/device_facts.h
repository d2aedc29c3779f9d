// Learns what a program enabled on a device, and describes that.
#pragma once

#include "device.h"
#include "json.h"

namespace predraw {

struct Instance {
    VkInstance handle = VK_NULL_HANDLE;
    uint32_t api_version = VK_API_VERSION_1_0;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr = nullptr;
    PFN_vkDestroyInstance DestroyInstance = nullptr;
    PFN_vkGetPhysicalDeviceProperties GetProperties = nullptr;
    PFN_vkGetPhysicalDeviceProperties2 GetProperties2 = nullptr;
    PFN_vkGetPhysicalDeviceFeatures GetFeatures = nullptr;
    PFN_vkGetPhysicalDeviceMemoryProperties GetMemoryProperties = nullptr;
    PFN_vkGetPhysicalDeviceQueueFamilyProperties GetQueueFamilyProperties = nullptr;
};

DeviceFacts learn_facts(const Instance &instance, VkPhysicalDevice physical, const VkDeviceCreateInfo &info);

// The same for the same GPU, driver, extensions and features. A plan holds only for one.
std::string device_id(const DeviceFacts &facts);

Json device_record(const DeviceFacts &facts, const Plan &plan);

// The names of the enabled features that matter to shaders.
std::vector<std::string> enabled_features(const VkDeviceCreateInfo &info);

// Whether the layer knows all the commands that an extension adds, and every way that it lets a buffer change.
bool is_reviewed(const std::string &extension);

} // namespace predraw
