// Where the loader enters: instances, devices, and finding functions.
#include "chain.h"
#include "device_facts.h"
#include "files.h"
#include "hooks.h"

#include <cstdlib>
#include <cstring>

namespace predraw {
namespace {

// These are never destroyed, since a program may still use Vulkan while it exits.
auto &instances = *new Registry<const void *, Instance>;
auto &devices = *new Registry<const void *, Device>;

// The loader starts each handle with a pointer that its instance's or device's other handles share.
const void *dispatch_key(const void *dispatchable) { return *static_cast<const void *const *>(dispatchable); }

std::string setting(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
}

template <class Info> Info *loader_info(const void *chain, VkStructureType type, VkLayerFunction function) {
    const Info *info = find_in_chain<Info>(chain, type);
    while (info && info->function != function) info = find_in_chain<Info>(info->pNext, type);
    return const_cast<Info *>(info);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                              VkInstance *handle) {
    auto *link = loader_info<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                                        VK_LAYER_LINK_INFO);
    const PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(VK_NULL_HANDLE, "vkCreateInstance"));
    if (const VkResult result = create(info, allocator, handle)) return result;

    auto instance = std::make_shared<Instance>();
    instance->handle = *handle;
    if (info->pApplicationInfo && info->pApplicationInfo->apiVersion)
        instance->api_version = info->pApplicationInfo->apiVersion;
    const auto load = [&](auto &function, const char *name) {
        function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(find(*handle, name));
    };
    instance->GetInstanceProcAddr = find;
    load(instance->DestroyInstance, "vkDestroyInstance");
    load(instance->GetProperties, "vkGetPhysicalDeviceProperties");
    load(instance->GetProperties2, "vkGetPhysicalDeviceProperties2");
    load(instance->GetFeatures, "vkGetPhysicalDeviceFeatures");
    load(instance->GetMemoryProperties, "vkGetPhysicalDeviceMemoryProperties");
    load(instance->GetQueueFamilyProperties, "vkGetPhysicalDeviceQueueFamilyProperties");
    instances.add(dispatch_key(*handle), instance);
    if (const std::string folder = setting("PREDRAW_LAYER_RECORDS"); !folder.empty())
        append_to_file(folder + "/" + unique_name() + ".instance", "");
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    if (handle) instances.take(dispatch_key(handle))->DestroyInstance(handle, allocator);
}

// A capture counts invocations with queries, which are a feature. `storage` and `editor` hold the changed copies.
bool enable_statistics(VkDeviceCreateInfo &info, VkPhysicalDeviceFeatures &storage, ChainEditor &editor) {
    VkPhysicalDeviceFeatures *features = &storage;
    if (find_in_chain(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
        auto *copy = editor.edit<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
        if (!copy) return false;
        features = &copy->features;
    } else {
        storage = info.pEnabledFeatures ? *info.pEnabledFeatures : VkPhysicalDeviceFeatures{};
        info.pEnabledFeatures = &storage;
    }
    features->pipelineStatisticsQuery = VK_TRUE;
    return true;
}

Mode chosen_mode() {
    const std::string name = setting("PREDRAW_LAYER_MODE");
    if (name == "capture") return Mode::capture;
    return name == "compare" ? Mode::compare : Mode::run;
}

Hooks hooks_for(const Device &device) {
    Hooks hooks;
    const auto add = [&](std::initializer_list<Hooks (*)()> groups) {
        for (const auto group : groups)
            for (const Hook &hook : group()) hooks.push_back(hook);
    };
    add({module_hooks, layout_hooks, pipeline_hooks, shader_object_hooks, command_buffer_hooks, pass_hooks, draw_hooks,
         bound_shader_hooks, queue_hooks});
    if (device.measures || !device.plan.pipelines.empty()) add({push_constant_hooks});
    if (device.tracks_descriptors()) add({buffer_hooks, descriptor_hooks, bound_set_hooks, write_hooks});
    if (device.records_twins) add({twin_hooks});
    return hooks;
}

void start_work(Device &device) {
    const std::string plan = setting("PREDRAW_LAYER_PLAN");
    if (device.mode != Mode::capture && !plan.empty()) device.plan = load_plan(plan.c_str(), device_id(device.facts));
    const bool is_understood = device.facts.unreviewed.empty();
    if (!is_understood) device.plan.pipelines.clear();
    device.adds_sets = device.plan.needs_extra_sets();
    const bool captures = device.mode == Mode::capture && !device.facts.has_special_submissions;
    device.samples_buffers = captures || device.plan.checks_buffers();
    device.records_twins = device.mode == Mode::compare && is_understood;
    device.measures = captures || device.records_twins;
    device.hooks = hooks_for(device);
    device.ledger.open(setting("PREDRAW_LAYER_RECORDS"), device_record(device.facts, device.plan));
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *given,
                                            const VkAllocationCallbacks *allocator, VkDevice *handle) {
    constexpr auto type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    auto *link = loader_info<VkLayerDeviceCreateInfo>(given->pNext, type, VK_LAYER_LINK_INFO);
    const VkLayerDeviceLink next = *link->u.pLayerInfo;
    link->u.pLayerInfo = next.pNext;
    const auto instance = instances.find(dispatch_key(physical));
    auto device = std::make_shared<Device>();
    device->mode = chosen_mode();
    device->facts = learn_facts(*instance, physical, *given);
    device->set_loader_data =
        loader_info<VkLayerDeviceCreateInfo>(given->pNext, type, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData;

    VkDeviceCreateInfo info = *given;
    VkPhysicalDeviceFeatures features;
    ChainEditor editor;
    instance->GetFeatures(physical, &features);
    if (device->mode == Mode::capture && features.pipelineStatisticsQuery)
        device->facts.has_statistics = enable_statistics(info, features, editor);
    const auto create = next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    if (const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(create)(physical, &info, allocator, handle))
        return result;

    device->handle = *handle;
    device->vk = load_dispatch(*handle, next.pfnNextGetDeviceProcAddr);
    start_work(*device);
    devices.add(dispatch_key(*handle), device);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (!handle) return;
    auto device = devices.take(dispatch_key(handle));
    const PFN_vkDestroyDevice destroy = device->vk.DestroyDevice;
    device->submissions.collect();
    device.reset();
    destroy(handle, allocator);
}

template <class Function> PFN_vkVoidFunction untyped(Function function) {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice handle, const char *name) {
    if (std::strcmp(name, "vkGetDeviceProcAddr") == 0) return untyped(GetDeviceProcAddr);
    if (std::strcmp(name, "vkDestroyDevice") == 0) return untyped(DestroyDevice);
    const Device &device = device_of(handle);
    const PFN_vkVoidFunction next = device.vk.GetDeviceProcAddr(handle, name);
    const std::string stem = stem_of(name);
    for (const Hook &hook : device.hooks)
        if (next && stem == hook.stem) return hook.function;
    return next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetInstanceProcAddr(VkInstance handle, const char *name) {
    if (std::strcmp(name, "vkGetInstanceProcAddr") == 0) return untyped(GetInstanceProcAddr);
    if (std::strcmp(name, "vkGetDeviceProcAddr") == 0) return untyped(GetDeviceProcAddr);
    if (std::strcmp(name, "vkCreateInstance") == 0) return untyped(CreateInstance);
    if (std::strcmp(name, "vkDestroyInstance") == 0) return untyped(DestroyInstance);
    if (std::strcmp(name, "vkCreateDevice") == 0) return untyped(CreateDevice);
    const auto instance = handle ? instances.find(dispatch_key(handle)) : nullptr;
    return instance ? instance->GetInstanceProcAddr(handle, name) : nullptr;
}

} // namespace

Device &device_of(const void *dispatchable) { return *devices.find(dispatch_key(dispatchable)); }

} // namespace predraw

extern "C" __attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = predraw::GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = predraw::GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
