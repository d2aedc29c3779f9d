"""Replaces a value without losing what its decorations say, and without moving them onto another value."""

from predraw.spirv import Decoration, Instruction, Op

# These only loosen or tighten how the decorated instruction computes, so they can vanish along with it.
ARITHMETIC_DECORATIONS = frozenset(
    {
        Decoration.RelaxedPrecision,
        Decoration.NoContraction,
        Decoration.NoSignedWrap,
        Decoration.NoUnsignedWrap,
        Decoration.FPFastMathMode,
    }
)
# A variable that holds a buffer address has one of these. Without the variable, the address may alias any other.
ALIASING_DECORATIONS = frozenset({Decoration.AliasedPointer, Decoration.RestrictPointer})
_DISPOSABLE = ARITHMETIC_DECORATIONS | ALIASING_DECORATIONS


def is_plain(value: Instruction) -> bool:
    """Whether a value has no decoration that its users depend on, such as `NonUniform`."""
    return not value.decorations or all(entry.kind in _DISPOSABLE for entry in value.decorations)


def forward(old: Instruction, new: Instruction) -> None:
    """Give the users of `old` the value of `new`. If `old` is not plain, it stays as a decorated copy."""
    if is_plain(old):
        old.replace(new)
    else:
        old.rewrite(Op.CopyObject, [new])
