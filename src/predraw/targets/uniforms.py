"""The `[preamble]` and `[promote]` tables of a target file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PreambleCosts:
    """What the `preamble` pass weighs."""


@dataclass(frozen=True)
class PromoteCosts:
    """What the `promote` pass weighs."""
