"""Adds single instructions to a circuit, each at its price on the target."""

from predraw.analysis.price_list import PriceList
from predraw.passes.context import Context
from predraw.passes.specialize.circuit import VARYING, Circuit
from predraw.passes.specialize.memory import KnownMemory, Location, locate
from predraw.passes.specialize.protection import Protection
from predraw.semantics import COMPONENTWISE, HANDLES, MOVES, PURE, can_evaluate, can_hold
from predraw.semantics.constant_machine import UNDEFINED
from predraw.semantics.expansion import expand
from predraw.semantics.scalars import Scalar, Value, constant_value, flatten
from predraw.spirv import Instruction, Op, Type, constant_bits
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS


class Evaluation:
    def __init__(self, stage: Context, memory: KnownMemory, protection: Protection) -> None:
        self.circuit = Circuit()
        self.results: dict[Instruction, Value] = {}
        """The nodes of each instruction. In a loop, they are those of the latest trip."""
        target = stage.settings.target
        self._memory = memory
        self._protection = protection
        self._prices = PriceList(target.costs), PriceList(target.uniform_costs)
        self._load_price = target.specialize.load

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
        found = locate(value, self.number) if value.op == Op.Load and can_hold(value.type) else None
        if found is not None:
            self.results[value] = self._read(value, *found, weight * self._load_price)
            return
        first = len(circuit.values)
        self.results[value] = self._compute(value)
        made = [node for node in range(first, len(circuit.values)) if circuit.operands[node]]
        if made and value.op not in MOVES:
            # The steps of a formula share its instruction's price.
            price = self._prices[circuit.is_uniform[made[-1]]].of(value) * weight / len(made)
            for node in made:
                circuit.prices[node] = price

    def _read(self, load: Instruction, location: Location, is_whole: bool, price: float) -> Value:
        address = self.of(load.args[0]).handle

        def read(type: Type, part: Location | None) -> Value:
            if not type.is_scalar:
                return [read(type.child(at), part and part.child(at)) for at in range(type.length or 0)]
            bits = part and self._memory.bits(part)
            source = (address,) if part is None or bits is None else (address, self.circuit.word(part, bits))
            return Scalar(self.circuit, self.circuit.add(source, bits, price=price), type.width, type.is_float)

        return read(load.type, location if is_whole else None)

    def _compute(self, value: Instruction) -> Value:
        circuit, op = self.circuit, value.op
        if op in HANDLES:
            # A pointer is as known as its indices, once they are all constants.
            base = value.args[0]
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
