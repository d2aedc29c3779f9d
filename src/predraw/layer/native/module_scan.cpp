// The little that the layer reads of SPIR-V. It must know what any shader may write, in the plan or not.
#include "modules.h"

namespace predraw {
namespace {

namespace spirv {
constexpr size_t header_words = 5;
enum Op : uint32_t {
    Capability = 17,
    TypeArray = 28,
    TypeRuntimeArray = 29,
    TypeStruct = 30,
    TypePointer = 32,
    Function = 54,
    Variable = 59,
    Decorate = 71,
    MemberDecorate = 72,
    DecorationGroup = 73,
};
enum Decoration : uint32_t { NonWritable = 24, Binding = 33, DescriptorSet = 34 };
constexpr uint32_t physical_storage_buffer_addresses = 5347;
} // namespace spirv

struct IdFacts {
    UsedBinding place;
    bool is_resource = false, is_named = false;
    // For a type, that holds of all its members.
    bool is_read_only = false;
    uint32_t read_only_members = 0;
};

class ModuleScanner {
  public:
    explicit ModuleScanner(Module &scanned) : module(scanned) {}

    void read(uint32_t op, const uint32_t *operands, size_t count) {
        if (op == spirv::Function) is_in_functions = true;
        if (!is_in_functions) return read_declaration(op, operands, count);
        // A literal may be taken for an id, which only makes a binding seem used.
        for (const uint32_t operand : span(operands, count))
            if (const auto found = ids.find(operand); found != ids.end()) found->second.is_named = true;
    }

    void finish() {
        for (const auto &[id, facts] : ids)
            if (facts.is_resource && facts.is_named)
                module.bindings.push_back({facts.place.set, facts.place.binding, !facts.is_read_only});
    }

  private:
    void read_declaration(uint32_t op, const uint32_t *operands, size_t count) {
        const auto operand = [&](size_t index) { return index < count ? operands[index] : 0; };
        const auto inherit = [&](uint32_t id, uint32_t type) {
            if (const auto found = ids.find(type); found != ids.end() && found->second.is_read_only)
                ids[id].is_read_only = true;
        };
        switch (op) {
        case spirv::Capability:
            module.may_write_anywhere |= operand(0) == spirv::physical_storage_buffer_addresses;
            break;
        case spirv::DecorationGroup: module.may_write_anywhere = true; break;
        case spirv::Decorate: decorate(operand(0), operand(1), operand(2)); break;
        case spirv::MemberDecorate:
            if (operand(2) == spirv::NonWritable) ++ids[operand(0)].read_only_members;
            break;
        case spirv::TypeStruct: ids[operand(0)].is_read_only = ids[operand(0)].read_only_members + 1 == count; break;
        case spirv::TypeArray:
        case spirv::TypeRuntimeArray: inherit(operand(0), operand(1)); break;
        case spirv::TypePointer: inherit(operand(0), operand(2)); break;
        case spirv::Variable:
            inherit(operand(1), operand(0));
            // An initializer may be a pointer to a buffer.
            if (count > 3) ids[operand(3)].is_named = true;
            break;
        default: break;
        }
    }

    void decorate(uint32_t id, uint32_t decoration, uint32_t value) {
        if (decoration == spirv::NonWritable) ids[id].is_read_only = true;
        if (decoration == spirv::DescriptorSet) ids[id].place.set = value;
        if (decoration != spirv::Binding) return;
        ids[id].place.binding = value;
        ids[id].is_resource = true;
    }

    Module &module;
    std::map<uint32_t, IdFacts> ids;
    bool is_in_functions = false;
};

} // namespace

void scan_module(const Words &code, Module &module) {
    ModuleScanner scanner(module);
    for (size_t position = spirv::header_words; position < code.size();) {
        const size_t length = code[position] >> 16;
        if (length == 0 || length > code.size() - position) {
            module.may_write_anywhere = true;
            break;
        }
        scanner.read(code[position] & 0xffff, code.data() + position + 1, length - 1);
        position += length;
    }
    scanner.finish();
}

} // namespace predraw
