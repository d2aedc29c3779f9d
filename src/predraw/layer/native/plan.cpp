#include "plan.h"

#include "sha256.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace predraw {
namespace {

// The file is words: the magic number, the version, the SHA-256 of the rest in hexadecimal, and a list of pipelines.
constexpr uint32_t plan_magic = 0x4e4c5044, plan_version = 1;
constexpr size_t digest_size = 64, plan_header_words = 2 + digest_size / word_size;

// Past the end it reads zeros, and remembers that.
class PlanReader {
  public:
    PlanReader(const Words &file, size_t start) : words(file), position(start) {}

    bool has_read_exactly() const { return position == words.size(); }

    void read(uint32_t &word) {
        word = position < words.size() ? words[position] : 0;
        ++position;
    }

    template <class T> void read(std::vector<T> &items) {
        uint32_t count = 0;
        for (read(count); count > 0 && position <= words.size(); --count) read(items.emplace_back());
    }

    void read(std::string &digest) {
        Words characters(digest_size / word_size);
        for (uint32_t &word : characters) read(word);
        digest.assign(reinterpret_cast<const char *>(characters.data()), digest_size);
    }

    void read(Place &place) { read_all(place.set, place.binding, place.element); }
    void read(ExpectedWord &word) { read_all(word.place, word.offset, word.value, word.mask); }
    void read(ByteRange &range) { read_all(range.offset, range.size); }
    void read(PreambleInput &input) { read_all(input.place, input.preamble_binding, input.ranges); }
    void read(PlannedModule &module) { read_all(module.stage, module.code); }

    void read(PreambleBinding &binding) {
        uint32_t is_uniform = 0;
        read_all(is_uniform, binding.count);
        if (is_uniform) binding.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }

    void read(std::optional<PlannedPreamble> &preamble) {
        uint32_t is_present = 0;
        read(is_present);
        if (!is_present) return;
        preamble = PlannedPreamble{};
        read_all(preamble->code, preamble->bindings, preamble->inputs, preamble->push_ranges);
    }

    void read(PlannedVariant &variant) {
        read_all(variant.modules, variant.push_guard, variant.push_checks, variant.buffer_checks, variant.min_work,
                 variant.tables, variant.uniforms, variant.preamble);
    }

    void read(PlannedPipeline &pipeline) {
        read_all(pipeline.device, pipeline.id, pipeline.stage_keys, pipeline.variants);
    }

  private:
    template <class... Fields> void read_all(Fields &...fields) { (read(fields), ...); }

    const Words &words;
    size_t position;
};

// The rest of the layer indexes by these without a check.
bool is_consistent(const PlannedVariant &variant) {
    for (const PlannedModule &module : variant.modules)
        if (module.code.empty()) return false;
    if (!variant.preamble) return true;
    const PlannedPreamble &preamble = *variant.preamble;
    for (const PreambleInput &input : preamble.inputs)
        if (input.preamble_binding == 0 || input.preamble_binding >= preamble.bindings.size()) return false;
    return !variant.uniforms.empty() && !preamble.code.empty() && !preamble.bindings.empty();
}

std::optional<Words> read_words(const char *path) {
    std::FILE *file = std::fopen(path, "rbe");
    if (!file) return std::nullopt;
    Words words;
    uint32_t block[1024];
    while (const size_t count = std::fread(block, word_size, std::size(block), file))
        words.insert(words.end(), block, block + count);
    std::fclose(file);
    return words;
}

} // namespace

const Words *PlannedVariant::code_for(uint32_t stage) const {
    for (const PlannedModule &module : modules)
        if (module.stage == stage) return &module.code;
    return nullptr;
}

bool Plan::needs_extra_sets() const {
    for (const PlannedPipeline &pipeline : pipelines)
        for (const PlannedVariant &variant : pipeline.variants)
            if (variant.needs_extra_set()) return true;
    return false;
}

bool Plan::checks_buffers() const {
    for (const PlannedPipeline &pipeline : pipelines)
        for (const PlannedVariant &variant : pipeline.variants)
            if (!variant.buffer_checks.empty()) return true;
    return false;
}

Plan load_plan(const char *path, const std::string &device) {
    const std::optional<Words> file = read_words(path);
    if (!file) return {"unreadable"};
    const Words &words = *file;
    if (words.size() < plan_header_words || words[0] != plan_magic) return {"damaged"};
    if (words[1] != plan_version) return {"other-version"};
    const std::string digest = sha256(words.data() + plan_header_words, (words.size() - plan_header_words) * word_size);
    if (std::memcmp(digest.data(), &words[2], digest_size) != 0) return {"damaged"};

    std::vector<PlannedPipeline> pipelines;
    PlanReader reader(words, plan_header_words);
    reader.read(pipelines);
    if (!reader.has_read_exactly()) return {"damaged"};
    for (const PlannedPipeline &pipeline : pipelines)
        if (!std::all_of(pipeline.variants.begin(), pipeline.variants.end(), is_consistent)) return {"damaged"};
    Plan plan{"loaded"};
    for (PlannedPipeline &pipeline : pipelines)
        if (pipeline.device == device) plan.pipelines.push_back(std::move(pipeline));
    if (plan.pipelines.empty() && !pipelines.empty()) plan.status = "other-device";
    return plan;
}

} // namespace predraw
