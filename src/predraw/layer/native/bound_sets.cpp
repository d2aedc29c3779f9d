#include "bound_sets.h"

#include <algorithm>
#include <cstring>

namespace predraw {
namespace {

void keep_pushed(BoundSet &bound, const DescriptorRun &run) {
    const size_t size = descriptor_size(run.type);
    if (size == 0) bound.is_restorable = false;
    // A write to immutable samplers needs no data.
    for (uint32_t i = 0; size != 0 && run.first && i < run.count; ++i) {
        uint32_t element = run.element + i;
        const LayoutBinding *binding = bound.contents->layout->locate(run.binding, element);
        if (!binding) continue;
        PushedDescriptor &pushed = bound.pushed[{binding->binding, element}];
        pushed.type = run.type;
        std::memcpy(&pushed.value, run.source(i), size);
    }
}

void push_again(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point, uint32_t set,
                const BoundSet &bound) {
    std::vector<VkWriteDescriptorSet> writes;
    writes.reserve(bound.pushed.size());
    for (const auto &[place, pushed] : bound.pushed)
        writes.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, place.first, place.second, 1,
                          pushed.type, &pushed.value.image, &pushed.value.buffer, &pushed.value.view});
    device.vk.CmdPushDescriptorSet(commands, point, bound.layout->handle, set, count_of(writes), writes.data());
}

} // namespace

BoundSet &BoundSets::replace(const Layout &layout, uint32_t set) {
    extra = {};
    if (set >= sets.size()) sets.resize(set + 1);
    const auto is_lost = [&](uint32_t index) {
        return sets[index].layout && !sets[index].layout->may_be_compatible(layout, index);
    };
    if (is_lost(set)) sets.resize(set + 1);
    for (uint32_t i = 0; i <= set; ++i)
        if (is_lost(i)) sets[i] = {};
    return sets[set];
}

void BoundSets::bind(const Device &device, const std::shared_ptr<Layout> &layout, uint32_t first,
                     Span<VkDescriptorSet> handles, Span<uint32_t> dynamic_offsets) {
    if (!layout) return sets.clear();
    const uint32_t *offsets = dynamic_offsets.begin();
    for (uint32_t i = 0; i < handles.count; ++i) {
        BoundSet &bound = replace(*layout, first + i) = {};
        const auto contents = device.descriptor_sets.find(handles.items[i]);
        if (!contents) continue;
        const size_t count = std::min<size_t>(contents->layout->dynamic_offset_count, dynamic_offsets.end() - offsets);
        bound = {layout, contents, handles.items[i], Words(offsets, offsets + count)};
        offsets += count;
    }
}

void BoundSets::push(const Device &device, const std::shared_ptr<Layout> &layout, uint32_t set,
                     const std::vector<DescriptorRun> &runs) {
    if (!layout || set >= layout->sets.size() || !layout->sets[set]) return sets.clear();
    BoundSet &bound = replace(*layout, set);
    if (!bound.layout || bound.handle || bound.contents->layout->definition != layout->sets[set]->definition)
        bound = {layout, std::make_shared<DescriptorSet>(layout->sets[set])};
    // Descriptors of an earlier push may be lost, and must then not come back.
    else if (!bound.layout->is_compatible(*layout, set)) bound.is_restorable = false;
    bound.layout = layout;
    for (const DescriptorRun &run : runs) {
        bound.contents->write(device, run);
        if (device.adds_sets) keep_pushed(bound, run);
    }
}

std::optional<BufferRange> BoundSets::resolve(const Layout &layout, const Place &place) const {
    const LayoutBinding *binding = layout.find(place.set, place.binding);
    if (!binding || !binding->is_tracked() || place.element >= binding->count || place.set >= sets.size())
        return std::nullopt;
    const BoundSet &bound = sets[place.set];
    if (!bound.layout || bound.contents->layout->definition != layout.sets[place.set]->definition) return std::nullopt;
    const Descriptor &descriptor = bound.contents->descriptors[binding->first_descriptor + place.element];
    if (descriptor.is_unknown) return std::nullopt;
    BufferRange range = descriptor.range;
    if (!binding->is_dynamic() || !range.buffer) return range;
    const size_t index = binding->first_dynamic_offset + place.element;
    if (index >= bound.dynamic_offsets.size()) return std::nullopt;
    range.offset += bound.dynamic_offsets[index];
    if (range.offset + range.size > range.buffer->size) return std::nullopt;
    return range;
}

Words BoundSets::disturbed_by_extra(const Layout &layout) const {
    Words found;
    for (uint32_t i = 0; i < sets.size(); ++i)
        if (sets[i].layout && !sets[i].layout->is_compatible(layout, i)) found.push_back(i);
    return found;
}

bool BoundSets::can_bind_extra(const Layout &layout) const {
    if (has_descriptor_buffers) return false;
    const Words found = disturbed_by_extra(layout);
    if (found.empty()) return true;
    // The draw may be using that one.
    for (const uint32_t set : found)
        if (set < layout.sets.size() && sets[set].layout->may_be_compatible(layout, set)) return false;
    for (uint32_t high = found.front(); high < sets.size(); ++high) {
        const BoundSet &bound = sets[high];
        if (!bound.layout) continue;
        if (!bound.is_restorable || bound.layout->has_independent_sets) return false;
        // Binding it again must not disturb another.
        for (uint32_t low = 0; low < high; ++low)
            if (sets[low].layout && !sets[low].layout->is_compatible(*bound.layout, low)) return false;
    }
    return true;
}

void BoundSets::bind_extra(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point,
                           const Layout &layout, VkDescriptorSet set) {
    if (extra == std::pair(set, layout.extended)) return;
    device.vk.CmdBindDescriptorSets(commands, point, layout.extended, count_of(layout.sets), 1, &set, 0, nullptr);
    extra = {set, layout.extended};
    disturbed = disturbed_by_extra(layout);
}

void BoundSets::restore(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point) {
    if (disturbed.empty()) return;
    // Binding a set again may disturb those above it, so they follow.
    for (uint32_t set = disturbed.front(); set < sets.size(); ++set) {
        const BoundSet &bound = sets[set];
        if (bound.handle)
            device.vk.CmdBindDescriptorSets(commands, point, bound.layout->handle, set, 1, &bound.handle,
                                            count_of(bound.dynamic_offsets), bound.dynamic_offsets.data());
        else if (!bound.pushed.empty()) push_again(device, commands, point, set, bound);
    }
    disturbed.clear();
    extra = {};
}

} // namespace predraw
