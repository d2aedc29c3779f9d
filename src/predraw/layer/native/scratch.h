// The layer's own buffers, descriptor sets and queries. They come in blocks, which are used again and never grow.
#pragma once

#include "api.h"

#include <array>
#include <mutex>
#include <optional>

namespace predraw {

struct Device;

enum class BlockKind { slots, results, descriptors, timestamps, graphics_statistics, compute_statistics };
constexpr size_t block_kind_count = 6;

// It has the handles of its kind.
struct Block {
    BlockKind kind{};
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    void *mapped = nullptr;
    VkDescriptorPool descriptors = VK_NULL_HANDLE;
    VkQueryPool queries = VK_NULL_HANDLE;
    // In bytes, descriptors or queries.
    uint32_t capacity = 0, used = 0;
};

// Bytes that the host can reach.
struct Slice {
    VkDescriptorBufferInfo range{};
    uint32_t *words = nullptr;
};

struct Query {
    VkQueryPool pool = VK_NULL_HANDLE;
    uint32_t index = 0;
};

class ScratchPools {
  public:
    explicit ScratchPools(Device &owner) : device(owner) {}
    ScratchPools(const ScratchPools &) = delete;
    ~ScratchPools();

    // Nothing once the limit is reached, or the driver refuses.
    std::optional<Block> take(BlockKind kind, uint32_t least_capacity);
    // The GPU must be done with it.
    void give_back(Block block);

    Device &device;

  private:
    std::mutex mutex;
    std::vector<Block> idle;
    std::array<uint32_t, block_kind_count> created{};
};

// Holds blocks until it is destroyed. For one thread at a time. Each function gives nothing when the blocks run out.
class Scratch {
  public:
    explicit Scratch(ScratchPools &source) : pools(source) {}
    Scratch(const Scratch &) = delete;
    ~Scratch();

    std::optional<Slice> bytes(BlockKind kind, size_t size);
    VkDescriptorSet descriptor_set(VkDescriptorSetLayout layout, uint32_t descriptor_count);
    std::optional<Query> query(BlockKind kind, uint32_t views);

    void reset_queries(VkCommandBuffer commands) const;

  private:
    // Null, or the block whose last `amount` of `used` is now the caller's.
    Block *reserve(BlockKind kind, size_t amount);

    ScratchPools &pools;
    std::vector<Block> blocks;
};

} // namespace predraw
