"""The lines of `--explain`: each finding with what became of it, and then the passes' other decisions."""

import re
from collections.abc import Iterable, Iterator

from predraw.advice.adviser import Advised, StageAdvice
from predraw.advice.findings import amount, percent
from predraw.advice.outcome import taken
from predraw.advice.source.places import Places
from predraw.passes.context import Context, Decision
from predraw.support.text import counted

_MAX_NAMED = 3
_MAX_OFFSETS = 4
_OFFSET = re.compile("offset ([0-9]+)")


def explain_stage(advice: StageAdvice, stage: Context, places: Places) -> list[str]:
    """`stage` has been through the passes. With `--passes`, only those have a say."""
    lines, rest = [], list(dict.fromkeys(stage.decisions))
    for advised in advice.listed:
        waste = advised.waste
        if stage.settings.forced and waste.step not in stage.settings.forced:
            continue
        own = [
            decision
            for decision in rest
            if decision.step == waste.step and (decision.origin in waste.parts or decision.origin == waste.origin)
            if decision.origin
        ]
        lines.append(_finding_line(advised, own, stage))
        rest = [decision for decision in rest if decision not in own]
    about_values = [decision for decision in rest if decision.step == "preamble" and decision.origin]
    lines += _summed_up(about_values, places)
    if advice.small and not stage.settings.forced and not any(decision.saving for decision in rest):
        share = percent(sum(advice.small))
        lines.append(Decision("advice", f"{counted(len(advice.small), 'smaller finding')} could save {share} in all"))
    grants = stage.storage.grants
    if advice.promotable >= 1 and "promote" in stage.settings.enabled and not (grants.uniforms or grants.push):
        saving = amount(advice.promotable)
        lines.append(Decision("promote", f"--bind or --push would let it read constants, and save about {saving}"))
    lines += (decision for decision in rest if decision.step != "preamble" or not decision.origin)
    return list(map(str, lines or [Decision("advice", "found no work that could move")] * (not stage.paid)))


def _finding_line(advised: Advised, decisions: list[Decision], stage: Context) -> Decision:
    finding, waste = advised
    gain = f"about {amount(finding.cost)} ({percent(finding.share)})"
    # The words of the `tables` pass have figures of their own, also where it did nothing.
    outcomes = _joined(
        decision.message for decision in decisions if decision.saving is not None or waste.step == "tables"
    )
    if finding.blocked:
        outcomes.append(f"curing it would save {gain}, but {finding.blocked}")
    elif taken(waste, stage):
        outcomes = [*(outcomes or ["moves to the preamble"]), f"saves {gain}"]
    elif not waste.lacks_storage(stage.storage.grants):
        outcomes.append(f"curing it would save {gain}")
    else:
        outcomes.append(f"--bind{' or --push' * (waste.step == 'preamble')} would let it save {gain}")
    # For a table that was rewritten, they also say what it was.
    subject = finding.quoted if waste.step == "tables" and taken(waste, stage) else finding.sentence
    message = f"{subject}: {'; '.join(outcomes)}"
    return Decision(waste.step or "advice", message, "", finding.file, finding.line or 0)


def _joined(messages: Iterable[str]) -> list[str]:
    """Each once. Those that differ only in an offset become one, with a list of the offsets."""
    offsets: dict[str, list[str]] = {}
    for message in dict.fromkeys(messages):
        offsets.setdefault(_OFFSET.sub("offset 0", message), []).extend(_OFFSET.findall(message))
    joined = []
    for message, own in offsets.items():
        listed = ", ".join(own[:_MAX_OFFSETS] + ["..."] * (len(own) > _MAX_OFFSETS))
        joined.append(_OFFSET.sub(f"offset{'s' * (len(own) > 1)} {listed}", message))
    return joined


def _summed_up(decisions: list[Decision], places: Places) -> Iterator[Decision]:
    """The few largest moves by name and the others as a sum, and each other remark once."""
    # The columns of a matrix move one by one.
    by_statement: dict[object, list[Decision]] = {}
    for decision in decisions:
        if decision.saving:
            by_statement.setdefault((decision.file, decision.line or -decision.origin), []).append(decision)
    moves = sorted(by_statement.values(), key=lambda group: -_saving(group))
    for group in moves[:_MAX_NAMED]:
        message = "; ".join([*_joined(move.message for move in group), f"saves about {amount(_saving(group))}"])
        yield _named(max(group, key=lambda move: move.saving or 0), message, places)
    if smaller := [move for group in moves[_MAX_NAMED:] for move in group]:
        saving = amount(_saving(smaller))
        yield Decision("preamble", f"moved {counted(len(smaller), 'smaller value')} too, saving about {saving}")
    remarks: dict[str, list[Decision]] = {}
    for decision in decisions:
        if not decision.saving:
            remarks.setdefault(decision.message, []).append(decision)
    for message, (first, *more) in remarks.items():
        yield _named(first, message + f" (and {len(more)} more like it)" * bool(more), places)


def _saving(moves: list[Decision]) -> float:
    return sum(move.saving or 0 for move in moves)


def _named(decision: Decision, message: str, places: Places) -> Decision:
    return decision._replace(message=message, name=places.of(decision.origin).expression)
