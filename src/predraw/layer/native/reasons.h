// Why a draw kept its original.
#pragma once

#include <cstddef>
#include <iterator>

namespace predraw {

enum class Reason {
    // It was swapped.
    none,
    not_in_plan,
    unreviewed_extension,
    creation_failed,
    no_push_match,
    below_break_even,
    transform_feedback,
    // The extra set cannot be bound.
    set_limit,
    disturbs_sets,
    // The prologue cannot run before this command buffer.
    secondary,
    after_secondary,
    resumed_pass,
    simultaneous_use,
    no_compute_queue,
    slot_limit,
    // The prologue might not read what the draw would.
    input_written,
    input_aliased,
    input_late,
    input_sparse,
    input_short,
    input_unknown,
};

constexpr const char *reason_names[] = {
    "",
    "not-in-plan",
    "unreviewed-extension",
    "creation-failed",
    "no-push-match",
    "below-break-even",
    "transform-feedback",
    "set-limit",
    "disturbs-sets",
    "secondary",
    "after-secondary",
    "resumed-pass",
    "simultaneous-use",
    "no-compute-queue",
    "slot-limit",
    "input-written",
    "input-aliased",
    "input-late",
    "input-sparse",
    "input-short",
    "input-unknown",
};
constexpr size_t reason_count = std::size(reason_names);
static_assert(reason_count == static_cast<size_t>(Reason::input_unknown) + 1);

} // namespace predraw
