"""Draws the times of the shaped programs as SVG: a group of bars each, on a logarithmic axis."""

from __future__ import annotations

import math
from html import escape

from .results import Results
from .units import duration

SERIES = {
    "always": ("wait always", "#d9822b"),
    "clock": ("for data and clocks (default)", "#1f5fa8"),
    "estimate": ("estimate clocks", "#2f9e77"),
    "data": ("for data only", "#7fb2e5"),
    "loopback": ("on loopback", "#a0a7b0"),
}
WIDTH, MARGIN, TOP = 760, 20, 96
LEFT, RIGHT = 250, WIDTH - 70  # of the axis
BAR, GAP = 15, 18
GROUP = len(SERIES) * BAR + GAP
INK, FAINT, GRID = "#1c2128", "#57606a", "#e1e4e8"


def _text(x: float, y: float, text: str, size: int = 12, fill: str = INK, more: str = "") -> str:
    attributes = f'x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{fill}" {more}'
    return f"<text {attributes.strip()}>{escape(text)}</text>"


def _box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{fill}"/>'
    )


def _legend() -> list[str]:
    parts, x = [], float(MARGIN)
    for label, colour in SERIES.values():
        parts += [_box(x, 62, 11, 11, colour), _text(x + 16, 72, label)]
        x += 36 + 6.2 * len(label)
    return parts


def draw(results: Results) -> str:
    timings = list(results.shapes.values())
    exponents = [math.log10(seconds) for timing in timings for seconds in timing.seconds.values()]
    low, high = math.ceil(min(exponents)) - 1, math.ceil(max(exponents))
    bottom = TOP + len(timings) * GROUP - GAP // 2
    height = bottom + 32

    def position(exponent: float) -> float:
        return LEFT + (RIGHT - LEFT) * (exponent - low) / (high - low)

    title = "Time for a step over a 20 ms, 100 Mbit/s network (logarithmic; shorter is better)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">',
        _box(0, 0, WIDTH, height, "white"),
        _text(MARGIN, 28, title, 15, more='font-weight="bold"'),
        _text(MARGIN, 47, results.setting, fill=FAINT),
        *_legend(),
    ]
    for exponent in range(low, high + 1):
        x, label = position(exponent), duration(10.0**exponent)
        parts.append(_box(x, TOP - GAP // 2, 1, bottom - TOP + GAP // 2, GRID))
        parts.append(_text(x, bottom + 16, label, fill=FAINT, more='text-anchor="middle"'))
    for group, timing in enumerate(timings):
        top = TOP + group * GROUP
        name, _, description = timing.work.partition(": ")
        parts.append(_text(MARGIN, top + 26, name, 13))
        parts.append(_text(MARGIN, top + 43, description, 11, FAINT))
        for index, (series, (_, colour)) in enumerate(SERIES.items()):
            seconds, y = timing.seconds[series], top + index * BAR
            end = position(math.log10(seconds))
            parts.append(_box(LEFT, y, end - LEFT, BAR - 2, colour))
            parts.append(_text(end + 5, y + BAR - 4, duration(seconds), 11))
    return "\n".join([*parts, "</svg>\n"])
