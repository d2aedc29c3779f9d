"""The options of `opt`: their one declaration, and their checking."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from predraw.passes.forms import FORMS, Form
from predraw.passes.grants import Offer, is_uniform_role, three_in_a_row
from predraw.passes.known import SPEC_FLAG, parse_assignments
from predraw.passes.order import PASS_NAMES
from predraw.passes.settings import (
    ALL_INPUTS,
    FEATURES,
    PREFERENCES,
    ROLES,
    Binding,
    InputList,
    PushRange,
    Rates,
    Settings,
    Switches,
)
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.flags import Flag, refuse_unknown
from predraw.targets import Target, load_target, target_names

MAX_PUSH_BYTES = 1 << 16
MAX_BLOCK_BYTES = 1 << 16
MAX_VIEWS = 32
_NUMBER = r"([0-9]{1,9})"
_FLOAT_LEVELS = ("exact", "fast_math")
_Texts = str | Sequence[str] | None


class Options(Switches, total=False):
    """Keyword arguments that say how to optimize. Each takes the text of the flag of the same name, or None.

    Where a flag takes a list, so does the argument: either a sequence, or one string with commas.
    """

    target: Annotated[
        StrPath | Sequence[StrPath] | None,
        Flag("A name from `predraw targets`, or a TOML file. With --tune, several or all.", "T"),
    ]
    passes: Annotated[
        _Texts, Flag(f"Run just these, wherever they are legal: {', '.join(PASS_NAMES)}.", "A,B", choices=PASS_NAMES)
    ]
    prefer: Annotated[str | None, Flag("throughput (the default), latency or size.", "GOAL", choices=PREFERENCES)]
    bind: Annotated[_Texts, Flag("Grant bindings for added buffers.", "auto|[ROLE=]SET:BINDING", choices=("auto",))]
    push: Annotated[str | None, Flag("Grant a range of push constants.", "OFFSET:BYTES")]
    extend: Annotated[str | None, Flag("Grant the end of a uniform block of the shader.", "SET:BINDING:OFFSET")]
    allow: Annotated[_Texts, Flag(f"What the application enables: {', '.join(FEATURES)}.", "A,B", choices=FEATURES)]
    preamble: Annotated[str | None, Flag("Who will run the preamble. [default: both]", "|".join(FORMS), (), (*FORMS,))]
    preamble_inputs: Annotated[
        _Texts, Flag("What the preamble may read: all, or as in 0:*,1:2,push,addresses.", "LIST")
    ]
    per: Annotated[_Texts, Flag("Run the preamble for each view, draw or instance.", "view:N|draw|instance")]
    spec: Annotated[_Texts, SPEC_FLAG]
    assume: Annotated[_Texts, Flag("Promise the value of a uniform or a push constant. Repeatable.", "NAME=VALUE")]
    explain: Annotated[bool | None, Flag("Print each decision, and what blocked the rest.")]
    tune: Annotated[bool | None, Flag("Keep what the target's real compiler finds best.")]
    verify: Annotated[bool | None, Flag("Run each output, and keep the original if it differs.")]
    device: Annotated[
        str | None,
        Flag(
            "Where --verify runs, and where --tune then measures time.",
            "gpu|lavapipe|NAME",
            choices=("gpu", "lavapipe"),
        ),
    ]


class CheckedOptions(NamedTuple):
    """It pickles, and its `repr` covers everything but the pipeline that can change a result."""

    settings: Settings
    offer: Offer
    warnings: tuple[str, ...] = ()
    """About the options themselves, to be shown once."""
    tuned_for: tuple[Target, ...] = ()
    verify: bool = False
    drivers: tuple[str, ...] = ()
    """What identifies the drivers that tune and verify. `Devices.identify` fills it."""
    keeps_steps: bool = False
    """For `--dump-passes`."""
    device: str | None = None

    @property
    def is_timed(self) -> bool:
        """Whether `--tune` goes by measured time, and not by statistics."""
        return bool(self.tuned_for and self.device)

    @property
    def wants_manifest(self) -> bool:
        return self.offer.wants_manifest or bool(self.settings.constants or self.settings.assumed)


def check_options(options: Options) -> CheckedOptions:
    refuse_unknown(options, Options)
    if all(map(options.get, _FLOAT_LEVELS)):
        raise PredrawError("--exact and --fast-math exclude each other; give one, or neither for the default")
    targets = tuple(map(load_target, expand_targets(options.get("target"))))
    if len(targets) > 1 and not options.get("tune"):
        raise PredrawError("several targets need --tune; without it, choose one, or generic")
    device = options.get("device") or None
    if len(targets) > 1 and device:
        raise PredrawError("--tune --device measures one device, so give at most one target")
    shared_name = "+".join(target.name for target in targets)
    passes, inputs = options.get("passes"), options.get("preamble_inputs")
    named = _choose("pass", _items(passes), PASS_NAMES)
    # An empty text takes back a grant that the settings file made.
    push, extend, is_portable = options.get("push") or None, options.get("extend") or None, options.get("portable")
    offer = _parse_offer(_items(options.get("bind")), push, extend, has_uniform_tables=bool(is_portable))
    allowed = _choose("feature", _items(options.get("allow")), FEATURES)
    form, warnings = _settle_form(FORMS[_choose("preamble", [options.get("preamble") or "both"], (*FORMS,))[0]], offer)
    settings = Settings(
        targets[0] if len(targets) == 1 else load_target("generic")._replace(name=shared_name),
        enabled=PASS_NAMES if passes is None else named,
        forced=named,
        switches=tuple(name for name in Switches.__annotations__ if options.get(name)),
        allow=() if is_portable else allowed,
        prefer=_choose("preference", [options.get("prefer") or "throughput"], PREFERENCES)[0],
        preamble=form,
        preamble_inputs=None if inputs is None else _parse_inputs(_items(inputs)),
        explain=bool(options.get("explain")),
        rates=_parse_rates(_items(options.get("per")), offer),
        constants=parse_assignments("--spec", options.get("spec")),
        assumed=parse_assignments("--assume", options.get("assume")),
    )
    if "preamble" not in settings.enabled:
        warnings = ()
    if is_portable and allowed:
        warnings += ("--portable uses nothing of --allow, since other APIs lack those features",)
    if named and set(named) <= {"preamble", "promote"} and not offer.wants_manifest:
        warnings += (f"--passes {','.join(named)} can change nothing without storage; give --bind or --push",)
    if (settings.constants or settings.assumed) and "specialize" not in settings.enabled:
        warnings += ("--spec and --assume do nothing unless --passes names specialize",)
    tuned_for, verify = targets if options.get("tune") else (), bool(options.get("verify"))
    if device and not (tuned_for or verify):
        warnings += ("--device does nothing without --tune or --verify",)
    return CheckedOptions(settings, offer, warnings, tuned_for, verify, device=device)


def overlaid(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Options from two sources, of which the later wins. If it chooses a float level, the earlier choice is dropped."""
    dropped = _FLOAT_LEVELS if any(map(later.get, _FLOAT_LEVELS)) else ()
    return {name: value for name, value in earlier.items() if name not in dropped} | dict(later)


def expand_targets(given: StrPath | Sequence[StrPath] | None) -> list[StrPath]:
    names: list[StrPath] = []
    for name in [given] if isinstance(given, str | os.PathLike) else given or ():
        names += [gpu for gpu in target_names() if load_target(gpu).driver.icd] if name == "all" else [name]
    return list(dict.fromkeys(names)) or ["generic"]


def _items(value: str | Sequence[str] | None) -> list[str]:
    texts = [value] if isinstance(value, str) else value or []
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def _choose(kind: str, names: Iterable[str], valid: tuple[str, ...]) -> tuple[str, ...]:
    chosen = list(names)
    for name in chosen:
        if name not in valid:
            raise PredrawError(f"unknown {kind} {name!r}; the valid ones are {', '.join(valid)}")
    return tuple(name for name in valid if name in chosen)


def _parse_offer(binds: list[str], push: str | None, extend: str | None, *, has_uniform_tables: bool) -> Offer:
    rows = [text for text in binds if "=" not in text]
    if len(set(rows)) > 1:
        raise PredrawError(
            f"--bind {rows[0]} and --bind {rows[-1]} both grant every role; name a role, as in tables=0:3"
        )
    row: dict[str, Binding] = {}
    if rows and rows[0] != "auto":
        if not (match := re.fullmatch(f"{_NUMBER}:{_NUMBER}", rows[0])):
            raise PredrawError(f"--bind {rows[0]!r}: give auto, SET:BINDING or ROLE=SET:BINDING[:uniform|storage]")
        row = three_in_a_row(int(match[1]), int(match[2]), has_uniform_tables)
    named: dict[str, Binding] = {}
    for role, binding in (_parse_role(text, has_uniform_tables) for text in binds if "=" in text):
        if named.setdefault(role, binding) != binding:
            raise PredrawError(f"--bind grants the role {role} twice")
    extends_at = None
    if extend is not None:
        if "uniforms" in named:
            raise PredrawError("--extend and --bind uniforms=... both say where the uniforms go; give one")
        named["uniforms"], extends_at = _parse_extension(extend)
    owners: dict[tuple[int, int], str] = {}
    for role, binding in (row | named).items():
        if (other := owners.setdefault(binding[:2], role)) != role:
            raise PredrawError(f"--bind gives {binding.set}:{binding.binding} to both {other} and {role}")
    roles, push_range = tuple(sorted((row | named).items())), None if push is None else _parse_push(push)
    return Offer("auto" in rows, roles, push_range, extends_at, has_uniform_tables)


def _parse_role(text: str, has_uniform_tables: bool) -> tuple[str, Binding]:
    role, _, place = text.partition("=")
    _choose("role", [role], ROLES)
    if not (match := re.fullmatch(f"{_NUMBER}:{_NUMBER}(?::(uniform|storage))?", place)):
        raise PredrawError(f"--bind {text!r}: give ROLE=SET:BINDING, and optionally :uniform or :storage")
    if role == "preamble-output" and match[3] == "uniform":
        raise PredrawError(f"--bind {text!r}: the preamble writes there, so it must be a storage buffer")
    is_uniform = match[3] == "uniform" if match[3] else is_uniform_role(role, has_uniform_tables)
    return role, Binding(int(match[1]), int(match[2]), is_uniform)


def _parse_push(text: str) -> PushRange:
    match = re.fullmatch(f"{_NUMBER}:{_NUMBER}", text)
    push = PushRange(int(match[1]), int(match[2])) if match else PushRange(0, 0)
    if push.offset % 4 or push.size % 4 or not push.size or sum(push) > MAX_PUSH_BYTES:
        raise PredrawError(f"--push {text!r}: give OFFSET:BYTES, in multiples of 4 and ending by {MAX_PUSH_BYTES}")
    return push


def _parse_extension(text: str) -> tuple[Binding, int]:
    match = re.fullmatch(f"{_NUMBER}:{_NUMBER}:{_NUMBER}", text)
    if not match or int(match[3]) % 4 or int(match[3]) >= MAX_BLOCK_BYTES:
        raise PredrawError(f"--extend {text!r}: give SET:BINDING:OFFSET, with a multiple of 4 below {MAX_BLOCK_BYTES}")
    return Binding(int(match[1]), int(match[2]), is_uniform=True), int(match[3])


def _parse_rates(items: list[str], offer: Offer) -> Rates:
    views = set()
    for item in items:
        if (match := re.fullmatch(f"view:{_NUMBER}", item)) and 1 <= int(match[1]) <= MAX_VIEWS:
            views.add(int(match[1]))
        elif item not in ("draw", "instance"):
            raise PredrawError(f"--per {item!r}: give draw, instance, or view:N with 1 to {MAX_VIEWS} views")
    if len(views) > 1:
        raise PredrawError(f"--per gives both {min(views)} and {max(views)} views")
    rows = tuple(rate for rate in ("draw", "instance") if rate in items)
    if rows and offer.wants_manifest and not {"uniforms", "preamble-output"} <= _granted_roles(offer):
        raise PredrawError(
            f"--per {rows[0]} needs --bind to grant both uniforms and preamble-output, where the shader reads its rows"
        )
    return Rates(max(views, default=0), rows)


def _granted_roles(offer: Offer) -> set[str]:
    return set(ROLES) if offer.is_automatic else {role for role, _ in offer.roles}


def _parse_inputs(items: list[str]) -> InputList:
    bindings = []
    for item in items:
        if match := re.fullmatch(rf"{_NUMBER}:(?:{_NUMBER}|\*)", item):
            bindings.append((int(match[1]), int(match[2]) if match[2] else None))
        elif item not in ("push", "addresses", "all"):
            raise PredrawError(f"--preamble-inputs {item!r}: give SET:BINDING, SET:*, push, addresses or all")
    return ALL_INPUTS if "all" in items else InputList(tuple(bindings), "push" in items, "addresses" in items)


def _settle_form(form: Form, offer: Offer) -> tuple[Form, tuple[str, ...]]:
    """Which forms of the preamble the grants make possible."""
    roles = _granted_roles(offer)
    if not form.runs_on_gpu or not (offer.push or "uniforms" in roles):
        return form, ()
    if {"uniforms", "preamble-output"} <= roles:
        note = "only a C preamble can fill push constants, so without --preamble c they hold promoted constants alone"
        return form, (note,) if offer.push else ()
    cause = "a SPIR-V preamble needs --bind to grant both uniforms and preamble-output"
    if not form.runs_on_cpu:
        raise PredrawError(cause)
    # Whoever extends a block fills it on the CPU anyway.
    return FORMS["c"], (f"{cause}, so only the C preamble is written",) if offer.extends_at is None else ()
