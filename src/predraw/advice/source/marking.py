"""Finds, among the expressions of a statement, the one that is most like a rebuilt expression.

This needs no grammar, so it serves GLSL, HLSL, Slang and WGSL alike, and a macro only makes a match a little worse.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from predraw.advice.source.spelling import PRECEDENCE

_TOKEN = re.compile(
    r"(?:\d|\.\d)(?:[eE][+-]\d|[\w.])*|\w+(?:<[fiu](?:16|32)>)?|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
_MAX_TOKENS = 600
_LEAST_LIKENESS = 0.5
_SAME_ROOT = 0.25
"""What it adds to a likeness, which is otherwise from 0 to 1, that the outermost operations are the same."""
_CLOSERS = {")": "(", "]": "["}
_PUNCTUATION = frozenset("()],.:")
_KEYWORDS = frozenset({"return", "if", "else", "for", "while", "switch", "case"})
_SYNONYMS = {
    "mul": "*", "lerp": "mix", "frac": "fract", "saturate": "clamp", "rsqrt": "inversesqrt", "fmod": "mod",
    "atan2": "atan", "mad": "fma", "sample": "texture", "texturesample": "texture", "samplelevel": "texturelod",
    "load": "texelfetch", "textureload": "texelfetch", "texturedimensions": "texturesize", "select": "?",
    "f32": "float", "i32": "int", "u32": "uint",
}  # fmt: skip
_VECTOR = re.compile(r"(?:float|half|u?int|bool|[iubdf]?(?:16|64)?(?:vec|mat))([234])(?:x[234])?[fiuh]?")
_SWIZZLE = str.maketrans("rgbastpq", "xyzwxyzw")


class _Expression(NamedTuple):
    first: int
    last: int
    """Both count tokens."""
    root: str


def find_expression(code: str, rebuilt: str, line: range) -> tuple[int, int] | None:
    """Where it starts and ends in `code`, which has no comments. It must have a part in the offsets of `line`."""
    tokens, wanted = list(_TOKEN.finditer(code)), _TOKEN.findall(rebuilt)
    if len(tokens) > _MAX_TOKENS:
        return None
    texts = [token[0] for token in tokens]
    words, whole = _words(texts), max(_expressions(wanted), key=lambda found: found.last - found.first, default=None)
    # A word that the statement lacks, such as one from a macro, tells none of its expressions from another.
    present = set(words)
    sought = Counter(word for word in _words(wanted) if word and word in present)

    def likeness(candidate: _Expression) -> float:
        own = Counter(filter(None, words[candidate.first : candidate.last + 1]))
        shared = 2 * (own & sought).total() / max(own.total() + sought.total(), 1)
        return shared + _SAME_ROOT * (whole is not None and candidate.root == whole.root)

    candidates = [
        found
        for found in _expressions(texts)
        if tokens[found.first].start() < line.stop and line.start < tokens[found.last].end()
    ]
    best = max(candidates, key=likeness, default=None)
    if best is None or likeness(best) <= _LEAST_LIKENESS:
        return None
    return tokens[best.first].start(), tokens[best.last].end()


def _words(tokens: list[str]) -> list[str]:
    """Each token in a spelling that is the same in all languages. Punctuation gives an empty one."""
    return [_word(token, previous == ".") for token, previous in zip(tokens, ["", *tokens], strict=False)]


def _word(token: str, is_member: bool = False) -> str:
    token = re.sub(r"(?<=\w)<.*", "", token.lower())
    if token in _PUNCTUATION:
        return ""
    if number := re.fullmatch(r"0x([0-9a-f]{1,16})[ul]*|((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[ulfh]*", token):
        return f"{float(number[2] or int(number[1], 16)):.4g}"
    if is_member and re.fullmatch("[rgba]{1,4}|[stpq]{1,4}", token):
        return token.translate(_SWIZZLE)
    if vector := _VECTOR.fullmatch(token):
        return f"vec{vector[1]}"
    return token[:-1] if _is_update(token) else _SYNONYMS.get(token, token)


def _is_update(token: str) -> bool:
    return token not in PRECEDENCE and token.endswith("=") and token[:-1] in PRECEDENCE


def _is_name(token: str) -> bool:
    return (token[0].isalnum() or token[0] == "_" or token[-1].isalnum()) and token not in _KEYWORDS


def _expressions(tokens: list[str]) -> Iterator[_Expression]:
    partners = _bracket_partners(tokens)
    for at, token in enumerate(tokens):
        previous = tokens[at - 1] if at else ";"
        follows_value = previous in _CLOSERS or _is_name(previous)
        if token in ("-", "!", "~") and not follows_value:
            yield _Expression(at, _reach(tokens, partners, at, 1, max(PRECEDENCE.values()) + 1), token)
        elif (token in PRECEDENCE and token != ":") or _is_update(token):
            level = PRECEDENCE.get(token, 0)
            first = _reach(tokens, partners, at, -1, max(level, 2))
            yield _Expression(first, _reach(tokens, partners, at, 1, level + (token != "?")), _word(token))
        elif _is_name(token) and tokens[at + 1 : at + 2] != ["("]:
            yield _Expression(_chain_start(tokens, partners, at), at, "." if previous == "." else "")
        elif token in _CLOSERS and partners.get(at) and (first := _chain_start(tokens, partners, at)) < partners[at]:
            root = "[" if token == "]" else _word(tokens[partners[at] - 1])
            yield _Expression(first, at, root)
            if first >= 3 and partners.get(first - 1) == first - 3:
                # A cast, as in `(float3x3)mul(a, b)`.
                yield _Expression(first - 3, at, _word(tokens[first - 2]))


def _bracket_partners(tokens: list[str]) -> dict[int, int]:
    partners: dict[int, int] = {}
    unclosed: list[int] = []
    for at, token in enumerate(tokens):
        if token in _CLOSERS.values():
            unclosed.append(at)
        elif token in _CLOSERS and unclosed:
            partners[at] = unclosed.pop()
            partners[partners[at]] = at
    return partners


def _reach(tokens: list[str], partners: dict[int, int], start: int, step: int, least: int) -> int:
    """The far end of an operand, which runs on over brackets and over operators of at least this precedence."""
    end = start
    while 0 <= (at := end + step) < len(tokens):
        token = tokens[at]
        if at in partners and (partners[at] - at) * step > 0:
            if step < 0 and partners[at] and tokens[partners[at] - 1] in _KEYWORDS - {"return"}:
                break
            at = partners[at]
        elif token in PRECEDENCE:
            is_sign = token in "+-" and not (at and (tokens[at - 1] in _CLOSERS or _is_name(tokens[at - 1])))
            if PRECEDENCE[token] < least and not is_sign:
                break
        elif not _is_name(token) and token not in (".", "!", "~", "++", "--"):
            break
        end = at
    return end


def _chain_start(tokens: list[str], partners: dict[int, int], at: int) -> int:
    """Where a run of members, indices and calls begins, given its last token."""
    while True:
        if tokens[at] in _CLOSERS:
            at = partners.get(at, at)
            if not at or not (_is_name(tokens[at - 1]) or (tokens[at] == "[" and tokens[at - 1] in _CLOSERS)):
                return at
            at -= 1
        elif at >= 2 and tokens[at - 1] == ".":
            at -= 2
        else:
            return at
