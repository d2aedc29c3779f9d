#include "totals.h"

namespace predraw {

VariantCounts &Counts::of_variant(size_t index) {
    if (index >= variants.size()) variants.resize(index + 1);
    return variants[index];
}

void Counts::add(const Counts &other) {
    draws += other.draws;
    vertices += other.vertices;
    workgroups += other.workgroups;
    without_prologue += other.without_prologue;
    for (const auto &[binding, count] : other.unreadable) unreadable[binding] += count;
    for (size_t i = 0; i < reason_count; ++i) by_reason[i] += other.by_reason[i];
    for (size_t i = 0; i < other.variants.size(); ++i) {
        VariantCounts &variant = of_variant(i);
        variant.draws += other.variants[i].draws;
        variant.checked += other.variants[i].checked;
        variant.held += other.variants[i].held;
    }
}

void Measurement::add(const Measurement &other) {
    draws += other.draws;
    nanoseconds += other.nanoseconds;
    vertex_invocations += other.vertex_invocations;
    fragment_invocations += other.fragment_invocations;
    compute_invocations += other.compute_invocations;
}

void Totals::add_submission(const Measurement &measurement) {
    // Some drivers compile a pipeline at its first draw, so the first time counts only until there is a second.
    if (++measured_submissions == 2) measured = {};
    measured.add(measurement);
}

WordSummary &Totals::buffer_at(const Place &place) {
    for (auto &[known, summary] : buffers)
        if (known == place) return summary;
    return buffers.emplace_back(place, WordSummary{}).second;
}

Json Totals::describe() const {
    Json reasons = Json::object(), variants = Json::array(), invocations = Json::object(), sampled = Json::array();
    for (size_t i = 1; i < reason_count; ++i)
        if (counts.by_reason[i] != 0) reasons.number(reason_names[i], counts.by_reason[i]);
    for (const auto &[draws, checked, held] : counts.variants)
        variants.append(Json::object().number("draws", draws).number("checked", checked).number("held", held));
    invocations.number("vertex", measured.vertex_invocations).number("fragment", measured.fragment_invocations);
    invocations.number("compute", measured.compute_invocations);
    for (const auto &[place, summary] : buffers)
        sampled.append(summary.describe()
                           .number("set", place.set)
                           .number("binding", place.binding)
                           .number("element", place.element));
    Json unreadable = Json::object();
    for (const auto &[binding, count] : counts.unreadable) unreadable.number(binding, count);

    Json totals = Json::object();
    totals.number("draws", counts.draws).number("vertices", counts.vertices).number("workgroups", counts.workgroups);
    totals.number("measured_draws", measured.draws).number("gpu_ns", measured.nanoseconds);
    totals.child("invocations", invocations).number("swapped", counts.by_reason[static_cast<size_t>(Reason::none)]);
    totals.child("not_swapped", reasons).child("variants", variants);
    totals.number("without_prologue", counts.without_prologue).child("unreadable", unreadable);
    return totals.child("buffers", sampled).child("push", push.describe());
}

} // namespace predraw
