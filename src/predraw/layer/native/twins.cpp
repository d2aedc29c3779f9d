// A comparison records every command buffer twice, with the originals and with the variants, and picks one at each
// submission. So it also works for a program that records once and submits for ever.
#include "command_buffers.h"

namespace predraw {
namespace {

void do_nothing(CommandBuffer &) {}

} // namespace

Hooks twin_hooks() {
#define PREDRAW_TWINNED_NEWER(name) PREDRAW_PRECEDED(name, do_nothing),
#define PREDRAW_TWINNED(name, suffix) PREDRAW_TWINNED_NEWER(name)
    return {PREDRAW_PLAIN_COMMANDS(PREDRAW_TWINNED, PREDRAW_TWINNED_NEWER)};
}

} // namespace predraw
