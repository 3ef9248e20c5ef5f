"""Draws line charts side by side, as SVG."""

import itertools
import math
from collections.abc import Iterator
from html import escape

from rounds import Spread

Points = dict[int, Spread]
Panel = dict[str, Points]  # by the name of the line

PANEL_WIDTH, HEIGHT = 420, 320
LEFT, RIGHT, TOP, BOTTOM = 50, 395, 40, 245  # of the plot within its panel
COLOURS = ("#0072b2", "#d55e00", "#009e73")  # told apart by the colour-blind too
NOTE = "Medians, with bars from least to most. Hollow: no run counted."


def ticks_to(most: float) -> list[float]:
    """Round numbers from 0 to `most` or just past it."""
    most = most or 1
    power = 10.0 ** math.floor(math.log10(most / 6))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= most / 6)
    return [step * i for i in range(math.ceil(most / step) + 1)]


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: int = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def draw_panel(title: str, across: str, panel: Panel) -> Iterator[str]:
    everything = [point for points in panel.values() for point in points.items()]
    x_ticks = ticks_to(max((at for at, _ in everything), default=0))
    y_ticks = ticks_to(max((spread.most for _, spread in everything), default=0))

    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * value / x_ticks[-1]

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / y_ticks[-1]

    yield text(LEFT, TOP - 16, title, "start", ' font-weight="bold"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 36, across)
    for tick in x_ticks:
        yield text(x(tick), BOTTOM + 18, f"{tick:,g}")
    for tick in y_ticks:
        yield line([(LEFT, y(tick)), (RIGHT, y(tick))], "#ddd" if tick else "#555")
        yield text(LEFT - 8, y(tick) + 4, f"{tick:,g}", "end")
    for points, colour in zip(panel.values(), itertools.cycle(COLOURS)):
        yield line([(x(at), y(spread.median)) for at, spread in points.items()], colour, 2)
        for at, spread in points.items():
            yield line([(x(at), y(spread.least)), (x(at), y(spread.most))], colour)
            yield (f'<circle cx="{x(at):.1f}" cy="{y(spread.median):.1f}" r="3.5" '
                   f'stroke="{colour}" fill="{colour if spread.is_valid else "white"}"/>')


def draw(across: str, panels: dict[str, Panel]) -> str:
    """The panels go by their titles, and have the same lines in the same order."""
    width = PANEL_WIDTH * len(panels)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" '
             f'viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" font-size="12" fill="#222">',
             f'<rect width="{width}" height="{HEIGHT}" fill="white"/>']
    for i, (title, panel) in enumerate(panels.items()):
        parts += [f'<g transform="translate({i * PANEL_WIDTH})">',
                  *draw_panel(title, across, panel), "</g>"]
    for i, (name, colour) in enumerate(zip(next(iter(panels.values())), itertools.cycle(COLOURS))):
        left = LEFT + 100 * i
        parts += [line([(left, HEIGHT - 18), (left + 20, HEIGHT - 18)], colour, 2),
                  text(left + 26, HEIGHT - 14, name, "start")]
    parts += [text(width - PANEL_WIDTH + RIGHT, HEIGHT - 14, NOTE, "end"), "</svg>"]
    return "\n".join(parts) + "\n"
