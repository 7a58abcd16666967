"""The listed workloads' ratios as an SVG bar chart, with a panel for each group."""

import math
from dataclasses import dataclass
from html import escape

from .figures import format_ratio
from .targets import Results, Targets

MARGIN, HEADING, PANEL_WIDTH, PANEL_GAP = 24, 76, 420, 22
LABEL_WIDTH, VALUE_WIDTH, ROW, BAR = 128, 64, 18, 12
STYLE = """
text { font: 12px system-ui, Helvetica, Arial, sans-serif; fill: #24292f }
.title { font-size: 18px; font-weight: 600 } .group { font-size: 14px; font-weight: 600 }
.note { fill: #57606a } .label { text-anchor: end }
.faster { fill: #2b7bba } .slower { fill: #c8553d } .par { stroke: #24292f }
"""


@dataclass(frozen=True)
class Panel:
    title: str
    bars: list[tuple[str, float]]

    @property
    def height(self) -> int:
        return ROW * (len(self.bars) + 1) + PANEL_GAP


def text(x: float, y: float, style: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(words)}</text>'


def document(title: str, width: int, height: int, shapes: list[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        f"<title>{escape(title)}</title>", f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>', *shapes, "</svg>", ""])


def _panels(results: Results, targets: Targets) -> list[Panel]:
    panels = []
    references = {r.workload.group: r.workload.reference for r in results.values()}
    for group, reference in references.items():
        bars = [(name.partition("/")[2] + " ?" * results[name].is_unsure, ratio)
                for name in targets.listed(group)
                if name in results and (ratio := results[name].ratio()) is not None]
        mean = targets.group_mean(group, results)
        title = group if mean is None else f"{group}: {format_ratio(mean)} {reference}"
        if bars and group in targets.least_means():
            panels.append(Panel(title, bars))
    return panels


def _draw(panel: Panel, left: int, top: int, scale: float) -> list[str]:
    zero = left + LABEL_WIDTH
    shapes = [text(left, top + BAR, "group", panel.title)]
    for row, (name, ratio) in enumerate(panel.bars, start=1):
        y = top + row * ROW + 3
        shapes += [
            text(zero - 8, y + BAR - 2, "label", name),
            f'<rect x="{zero}" y="{y}" width="{ratio * scale:.1f}" height="{BAR}" '
            f'class="{"faster" if ratio >= 1 else "slower"}"/>',
            text(zero + max(ratio, 1) * scale + 6, y + BAR - 2, "note", format_ratio(ratio))]
    shapes.append(
        f'<path d="M{zero + scale:.1f} {top + ROW} v{ROW * len(panel.bars)}" class="par"/>')
    return shapes


def svg(results: Results, targets: Targets) -> str:
    panels = _panels(results, targets)
    longest = math.ceil(max((ratio for panel in panels for _, ratio in panel.bars), default=1))
    scale = (PANEL_WIDTH - LABEL_WIDTH - VALUE_WIDTH) / longest

    overall = targets.overall_mean(results)
    title = "Eventail's speed" + (f": {format_ratio(overall)} libevent overall" if overall else "")
    shapes = [text(MARGIN, 34, "title", title),
              text(MARGIN, 54, "note", "The other library's CPU time over Eventail's. Longer is "
                   "faster; the line marks equal speed. Headings give geometric means.")]

    # The panels fill the left column to about half of their height, then the right.
    half = sum(panel.height for panel in panels) / 2
    heights, column = [0, 0], 0
    for panel in panels:
        if heights[0] > 0 and heights[0] + panel.height / 2 > half:
            column = 1
        shapes += _draw(panel, MARGIN + column * PANEL_WIDTH, HEADING + heights[column], scale)
        heights[column] += panel.height

    return document(title, 2 * (MARGIN + PANEL_WIDTH), HEADING + max(heights), shapes)
