"""The `[fetches]` table of a target file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FetchCosts:
    """What the `fetches` pass weighs."""
