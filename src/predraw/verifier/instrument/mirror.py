"""Lets a compute shader number its invocations backwards. That changes the result only if they race."""

import math
from collections.abc import Iterable

from predraw.analysis.memory import root_of
from predraw.spirv import BuiltIn, Capability, Decoration, Op
from predraw.spirv.interface import decoration_value
from predraw.verifier.instrument.editing import Controls, Copy, replacing

MIRROR_WORDS = 8
_ENABLED, _LAST_INDEX, _LAST_GROUP, _LAST_LOCAL = 0, 1, 2, 5
_IDS = {BuiltIn.WorkgroupId, BuiltIn.LocalInvocationId, BuiltIn.GlobalInvocationId, BuiltIn.LocalInvocationIndex}


def mirror_words(groups: tuple[int, ...], size: tuple[int, ...] | None) -> list[int]:
    """The controls that turn mirroring on. Zeros turn it off."""
    if size is None:
        return [0] * MIRROR_WORDS
    return [1, math.prod(size) - 1, *(count - 1 for count in groups), *(extent - 1 for extent in size)]


def keeps_lanes(capabilities: Iterable[int]) -> bool:
    """Whether a shader may tell which invocations share a subgroup."""
    return not {Capability.GroupNonUniform, Capability.SubgroupBallotKHR}.isdisjoint(capabilities)


def add_mirror(copy: Copy, controls: Controls) -> None:
    """Use the first `MIRROR_WORDS` of the controls. Where subgroups matter, only whole workgroups change places."""
    module = copy.module
    has_subgroups = keeps_lanes(module.capabilities)
    for load in copy.find_all(Op.Load):
        pointer = load.args[0]
        builtin = decoration_value(root_of(pointer), Decoration.BuiltIn)
        if builtin not in _IDS or (has_subgroups and builtin not in (BuiltIn.WorkgroupId, BuiltIn.GlobalInvocationId)):
            continue
        with replacing(module, load) as (code, versions):
            axes = [pointer.args[-1]] if pointer.op != Op.Variable else [module.uint(axis) for axis in range(3)]
            mirrored = []
            for part, axis in zip(code.parts(load), axes, strict=False):
                group, local = (
                    code.load(controls.buffer, 0, code.binary(Op.IAdd, axis, start))
                    for start in (_LAST_GROUP, _LAST_LOCAL)
                )
                size = code.binary(Op.IAdd, local, 1)
                if builtin == BuiltIn.LocalInvocationIndex:
                    last = code.load(controls.buffer, 0, _LAST_INDEX)
                elif builtin == BuiltIn.GlobalInvocationId:
                    if has_subgroups:
                        local = code.binary(Op.IMul, code.binary(Op.UMod, code.bitcast(part, copy.word), size), 2)
                    last = code.binary(Op.IAdd, code.binary(Op.IMul, group, size), local)
                else:
                    last = group if builtin == BuiltIn.WorkgroupId else local
                enabled = controls.read(load.block.function, _ENABLED, module.bool_type())
                mirrored.append(code.select(enabled, code.emit(Op.ISub, part.type, last, part), part))
            versions.append(code.construct(load.type, mirrored))
