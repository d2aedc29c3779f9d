// The functions that the layer puts in place of the driver's. A device gets only the groups that it needs.
#pragma once

#include "dispatch.h"

namespace predraw {

struct Hook {
    const char *stem;
    PFN_vkVoidFunction function;
};
using Hooks = std::vector<Hook>;

// The cast checks the signature, and deduces a template's arguments from it.
#define PREDRAW_HOOK_AS(name, ...) \
    Hook { #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<decltype(Dispatch::name)>(__VA_ARGS__)) }
#define PREDRAW_HOOK(name) PREDRAW_HOOK_AS(name, name)

// Always.
Hooks module_hooks();
Hooks layout_hooks();
Hooks pipeline_hooks();
Hooks shader_object_hooks();
Hooks command_buffer_hooks();
Hooks pass_hooks();
Hooks draw_hooks();
Hooks bound_shader_hooks();
Hooks queue_hooks();

// Unless there is nothing to do but count draws.
Hooks push_constant_hooks();

// Where the layer reads the program's buffers, or binds a set of its own.
Hooks buffer_hooks();
Hooks descriptor_hooks();
Hooks bound_set_hooks();
Hooks write_hooks();

// Where every command is recorded twice.
Hooks twin_hooks();

} // namespace predraw
