"""Lines up two statistics files. Every format prints from the `Comparison` made here."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from predraw.report.judgement import find_harm, is_shown_harmless, lost_widths
from predraw.report.loops import LoopChange, Loops
from predraw.report.roles import Roles, executable_of, hashes_the_input
from predraw.report.statistics_file import StatisticsFile
from predraw.report.wording import relative_change

_UNKNOWN_WORK = "its loop count changed"


class Change(NamedTuple):
    """One statistic of one shader."""

    shader: str
    before: float
    after: float

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def relative(self) -> float:
        return relative_change(self.before, self.after)


@dataclass(frozen=True)
class Statistic:
    """One statistic, over the shaders that have it in both files."""

    name: str
    more_is_better: bool
    changes: tuple[Change, ...]

    @property
    def before(self) -> float:
        return sum(change.before for change in self.changes)

    @property
    def after(self) -> float:
        return sum(change.after for change in self.changes)

    def direction(self, difference: float) -> str:
        """`helped`, `hurt` or `same`."""
        if not difference:
            return "same"
        return "helped" if (difference > 0) == self.more_is_better else "hurt"

    @cached_property
    def helped(self) -> list[Change]:
        """The most helped first."""
        return self._ranked("helped")

    @cached_property
    def hurt(self) -> list[Change]:
        """The most hurt first."""
        return self._ranked("hurt")

    @property
    def affected(self) -> list[Change]:
        return self.helped + self.hurt

    @cached_property
    def geometric_mean(self) -> float | None:
        """Of after / before, over the shaders where neither is 0. None if that leaves out every change."""
        logs = [math.log(after) - math.log(before) for _, before, after in self.changes if before > 0 and after > 0]
        if self.affected and not any(logs):
            return None
        return math.exp(math.fsum(logs) / len(logs)) if logs else 1.0

    def over(self, shaders: Container[str]) -> "Statistic":
        kept = tuple(change for change in self.changes if change.shader in shaders)
        return Statistic(self.name, self.more_is_better, kept)

    def _ranked(self, direction: str) -> list[Change]:
        chosen = (change for change in self.changes if self.direction(change.difference) == direction)
        return sorted(chosen, key=lambda change: (-abs(change.relative), -abs(change.difference), change.shader))


@dataclass(frozen=True)
class Regression:
    """A shader that fails the gate."""

    shader: str
    reasons: tuple[str, ...]
    """Such as `Scratch 0 -> 64 (+inf%)`, `lost SIMD32`, or `stopped compiling: ` and the driver's reason."""


@dataclass(frozen=True)
class Comparison:
    before: StatisticsFile
    after: StatisticsFile
    roles: Roles
    tolerance: float = 0
    """In percent."""
    allows_loop_changes: bool = False

    @cached_property
    def shared(self) -> list[str]:
        """The shaders that compiled in both runs."""
        return sorted(self.before.shaders.keys() & self.after.shaders.keys())

    @cached_property
    def lost(self) -> list[str]:
        """The shaders that were removed, or stopped compiling."""
        return sorted(self.before.shaders.keys() - self.after.shaders.keys())

    @property
    def removed(self) -> list[str]:
        return [shader for shader in self.lost if shader not in self.after.failed]

    @property
    def never_compiled(self) -> list[str]:
        return sorted(self.after.failed.keys() - self.before.shaders.keys())

    @cached_property
    def gained(self) -> list[str]:
        return sorted(self.after.shaders.keys() - self.before.shaders.keys())

    @cached_property
    def affected(self) -> frozenset[str]:
        """The shaders where anything changed, if only the hash of the machine code."""
        return frozenset(
            shader
            for shader in self.shared
            for name, _ in self.before.shaders[shader].items() ^ self.after.shaders[shader].items()
            if not hashes_the_input(name)
        )

    @cached_property
    def statistics(self) -> Mapping[str, Statistic]:
        """All but the hashes, in the driver's order. Only the count of loops covers the shaders whose loops changed."""
        changes: dict[str, list[Change]] = {}
        for shader in self.shared:
            after = self.after.shaders[shader]
            for name, value in self.before.shaders[shader].items():
                if name in after and name not in self.roles.hashes:
                    found = changes.setdefault(name, [])
                    if name == self.roles.loops or shader not in self.loop_changes:
                        found.append(Change(shader, value, after[name]))
        return {
            name: Statistic(name, name in self.roles.more_is_better, tuple(found)) for name, found in changes.items()
        }

    @cached_property
    def by_importance(self) -> list[Statistic]:
        """Costs, cycles and spills, then the first executable's others, then those of further executables."""
        names = dict.fromkeys([*self.roles.headline, *self.roles.gated, *sorted(self.statistics, key=executable_of)])
        return [self.statistics[name] for name in names if name in self.statistics]

    @cached_property
    def changed(self) -> list[Statistic]:
        return [statistic for statistic in self.by_importance if statistic.affected]

    @property
    def unchanged(self) -> list[Statistic]:
        return [statistic for statistic in self.by_importance if not statistic.affected]

    @cached_property
    def headline(self) -> list[Statistic]:
        return [self.statistics[name] for name in self.roles.headline if name in self.statistics]

    @cached_property
    def featured(self) -> list[Statistic]:
        """What to rank shaders by: the first statistic that changed, and every gated one that did."""
        return self.changed[:1] + [statistic for statistic in self.changed[1:] if statistic.name in self.roles.gated]

    @property
    def has_cost(self) -> bool:
        """Whether there is a cost to judge. Without one, finding no regression says little."""
        return any(name in self.statistics for name in self.roles.costs)

    @cached_property
    def regressions(self) -> list[Regression]:
        """Shaders that stopped compiling, then the hurt ones, worst first."""
        broken = [
            Regression(shader, (f"stopped compiling: {self.after.failed[shader]}",))
            for shader in self.lost
            if shader in self.after.failed
        ]
        gated = (statistic for statistic in self.changed if statistic.name in self.roles.gated)
        worst_first = dict.fromkeys(
            [*(change.shader for statistic in gated for change in statistic.hurt), *self.shared]
        )
        return broken + [Regression(shader, reasons) for shader in worst_first if (reasons := self._harm(shader))]

    @cached_property
    def loop_changes(self) -> Mapping[str, LoopChange]:
        """The shaders whose loops changed, so that their lengths cannot be compared."""
        changes = {
            shader: LoopChange(self._loops(self.before, shader), self._loops(self.after, shader))
            for shader in self.shared
        }
        return {shader: change for shader, change in changes.items() if change.is_change}

    @cached_property
    def lost_widths(self) -> Mapping[str, list[str]]:
        widths = {
            shader: lost_widths(self.before.shaders[shader], self.after.shaders[shader]) for shader in self.shared
        }
        return {shader: lost for shader, lost in widths.items() if lost}

    def change_in(self, shader: str, name: str | None) -> Change | None:
        """Also for a shader whose loops changed."""
        before, after = self.before.shaders[shader], self.after.shaders[shader]
        return Change(shader, before[name], after[name]) if name and name in before and name in after else None

    def is_shown_harmless(self, shader: str) -> bool:
        before, after = self.before.shaders[shader], self.after.shaders[shader]
        return is_shown_harmless(self.loop_changes[shader], before, after, self.roles)

    def _loops(self, file: StatisticsFile, shader: str) -> Loops:
        loops = file.loops.get(shader, Loops())
        if loops.machine is None or shader not in self.before.loops or shader not in self.after.loops:
            return loops._replace(machine=file.shaders[shader].get(self.roles.loops or ""))
        return loops

    def _harm(self, shader: str) -> tuple[str, ...]:
        change = self.loop_changes.get(shader)
        is_excused = change is not None and (self.allows_loop_changes or self.is_shown_harmless(shader))
        harms = find_harm(
            self.before.shaders[shader],
            self.after.shaders[shader],
            self.roles.spills if is_excused else self.roles.gated,
            more_is_better=self.roles.more_is_better,
            tolerance=self.tolerance,
        )
        reasons = tuple(harm.description for harm in harms)
        if change is None or is_excused:
            return reasons
        return (*reasons, f"its loops changed, and it may run more: {change}" if change.has_work else _UNKNOWN_WORK)


def statistic_names(files: Iterable[StatisticsFile]) -> list[str]:
    """Every statistic of any shader, in the driver's order."""
    return list(dict.fromkeys(name for file in files for statistics in file.shaders.values() for name in statistics))
