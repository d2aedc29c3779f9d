"""Prints findings as a compiler does. The first line of each has the form that editors know from GCC."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from predraw.advice.findings import Finding, amount, percent, shortened
from predraw.support.text import counted, printable

_WIDTH = 120
_MARGIN = 24
"""Of a line that is too long to show, at least so much stays on each side of the expression."""
_MAX_ROWS = 4
_MAX_SHADERS_NAMED = 3
_BOLD, _WARNING, _GUTTER, _CURE = "1", "1;33", "1;34", "1;32"
_Paint = Callable[[str, str], str]


class Summary(NamedTuple):
    shaders: int
    small: Sequence[float]
    known: int
    is_timed: bool


def to_text(findings: Sequence[Finding], summary: Summary, *, is_concise: bool, is_colored: bool) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if is_colored else text

    lines = []
    for finding in findings:
        place = finding.file + f":{finding.line}:{finding.column or 1}" * bool(finding.line)
        words = headline(finding, is_timed=summary.is_timed) + f"; {finding.cure}" * is_concise
        start = f"{paint(_BOLD, printable(place))}: {paint(_WARNING, 'warning')}:"
        lines.append(f"{start} {paint(_BOLD, printable(words))} [{finding.kind}]")
        if not is_concise:
            lines += (*_details(finding, paint), "")
    return "\n".join([*lines, _summary(findings, summary)])


def headline(finding: Finding, *, is_timed: bool) -> str:
    shaders = f"{len(finding.shaders)} shaders" * (len(finding.shaders) > 1)
    if is_timed:
        gain = f"{percent(finding.saving / 100)} of the captured time{f', in {shaders}' * bool(shaders)}"
    else:
        gain = f"up to {percent(finding.share)} of {shaders}" if shaders else f"{percent(finding.share)} of the shader"
    return f"{finding.sentence} ({gain})"


def _details(finding: Finding, paint: _Paint) -> Iterator[str]:
    gutter = " " * (len(str(finding.end_line or "")) + 1)
    if finding.line and finding.excerpt:
        yield paint(_GUTTER, f"{gutter} |")
        for number, text, start, end in _rows(finding, finding.line):
            yield f"{paint(_GUTTER, f'{number:>{len(gutter)}} |')} {text}"
            if end > start:
                yield f"{paint(_GUTTER, f'{gutter} |')} {' ' * start}{paint(_WARNING, '^' * (end - start))}"
    cost = f"about {amount(finding.cost)} of the shader's {amount(finding.shader_cost)} operations"
    remarks = [("cost", "; ".join([cost, *finding.notes]), _BOLD), ("cure", finding.cure, _CURE)]
    if finding.blocked:
        remarks.append(("blocked", finding.blocked, _WARNING))
    if finding.shaders != (finding.file,):
        more = len(finding.shaders) - _MAX_SHADERS_NAMED
        remarks.append(
            ("in", ", ".join(finding.shaders[:_MAX_SHADERS_NAMED]) + f" and {more} more" * (more > 0), _BOLD)
        )
    for name, text, style in remarks:
        yield f"{gutter} {paint(_GUTTER, '=')} {paint(style, name)}: {printable(text)}"


def _rows(finding: Finding, first_line: int) -> Iterator[tuple[str, str, int, int]]:
    """Each line's number, what is shown of it, and the part of that to mark."""
    last = len(finding.excerpt) - 1
    for at, line in enumerate(finding.excerpt):
        if last >= _MAX_ROWS and _MAX_ROWS - 2 <= at < last:
            if at == last - 1:
                yield "", "...", 0, 0
            continue
        start = (finding.column or 1) - 1 if at == 0 else len(line) - len(line.lstrip())
        end = (finding.end_column or 1) - 1 if at == last else len(line.rstrip())
        before, marked, after = (
            printable(part.replace("\t", "    ")) for part in (line[:start], line[start:end], line[end:])
        )
        if len(before + marked + after.rstrip()) > _WIDTH:
            marked = shortened(marked, _WIDTH)
            room = max(_WIDTH - len(marked) - _MARGIN, _MARGIN)
            before = before if len(before) <= room else f"...{before[-room:]}"
            after = after if len(after) <= _MARGIN else f"{after[:_MARGIN]}..."
        yield str(first_line + at), (before + marked + after).rstrip(), len(before), len(before + marked)


def _summary(findings: Sequence[Finding], summary: Summary) -> str:
    noun = "new finding" if summary.known else "finding"
    text = f"{counted(len(findings), noun) if findings else f'No {noun}s'} in {counted(summary.shaders, 'shader')}"
    text += f", and {summary.known} in the baseline." if summary.known else "."
    if summary.small:
        if summary.is_timed:
            gain = f"{percent(sum(summary.small))} of the captured time"
        else:
            gain = percent(sum(summary.small) / summary.shaders) + " of a shader on average" * (summary.shaders > 1)
        text += f" {counted(len(summary.small), 'small one')} would save {gain}: see --min-share."
    return text
