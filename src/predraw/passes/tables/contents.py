"""What a local array holds when it is read, however the front end filled it and passed it around.

If all of a variable's stores agree with one another, their order and their blocks do not matter: a read that came too
early would be undefined, and may as well see the constant. Otherwise each read is traced back to the stores that reach
it. Where different tables meet, in a phi, a select or a variable, they become the rows of one larger table, and a new
phi or select carries the row's number.
"""

from typing import cast

from predraw.analysis.memory import accesses_of, path_of, root_of
from predraw.passes.cleanup.replacing import ARITHMETIC_DECORATIONS
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.tables.data import SPECIALIZED, UNDEFINED, VARYING, Data, Path, View, count_of, locate
from predraw.passes.tables.reaching import Definition, Join, ReachingStores
from predraw.passes.tables.scan import LOCAL_STORAGE
from predraw.spirv import Block, Builder, Decoration, Instruction, Module, Op, StorageClass, Type, constant_bits
from predraw.spirv.builder import add_phi
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS

MAX_SCALARS = 1 << 18
MAX_ROWS = 16
"""How many different tables may meet."""
_MAX_DEPTH = 40
_MAX_WORK = 1 << 22
"""Scalars copied in one module. A long table that is patched between its reads would otherwise take quadratic time."""

_ALLOWED_DECORATIONS = ARITHMETIC_DECORATIONS | {Decoration.NonWritable}
_COMPOSITES = frozenset({Op.ConstantComposite, Op.SpecConstantComposite, Op.CompositeConstruct})


class Contents:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.has_added_code = False
        self._reaching = ReachingStores(self.stores)
        self._accesses: dict[Instruction, list[Instruction] | None] = {}
        self._views: dict[Definition, View | None] = {}
        self._invariant: dict[Instruction, View | None] = {}
        self._interned: dict[tuple[Type, tuple[int, ...]], Data] = {}
        self._depth = 0
        self._work = 0

    def accesses(self, variable: Instruction) -> list[Instruction] | None:
        """The loads and stores of a variable that could hold a table. None for any other."""
        if variable not in self._accesses:
            is_eligible = (
                variable.op == Op.Variable
                and variable.literals[0] in LOCAL_STORAGE
                and all(entry.kind in _ALLOWED_DECORATIONS for entry in variable.decorations)
                and count_of(variable.type.element) <= MAX_SCALARS
                and is_promotable_type(self.module, variable.type.element)
            )
            self._accesses[variable] = accesses_of(variable) if is_eligible else None
        return self._accesses[variable]

    def stores(self, variable: Instruction) -> list[Instruction]:
        return [access for access in self.accesses(variable) or () if access.op == Op.Store]

    def view(self, source: Definition) -> View | None:
        """A value, or all that a variable holds after a definition, as part of a table."""
        if source not in self._views:
            if self._depth >= _MAX_DEPTH or self._work > _MAX_WORK:
                return None
            # What depends on itself is unknown.
            self._views[source] = None
            self._depth += 1
            self._views[source] = self._trace(source)
            self._depth -= 1
        return self._views[source]

    def _trace(self, source: Definition) -> View | None:
        if isinstance(source, Join) or source.op in (Op.Phi, Op.Select):
            return self._merged(source)
        if source.op == Op.Load:
            held = self._held_at(source)
            whole = held if held is None or isinstance(held, View) else self.view(held)
            return self._part(whole, tuple(path_of(source.args[0])))
        if source.op == Op.CompositeExtract:
            return self._part(self.view(source.args[0]), source.literals)
        if source.op == Op.CopyObject or source.op == Op.CopyLogical:
            return self.view(source.args[0])
        if source.op == Op.Store and not path_of(source.args[0]):
            return self.view(source.args[1])
        if source.op in (Op.Store, Op.CompositeInsert, Op.Variable):
            return self._patched(source)
        if source.op == Op.CompositeConstruct and (merged := self._merged_by_element(source)) is not None:
            return merged
        if source.op in _COMPOSITES or source.op in (Op.ConstantNull, Op.Undef):
            return self._whole(source.type, self._scalars(source)) if 0 < count_of(source.type) <= MAX_SCALARS else None
        return None

    def _held_at(self, load: Instruction) -> Definition | View | None:
        """The table on which all stores to a load's variable agree, or else the definition that reaches the load."""
        variable = root_of(load.args[0])
        if self.accesses(variable) is None:
            return None
        if variable not in self._invariant:
            self._invariant[variable] = None
            self._invariant[variable] = self._invariant_content(variable)
        if self._invariant[variable] is not None or variable.literals[0] == StorageClass.Private:
            return self._invariant[variable]
        return self._reaching.before(load, variable)

    def _invariant_content(self, variable: Instruction) -> View | None:
        type = variable.type.element
        scalars = self._scalars(variable.args[0]) if variable.args else [UNDEFINED] * count_of(type)
        for store in self.stores(variable):
            place = locate(type, tuple(path_of(store.args[0])))
            if place is None or place.axes:
                return None
            for at, scalar in enumerate(self._scalars(store.args[1]), place.offset):
                if scalar < UNDEFINED or (scalars[at] != scalar and UNDEFINED not in (scalars[at], scalar)):
                    return None
                scalars[at] = max(scalars[at], scalar)
        return self._whole(type, scalars) if min(scalars) >= UNDEFINED else None

    def _patched(self, last: Instruction) -> View | None:
        """Go back through stores or inserts of parts, until everything has been written."""
        written_to = root_of(last.args[0]) if last.op == Op.Store else last
        type = last.type if last.op == Op.CompositeInsert else written_to.type.element
        count = count_of(type)
        if not 0 < count <= MAX_SCALARS:
            return None
        written: dict[int, int] = {}
        source: Definition = last
        while len(written) < count and isinstance(source, Instruction):
            path: Path
            if source.op == Op.CompositeInsert:
                part, path, source = source.args[0], source.literals, source.args[1]
            elif source.op == Op.Store and (path := tuple(path_of(source.args[0]))):
                part, source = source.args[1], self._reaching.before(source, root_of(source.args[0]))
            else:
                break
            if (place := locate(type, path)) is None or place.axes:
                return None
            for at, scalar in enumerate(self._scalars(part), place.offset):
                written.setdefault(at, scalar)
        if len(written) == count:
            base = [UNDEFINED] * count
        elif isinstance(source, Instruction) and source.op == Op.Variable:
            base = self._scalars(source.args[0]) if source.args else [UNDEFINED] * count
        else:
            base = self._fixed(self.view(source)) or [VARYING] * count
        return self._whole(type, [written.get(at, scalar) for at, scalar in enumerate(base)])

    def _merged(self, start: Definition) -> View | None:
        """The tables that reach a phi, a select or a join, as the rows of one."""
        type = start.variable.type.element if isinstance(start, Join) else start.type
        if type.is_scalar or type.op == Op.TypeVector:
            return None
        merges: dict[Definition, list[Definition]] = {}
        numbers: dict[Definition, int] = {}
        rows: dict[tuple[int, ...], int] = {}
        pending = [start]
        for node in pending:
            if node in merges or node in numbers:
                continue
            self._work += 1
            if (choices := self._choices(node)) is not None:
                merges[node] = choices
                pending += choices
            elif (scalars := self._fixed(self.view(node))) is None or min(scalars) < UNDEFINED:
                return None
            else:
                numbers[node] = 0 if max(scalars) == UNDEFINED else rows.setdefault(tuple(scalars), len(rows))
        if len(rows) == 1:
            return self._whole(type, list(next(iter(rows))))
        if not rows or len(rows) > MAX_ROWS or len(rows) * count_of(type) > MAX_SCALARS:
            return None
        stacked = self._whole(self.module.array_type(type, len(rows)), [scalar for row in rows for scalar in row])
        return View(stacked.data, (self._number_rows(merges, numbers)[start],))

    def _merged_by_element(self, built: Instruction) -> View | None:
        """Tables that meet in a phi for each element, as they do once spirv-opt has split their variable."""
        phis = [part for part in built.args if part.op == Op.Phi]
        if not phis or any(phi.block is not phis[0].block for phi in phis):
            return None
        sources = phis[0].block.predecessors
        if len(sources) > MAX_ROWS or len(sources) * count_of(built.type) > MAX_SCALARS:
            return None
        scalars = []
        for source in sources:
            for part in built.args:
                value = part.args[part.args.index(source) - 1] if part.op == Op.Phi else part
                if value.op not in CONSTANTS:
                    return None
                scalars += self._scalars(value)
        self.has_added_code = True
        numbers = [(self.module.uint(number), source) for number, source in enumerate(sources)]
        stacked = self._whole(self.module.array_type(built.type, len(sources)), scalars)
        return View(stacked.data, (add_phi(phis[0].block, self.module.int_type(), numbers),))

    def _choices(self, node: Definition) -> list[Definition] | None:
        """What a node may pass on unchanged. None if it makes something of its own."""
        if isinstance(node, Join):
            return [self._reaching.after(block, node.variable) for block in node.block.predecessors]
        if node.op == Op.Phi:
            return [*node.args[::2]]
        if node.op == Op.Select and node.args[0].type.is_scalar:
            return [*node.args[1:]]
        if node.op == Op.Store and not path_of(node.args[0]):
            return [node.args[1]]
        if node.op == Op.Load and not path_of(node.args[0]):
            held = self._held_at(node)
            return None if held is None or isinstance(held, View) else [held]
        return None

    def _number_rows(
        self, merges: dict[Definition, list[Definition]], numbers: dict[Definition, int]
    ) -> dict[Definition, Instruction]:
        """Mirror the phis, joins and selects with ones that choose between row numbers."""
        self.has_added_code = True
        word = self.module.int_type()
        selectors = {leaf: self.module.uint(number) for leaf, number in numbers.items()}
        for node in merges:
            if isinstance(node, Join) or node.op == Op.Phi:
                selectors[node] = add_phi(node.block, word)
            else:
                op = Op.Select if node.op == Op.Select else Op.CopyObject
                selectors[node] = Builder(self.module, node).emit(op, word)
        for node, choices in merges.items():
            args = [selectors[choice] for choice in choices]
            if isinstance(node, Join) or node.op == Op.Phi:
                sources = node.block.predecessors if isinstance(node, Join) else cast("list[Block]", node.args[1::2])
                selectors[node].set_incoming(zip(args, sources, strict=True))
            else:
                selectors[node].set_args([node.args[0], *args] if node.op == Op.Select else args)
        return selectors

    def _scalars(self, value: Instruction) -> list[int]:
        if value.op in _COMPOSITES and (value.op != Op.CompositeConstruct or value.type.op != Op.TypeVector):
            return [scalar for part in value.args for scalar in self._scalars(part)]
        self._work += 1
        if value.type.is_scalar and isinstance(bits := constant_bits(value), int):
            return [bits]
        count = count_of(value.type)
        self._work += count
        if value.op == Op.ConstantNull or value.op == Op.Undef:
            return [0 if value.op == Op.ConstantNull else UNDEFINED] * count
        if value.op in SPEC_CONSTANTS:
            return [SPECIALIZED] * count
        return self._fixed(self.view(value) if value.op not in _COMPOSITES else None) or [VARYING] * count

    def _fixed(self, view: View | None) -> list[int] | None:
        """The scalars of a view that has no variable index."""
        if view is None or (place := locate(view.data.type, view.path)) is None or place.axes:
            return None
        return list(view.data.scalars[place.offset : place.offset + count_of(place.type)])

    def _part(self, view: View | None, path: Path) -> View | None:
        return None if view is None else View(view.data, view.path + path)

    def _whole(self, type: Type, scalars: list[int]) -> View:
        self._work += len(scalars)
        data = Data(type, tuple(scalars))
        return View(self._interned.setdefault((type, data.scalars), data))
