"""Draws the headline ratios as an SVG bar chart on a logarithmic axis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from html import escape

from .runs import ReportError, Run
from .tables import times
from .targets import Comparison, Headline, Targets, compare

# Mid tones on a transparent ground read well on light and dark pages alike. An image cannot
# learn the theme of the page that shows it.
TEXT, FASTER, SLOWER = "#768390", "#2f81d6", "#d9730d"

WIDTH, TOP, ROW_HEIGHT = 820, 78, 26
BASELINE_X, PLOT_LEFT, PLOT_RIGHT = 250, 460, 780


@dataclass(frozen=True)
class Axis:
    """Spans whole powers of two."""

    low: int
    high: int

    def x(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.low) / (self.high - self.low)
        return round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT), 1)

    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low) / 8)
        return [2.0**power for power in range(self.low, self.high + 1) if power % step == 0]


def draw_chart(runs: list[Run], targets: Targets) -> str:
    compared = [(headline, compare(runs, headline.pair)) for headline in targets.headlines]
    bars = [(headline, comparison) for headline, comparison in compared if comparison.measured]
    if not bars:
        raise ReportError("there is nothing to chart: no headline benchmark has its baseline")
    powers = [math.log2(comparison.ratio) for _, comparison in bars]
    axis = Axis(math.floor(min(-1, *powers)), math.ceil(max(1, *powers)))
    bottom = TOP + ROW_HEIGHT * len(bars)
    context = runs[0].context
    title = f"Speed of Bellows over each baseline: {context.get('card', context['backend'])}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 12}" '
        f'width="{WIDTH}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12.5" '
        f'fill="{TEXT}">',
        f"<title>{escape(title)}</title>",
        _text(4, 20, title, 'font-size="16" font-weight="bold"'),
        _text(4, 40, "Bellows is faster where a bar goes right, and slower where it goes left."),
        _text(4, TOP - 8, "Work", 'font-weight="bold"'),
        _text(BASELINE_X, TOP - 8, "Baseline", 'font-weight="bold"'),
    ]
    for ratio in axis.ticks():
        lines.append(
            _upright(axis.x(ratio), TOP, bottom, f'opacity="{0.9 if ratio == 1 else 0.2}"')
        )
        lines.append(_text(axis.x(ratio), TOP - 8, times(ratio), 'text-anchor="middle"'))
    for index, (headline, comparison) in enumerate(bars):
        lines += _bar(headline, comparison, axis, TOP + ROW_HEIGHT * index)
    return "\n".join([*lines, "</svg>\n"])


def _bar(headline: Headline, comparison: Comparison, axis: Axis, top: int) -> list[str]:
    left, right = sorted([axis.x(1), axis.x(comparison.ratio)])
    colour = SLOWER if comparison.ratio < 1 else FASTER
    return [
        _text(4, top + 17, headline.work),
        _text(BASELINE_X, top + 17, headline.against),
        f'<rect x="{left}" y="{top + 6}" width="{max(right - left, 1.5):.1f}" height="14" rx="2" '
        f'fill="{colour}"/>',
        _text(right + 7, top + 17, times(comparison.ratio), f'fill="{colour}" font-weight="bold"'),
    ]


def _text(x: float, y: float, markdown: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(markdown.replace("`", ""))}</text>'


def _upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{TEXT}" {style}/>'
