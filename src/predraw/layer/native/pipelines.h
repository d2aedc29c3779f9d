// The program's pipelines, known by their contents, and the variants that were made of them.
#pragma once

#include "layouts.h"
#include "modules.h"

namespace predraw {

struct Pipeline {
    explicit Pipeline(Device &owner) : device(owner) {}
    Pipeline(const Pipeline &) = delete;
    ~Pipeline();

    Device &device;
    const char *source = "modules";
    // In order of their bits, with those of the libraries that it was linked from.
    std::vector<Stage> stages;
    std::shared_ptr<Layout> layout;

    // Empty for a library, and where a stage's code is not known.
    std::string id;
    Json record = Json::object();
    const PlannedPipeline *planned = nullptr;
    // A library has one for each variant of every planned pipeline that it could become part of.
    std::map<const PlannedVariant *, VkPipeline> variants;

    // The descriptors that its shaders name, where descriptors are tracked.
    std::vector<Place> uniform_buffers, written_buffers;
    bool may_write_anywhere = false;
    // It has shaders, or is a library with the state that goes with them.
    bool has_shader_state = false;

    bool is_compute() const { return stages.front().stage == VK_SHADER_STAGE_COMPUTE_BIT; }
    void add_stage(const Stage &stage);
    // Works out the rest, once the stages and the layout are there.
    void identify();
    // Enters it in the ledger at the first call. It must have an id.
    Totals &totals();

  private:
    void find_accesses();

    std::atomic<Totals *> entered{nullptr};
};

// The variants of every planned pipeline that these stages could become part of.
std::vector<const PlannedVariant *> variants_with(const Plan &plan, const std::vector<Stage> &stages,
                                                  const Layout *layout);

} // namespace predraw
