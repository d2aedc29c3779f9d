#include "scratch.h"

#include "device.h"

#include <algorithm>

namespace predraw {
namespace {

struct BlockLimits {
    uint32_t capacity, most_blocks;
};

// By kind. Each buffer is an allocation, of which a device may allow as few as 4,096.
constexpr BlockLimits block_limits[block_kind_count] = {
    {256 << 10, 256}, {128 << 10, 1024}, {512, 4096}, {256, 4096}, {128, 4096}, {128, 4096},
};

constexpr size_t largest_block = 1 << 30;

// Every offset alignment that a device may ask for divides this.
constexpr size_t slice_alignment = 256;

std::optional<uint32_t> memory_type(const VkPhysicalDeviceMemoryProperties &memory, uint32_t allowed, VkFlags wanted) {
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    return std::nullopt;
}

bool create_buffer_block(const Device &device, Block &block, VkBufferUsageFlags usage,
                         VkMemoryPropertyFlags preferred) {
    // Tables are read on every queue.
    Words families;
    for (uint32_t i = 0; i < device.facts.families.size(); ++i)
        if (device.facts.families[i].created_queues != 0) families.push_back(i);
    const VkSharingMode sharing = families.size() > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE;
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  nullptr,
                                  0,
                                  block.capacity,
                                  usage,
                                  sharing,
                                  count_of(families),
                                  families.data()};
    VkBuffer buffer = VK_NULL_HANDLE;
    if (device.vk.CreateBuffer(device.handle, &info, nullptr, &buffer)) return false;
    block.buffer = buffer;
    VkMemoryRequirements needs;
    device.vk.GetBufferMemoryRequirements(device.handle, buffer, &needs);
    constexpr VkFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (const VkFlags wanted : {mappable | preferred, mappable}) {
        const auto type = memory_type(device.facts.memory, needs.memoryTypeBits, wanted);
        const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                              type.value_or(0)};
        VkDeviceMemory memory = VK_NULL_HANDLE;
        if (!type || device.vk.AllocateMemory(device.handle, &allocation, nullptr, &memory)) continue;
        block.memory = memory;
        return device.vk.BindBufferMemory(device.handle, buffer, memory, 0) == VK_SUCCESS &&
               device.vk.MapMemory(device.handle, memory, 0, VK_WHOLE_SIZE, 0, &block.mapped) == VK_SUCCESS;
    }
    return false;
}

bool create_descriptor_block(const Device &device, Block &block) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, block.capacity},
                                          {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, block.capacity}};
    const VkDescriptorPoolCreateInfo info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, block.capacity, 2, sizes};
    VkDescriptorPool pool = VK_NULL_HANDLE;
    if (device.vk.CreateDescriptorPool(device.handle, &info, nullptr, &pool)) return false;
    block.descriptors = pool;
    return true;
}

bool create_query_block(const Device &device, Block &block, VkQueryPipelineStatisticFlags statistics) {
    const VkQueryType type = statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP;
    const VkQueryPoolCreateInfo info{
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, block.capacity, statistics};
    VkQueryPool pool = VK_NULL_HANDLE;
    if (device.vk.CreateQueryPool(device.handle, &info, nullptr, &pool)) return false;
    block.queries = pool;
    return true;
}

bool create_block(const Device &device, Block &block) {
    switch (block.kind) {
    case BlockKind::slots:
        return create_buffer_block(device, block,
                                   VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
                                   VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    case BlockKind::results:
        return create_buffer_block(device, block, VK_BUFFER_USAGE_TRANSFER_DST_BIT, VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    case BlockKind::descriptors: return create_descriptor_block(device, block);
    case BlockKind::timestamps: return create_query_block(device, block, 0);
    case BlockKind::graphics_statistics:
        return create_query_block(device, block,
                                  VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                                      VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT);
    case BlockKind::compute_statistics:
        return create_query_block(device, block, VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    }
    return false;
}

void destroy_block(const Device &device, const Block &block) {
    if (block.buffer) device.vk.DestroyBuffer(device.handle, block.buffer, nullptr);
    if (block.memory) device.vk.FreeMemory(device.handle, block.memory, nullptr);
    if (block.descriptors) device.vk.DestroyDescriptorPool(device.handle, block.descriptors, nullptr);
    if (block.queries) device.vk.DestroyQueryPool(device.handle, block.queries, nullptr);
}

} // namespace

ScratchPools::~ScratchPools() {
    for (const Block &block : idle) destroy_block(device, block);
}

std::optional<Block> ScratchPools::take(BlockKind kind, uint32_t least_capacity) {
    const std::lock_guard lock(mutex);
    for (Block &candidate : idle) {
        if (candidate.kind != kind || candidate.capacity < least_capacity) continue;
        const Block block = candidate;
        candidate = idle.back();
        idle.pop_back();
        return block;
    }
    const auto index = static_cast<size_t>(kind);
    if (created[index] == block_limits[index].most_blocks) return std::nullopt;
    Block block{kind};
    block.capacity = block_limits[index].capacity;
    while (block.capacity < least_capacity) block.capacity *= 2;
    if (!create_block(device, block)) {
        destroy_block(device, block);
        return std::nullopt;
    }
    ++created[index];
    return block;
}

void ScratchPools::give_back(Block block) {
    if (block.descriptors) device.vk.ResetDescriptorPool(device.handle, block.descriptors, 0);
    block.used = 0;
    const std::lock_guard lock(mutex);
    idle.push_back(block);
}

Scratch::~Scratch() {
    for (const Block &block : blocks) pools.give_back(block);
}

std::optional<Slice> Scratch::bytes(BlockKind kind, size_t size) {
    const size_t padded = (size + slice_alignment - 1) / slice_alignment * slice_alignment;
    const Block *block = reserve(kind, padded);
    if (!block) return std::nullopt;
    const size_t offset = block->used - padded;
    return Slice{{block->buffer, offset, size}, static_cast<uint32_t *>(block->mapped) + offset / word_size};
}

VkDescriptorSet Scratch::descriptor_set(VkDescriptorSetLayout layout, uint32_t descriptor_count) {
    const Block *block = reserve(BlockKind::descriptors, descriptor_count);
    if (!block) return VK_NULL_HANDLE;
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, block->descriptors,
                                           1, &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    return pools.device.vk.AllocateDescriptorSets(pools.device.handle, &info, &set) ? VK_NULL_HANDLE : set;
}

std::optional<Query> Scratch::query(BlockKind kind, uint32_t views) {
    const Block *block = reserve(kind, views);
    if (!block) return std::nullopt;
    return Query{block->queries, block->used - views};
}

void Scratch::reset_queries(VkCommandBuffer commands) const {
    for (const Block &block : blocks)
        if (block.queries) pools.device.vk.CmdResetQueryPool(commands, block.queries, 0, block.used);
}

Block *Scratch::reserve(BlockKind kind, size_t amount) {
    if (amount > largest_block) return nullptr;
    const auto is_of_kind = [&](const Block &block) { return block.kind == kind; };
    auto latest = std::find_if(blocks.rbegin(), blocks.rend(), is_of_kind);
    if (latest == blocks.rend() || latest->capacity - latest->used < amount) {
        const std::optional<Block> block = pools.take(kind, static_cast<uint32_t>(amount));
        if (!block) return nullptr;
        blocks.push_back(*block);
        latest = blocks.rbegin();
    }
    latest->used += static_cast<uint32_t>(amount);
    return &*latest;
}

} // namespace predraw
