"""The settings that `--tune` tries, most promising first. None of them grants or enables more than the user did."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from predraw.passes.settings import Settings
from predraw.targets import Target

# Several operations' worth, which leaves out the values whose gain a driver's own folding could cancel.
_HIGH_BENEFIT = 4.0
_PROHIBITIVE = 1e6
# Each tilts the prices toward one encoding, for tables that have both.
_TABLE_ENCODINGS = {
    "tables packed, not moved": {"buffer_load": _PROHIBITIVE, "uniform_buffer_load": _PROHIBITIVE},
    "tables moved, not packed": {"unpack_limit": 0.0, "move_above": 0, "buffer_setup": 0.0, "buffer_load": 0.0},
}


class Candidate(NamedTuple):
    name: str
    """What `--explain` calls it."""
    settings: Settings


def first_candidates(settings: Settings) -> Iterator[Candidate]:
    """What the target's costs choose, and all that is legal. If neither changes a shader, nothing will."""
    yield Candidate("the untuned result", settings)
    yield Candidate("every pass forced", settings._replace(forced=settings.enabled))


def nearby_candidates(base: Candidate, paid: Sequence[str], targets: Sequence[Target]) -> Iterator[Candidate]:
    """Single changes to `base`, of whose passes those in `paid` did something."""
    settings = base.settings
    active = [name for name in settings.enabled if name in paid]
    if len(active) > 1:
        # The later passes have the smaller gains, and so are the likelier to have spoilt an earlier one's.
        for name in reversed(active):
            yield Candidate(f"{base.name}, without {name}", _without(settings, name))
    if "tables" in active:
        for name, changes in _TABLE_ENCODINGS.items():
            yield Candidate(f"{base.name}, with {name}", _with_section(settings, "tables", changes))
    if "preamble" in active:
        # A forced pass heeds no threshold.
        weighed = settings._replace(forced=tuple(name for name in settings.forced if name != "preamble"))
        usual = settings.target.preamble.min_benefit
        for least in (usual, max(usual * 4, _HIGH_BENEFIT)):
            changed = _with_section(weighed, "preamble", {"min_benefit": least, "min_saving": 0.0})
            yield Candidate(f"{base.name}, hoisting what gains {least:g} or more", changed)
    if len(targets) > 1:
        for target in targets:
            own = settings._replace(target=target._replace(name=settings.target.name), forced=())
            yield Candidate(f"the result for {target.name}", own)


def position_alone(settings: Settings, passes: Container[str]) -> Candidate:
    """The least that may be done to a shader whose position has to match that of others."""
    costs = _with_section(settings, "preamble", {"min_benefit": _PROHIBITIVE})
    enabled = tuple(name for name in settings.enabled if name in passes)
    return Candidate("the position's work alone", costs._replace(enabled=enabled, forced=(), untuned=settings))


def _with_section(settings: Settings, section: str, changes: Mapping[str, float]) -> Settings:
    changed = getattr(settings.target, section)._replace(**changes)
    return settings._replace(target=settings.target._replace(**{section: changed}))


def _without(settings: Settings, name: str) -> Settings:
    enabled, forced = (
        tuple(other for other in names if other != name) for names in (settings.enabled, settings.forced)
    )
    return settings._replace(enabled=enabled, forced=forced)
