"""A clone is exact and separate. The printed text is readable, and does not depend on ids."""

import gc

import pytest

from predraw.passes.cleanup.finish import finish
from predraw.passes.cleanup.normalize import normalize
from predraw.spirv import NO_BLOCK, NO_TYPE, Instruction, Line, Module, decode, encode
from predraw.spirv.clone import clone
from predraw.spirv.printer import Printer, module_text
from tests.support.rewriting import context_for, fragment
from tests.support.tools import CASES, glsl_file, spirv_opt


def mutable_parts(module):
    found, pending = {id(NO_TYPE): None, id(NO_BLOCK): None}, [module]
    while pending:
        part = pending.pop()
        if id(part) not in found and isinstance(part, Module | Instruction | Line | list | dict | tuple):
            found[id(part)] = None if isinstance(part, tuple) else part
            pending += gc.get_referents(part)
    return {key for key, part in found.items() if part is not None}


@pytest.mark.parametrize("flags", [(), ("-g",), ("-gVS",)])
@pytest.mark.parametrize("case", ["inline_control_flow", "table_spec_constant", "table_through_calls"])
def test_steps_give_the_same_bytes_on_a_clone(case, flags):
    original = context_for(glsl_file(CASES / f"{case}.comp", *flags))
    early = original.clone()
    normalize(original)
    # By now there are values without ids, and debug instructions that name removed ones.
    late = original.clone()
    assert mutable_parts(late.module).isdisjoint(mutable_parts(original.module))
    normalize(early)
    assert finish(early.module) == finish(late.module) == finish(original.module)


def test_a_clone_keeps_the_order_of_users():
    module = decode(fragment("color = x + x * x;"))
    (x,) = (variable for variable in module.variables() if variable.name == "x")
    x.users = dict.fromkeys(reversed(x.users))
    twin = clone(module).globals[module.globals.index(x)]
    assert [user.id for user in twin.users] == [user.id for user in x.users]


def test_the_text_does_not_depend_on_ids_and_printing_changes_nothing():
    spirv = glsl_file(CASES / "table_through_calls.comp")
    module, renumbered = decode(spirv), spirv_opt(spirv, "--compact-ids")
    assert renumbered != spirv
    assert module_text(module) == module_text(decode(renumbered))
    assert encode(module) == spirv


def test_globals_are_declared_with_their_decorations():
    declarations = "layout(binding = 2) uniform U { vec2 v; } u; layout(constant_id = 7) const int n = -3;"
    lines = module_text(decode(fragment("color = u.v[n + 3];", declarations))).splitlines()
    assert lines[:2] == ["entry @main Fragment main", "mode @main OriginUpperLeft"]
    assert "@U = TypeStruct {v: f32x2 [Offset 0]} [Block]" in lines
    assert "@n: i32 = SpecConstant -3 [SpecId 7]" in lines


def test_constants_are_short_and_exact():
    module = Module()
    single, half, byte = module.float_type(), module.float_type(16), module.int_type(8, signed=True)
    expected = {
        module.float_constant(single, 0.1): "0.1",
        module.constant(single, 0x3DCCCCCE): "0.10000001",
        module.float_constant(single, -0.0): "-0.0",
        module.constant(single, 0x7F7FFFFF): "3.4028235e+38",
        module.constant(single, 0xFF800000): "-inf",
        module.constant(single, 0x7FC00001): "bits(0x7fc00001)",
        module.float_constant(module.vector_type(half, 2), 2): "f16x2(2.0f16, 2.0f16)",
        module.constant(byte, -1): "-1i8",
        module.constant(module.int_type(64), 1 << 40): "1099511627776u64",
        module.constant(module.bool_type(), 1): "true",
        module.constant(module.array_type(single, 100), 0): "@0",
    }
    assert {value: Printer(module).operand(value) for value in expected} == expected


def test_a_name_cannot_start_a_line_or_pass_for_a_number():
    module = decode(fragment("color = x;"))
    color, x = module.variables()
    color.set_name("a\n\x1b[2J")
    x.set_name("0")
    assert "= Load @_0\n  Store @a__[2J, %0\n" in module_text(module)
