"""Use lists, interning, constants and the builder."""

import struct

import pytest

from predraw.spirv import REMOVED, Block, Builder, Decoration, Op, StorageClass, constant_bits, decode, encode
from predraw.spirv.builder import add_local, add_phi
from tests.support.dispatch import run_compute
from tests.support.normalizing import compute, framed
from tests.support.tools import validate


@pytest.fixture
def module():
    return decode(framed("%sum = OpIAdd %uint %x %x\n%result = OpIMul %uint %sum %u3"))


def only(module, op):
    (found,) = module.functions[0].find_all(op)
    return found


def run(module):
    return struct.unpack("64I", run_compute(validate(encode(module)), {1: struct.pack("64I", *range(64))})[1])


def test_replacing_a_value_moves_every_use(module):
    total, product = only(module, Op.IAdd), only(module, Op.IMul)
    loaded = total.args[0]
    total.replace(loaded)
    assert (total.op, total.current) == (REMOVED, loaded)
    assert list(loaded.users) == [product]
    assert run(module)[:3] == (0, 3, 6)


def test_an_operand_that_is_used_twice_stays_in_use_when_one_is_replaced(module):
    total = only(module, Op.IAdd)
    total.set_arg(1, module.uint(10))
    assert total in total.args[0].users
    assert run(module)[:3] == (30, 33, 36)


def test_a_block_can_be_edited_while_it_is_walked(module):
    block = module.functions[0].blocks[0]
    before, seen = list(block), []
    for instruction in block:
        seen.append(instruction)
        if instruction.op == Op.IAdd:
            instruction.replace(Builder(module, instruction).binary(Op.IAdd, instruction.args[0], 1))
    assert seen == before
    assert run(module)[:3] == (3, 6, 9)


def test_the_builder_makes_a_branch_with_a_phi(module):
    function, store = module.functions[0], only(module, Op.Store)
    entry, arm, merge = function.blocks[0], Block(function), Block(function)
    function.blocks += [arm, merge]
    entry.move_tail_to(store, merge)
    value, builder = store.args[1], Builder(module, entry)
    builder.branch_if(builder.compare(Op.ULessThan, value, 10), arm, merge, merge)
    builder = Builder(module, arm)
    pair = add_local(module, function, module.vector_type(value.type, 2))
    always = module.constant(module.bool_type(), 1)
    builder.store(pair, builder.select(always, module.constant(pair.type.element, (7, 100)), builder.splat(value, 2)))
    raised = builder.binary(Op.IAdd, builder.load(pair, 1), value)
    builder.branch(merge)
    store.set_arg(1, add_phi(merge, value.type, [(value, entry), (raised, arm)]))
    assert run(module)[:4] == (100, 106, 12, 18)


def test_types_and_constants_are_shared_with_the_input(module):
    count = len(module.globals)
    assert module.uint(3) is only(module, Op.IMul).args[1]
    assert module.vector_type(module.int_type(), 3) is module.variables(StorageClass.Input)[0].type.element
    assert len(module.globals) == count


def test_a_decorated_type_is_never_handed_out(module):
    words = module.variables(StorageClass.StorageBuffer)[0].type.element.members[0]
    assert words.has(Decoration.ArrayStride)
    assert module.type(Op.TypeRuntimeArray, words.args) is not words


def test_a_specialization_constant_is_not_its_default():
    module = decode(compute("layout(constant_id = 0) const uint n = 77u; void main() { OUT(0) = n; }"))
    special = only(module, Op.Store).args[1]
    assert (special.integer, constant_bits(special)) == (None, None)
    assert module.uint(77) is not special


def test_constants_keep_their_bits(module):
    single, short, long = module.float_type(), module.int_type(16, signed=True), module.int_type(64)
    assert module.float_constant(single, 0.0) is not module.float_constant(single, -0.0)
    assert constant_bits(module.constant(single, 0x7F800123)) == 0x7F800123
    assert constant_bits(module.float_constant(module.float_type(16), -1e9)) == 0xFC00
    assert module.constant(short, -2).literals == (0xFFFFFFFE,)
    assert constant_bits(module.constant(short, -2)) == 0xFFFE
    assert module.constant(long, 5 << 32 | 6).literals == (6, 5)
    assert constant_bits(module.null(module.array_type(module.vector_type(single, 2), 2))) == ((0, 0), (0, 0))
