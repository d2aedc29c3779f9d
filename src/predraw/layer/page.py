"""Time by pipeline, before and after, as one HTML page that loads nothing and has no script."""

import html
from collections.abc import Sequence
from importlib import resources

from predraw.layer.capture_format import short_id
from predraw.layer.run_report import PipelineReport
from predraw.support.paired import Ratio
from predraw.support.text import counted, printable

_STYLE = """
.bars { width: 28%; min-width: 160px; }
.bars div { height: 9px; min-width: 1px; margin: 2px 0; border-radius: 2px; background: currentColor; }
.before { color: var(--faint); opacity: 0.45; }
td small { display: block; }
th { cursor: auto; }
.name { min-width: 0; white-space: nowrap; }
.prose { width: 26%; min-width: 200px; }
th:nth-child(3), th:last-child { text-align: left; }
"""


def render_page(device: str, pipelines: Sequence[PipelineReport], frame: Ratio | None) -> str:
    style = resources.files("predraw.report").joinpath("page.css").read_text("utf-8") + _STYLE
    is_timed = any(pipeline.share is not None for pipeline in pipelines)
    measure = "Time" if is_timed else "Draws"
    bars = [_bar_lengths(pipeline) for pipeline in pipelines]
    longest = max((length for lengths in bars for length in lengths), default=0) or 1
    rows = "\n".join(
        _row(pipeline, [length / longest for length in lengths])
        for pipeline, lengths in zip(pipelines, bars, strict=True)
    )
    titles = ["Pipeline", "Share", "Before, and after" if is_timed else "Draws", "Change in time", "Swapped", "Notes"]
    method = (
        "Times are the device's, for originals and variants in turns. Ranges are 95% confidence intervals."
        if frame
        else "Nothing was compared. <code>predraw run --compare</code> times a plan's variants against the originals."
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{measure} by pipeline</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<h1>{measure} by pipeline</h1>
<p class="note">On {_text(device or "no device")}. {method}</p>
<div class="cards">{_cards(pipelines, frame)}</div>
<h2>Pipelines</h2>
<div class="scroll"><table>
<thead><tr>{"".join(f'<th scope="col">{title}</th>' for title in titles)}</tr></thead>
<tbody>{rows}</tbody>
</table></div>
</body>
</html>
"""


def _cards(pipelines: Sequence[PipelineReport], frame: Ratio | None) -> str:
    draws, swapped = sum(pipeline.draws for pipeline in pipelines), sum(pipeline.swapped for pipeline in pipelines)
    cards = [f"Draws swapped<b>{swapped:,}</b><small>of {draws:,}</small>"]
    if frame:
        faster = sum(_state(pipeline) == "helped" and not pipeline.left_alone for pipeline in pipelines)
        state = "helped" if frame.is_gain else "hurt" if frame.is_loss else "same"
        cards[:0] = [
            f'Whole frame, with its preambles<b class="{state}">{frame.mean - 1:+.1%}</b>{_interval(frame)}',
            f"Faster<b>{faster}</b><small>of {counted(len(pipelines), 'pipeline')}</small>",
        ]
    return "".join(f'<div class="card">{card}</div>' for card in cards)


def _bar_lengths(pipeline: PipelineReport) -> list[float]:
    if pipeline.share is None:
        return [pipeline.draws]
    return [pipeline.share, pipeline.share * (pipeline.ratio.mean if pipeline.ratio and pipeline.swapped else 1)]


def _row(pipeline: PipelineReport, lengths: Sequence[float]) -> str:
    state, ratio = _state(pipeline), pipeline.ratio if pipeline.swapped else None
    bars = (
        f'<div class="{kind}" style="width:{length:.1%}"></div>'
        for kind, length in zip(("before", state), lengths, strict=False)
    )
    return (
        f'<tr><td class="name">{_text(short_id(pipeline.id))}<small>{_text(", ".join(pipeline.stages))}</small></td>'
        f"<td>{'' if pipeline.share is None else f'{pipeline.share:.1%}'}</td>"
        f'<td class="bars">{"".join(bars)}</td>'
        f'<td class="{state}">{f"{ratio.mean - 1:+.1%}{_interval(ratio)}" if ratio else ""}</td>'
        f"<td>{pipeline.swapped:,}<small>of {pipeline.draws:,}</small></td>"
        f'<td class="prose">{_notes(pipeline)}</td></tr>'
    )


def _notes(pipeline: PipelineReport) -> str:
    details = [pipeline.left_alone] if pipeline.left_alone else []
    details += (f"guard {guard.variant} held in {guard.held:,} of {guard.checked:,}" for guard in pipeline.guards)
    explained = ("left-alone", "did-not-pay")
    details += (f"{reason}: {draws:,}" for reason, draws in pipeline.not_swapped.items() if reason not in explained)
    return _text(", ".join(pipeline.passes)) + "".join(f"<small>{_text(detail)}</small>" for detail in details)


def _state(pipeline: PipelineReport) -> str:
    if not (pipeline.swapped and pipeline.ratio):
        return "same"
    return "helped" if pipeline.ratio.is_gain else "hurt" if pipeline.ratio.is_loss else "same"


def _interval(ratio: Ratio) -> str:
    return f"<small>{ratio.low - 1:+.1%} to {ratio.high - 1:+.1%}</small>"


def _text(text: str) -> str:
    return html.escape(printable(text))
