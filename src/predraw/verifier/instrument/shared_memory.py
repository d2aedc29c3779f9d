"""Shows a missing barrier, or a read of shared memory that nothing wrote, where a device's fixed order hides it.

Neighbouring invocations run in lockstep, so they seem to need no barrier. This copy of a shader deals the invocations
of a workgroup out to other lanes, and first fills its shared memory with a number of our choice.
"""

import math

from predraw.analysis.memory import root_of
from predraw.spirv import (
    NO_TYPE,
    Block,
    Builder,
    BuiltIn,
    Decoration,
    Instruction,
    Op,
    Scope,
    StorageClass,
)
from predraw.spirv.builder import add_phi
from predraw.spirv.interface import Place, declare_function, decoration_value
from predraw.verifier.instrument.editing import Controls, Copy, filled, replacing
from predraw.verifier.instrument.mirror import keeps_lanes

_STEP, _START, _GARBAGE, _COUNT, _SIZE = range(5)
_ORDER_SHARED_MEMORY = 0x108
"""The memory semantics `AcquireRelease` and `WorkgroupMemory`."""
_LOCAL_IDS = (BuiltIn.LocalInvocationId, BuiltIn.LocalInvocationIndex, BuiltIn.GlobalInvocationId)


def orders(size: tuple[int, ...], may_move: bool) -> list[list[int]]:
    """The controls of some runs that must all give the same. The first changes nothing, and starts from zeros."""
    count = math.prod(size)
    dealt = [(1, 0), (1, 0)]
    if may_move:
        # Invocations that are numbered 1 apart land this many lanes apart.
        gaps = (
            next(gap for gap in range(count * part // 8, 2 * count + 2) if math.gcd(gap, count) == 1) for part in (1, 3)
        )
        dealt += [*((pow(gap, -1, count), count // 3) for gap in gaps), (count - 1, count - 1)]
    return [[step, start, 3 * (run == 1), count, *size] for run, (step, start) in enumerate(dealt)]


def reorder(copy: Copy, place: Place) -> None:
    """Instrument `copy`, with its controls at `place`."""
    controls = Controls(copy, place)
    for load in () if keeps_lanes(copy.module.capabilities) else copy.find_all(Op.Load):
        if (builtin := decoration_value(root_of(load.args[0]), Decoration.BuiltIn)) in _LOCAL_IDS:
            with replacing(copy.module, load) as (code, versions):
                versions.append(_dealt(copy, code, controls, load, builtin))
    code, _ = copy.wrap()
    for variable in copy.module.variables(StorageClass.Workgroup):
        is_used = any(user.block.function in copy.functions for user in variable.users if user.block.op == Op.Label)
        if is_used and not variable.args and not variable.type.element.is_block:
            code.emit(Op.FunctionCall, copy.module.void_type(), _filler(copy, controls, variable))
    scope = copy.module.uint(Scope.Workgroup)
    semantics = copy.module.uint(_ORDER_SHARED_MEMORY)
    code.emit(Op.ControlBarrier, NO_TYPE, scope, scope, semantics)


def _dealt(copy: Copy, code: Builder, controls: Controls, load: Instruction, builtin: int) -> Instruction:
    def control(index: int) -> Instruction:
        return controls.read(load.block.function, index, copy.word)

    def local_id(index: Instruction) -> Instruction:
        width, height = control(_SIZE), control(_SIZE + 1)
        row = code.binary(Op.UDiv, index, width)
        parts = code.binary(Op.UMod, index, width), code.binary(Op.UMod, row, height), code.binary(Op.UDiv, row, height)
        return code.construct(copy.module.vector_type(copy.word, 3), parts)

    lane = copy.builtin(code, BuiltIn.LocalInvocationIndex)
    index = code.binary(Op.IAdd, code.binary(Op.IMul, lane, control(_STEP)), control(_START))
    index = code.binary(Op.UMod, index, control(_COUNT))
    if builtin == BuiltIn.LocalInvocationIndex:
        return code.bitcast(index, load.type)
    shift = code.binary(Op.ISub, local_id(index), local_id(lane))
    if load.type.is_scalar:
        shift = code.emit(Op.VectorExtractDynamic, copy.word, shift, load.args[0].args[-1])
    return code.binary(Op.IAdd, load, shift)


def _filler(copy: Copy, controls: Controls, variable: Instruction) -> Instruction:
    """A function in which the invocations fill a variable between them."""
    module, type = copy.module, variable.type.element
    function = declare_function(module)
    function.blocks += [Block(function) for _ in range(3)]
    start, header, body, end = function.blocks
    code = Builder(module, start)
    first = copy.builtin(code, BuiltIn.LocalInvocationIndex)
    code.branch(header)
    is_array = type.op == Op.TypeArray and type.args[1].type.width == 32
    index, code = add_phi(header, copy.word), Builder(module, header)
    has_more = code.compare(Op.ULessThan, index, type.args[1] if is_array else 1)
    code.emit(Op.LoopMerge, NO_TYPE, end, body, literals=(0,))
    code.branch_if(has_more, body, end)
    code = Builder(module, body)
    garbage = controls.read(function, _GARBAGE, module.int_type(signed=True))
    pointer = code.access(variable, index) if is_array else variable
    if value := filled(code, pointer.type.element, garbage):
        code.store(pointer, value)
    following = code.binary(Op.IAdd, index, controls.read(function, _COUNT, copy.word))
    code.branch(header)
    index.set_incoming([(first, start), (following, body)])
    Builder(module, end).emit(Op.Return, NO_TYPE)
    return function
