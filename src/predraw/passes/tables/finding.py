"""Finds the tables of a normalized module, and every read of each.

Whatever its type and path, a read comes down to an index and some columns: `taps[i].at` reads element `i` of the
columns `at.x` and `at.y`, and `grid[i][j]` reads element `i * 5 + j` of a single one.
"""

import functools
from typing import NamedTuple

from predraw.analysis.liveness import used_components
from predraw.analysis.memory import accesses_of, path_of, root_of
from predraw.passes.tables.codings import Column
from predraw.passes.tables.contents import MAX_SCALARS, Contents
from predraw.passes.tables.data import SPECIALIZED, UNDEFINED, Axis, Data, Place, View, count_of, locate, scalar_types
from predraw.passes.tables.scalars import Scalars
from predraw.passes.tables.scan import Candidates
from predraw.spirv import Block, Instruction, Op, StorageClass, Type

MAX_READ_SCALARS = 256


class Read(NamedTuple):
    load: Instruction
    view: View
    place: Place
    columns: dict[int, tuple[Column, ...]]
    """For each scalar of the result that is used, its column, or two for the halves of a 64-bit one."""

    @property
    def variable(self) -> Instruction:
        return root_of(self.load.args[0])


class Lookup:
    """The reads of a table in one block with the same variable indices, in order. They share their work."""

    def __init__(self, axes: tuple[Axis, ...], indices: tuple[Instruction, ...]) -> None:
        self.axes, self.indices = axes, indices
        self.reads: list[Read] = []

    @property
    def anchor(self) -> Instruction:
        return self.reads[0].load

    @property
    def columns(self) -> tuple[Column, ...]:
        halves = (halves for read in self.reads for halves in read.columns.values())
        return tuple(dict.fromkeys(column for pair in halves for column in pair))


class Table:
    def __init__(self, data: Data, structure: Type | None) -> None:
        self.data = data
        self.structure = structure
        """The structure that the table was a member of."""
        self.name = ""
        self.lookups: list[Lookup] = []
        self.fixed_reads: list[Read] = []
        """Those with constant indices alone."""
        self.copies: dict[Instruction, list[Instruction]] = {}
        """The variables that are only there to hold this table or a part of it, each with its stores."""


class Findings(NamedTuple):
    tables: list[Table]
    obstacles: dict[Instruction, str]
    """Why other arrays that start with constants are no tables, each by a pointer into it."""


def find_tables(contents: Contents, candidates: Candidates, scalars: Scalars) -> Findings:
    module, types = contents.module, candidates.types
    local = (variable for function in module.functions for variable in function.variables())
    # A vector is no table, but Slang copies a row into one to index it.
    variables = [
        variable
        for variable in (*module.variables(StorageClass.Private), *local)
        if variable.type.element in types or variable.type.element.op == Op.TypeVector
    ]
    loads = {array: [use for use in contents.accesses(array) or () if use.op == Op.Load] for array in variables}
    wanted = {load for found in loads.values() for load in found}
    ordered = [load for function in module.functions for load in function.find_all(Op.Load) if load in wanted]
    views = {load: view for load in ordered if (view := contents.view(load)) and view.data.type.op != Op.TypeVector}
    tables: dict[Data, Table] = {}
    lookups: dict[tuple[Data, tuple[Axis, ...], tuple[Instruction, ...], Block], Lookup] = {}
    reader = _Reader(scalars)
    served: dict[Instruction, Data] = {}
    for load, view in views.items():
        if _is_only_copied(load, loads, views):
            served[load] = view.data
        elif (read := reader.read(load, view)) is not None:
            served[load] = view.data
            table = tables.setdefault(view.data, Table(view.data, candidates.structures.get(view.data.type)))
            if not read.place.axes:
                table.fixed_reads.append(read)
                continue
            key = (view.data, read.place.axes, read.place.indices, load.block)
            if key not in lookups:
                lookups[key] = Lookup(read.place.axes, read.place.indices)
                table.lookups.append(lookups[key])
            lookups[key].reads.append(read)
    obstacles = {}
    for variable in variables:
        held = dict.fromkeys(served.get(load) for load in loads[variable])
        for data in held:
            if data in tables and None not in held:
                tables[data].copies[variable] = contents.stores(variable)
                if variable.type.element is data.type:
                    tables[data].name = tables[data].name or _source_name(variable)
        if variable.type.element not in types:
            continue
        missed = [load for load in loads[variable] if load not in served and _is_indexed(load)]
        if missed and _starts_constant(variable, contents):
            obstacles[missed[0].args[0]] = reader.obstacles.get(missed[0], "it is also written with values that vary")
        elif contents.accesses(variable) is None and _starts_constant(variable, contents):
            obstacles[variable] = _why_ineligible(variable)
    return Findings([table for table in tables.values() if table.lookups], obstacles)


class _Reader:
    def __init__(self, scalars: Scalars) -> None:
        self._scalars = scalars
        self.obstacles: dict[Instruction, str] = {}
        self._columns = functools.cache(self._gather)
        self._column = functools.cache(Column)
        """Interns them."""

    def read(self, load: Instruction, view: View) -> Read | None:
        place = locate(view.data.type, view.path)
        if place is None or count_of(load.type) > MAX_READ_SCALARS:
            self.obstacles[load] = f"a read is out of range, or takes more than {MAX_READ_SCALARS} scalars at once"
            return None
        types = scalar_types(load.type)
        columns = {}
        for at in sorted(_used_scalars(load)):
            found = self._columns(view.data, place.axes, place.offset + at, types[at])
            if isinstance(found, str):
                if found:
                    self.obstacles[load] = found
                return None
            columns[at] = found
        return Read(load, view, place, columns)

    def _gather(self, data: Data, axes: tuple[Axis, ...], offset: int, type: Type) -> tuple[Column, ...] | str:
        """A scalar's columns, or why it has none. That is empty if an element varies."""
        offsets = [offset]
        for length, stride in axes:
            offsets = [start + step for start in offsets for step in range(0, length * stride, stride)]
        values = [data.scalars[at] for at in offsets]
        if (lowest := min(values)) < UNDEFINED:
            return "an element is a specialization constant" if lowest == SPECIALIZED else ""
        if lowest == UNDEFINED:
            values = [max(value, 0) for value in values]
        if (columns := self._scalars.split(type, values)) is None:
            return f"its {type.width}-bit floats would take a cast that other APIs lack; --passes tables allows it"
        return tuple(self._column(*column) for column in columns)


def _used_scalars(value: Instruction) -> set[int]:
    if value.type.op == Op.TypeVector:
        return used_components(value)
    used: set[int] = set()
    for user in value.users:
        if user.op != Op.CompositeExtract or (place := locate(value.type, user.literals)) is None:
            return set(range(count_of(value.type)))
        used.update(place.offset + at for at in _used_scalars(user))
    return used


def _is_only_copied(
    load: Instruction, loads: dict[Instruction, list[Instruction]], views: dict[Instruction, View]
) -> bool:
    """Whether a load only fills variables whose own loads are traced through it, so that it will die with them."""
    data = views[load].data
    return not load.type.is_scalar and all(
        user.op == Op.Store
        and (later := loads.get(root_of(user.args[0]))) is not None
        and bool(later)
        and all(other in views and views[other].data is data for other in later)
        for user in load.users
    )


def _is_indexed(load: Instruction) -> bool:
    return any(index.integer is None for index in path_of(load.args[0]))


def _starts_constant(variable: Instruction, contents: Contents) -> bool:
    values = [*variable.args, *(user.args[1] for user in variable.users if user.op == Op.Store)]
    views = (contents.view(value) for value in values if value.op != Op.ConstantNull)
    return any(view is not None and max(view.data.scalars) >= 0 for view in views)


def _why_ineligible(variable: Instruction) -> str:
    if accesses_of(variable) is None:
        return "its address escapes, or an access is volatile"
    if count_of(variable.type.element) > MAX_SCALARS:
        return f"it has more than {MAX_SCALARS:,} scalars"
    return "its type or its decorations rule that out"


def _source_name(variable: Instruction) -> str:
    # glslang gives these names to its own temporaries.
    return "" if variable.name in ("indexable", "param") else variable.name
