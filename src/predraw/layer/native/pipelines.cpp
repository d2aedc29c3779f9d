#include "pipelines.h"

#include "sha256.h"

#include <algorithm>

namespace predraw {
namespace {

constexpr uint32_t most_sampled_elements = 8;

std::string pipeline_id(const std::vector<std::string> &stage_keys, const Layout &layout) {
    std::string identity = layout.sets_record.text() + layout.push_record.text();
    for (const std::string &key : stage_keys) identity += key;
    return sha256(identity);
}

void add_places(std::vector<Place> &places, uint32_t set, uint32_t binding, uint32_t count) {
    if (std::count(places.begin(), places.end(), Place{set, binding, 0}) != 0) return;
    for (uint32_t element = 0; element < count; ++element) places.push_back({set, binding, element});
}

} // namespace

Pipeline::~Pipeline() {
    for (const auto &[variant, handle] : variants) device.vk.DestroyPipeline(device.handle, handle, nullptr);
}

void Pipeline::add_stage(const Stage &stage) {
    const auto is_later = [&](const Stage &other) { return other.stage > stage.stage; };
    stages.insert(std::find_if(stages.begin(), stages.end(), is_later), stage);
}

void Pipeline::find_accesses() {
    may_write_anywhere = !layout;
    for (const Stage &stage : stages) {
        may_write_anywhere |= !stage.module || stage.module->may_write_anywhere;
        if (!stage.module || !layout) continue;
        for (const auto &[set, number, may_write] : stage.module->bindings) {
            const LayoutBinding *binding = layout->find(set, number);
            if (!binding) continue;
            const bool is_written = may_write && binding->may_be_written();
            if (binding->is_late) may_write_anywhere |= is_written;
            else if (is_written) add_places(written_buffers, set, number, binding->count);
            else if (binding->is_uniform())
                add_places(uniform_buffers, set, number, std::min(binding->count, most_sampled_elements));
        }
    }
}

void Pipeline::identify() {
    find_accesses();
    if (!layout || stages.empty()) return;
    Json stage_records = Json::array();
    std::vector<std::string> keys;
    for (const Stage &stage : stages) {
        if (!stage.module) return;
        stage_records.append(stage.record);
        keys.push_back(stage.key);
    }
    id = pipeline_id(keys, *layout);
    record.string("record", "pipeline").string("id", id).string("kind", is_compute() ? "compute" : "graphics");
    record.string("source", source).child("stages", stage_records).child("sets", layout->sets_record);
    record.child("push_ranges", layout->push_record).flag("extra_set", layout->has_room);
    for (const PlannedPipeline &candidate : device.plan.pipelines)
        if (candidate.id == id && !candidate.variants.empty()) planned = &candidate;
}

Totals &Pipeline::totals() {
    if (Totals *known = entered) return *known;
    for (const Stage &stage : stages)
        if (device.mode == Mode::capture) device.ledger.save_module(stage.module->hash, stage.module->code);
    Totals &totals = device.ledger.totals_for(id, record);
    if (planned) device.ledger.update([&](RunTotals &) { totals.counts.of_variant(planned->variants.size() - 1); });
    entered = &totals;
    return totals;
}

std::vector<const PlannedVariant *> variants_with(const Plan &plan, const std::vector<Stage> &stages,
                                                  const Layout *layout) {
    std::vector<const PlannedVariant *> variants;
    for (const PlannedPipeline &planned : plan.pipelines) {
        const auto is_part = [&](const Stage &stage) {
            return std::count(planned.stage_keys.begin(), planned.stage_keys.end(), stage.key) != 0;
        };
        if (stages.empty() || !std::all_of(stages.begin(), stages.end(), is_part)) continue;
        // The same shaders under another layout would look for the extra set in the wrong place.
        const bool has_its_layout = layout && pipeline_id(planned.stage_keys, *layout) == planned.id;
        for (const PlannedVariant &variant : planned.variants)
            if (has_its_layout || !variant.needs_extra_set()) variants.push_back(&variant);
    }
    return variants;
}

} // namespace predraw
