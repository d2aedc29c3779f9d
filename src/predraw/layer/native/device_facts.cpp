#include "device_facts.h"

#include "chain.h"
#include "sha256.h"

#include <algorithm>
#include <set>

namespace predraw {
namespace {

constexpr uint32_t newest_reviewed_minor_version = 4;

Json list_of(const std::vector<std::string> &names) {
    Json list = Json::array();
    for (const std::string &name : names) list.string("", name);
    return list;
}

Json limits_of(const DeviceFacts &facts) {
    Json limits = Json::object();
#define PREDRAW_LIMIT(name) number(#name, facts.properties.limits.name)
    limits.PREDRAW_LIMIT(maxUniformBufferRange).PREDRAW_LIMIT(maxStorageBufferRange);
    limits.PREDRAW_LIMIT(maxPushConstantsSize).PREDRAW_LIMIT(maxBoundDescriptorSets);
    limits.PREDRAW_LIMIT(maxPerStageDescriptorUniformBuffers).PREDRAW_LIMIT(maxPerStageDescriptorStorageBuffers);
    limits.PREDRAW_LIMIT(maxDescriptorSetUniformBuffers).PREDRAW_LIMIT(maxDescriptorSetStorageBuffers);
    limits.PREDRAW_LIMIT(maxPerStageResources).PREDRAW_LIMIT(maxComputeSharedMemorySize);
    limits.PREDRAW_LIMIT(maxComputeWorkGroupInvocations).PREDRAW_LIMIT(minUniformBufferOffsetAlignment);
    limits.PREDRAW_LIMIT(minStorageBufferOffsetAlignment);
    limits.number("subgroupSize", facts.subgroups.subgroupSize);
    limits.number("subgroupSupportedStages", facts.subgroups.supportedStages);
    return limits.number("subgroupSupportedOperations", facts.subgroups.supportedOperations);
}

std::vector<QueueFamily> families_of(const Instance &instance, VkPhysicalDevice physical,
                                     const VkDeviceCreateInfo &info) {
    uint32_t count = 0;
    instance.GetQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> properties(count);
    instance.GetQueueFamilyProperties(physical, &count, properties.data());
    std::vector<QueueFamily> families(count);
    for (uint32_t i = 0; i < count; ++i) families[i].properties = properties[i];
    for (const auto &queues : span(info.pQueueCreateInfos, info.queueCreateInfoCount))
        if (queues.queueFamilyIndex < count) families[queues.queueFamilyIndex].created_queues += queues.queueCount;
    return families;
}

} // namespace

DeviceFacts learn_facts(const Instance &instance, VkPhysicalDevice physical, const VkDeviceCreateInfo &info) {
    DeviceFacts facts;
    instance.GetProperties(physical, &facts.properties);
    instance.GetMemoryProperties(physical, &facts.memory);
    facts.families = families_of(instance, physical, info);
    facts.api_version = std::min(instance.api_version, facts.properties.apiVersion);
    if (facts.api_version >= VK_API_VERSION_1_1) {
        VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &facts.subgroups};
        instance.GetProperties2(physical, &properties);
    }
    facts.features = enabled_features(info);
    const auto extensions = span(info.ppEnabledExtensionNames, info.enabledExtensionCount);
    for (const std::string &extension : std::set<std::string>(extensions.begin(), extensions.end())) {
        facts.extensions.push_back(extension);
        if (!is_reviewed(extension)) facts.unreviewed.push_back(extension);
    }
    if (VK_API_VERSION_MINOR(facts.api_version) > newest_reviewed_minor_version)
        facts.unreviewed.push_back("Vulkan 1." + std::to_string(VK_API_VERSION_MINOR(facts.api_version)));

    const auto *group =
        find_in_chain<VkDeviceGroupDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    const size_t unreviewed_before = facts.unreviewed.size();
    if (group && group->physicalDeviceCount > 1) facts.unreviewed.emplace_back("device groups");
    for (const auto &queues : span(info.pQueueCreateInfos, info.queueCreateInfoCount))
        if (queues.flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT) facts.unreviewed.emplace_back("protected queues");
    facts.has_special_submissions = facts.unreviewed.size() != unreviewed_before;
    return facts;
}

std::string device_id(const DeviceFacts &facts) {
    Json identity = Json::array();
    identity.number("", facts.properties.vendorID).number("", facts.properties.deviceID);
    identity.number("", facts.properties.driverVersion).string("", facts.properties.deviceName);
    identity.number("", facts.api_version).append(list_of(facts.extensions)).append(list_of(facts.features));
    return sha256(identity.text());
}

Json device_record(const DeviceFacts &facts, const Plan &plan) {
    Json record = Json::object();
    record.string("record", "device").number("version", 1).string("id", device_id(facts));
    record.string("name", facts.properties.deviceName).number("vendor_id", facts.properties.vendorID);
    record.number("device_id", facts.properties.deviceID).number("driver_version", facts.properties.driverVersion);
    record.number("api_version", facts.api_version).child("extensions", list_of(facts.extensions));
    record.child("features", list_of(facts.features)).child("limits", limits_of(facts));
    return record.child("unreviewed", list_of(facts.unreviewed)).string("plan", plan.status);
}

} // namespace predraw
