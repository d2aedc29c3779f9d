// The plan, as native_plan.py writes it: the variants of each pipeline, and when to use them.
#pragma once

#include "api.h"

#include <optional>

namespace predraw {

struct Place {
    uint32_t set = 0, binding = 0, element = 0;
    bool operator==(const Place &other) const {
        return set == other.set && binding == other.binding && element == other.element;
    }
};

// The value that a variant expects of one word, in a buffer or in the push constants.
struct ExpectedWord {
    Place place;
    uint32_t offset = 0, value = 0, mask = 0;
    bool matches(uint32_t word) const { return ((word ^ value) & mask) == 0; }
};

struct ByteRange {
    uint32_t offset = 0, size = 0;
};

// One of the program's buffer descriptors. The preamble has it at the same element of `preamble_binding`.
struct PreambleInput {
    Place place;
    uint32_t preamble_binding = 0;
    std::vector<ByteRange> ranges;
};

struct PreambleBinding {
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    uint32_t count = 0;
};

// All its descriptors are in set 0, and binding 0 is the output.
struct PlannedPreamble {
    Words code;
    std::vector<PreambleBinding> bindings;
    std::vector<PreambleInput> inputs;
    std::vector<ByteRange> push_ranges;
};

struct PlannedModule {
    uint32_t stage = 0;
    Words code;
};

struct PlannedVariant {
    std::vector<PlannedModule> modules;
    // Decides whether the variant may be used.
    std::vector<ExpectedWord> push_guard;
    // What the shader tests for itself. The layer only counts how often that holds.
    std::vector<ExpectedWord> push_checks, buffer_checks;
    uint32_t min_work = 0;
    Words tables, uniforms;
    std::optional<PlannedPreamble> preamble;

    bool needs_extra_set() const { return !tables.empty() || !uniforms.empty(); }
    // Null where the stage keeps the original.
    const Words *code_for(uint32_t stage) const;
};

struct PlannedPipeline {
    std::string device, id;
    std::vector<std::string> stage_keys;
    std::vector<PlannedVariant> variants;
};

struct Plan {
    // For the records: none, loaded, unreadable, damaged, other-version or other-device. Only "loaded" has pipelines.
    const char *status = "none";
    std::vector<PlannedPipeline> pipelines;

    bool needs_extra_sets() const;
    bool checks_buffers() const;
};

// The part of a plan that is for one device.
Plan load_plan(const char *path, const std::string &device);

} // namespace predraw
