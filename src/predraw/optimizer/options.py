"""The options of `opt`, and their checking."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

from predraw.build.paths import StrPath
from predraw.passes.forms import FORMS
from predraw.passes.grants import Offer, three_in_a_row
from predraw.passes.settings import (
    FEATURES,
    PASSES,
    PREAMBLE_FORMS,
    PREFERENCES,
    ROLES,
    Binding,
    InputList,
    PushRange,
    Settings,
)
from predraw.support.errors import PredrawError
from predraw.targets import load_target

MAX_PUSH_BYTES = 1 << 16
_NUMBER = r"([0-9]{1,9})"


class Options(TypedDict, total=False):
    """Keyword arguments that say how to optimize. Each takes the text of the flag of the same name.

    Where a flag takes a list, so does the argument: either a sequence, or one string with commas.
    """

    target: StrPath
    passes: str | Sequence[str] | None
    exact: bool
    invariant_position: bool
    bind: str | Sequence[str] | None
    push: str | None
    allow: str | Sequence[str] | None
    prefer: str
    preamble: str
    preamble_inputs: str | Sequence[str] | None
    explain: bool


class Request(NamedTuple):
    """Checked options. It pickles, and its `repr` covers everything that can change a result."""

    settings: Settings
    offer: Offer
    warnings: tuple[str, ...] = ()
    """About the options themselves, to be shown once."""


def check_options(options: Options) -> Request:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unknown option {unknown[0]!r}")
    passes = options.get("passes")
    named = _choose("pass", _items(passes), PASSES)
    offer = _parse_offer(_items(options.get("bind")), options.get("push"))
    form, warnings = _settle_form(_choose("preamble", [options.get("preamble", "both")], PREAMBLE_FORMS)[0], offer)
    inputs = options.get("preamble_inputs")
    settings = Settings(
        load_target(options.get("target", "generic")),
        enabled=PASSES if passes is None else named,
        forced=named,
        exact=options.get("exact", False),
        invariant_position=options.get("invariant_position", False),
        allow=_choose("feature", _items(options.get("allow")), FEATURES),
        prefer=_choose("preference", [options.get("prefer", "throughput")], PREFERENCES)[0],
        preamble=FORMS[form],
        preamble_inputs=None if inputs is None else _parse_inputs(_items(inputs)),
        explain=options.get("explain", False),
    )
    if "preamble" not in settings.enabled:
        warnings = ()
    if named and set(named) <= {"preamble", "promote"} and not offer.wants_manifest:
        warnings += (f"--passes {','.join(named)} can change nothing without storage; give --bind or --push",)
    return Request(settings, offer, warnings)


def _items(value: str | Sequence[str] | None) -> list[str]:
    texts = [value] if isinstance(value, str) else value or []
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def _choose(kind: str, names: Iterable[str], valid: tuple[str, ...]) -> tuple[str, ...]:
    chosen = list(names)
    for name in chosen:
        if name not in valid:
            raise PredrawError(f"unknown {kind} {name!r}; the valid ones are {', '.join(valid)}")
    return tuple(name for name in valid if name in chosen)


def _parse_offer(binds: list[str], push: str | None) -> Offer:
    rows = [text for text in binds if "=" not in text]
    if len(set(rows)) > 1:
        raise PredrawError(
            f"--bind {rows[0]} and --bind {rows[-1]} both grant every role; name a role, as in tables=0:3"
        )
    row: dict[str, Binding] = {}
    if rows and rows[0] != "auto":
        if not (match := re.fullmatch(f"{_NUMBER}:{_NUMBER}", rows[0])):
            raise PredrawError(f"--bind {rows[0]!r}: give auto, SET:BINDING or ROLE=SET:BINDING[:uniform|storage]")
        row = three_in_a_row(int(match[1]), int(match[2]))
    named: dict[str, Binding] = {}
    for role, binding in (_parse_role(text) for text in binds if "=" in text):
        if named.setdefault(role, binding) != binding:
            raise PredrawError(f"--bind grants the role {role} twice")
    owners: dict[tuple[int, int], str] = {}
    for role, binding in (row | named).items():
        if (other := owners.setdefault(binding[:2], role)) != role:
            raise PredrawError(f"--bind gives {binding.set}:{binding.binding} to both {other} and {role}")
    return Offer("auto" in rows, tuple(sorted((row | named).items())), None if push is None else _parse_push(push))


def _parse_role(text: str) -> tuple[str, Binding]:
    role, _, place = text.partition("=")
    _choose("role", [role], ROLES)
    if not (match := re.fullmatch(f"{_NUMBER}:{_NUMBER}(?::(uniform|storage))?", place)):
        raise PredrawError(f"--bind {text!r}: give ROLE=SET:BINDING, and optionally :uniform or :storage")
    if role == "preamble-output" and match[3] == "uniform":
        raise PredrawError(f"--bind {text!r}: the preamble writes there, so it must be a storage buffer")
    return role, Binding(int(match[1]), int(match[2]), match[3] == "uniform" if match[3] else role == "uniforms")


def _parse_push(text: str) -> PushRange:
    match = re.fullmatch(f"{_NUMBER}:{_NUMBER}", text)
    push = PushRange(int(match[1]), int(match[2])) if match else PushRange(0, 0)
    if push.offset % 4 or push.size % 4 or not push.size or sum(push) > MAX_PUSH_BYTES:
        raise PredrawError(f"--push {text!r}: give OFFSET:BYTES, in multiples of 4 and ending by {MAX_PUSH_BYTES}")
    return push


def _parse_inputs(items: list[str]) -> InputList:
    bindings = []
    for item in items:
        if match := re.fullmatch(rf"{_NUMBER}:(?:{_NUMBER}|\*)", item):
            bindings.append((int(match[1]), int(match[2]) if match[2] else None))
        elif item != "push":
            raise PredrawError(f"--preamble-inputs {item!r}: give SET:BINDING, SET:* or push")
    return InputList(tuple(bindings), "push" in items)


def _settle_form(form: str, offer: Offer) -> tuple[str, tuple[str, ...]]:
    """Which forms of the preamble the grants make possible."""
    roles = set(ROLES) if offer.is_automatic else {role for role, _ in offer.roles}
    if form == "c" or not (offer.push or "uniforms" in roles):
        return form, ()
    if {"uniforms", "preamble-output"} <= roles:
        note = "only a C preamble can fill push constants, so without --preamble c they hold promoted constants alone"
        return form, (note,) if offer.push else ()
    cause = "a SPIR-V preamble needs --bind to grant both uniforms and preamble-output"
    if form == "spirv":
        raise PredrawError(cause)
    return "c", (f"{cause}, so only the C preamble is written",)
