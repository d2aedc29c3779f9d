#include "values.h"

#include <algorithm>

namespace predraw {
namespace {

// More sets are kept than reported, so that one that starts late can still rise among them.
constexpr size_t kept_sets = 64, reported_sets = 16;

bool is_lighter(const WeightedSets::value_type &left, const WeightedSets::value_type &right) {
    return left.second.work < right.second.work;
}

} // namespace

void WordSummary::add(const uint32_t *words, size_t count, uint64_t samples) {
    if (is_empty()) {
        first.assign(words, words + count);
        varies.assign(count, '0');
    }
    sample_count += samples;
    for (size_t i = 0; i < first.size(); ++i)
        if (i >= count || words[i] != first[i]) varies[i] = '1';
}

void WordSummary::mark_varying(size_t index) {
    if (index < varies.size()) varies[index] = '1';
}

Json WordSummary::describe() const {
    return Json::object().number("samples", sample_count).string("words", hex(first)).string("varies", varies);
}

void PushSummary::add(const Words &words, Weight weight) {
    summary.add(words.data(), words.size(), weight.draws);
    if (heaviest.size() == kept_sets && heaviest.count(words) == 0)
        heaviest.erase(std::min_element(heaviest.begin(), heaviest.end(), is_lighter));
    heaviest[words].add(weight);
}

Json PushSummary::describe() const {
    Json sets = Json::array();
    WeightedSets left = heaviest;
    for (size_t i = 0; i < reported_sets && !left.empty(); ++i) {
        const auto found = std::max_element(left.begin(), left.end(), is_lighter);
        const auto &[words, weight] = *found;
        sets.append(
            Json::object().string("words", hex(words)).number("draws", weight.draws).number("weight", weight.work));
        left.erase(found);
    }
    return summary.describe().child("sets", sets);
}

} // namespace predraw
