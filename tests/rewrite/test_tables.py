"""Both sides of every rule give the same results. The regroupings that are searches run in test_regrouping.py."""

import numpy as np
import pytest

from predraw.host.numpy_primitives import BITS, primitive
from predraw.passes.cleanup import simplify
from predraw.passes.preamble.regroup import rules as regroupings
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.passes.specialize import rules as identities
from predraw.rewrite import Rule, RuleTable, Search, Variable
from predraw.rewrite.terms import build, commutations
from predraw.semantics import FloatLevel
from predraw.semantics.expansion import expand
from predraw.semantics.scalars import Scalar, constant_value, flatten
from predraw.spirv import Block, Builder, Function, Instruction, Module, Op, constant_bits, op_name

EXACT, FAST = FloatLevel.EXACT, FloatLevel.FAST
ROWS = 512
TABLES = (simplify.RULES, regroupings.RULES, identities.RULES)
# Their operands differ in type from their result, so they run in tests/specialize.
MIXED = (Op.ULessThan, Op.UGreaterThan, Op.UGreaterThanEqual, Op.Dot, Op.MatrixTimesVector, Op.VectorTimesMatrix)
PATTERNS = [rule for table in TABLES for rule in table.rules if isinstance(rule, Rule) and rule.ops[0] not in MIXED]
x, y = Variable("x"), Variable("y")


class Code(Regrouper):
    """Has what replacements emit with, but no analysis behind it."""

    emit = Builder.emit

    def __init__(self):
        module = Module()
        self.function = Function(module.type(Op.TypeFunction, [module.void_type()]))
        self.function.blocks.append(Block(self.function))
        Builder.__init__(self, module, self.function.blocks[0])
        self.made = {}

    def unknown(self, type):
        return Instruction(Op.FunctionParameter, type, [])

    def simplified(self, value, table=simplify.RULES, level=EXACT):
        return table.at(level).replacement(simplify.Simplifier(self.module, self.function, True), value)


class Machine:
    """Evaluates instructions on random inputs. A handle is an array with an element for each try."""

    def __init__(self, *, any_bits):
        self._random, self._any_bits, self._inputs = np.random.default_rng(0), any_bits, {}

    def constant(self, bits, width):
        return np.full(ROWS, bits, BITS[width])

    def apply(self, name, width, operands):
        with np.errstate(all="ignore"):
            return primitive(name, width, operands[0].width)(*(operand.handle for operand in operands))

    def restrict(self, value, is_defined):
        return value.handle

    def evaluate(self, value):
        if value.op == Op.FunctionParameter:
            return self._inputs.setdefault(value, self._input(value.type))
        if (bits := constant_bits(value)) is not None:
            return constant_value(self, value.type, bits)
        return expand(value.op, value.type, list(map(self.evaluate, value.args)), value.literals)

    def _input(self, type):
        if not type.is_scalar:
            return [self._input(type.element) for _ in range(type.length)]
        bits = self._random.integers(0, 1 << type.width, ROWS, np.uint64).astype(BITS[type.width])
        if type.is_float and not self._any_bits:
            bits = self._random.uniform(0.25, 4, ROWS).astype(f"f{type.width // 8}").view(bits.dtype)
        elif type.is_float:
            edges = self._random.choice([0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan], ROWS // 2)
            bits[: ROWS // 2] = edges.astype(f"f{type.width // 8}").view(bits.dtype)
        elif type.is_integer:
            bits[:4] = 0, 1, 1 << type.width - 1, (1 << type.width) - 1
        return Scalar(self, bits, type.width, type.is_float)


def agree(old, new, level):
    """Bit for bit on any input if `level` is exact, and otherwise closely on moderate positive inputs."""
    machine = Machine(any_bits=level == EXACT)
    before, after = (np.array([part.handle for part in flatten(machine.evaluate(side))]) for side in (old, new))
    if old.type is not new.type or level == EXACT or not old.type.is_float:
        return old.type is new.type and np.array_equal(before, after)
    floats = f"f{old.type.width // 8}"
    return np.allclose(before.view(floats), after.view(floats), rtol=1e-5, atol=1e-5)


def types_for(module, op):
    """The scalar type comes first."""
    name = op_name(op).removeprefix("Op")
    if name.startswith("Logical"):
        return [module.bool_type()]
    if name.startswith(("I", "U", "S", "Bitwise")) and name not in ("Select", "SmoothStep"):
        scalars = [module.int_type(), module.int_type(16, signed=True), module.int_type(64)]
    else:
        scalars = [module.float_type(), module.float_type(64)]
    return [*scalars, module.vector_type(scalars[0], 3)]


def instantiate(code, pattern, type, found):
    """Emit a pattern, with an unknown value for each variable."""

    def declare(term, type):
        if isinstance(term, Variable):
            found.setdefault(term, code.unknown(type))
        elif isinstance(term, tuple):
            for position, operand in enumerate(term[1:]):
                declare(operand, code.module.bool_type() if (term[0], position) == (Op.Select, 0) else type)

    declare(pattern, type)
    return build(code, pattern, found, type)


def holds(rule):
    code, results = Code(), []
    for type in types_for(code.module, rule.pattern[0]):
        for pattern in commutations(rule.pattern) if rule.commutes else [rule.pattern]:
            old = instantiate(code, pattern, type, found := {})
            results.append(agree(old, build(code, rule.replacement, found, type), rule.level))
    return all(results)


@pytest.mark.parametrize("rule", PATTERNS, ids=lambda rule: rule.name)
def test_both_sides_agree(rule):
    assert holds(rule)


@pytest.mark.parametrize(
    "rule",
    [
        Rule("changes -0.0", (Op.FAdd, x, 0.0), x, EXACT),
        Rule("hides NaN", (Op.FMul, x, 0.0), 0.0, EXACT),
        Rule("rounds twice", (Op.FDiv, x, y), (Op.FMul, x, (Op.FDiv, 1.0, y)), EXACT),
        Rule("wrong base", (Op.GlslExp, x), (Op.GlslExp2, x), FAST),
        Rule("wrong identity", (Op.IMul, x, 0), x, EXACT),
    ],
    ids=lambda rule: rule.name,
)
def test_a_wrong_rule_is_caught(rule):
    assert not holds(rule)


def test_names_are_unique():
    names = [rule.name for table in TABLES for rule in table.rules]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    "rule", [rule for rule in PATTERNS if rule in simplify.RULES.rules], ids=lambda rule: rule.name
)
def test_each_identity_is_applied(rule):
    code = Code()
    type = types_for(code.module, rule.pattern[0])[0]
    for pattern in commutations(rule.pattern) if rule.commutes else [rule.pattern]:
        old = instantiate(code, pattern, type, found := {})
        assert code.simplified(old) is build(code, rule.replacement, found, type)


def test_the_searches_of_simplification_keep_every_bit():
    code = Code()
    vector = code.unknown(code.module.vector_type(code.module.float_type(), 3))
    examples = {
        "extract": code.extract(code.construct(vector.type, code.parts(vector)[::-1]), 0),
        "reassemble": code.construct(vector.type, code.parts(vector)),
        "fold": code.binary(Op.FMul, *(code.module.float_constant(vector.type, number) for number in (0.1, 3))),
    }
    assert set(examples) == {rule.name for rule in simplify.RULES.rules if isinstance(rule, Search)}
    for old in examples.values():
        assert agree(old, code.simplified(old), EXACT)


def test_a_rule_applies_from_its_level_on():
    code, table = Code(), RuleTable(Rule("zero", (Op.FMul, x, 0.0), 0.0, FloatLevel.DEFAULT, commutes=True))
    type = code.module.vector_type(code.module.float_type(), 2)
    zero, product = code.module.float_constant(type, 0), instantiate(code, (Op.FMul, 0.0, x), type, {})
    assert [code.simplified(product, table, level) for level in FloatLevel] == [None, zero, zero]
    assert code.simplified(instantiate(code, (Op.FMul, x, -0.0), type, {}), table, FAST) is None


def test_a_nested_pattern_needs_its_repeated_variable_to_be_one_value():
    code, table = Code(), RuleTable(Rule("cancel", (Op.ISub, (Op.IAdd, x, y), y), (Op.CopyObject, x), EXACT))
    type, found = code.module.int_type(), {}
    old = instantiate(code, (Op.ISub, (Op.IAdd, x, y), y), type, found)
    new = code.simplified(old, table)
    assert new.args == [found[x]] and new.next is old
    assert code.simplified(instantiate(code, (Op.ISub, (Op.IAdd, x, y), x), type, {}), table) is None


def test_an_operand_of_another_signedness_does_not_replace_its_user():
    code = Code()
    value = code.unknown(code.module.int_type(signed=True))
    assert code.simplified(code.emit(Op.IAdd, code.module.int_type(), value, code.module.uint(0))) is None
