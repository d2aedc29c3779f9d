"""Names the members of uniform blocks as the source does, and finds the ones that `--assume` names."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from predraw.passes.context import Context
from predraw.passes.known import Assignment, KnownValue, Unknown
from predraw.passes.specialize.memory import Location, uniform_blocks
from predraw.passes.specialize.numbers import parse_bits, split_numbers
from predraw.spirv import NO_BLOCK, ExecutionModel, Module, Op, Type
from predraw.spirv.calls import reached_functions
from predraw.support.errors import PredrawError
from predraw.support.text import counted, printable

_PLACE = re.compile(r"(?:push|([0-9]{1,9}):([0-9]{1,9})(?:\[([0-9]{1,9})\])?)\+(0[xX][0-9a-fA-F]{1,8}|[0-9]{1,9})")
_NAME = re.compile(r"[^.[\]]+(?:\.[^.[\]]+|\[[0-9]{1,9}\])*")
_PLAIN_NAME = re.compile(r"[\w.[\]]+", re.ASCII)
_COMPONENTS = ("xyzw", "rgba", "stpq")
_MAX_LISTED = 4096


class _NotThere(Exception):
    pass


class _Rival(NamedTuple):
    """An entry point, and the blocks that it uses."""

    name: str
    blocks: list[Location]


def resolve(assignments: Sequence[Assignment], stages: Sequence[Context]) -> tuple[list[KnownValue], Unknown]:
    """A value for each word that is assigned, in the stages of one pipeline."""
    blocks = [Location.of(variable) for stage in stages for variable in uniform_blocks(stage.module)]
    rivals = [rival for stage in stages for rival in _rival_entry_points(stage)] if assignments else []
    values: dict[tuple[object, ...], KnownValue] = {}
    unknown: Unknown = ()
    for assignment in assignments:
        try:
            for value in _values(assignment, blocks, rivals):
                if values.setdefault((value.place, value.element, value.offset), value).data != value.data:
                    raise ValueError(f"{value.name} is given two values")
        except _NotThere as error:
            unknown += ((assignment, str(error)),)
        except ValueError as error:
            raise PredrawError(printable(f"{assignment}: {error}")) from None
    return list(values.values()), unknown


def name_of(location: Location) -> str:
    """What `--assume` calls a word: its name in the source, or its place if that is missing or means more."""
    part = Location.of(location.variable)
    name = location.variable.name
    for index in location.path:
        name += _step(part.type, index)
        part = part.child(index)
    name = name.removeprefix(".")
    if _PLAIN_NAME.fullmatch(name) and location in _named(name, [Location.of(location.variable)]):
        return name
    return place_name(location)


def place_name(location: Location) -> str:
    place, element = location.buffer
    buffer = "push" if place is None else f"{place[0]}:{place[1]}" + f"[{element}]" * bool(element)
    return f"{buffer}+{location.placed.offset}"


def unambiguous_name(word: Location, module: Module) -> str:
    name, blocks = name_of(word), list(map(Location.of, uniform_blocks(module)))
    return name if len({_address(found) for found in _named(name, blocks)}) == 1 else place_name(word)


def _rival_entry_points(stage: Context) -> list[_Rival]:
    """Those that a promise would reach, unless there is just one pipeline that they can make."""
    module, models = stage.module, [entry.model for entry in stage.module.entry_points]
    is_one_pipeline = len(set(models)) == len(models) and (ExecutionModel.GLCompute not in models or len(models) == 1)
    if is_one_pipeline or stage.settings.is_on("guard"):
        return []
    rivals = []
    for entry in filter(stage.is_picked, module.entry_points):
        functions = set(reached_functions(module, entry.function))
        used = [
            Location.of(variable)
            for variable in uniform_blocks(module)
            if any(user.block is not NO_BLOCK and user.block.function in functions for user in variable.users)
        ]
        rivals.append(_Rival(entry.name, used))
    return rivals


def _refuse_other_meanings(name: str, member: Location, rivals: Sequence[_Rival]) -> None:
    """Each kernel can have a block of its own at one place, and a promise about one says nothing of the others."""
    start, end = member.placed.offset, member.placed.end
    for rival in [rival for rival in rivals if not _named(name, rival.blocks)]:
        for block in rival.blocks:
            buffer = block if block.type.op == Op.TypeStruct else block.child(member.buffer[1])
            there = _words_from(buffer, start & ~7) if buffer.buffer == member.buffer else ()
            if (word := next((word for word in there if word.placed.end > start), None)) and word.placed.offset < end:
                raise ValueError(
                    f"at {place_name(word)} the entry point {rival.name!r:.60} has {name_of(word)} instead; "
                    "pick the right one with --entry, or add --guard"
                )


def _values(assignment: Assignment, blocks: list[Location], rivals: Sequence[_Rival]) -> Iterator[KnownValue]:
    numbers = split_numbers(assignment.value)
    if place := _PLACE.fullmatch(assignment.name):
        words = _words_at(place, len(numbers), blocks)
    else:
        member = _member(assignment.name, blocks)
        _refuse_other_meanings(assignment.name, member, rivals)
        words = list(islice(member.words(), _MAX_LISTED + len(numbers)))
    if len(words) != len(numbers):
        raise ValueError(f"{assignment.name} holds {counted(len(words), 'number')}, not {len(numbers)}")
    for word, number in zip(words, numbers, strict=True):
        try:
            yield word.holding(parse_bits(number, word.type), name=name_of(word))
        except ValueError as error:
            raise ValueError(f"{name_of(word)} {error}") from None


def _address(location: Location) -> tuple[object, ...]:
    return location.buffer, location.placed.offset


def _member(name: str, blocks: list[Location]) -> Location:
    found = list({_address(location): location for location in _named(name, blocks)}.values())
    if len(found) > 1:
        raise ValueError(f"{name} could be {' or '.join(f'{name_of(one)} at {place_name(one)}' for one in found)}")
    if found:
        return found[0]
    names = list(dict.fromkeys(islice((member for block in blocks for member in _member_names(block)), _MAX_LISTED)))
    by_last_part = [
        known for known in names if difflib.get_close_matches(name.rpartition(".")[2], known.split(".")[-1:])
    ]
    if near := list(dict.fromkeys(difflib.get_close_matches(name, names, 5) + by_last_part))[:5]:
        hint = f"did you mean {', '.join(near)}?"
    elif names:
        hint = f"there are {', '.join(names[:12])}{', ...' * (len(names) > 12)}"
    else:
        hint = "it has no names, so give a place, such as 0:1+16 or push+8" if blocks else "the shader has neither"
    raise _NotThere(f"no uniform block or push constant has a member {name!r:.60}; {hint}")


def _named(name: str, blocks: list[Location]) -> list[Location]:
    """A name may start with the block's instance or type, or else with a member."""
    if not _NAME.fullmatch(name):
        return []
    steps = [int(index) if index else part for part, index in re.findall(r"([^.[\]]+)|\[([0-9]+)\]", name)]
    qualified = [found for block in blocks if steps[0] in _block_names(block) for found in _follow(block, steps[1:])]
    anonymous = [found for block in blocks if not block.variable.name for found in _follow(block, steps)]
    return qualified + anonymous or [found for block in blocks for found in _follow(block, steps)]


def _block_names(block: Location) -> set[str]:
    type = block.type if block.type.op == Op.TypeStruct else block.type.element
    # DXC and Slang decorate the names of their blocks' types.
    plain = re.sub(r"^type\.(ConstantBuffer\.|PushConstant\.)?|_std(140|430)$", "", type.name)
    return {block.variable.name, type.name, plain}


def _follow(location: Location, steps: Sequence[str | int]) -> list[Location]:
    """The part that these members and indices lead to, if there is one."""
    for step in steps:
        while (index := _index(location, step)) is None:
            # Front ends wrap blocks, arrays and matrices in structures and arrays of one, which the source lacks.
            if location.placed.length != 1:
                return []
            location = location.child(0)
        location = location.child(index)
    return [location]


def _index(location: Location, step: str | int) -> int | None:
    type = location.type
    if type.op == Op.TypeStruct:
        return next((index for index in range(len(type.members)) if type.member_name(index) == step), None)
    if isinstance(step, str):
        if type.op != Op.TypeVector or len(step) > 1:
            return None
        step = max(letters.find(step) for letters in _COMPONENTS)
    return step if step >= 0 and location.has_child(step) else None


def _step(type: Type, index: int) -> str:
    if type.op == Op.TypeStruct:
        return f".{name}" if (name := type.member_name(index)) else "" if len(type.members) == 1 else "?"
    return f".{_COMPONENTS[0][index]}" if type.op == Op.TypeVector and index < 4 else f"[{index}]"


def _member_names(location: Location) -> Iterator[str]:
    """Each member, with the first element standing for an array."""
    if location.type.op in (Op.TypeStruct, Op.TypeArray):
        for child in location.children() if location.type.op == Op.TypeStruct else [location.child(0)]:
            yield from _member_names(child)
    elif "+" not in (name := name_of(location)):
        yield name


def _words_at(place: re.Match[str], count: int, blocks: list[Location]) -> list[Location]:
    """The word at a place, and those that follow it in its block."""
    binding = None if place[1] is None else (int(place[1]), int(place[2]))
    element, offset = int(place[3] or 0), int(place[4], 16 if "x" in place[4].lower() else 10)
    buffers = [block if block.type.op == Op.TypeStruct else block.child(element) for block in blocks]
    pairs = zip(blocks, buffers, strict=True)
    there = [buffer for block, buffer in pairs if buffer.buffer == (binding, element) and block.has_child(element)]
    if not there:
        places = dict.fromkeys(place_name(block).removesuffix("+0") for block in blocks)
        raise _NotThere(f"no uniform block is there; the shader has {', '.join(places) or 'none'}")
    for buffer in there:
        words = list(islice(_words_from(buffer, offset), count))
        if words and words[0].placed.offset == offset:
            return words
    near = [word for start in (offset - 16, offset) for word in islice(_words_from(there[0], start), 4)]
    hint = ", ".join(dict.fromkeys(f"{word.placed.offset} ({name_of(word)})" for word in near))
    raise ValueError(
        f"no number starts at offset {offset}; " + (f"some do at {hint}" if hint else "the block is shorter")
    )


def _words_from(location: Location, offset: int) -> Iterator[Location]:
    """The words at or after an offset, in the order of their places."""
    placed, op = location.placed, location.type.op
    if op in (Op.TypeArray, Op.TypeRuntimeArray) and placed.stride:
        first = max(offset - placed.offset, 0) // placed.stride
        for index in takewhile(location.has_child, range(first, first + _MAX_LISTED)):
            yield from _words_from(location.child(index), offset)
    elif op == Op.TypeStruct:
        members = sorted(location.children(), key=_offset)
        for member, following in zip_longest(members, members[1:]):
            if following is None or _offset(following) > offset:
                yield from _words_from(member, offset)
    else:
        words = islice(location.words(), _MAX_LISTED)
        yield from sorted((word for word in words if _offset(word) >= offset), key=_offset)


def _offset(location: Location) -> int:
    return location.placed.offset
