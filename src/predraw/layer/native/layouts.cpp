#include "layouts.h"

#include "chain.h"

#include <algorithm>

namespace predraw {
namespace {

constexpr VkDescriptorBindingFlags late_binding_flags =
    VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT |
    VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;

bool is_in_descriptor_buffer(const SetLayout &layout) {
    return (layout.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) != 0;
}

std::shared_ptr<SetLayout> read_set_layout(const VkDescriptorSetLayoutCreateInfo &info) {
    auto layout = std::make_shared<SetLayout>();
    layout->flags = info.flags;
    const auto *flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    std::map<uint32_t, uint32_t> index_by_number;
    for (uint32_t i = 0; i < info.bindingCount; ++i)
        if (info.pBindings[i].descriptorCount != 0) index_by_number[info.pBindings[i].binding] = i;

    Json records = Json::array();
    for (const auto &[number, index] : index_by_number) {
        const VkDescriptorSetLayoutBinding &given = info.pBindings[index];
        const VkDescriptorBindingFlags own_flags = flags && flags->bindingCount ? flags->pBindingFlags[index] : 0;
        const bool is_late = (own_flags & late_binding_flags) || is_in_descriptor_buffer(*layout) ||
                             given.descriptorType == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
        const LayoutBinding binding{number,  given.descriptorType,     given.descriptorCount,       given.stageFlags,
                                    is_late, layout->descriptor_count, layout->dynamic_offset_count};
        if (binding.is_tracked()) layout->descriptor_count += binding.count;
        if (binding.is_dynamic()) layout->dynamic_offset_count += binding.count;
        layout->bindings.push_back(binding);
        layout->details += std::to_string(own_flags) + ",";
        if (binding.type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
            for (const VkSampler sampler : span(given.pImmutableSamplers, binding.count))
                layout->details += std::to_string(number_of(sampler)) + " ";
        Json record = Json::object();
        record.number("binding", number).number("type", binding.type).number("count", binding.count);
        records.append(record.number("stages", binding.stages).flag("late", is_late));
    }
    layout->record.flag("push", (info.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) != 0);
    layout->record.child("bindings", records);
    layout->definition = std::to_string(info.flags) + layout->record.text();
    return layout;
}

// Whether every stage can have one more uniform buffer and one more storage buffer.
bool has_room_for_descriptors(const Layout &layout, const VkPhysicalDeviceLimits &limits) {
    const auto count = [&](VkShaderStageFlags stages, bool (*is_counted)(const LayoutBinding &)) {
        uint64_t total = 0;
        for (const auto &set : layout.sets) {
            // These have limits of their own, which are far higher.
            if (set->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT) continue;
            for (const LayoutBinding &binding : set->bindings)
                if ((binding.stages & stages) && is_counted(binding)) total += binding.count;
        }
        return total;
    };
    const auto uniform = [](const LayoutBinding &binding) { return binding.is_uniform(); };
    const auto storage = [](const LayoutBinding &binding) { return binding.is_storage(); };
    const auto any = [](const LayoutBinding &) { return true; };
    for (VkShaderStageFlags stage = 1; stage <= VK_SHADER_STAGE_CALLABLE_BIT_KHR; stage <<= 1)
        if (count(stage, uniform) >= limits.maxPerStageDescriptorUniformBuffers ||
            count(stage, storage) >= limits.maxPerStageDescriptorStorageBuffers ||
            count(stage, any) + 2 + limits.maxColorAttachments > limits.maxPerStageResources)
            return false;
    return count(VK_SHADER_STAGE_ALL, uniform) < limits.maxDescriptorSetUniformBuffers &&
           count(VK_SHADER_STAGE_ALL, storage) < limits.maxDescriptorSetStorageBuffers;
}

bool has_room_for_set(const Layout &layout, const VkPhysicalDeviceLimits &limits) {
    for (const auto &set : layout.sets)
        if (!set || is_in_descriptor_buffer(*set)) return false;
    return !layout.has_independent_sets && layout.sets.size() < limits.maxBoundDescriptorSets &&
           has_room_for_descriptors(layout, limits);
}

void find_keys(Layout &layout) {
    const std::hash<std::string> hash;
    for (const auto &[stages, offset, size] : layout.push_ranges) {
        // A sum, since their order does not matter.
        layout.push_key += hash(hex(Words{stages, offset, size}));
        layout.push_words = std::max(layout.push_words, (offset + size) / word_size);
    }
    std::string definition = std::to_string(layout.push_key), details;
    for (const auto &set : layout.sets) {
        definition += set ? set->definition : "null";
        details += set ? set->details + ";" : ";";
        layout.set_keys.emplace_back(hash(definition), hash(details));
    }
}

void describe_layout(Layout &layout) {
    const Json no_set = Json::object().flag("push", false).child("bindings", Json::array());
    for (const auto &set : layout.sets) layout.sets_record.append(set ? set->record : no_set);
    for (const auto &[stages, offset, size] : layout.push_ranges)
        layout.push_record.append(
            Json::object().number("stages", stages).number("offset", offset).number("size", size));
}

VkPipelineLayout create_extended(Device &device, VkPipelineLayoutCreateInfo info) {
    std::vector<VkDescriptorSetLayout> sets(info.pSetLayouts, info.pSetLayouts + info.setLayoutCount);
    sets.push_back(device.resources.extra_set_layout());
    info.setLayoutCount = count_of(sets);
    info.pSetLayouts = sets.data();
    VkPipelineLayout extended = VK_NULL_HANDLE;
    const bool is_made =
        sets.back() && device.vk.CreatePipelineLayout(device.handle, &info, nullptr, &extended) == VK_SUCCESS;
    return is_made ? extended : VK_NULL_HANDLE;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDescriptorSetLayout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator,
                                                         VkDescriptorSetLayout *layout) {
    Device &device = device_of(handle);
    const VkResult result = device.vk.CreateDescriptorSetLayout(handle, info, allocator, layout);
    if (result == VK_SUCCESS) device.set_layouts.add(*layout, read_set_layout(*info));
    return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyDescriptorSetLayout(VkDevice handle, VkDescriptorSetLayout layout,
                                                      const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.set_layouts.take(layout);
    device.vk.DestroyDescriptorSetLayout(handle, layout, allocator);
}

// The layout may outlive the program's allocator, so that is not used.
VKAPI_ATTR VkResult VKAPI_CALL CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
                                                    const VkAllocationCallbacks * /*allocator*/,
                                                    VkPipelineLayout *created) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.CreatePipelineLayout(handle, info, nullptr, created)) return result;
    const auto layout = make_layout(device, *info);
    layout->handle = *created;
    device.layouts.add(*created, layout);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout,
                                                 const VkAllocationCallbacks * /*allocator*/) {
    device_of(handle).layouts.take(layout);
}

} // namespace

bool LayoutBinding::is_uniform() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
}

bool LayoutBinding::is_storage() const {
    return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool LayoutBinding::is_dynamic() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool LayoutBinding::may_be_written() const {
    return is_storage() || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
}

const LayoutBinding *SetLayout::locate(uint32_t binding, uint32_t &element) const {
    for (const LayoutBinding &candidate : bindings) {
        if (candidate.binding < binding) continue;
        if (element < candidate.count) return &candidate;
        element -= candidate.count;
    }
    return nullptr;
}

const LayoutBinding *Layout::find(uint32_t set, uint32_t binding) const {
    uint32_t element = 0;
    const LayoutBinding *found = set < sets.size() && sets[set] ? sets[set]->locate(binding, element) : nullptr;
    return found && found->binding == binding ? found : nullptr;
}

bool Layout::is_compatible(const Layout &other, size_t set) const {
    return set < set_keys.size() && set < other.set_keys.size() && set_keys[set] == other.set_keys[set] &&
           has_independent_sets == other.has_independent_sets;
}

bool Layout::may_be_compatible(const Layout &other, size_t set) const {
    if (has_independent_sets && other.has_independent_sets) return true;
    return set < set_keys.size() && set < other.set_keys.size() && set_keys[set].first == other.set_keys[set].first;
}

Layout::~Layout() {
    if (extended) device.vk.DestroyPipelineLayout(device.handle, extended, nullptr);
    if (handle) device.vk.DestroyPipelineLayout(device.handle, handle, nullptr);
}

std::shared_ptr<Layout> make_layout(Device &device, const VkPipelineLayoutCreateInfo &info) {
    auto layout = std::make_shared<Layout>(device);
    for (const VkDescriptorSetLayout set : span(info.pSetLayouts, info.setLayoutCount))
        layout->sets.push_back(device.set_layouts.find(set));
    layout->push_ranges.assign(info.pPushConstantRanges, info.pPushConstantRanges + info.pushConstantRangeCount);
    layout->has_independent_sets = (info.flags & VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT) != 0;
    find_keys(*layout);
    describe_layout(*layout);
    layout->has_room = has_room_for_set(*layout, device.facts.properties.limits);
    if (layout->has_room && device.adds_sets) layout->extended = create_extended(device, info);
    return layout;
}

Hooks layout_hooks() {
    return {PREDRAW_HOOK(CreateDescriptorSetLayout), PREDRAW_HOOK(DestroyDescriptorSetLayout),
            PREDRAW_HOOK(CreatePipelineLayout), PREDRAW_HOOK(DestroyPipelineLayout)};
}

} // namespace predraw
