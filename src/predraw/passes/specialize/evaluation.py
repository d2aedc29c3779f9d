"""Adds single instructions to a circuit, each at its price on the target."""

from predraw.analysis.price_list import PriceList
from predraw.passes.context import Context
from predraw.passes.specialize.circuit import VARYING, Circuit, Reach
from predraw.passes.specialize.memory import KnownMemory, Location, locate
from predraw.passes.specialize.outcomes import has_lanes, lane_outcomes, only_index
from predraw.passes.specialize.protection import Protection
from predraw.semantics import COMPONENTWISE, HANDLES, MOVES, PURE, can_evaluate, can_hold
from predraw.semantics.constant_machine import UNDEFINED
from predraw.semantics.expansion import expand
from predraw.semantics.scalars import Scalar, Value, constant_value, flatten
from predraw.spirv import Instruction, Op, Type, constant_bits
from predraw.spirv.constants import scalar_count
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS, SPEC_CONSTANTS


class Evaluation:
    def __init__(self, stage: Context, memory: KnownMemory, protection: Protection) -> None:
        self.circuit = Circuit()
        self.results: dict[Instruction, Value] = {}
        """The nodes of each instruction. In a loop, they are those of the latest trip."""
        target = stage.settings.target
        self._outcomes: dict[int, tuple[frozenset[int], int]] = {}
        """For a node that varies among a few values: those, and a node that is known wherever that much is."""
        self._reach: Reach | None = None
        """Of the block that is being walked."""
        self._memory = memory
        self._protection = protection
        self._prices = PriceList(target.costs), PriceList(target.uniform_costs)
        self._load_price, self._gather_price = target.specialize.load, target.costs.load

    def of(self, value: Instruction) -> Value:
        if value not in self.results:
            if can_hold(value.type) and (bits := constant_bits(value)) is not None:
                self.results[value] = constant_value(self.circuit, value.type, bits)
            else:
                is_constant = value.op in SPEC_CONSTANTS or value.op == Op.Undef
                self.results[value] = self.spread(
                    value.type, self.circuit.constant(UNDEFINED) if is_constant else VARYING
                )
        return self.results[value]

    def nodes(self, values: list[Instruction]) -> tuple[int, ...]:
        return tuple({scalar.handle: None for value in values for scalar in flatten(self.of(value))})

    def number(self, value: Instruction) -> int | None:
        """A scalar's bits with every word known."""
        bits = self.circuit.values[self.of(value).handle]
        return None if bits == UNDEFINED else bits

    def spread(self, type: Type, node: int) -> Value:
        """A value that has one node for all its scalars."""
        if type.is_scalar or not can_hold(type):
            return Scalar(self.circuit, node, type.width, type.is_float)
        return [self.spread(type.child(index), node) for index in range(type.length or 0)]

    def visit(self, value: Instruction, weight: float) -> None:
        """`weight` is how often the instruction runs."""
        circuit = self.circuit
        circuit.origin = value
        found = locate(value, self._index_number) if value.op == Op.Load and can_hold(value.type) else None
        if found is not None:
            self.results[value] = self._read(value, *found, weight)
            return
        first = len(circuit.values)
        self.results[value] = self._compute(value)
        made = [node for node in range(first, len(circuit.values)) if circuit.operands[node]]
        if made and value.op not in MOVES:
            # The steps of a formula share its instruction's price.
            price = self._prices[circuit.is_uniform[made[-1]]].of(value) * weight / len(made)
            for node in made:
                circuit.prices[node] = price
        if has_lanes(value) and self._protection.may_rewrite(value):
            self._narrow(value)

    def _narrow(self, value: Instruction) -> None:
        """What `narrowing` will do."""
        circuit, lanes = self.circuit, flatten(self.results[value])
        operands = [flatten(self.of(arg)) for arg in value.args]
        for at, lane in enumerate(lanes):
            facts = [self._outcomes_of(scalars[at % len(scalars)].handle) for scalars in operands]
            if circuit.values[lane.handle] is not None or lane.handle == VARYING:
                continue
            if outcomes := lane_outcomes(value, [fact and fact[0] for fact in facts]):
                is_any = value.op == Op.GlslStep and None in facts
                proof = circuit.add(() if is_any else tuple(fact[1] for fact in facts if fact), 0)
                if len(outcomes) > 1:
                    self._outcomes.setdefault(lane.handle, (outcomes, proof))
                else:
                    node = circuit.add((lane.handle,), None, [(proof, circuit.constant(min(outcomes)))])
                    lanes[at] = Scalar(circuit, node, lane.width, lane.is_float)
        self.results[value] = lanes[0] if value.type.is_scalar else lanes

    def _outcomes_of(self, node: int) -> tuple[frozenset[int], int] | None:
        bits = self.circuit.values[node]
        return self._outcomes.get(node) if bits is None or bits == UNDEFINED else (frozenset([bits]), node)

    def _index(self, index: Instruction) -> int:
        """The node of an index, which is known if it has one valid outcome."""
        circuit, node = self.circuit, self.of(index).handle
        outcomes, proof = self._outcomes.get(node, (None, VARYING))
        bits = only_index(outcomes, index.type.width)
        return node if bits is None else circuit.add((node,), None, [(proof, circuit.constant(bits))])

    def _index_number(self, index: Instruction) -> int | None:
        bits = self.circuit.values[self._index(index)]
        return None if bits == UNDEFINED else bits

    def _read(self, load: Instruction, location: Location, is_whole: bool, weight: float) -> Value:
        circuit, address = self.circuit, self.of(load.args[0]).handle
        # Where lanes may differ in the address, it takes a real load. Knowing the address turns that into a uniform.
        gathers = 0 if circuit.is_uniform[address] else -(-(scalar_count(load.type) or 0) // 4)
        fetch = circuit.add((address,), 0 if is_whole else None, price=weight * self._gather_price * gathers)
        price = weight * self._load_price
        if self._reach and location.final_element is not None:
            circuit.final_reads.append((location, self._reach._replace(premises=(*self._reach.premises, address))))

        def read(type: Type, part: Location | None) -> Value:
            if not type.is_scalar:
                return [read(type.child(at), part and part.child(at)) for at in range(type.length or 0)]
            bits = part and self._memory.bits(part)
            source = (fetch,) if part is None or bits is None else (fetch, circuit.word(part, bits))
            return Scalar(self.circuit, self.circuit.add(source, bits, price=price), type.width, type.is_float)

        return read(load.type, location if is_whole else None)

    def _compute(self, value: Instruction) -> Value:
        circuit, op = self.circuit, value.op
        if op in HANDLES:
            # A pointer is as known as its indices, once they are all constants.
            base = value.args[0]
            if op in ACCESS_CHAINS:
                nodes = (*self.nodes([base] * (base.op != Op.Variable)), *map(self._index, value.args[1:]))
            else:
                nodes = self.nodes(value.args[base.op == Op.Variable :])
            is_known = all(circuit.values[node] is not None for node in nodes)
            return self.spread(value.type, circuit.add(nodes or (circuit.constant(0),), 0 if is_known else None))
        if op not in PURE:
            return self.spread(value.type, circuit.add((VARYING, *self.nodes(value.args))))
        operands = [self.of(arg) for arg in value.args]
        if op in MOVES and can_evaluate(value):
            return expand(op, value.type, operands, value.literals)
        nodes = self.nodes(value.args)
        known = [node for node in nodes if circuit.values[node] is not None]
        can_fold = len(known) == len(nodes) or not all(map(circuit.is_literal, known))
        if can_fold and can_evaluate(value) and self._may_fold(value):
            return expand(op, value.type, operands, value.literals)
        if len(known) == len(nodes) and self._may_fold(value):
            return self.spread(value.type, circuit.add(nodes, UNDEFINED))
        if op in COMPONENTWISE and value.type.op == Op.TypeVector and can_hold(value.type):
            lanes = (tuple([scalar.handle for scalar in row]) for row in zip(*operands, strict=True))
            return [self.spread(value.type.element, circuit.add(lane)) for lane in lanes]
        return self.spread(value.type, circuit.add(nodes))

    def _may_fold(self, value: Instruction) -> bool:
        values = self.circuit.values
        operands = (
            (arg, [values[node] for node in self.nodes([arg])]) for arg in value.args if arg.op not in CONSTANTS
        )
        known = ((arg, [number for number in bits if number is not None]) for arg, bits in operands)
        return not any(bits and self._protection.refusal(value, arg, bits) for arg, bits in known)
