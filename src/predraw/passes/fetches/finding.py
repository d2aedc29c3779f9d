"""Finds the fetches that all lanes make alike, and sorts them into chunks that one fetch can serve."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from predraw.analysis.convergence import Convergence, is_read_only
from predraw.analysis.memory import is_constant_buffer, path_of, root_of
from predraw.passes.fetches.coordinates import Sum, as_sum
from predraw.semantics import PURE, REMOVABLE
from predraw.spirv import DEBUG_BASE, Dim, ImageOperands, Instruction, Op, StorageClass, to_signed
from predraw.spirv.ir import BRANCHES, MERGES
from predraw.support.graphs import reachable

FETCHES = (Op.ImageFetch, Op.ImageRead)
_PLAIN_OPERANDS = (
    ImageOperands.Lod | ImageOperands.ConstOffset | ImageOperands.Sample | ImageOperands.SignExtend
    | ImageOperands.ZeroExtend | ImageOperands.Nontemporal
)  # fmt: skip
_PER_PIXEL = (Dim.SubpassData, Dim.TileImageDataEXT)
_NEVER_WRITES = REMOVABLE | BRANCHES | MERGES
_NEVER_AN_IMAGE = (StorageClass.Function, StorageClass.Private, StorageClass.Output, StorageClass.Workgroup)

Coordinate = tuple[Sum, ...]


class Fetch(NamedTuple):
    instruction: Instruction
    coordinate: Coordinate
    """With any constant offset added in."""
    mask: int
    operands: tuple[Instruction, ...]
    """The image operands, without that offset."""


@dataclass
class Chunk:
    """Fetches from one image that always run together. The combined fetch stands where the first does."""

    fetches: list[Fetch]
    coordinates: dict[Coordinate, None]
    early: dict[Instruction, None]
    """What must move before the first fetch for all the coordinates to be known there, operands first."""
    shared_additions: int = 0
    """How many coordinates take no addition of their own, as in a window, whose rows share their columns' sums."""

    def lanes(self) -> list[Coordinate]:
        """Each lane's coordinate, row by row, so that a window read in any order shows as a grid."""
        return sorted(self.coordinates, key=lambda sums: [to_signed(total.offset, 32) for total in reversed(sums)])


def obstacle(fetch: Instruction, convergence: Convergence) -> str:
    """Why this fetch cannot come from another lane. Empty if it can."""
    image, coordinate = fetch.args[:2]
    if not convergence.is_uniform(coordinate):
        return "its coordinate may differ between lanes"
    if not all(map(convergence.is_uniform, fetch.args)):
        return "its image, level or sample may differ between lanes"
    if image.type.literals[0] in _PER_PIXEL:
        return "it reads the lane's own pixel"
    if (fetch.literals and fetch.literals[0] & ~_PLAIN_OPERANDS) or fetch.type.width != 32:
        return "it is not a plain read of 32-bit components"
    if any(operand.type.width != 32 for operand in fetch.args[1:]):
        return "its coordinate is not made of 32-bit integers"
    variable = _descriptor(image)[0]
    if fetch.op == Op.ImageRead and not (variable.op == Op.Variable and is_read_only(variable)):
        return "its storage image may be written"
    if not convergence.is_converged(fetch.block):
        return "some lanes may have branched away or left"
    return ""


def find_chunks(convergence: Convergence, width: int, *, can_branch_anywhere: bool, move_floats: bool) -> list[Chunk]:
    """The chunks of 2 to `width` different texels, in the order of their first fetches."""
    order, leaders = convergence.structure.order, convergence.leaders()
    position = {value: at for at, value in enumerate(value for block in order for value in block)}
    chunks: list[Chunk] = []
    filling: dict[tuple[object, ...], Chunk] = {}
    writes = 0
    for value in position:
        if value.op not in FETCHES:
            writes += _may_write_an_image(value)
            continue
        # A loop's header has no room for the guard's branch.
        if obstacle(value, convergence) or (value.block.continue_target is not None and not can_branch_anywhere):
            continue
        fetch = _read(value)
        decorations = tuple((entry.kind, entry.literals) for entry in value.decorations)
        key = (
            leaders[value.block], _descriptor(value.args[0]), value.op, value.type, decorations, fetch.mask,
            fetch.operands, len(fetch.coordinate), writes if value.op == Op.ImageRead else 0,
        )  # fmt: skip
        chunk, early = filling.get(key), None
        if chunk is not None and (len(chunk.coordinates) < width or fetch.coordinate in chunk.coordinates):
            early = _needed_early(fetch, position, position[chunk.fetches[0].instruction], move_floats)
        if chunk is None or early is None:
            chunk = filling[key] = Chunk([], {}, {})
            chunks.append(chunk)
        chunk.fetches.append(fetch)
        chunk.coordinates[fetch.coordinate] = None
        chunk.early.update(dict.fromkeys(early or ()))
    uses = Counter(total for chunk in chunks for sums in chunk.coordinates for total in sums)
    for chunk in chunks:
        chunk.shared_additions = sum(
            not any(total.terms and uses[total] == 1 for total in sums) for sums in chunk.coordinates
        )
    return [chunk for chunk in chunks if len(chunk.coordinates) > 1]


def variable_of(fetch: Instruction) -> Instruction:
    return _descriptor(fetch.args[0])[0]


def _descriptor(image: Instruction) -> tuple[Instruction, ...]:
    """An image's variable and array indices, since each fetch usually loads the image anew."""
    while image.op in (Op.Image, Op.SampledImage, Op.CopyObject):
        image = image.args[0]
    return (root_of(image.args[0]), *path_of(image.args[0])) if image.op == Op.Load else (image,)


def _read(fetch: Instruction) -> Fetch:
    _, coordinate, *operands = fetch.args
    mask = fetch.literals[0] if fetch.literals else 0
    sums = [as_sum(coordinate, at) for at in range(coordinate.type.components)]
    if mask & ImageOperands.ConstOffset:
        offset = operands.pop(bool(mask & ImageOperands.Lod))
        for at in range(offset.type.components):
            sums[at] = sums[at].plus(as_sum(offset, at))
    return Fetch(fetch, tuple(sums), mask & ~ImageOperands.ConstOffset, tuple(operands))


def _may_write_an_image(value: Instruction) -> bool:
    """`NonWritable` speaks for one binding. Its memory may be written through another, or before a barrier."""
    if value.op == Op.Store:
        return value.args[0].type.storage_class not in _NEVER_AN_IMAGE
    return value.op not in _NEVER_WRITES and value.op < DEBUG_BASE


def _needed_early(
    fetch: Fetch, position: dict[Instruction, int], place: int, move_floats: bool
) -> list[Instruction] | None:
    """What must move up to `place`, or None if something cannot.

    Nothing is speculated: the fetch always runs after `place`, and what it uses always runs before it.
    """

    def later(values: Iterable[Instruction]) -> list[Instruction]:
        return [value for value in values if position.get(value, -1) >= place]

    terms = (value for total in fetch.coordinate for value, _ in total.terms)
    found = reachable(later(terms), lambda value: later(value.args) if _can_move(value, move_floats) else ())
    return sorted(found, key=position.__getitem__) if all(_can_move(value, move_floats) for value in found) else None


def _can_move(value: Instruction, move_floats: bool) -> bool:
    if value.op == Op.Load:
        root = root_of(value.args[0])
        return is_constant_buffer(root) or root.type.storage_class == StorageClass.Input
    return value.op in PURE and (move_floats or not value.type.is_float)
