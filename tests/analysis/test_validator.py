"""The validator accepts sound modules, and names each kind of damage."""

import pytest

from predraw.analysis.validator import find_fault
from predraw.spirv import Builder, Op
from tests.support.normalizing import normalized_module
from tests.support.rewriting import fragment

SOURCE = "float y = x; if (y > 0.5) y = -y; color = y * y;"


class Parts:
    def __init__(self):
        self.module = normalized_module(fragment(SOURCE))
        self.function = self.module.functions[0]
        self.entry, self.arm, self.join = self.function.blocks
        ops = (Op.Load, Op.FOrdGreaterThan, Op.FNegate, Op.Phi, Op.FMul, Op.Store)
        self.load, self.test, self.negation, self.phi, self.product, self.store = self.function.find_all(*ops)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda ir: ir.negation.args.__setitem__(0, ir.test.args[1]), "lists a user that does not use it"),
        (lambda ir: ir.load.users.pop(ir.negation), "missing from an operand's users"),
        (lambda ir: ir.product.remove(), "uses a value that was removed"),
        (lambda ir: ir.store.set_arg(1, Parts().product), "uses a value that is not defined here"),
        (lambda ir: setattr(ir.product, "type", Parts().product.type), "type that is not declared"),
        (lambda ir: ir.module.globals.reverse(), "not de"),
        (lambda ir: ir.arm.terminator.remove(), "has no terminator"),
        (lambda ir: Builder(ir.module, ir.negation).branch(ir.join), "not the last of its block"),
        (lambda ir: ir.test.move_before(ir.entry.terminator), "not followed by a branch"),
        (lambda ir: setattr(ir.negation, "block", ir.entry), "wrongly linked"),
        (lambda ir: ir.phi.move_before(ir.store), "not at the start"),
        (lambda ir: ir.phi.set_incoming(ir.phi.incoming()[:1]), "one value for each predecessor"),
        (lambda ir: ir.phi.replace_arg(ir.load, ir.negation), "does not dominate that predecessor"),
        (lambda ir: ir.product.set_arg(0, ir.negation), "does not dominate it"),
        (lambda ir: ir.store.move_before(ir.product), "does not dominate it"),
        (lambda ir: ir.product.set_arg(0, ir.product), "does not dominate it"),
        (lambda ir: ir.product.set_arg(0, ir.module.uint(1)), "types that do not agree"),
        (lambda ir: ir.store.set_arg(1, ir.test), "types that do not agree"),
        (lambda ir: ir.entry.terminator.set_arg(0, ir.load), "types that do not agree"),
        (lambda ir: ir.product.rewrite(Op.CompositeExtract, [ir.load], (0,)), "types that do not agree"),
    ],
)
def test_damage_is_found(damage, fault):
    ir = Parts()
    assert find_fault(ir.module) == ""
    damage(ir)
    assert fault in find_fault(ir.module)


def test_a_fault_shows_the_instruction_and_its_place():
    ir = Parts()
    ir.product.remove()
    assert find_fault(ir.module) == "`Store @color, <removed>` in block2 of @main uses a value that was removed"
