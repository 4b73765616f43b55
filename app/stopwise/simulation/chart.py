"""Line charts with bands, as inline SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from stopwise.simulation.summary import Spread

_WIDTH, _HEIGHT = 520, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 504, 12, 286
_MOST_BANDS = 5
_MOST_DOTS = 12


@dataclass(frozen=True)
class Series:
    name: str
    colour: int | None
    """An index into the page's palette; None for a yardstick, which is grey and dashed."""
    points: Sequence[tuple[float, Spread]]


@dataclass(frozen=True)
class Axis:
    title: str
    label: Callable[[float], str]
    knee: float | None = None
    """The scale is logarithmic well above this value and linear below it. None is linear throughout."""

    def position(self, value: float) -> float:
        return value if self.knee is None else math.asinh(value / self.knee)

    def ticks(self, low: float, high: float) -> list[float]:
        """Round values, the first at or below `low` and the last at or above `high`."""
        if self.knee is None:
            rough = (high - low) / 5 or abs(high) or 1
            step = next(s for s in _round_values(rough, 10 * rough, (1, 2, 5)) if s >= rough)
            first = math.floor(low / step)
            return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
        for leading in ((1, 2, 5), (1, 3), (1,)):
            values = [
                0.0,
                *(v for v in _round_values(self.knee, 10 * max(high, self.knee), leading) if v >= self.knee),
            ]
            first = max(at for at, value in enumerate(values) if value <= max(low, 0))
            last = max(next(at for at, value in enumerate(values) if value >= high), first + 1)
            if last - first < 8:
                break
        return values[first : last + 1]


def _round_values(low: float, high: float, leading: Sequence[int]) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [float(f"{digit}e{power}") for power in powers for digit in leading]


def chart(title: str, x: Axis, y: Axis, series: Sequence[Series]) -> str:
    series = [line for line in series if line.points]
    if not series:
        return ""
    banded = len(series) <= _MOST_BANDS
    xs = [at for line in series for at, _ in line.points]
    ys = [
        v
        for line in series
        for _, s in line.points
        for v in ((s.mean, s.low, s.high) if banded else (s.mean,))
    ]
    x_ticks, y_ticks = x.ticks(min(xs), max(xs)), y.ticks(min(ys), max(ys))
    span = [min(xs), max(xs)] if min(xs) < max(xs) else [xs[0] / 2, xs[0] * 2 or 1]
    x_ticks = [tick for tick in x_ticks if span[0] <= tick <= span[1]] or sorted(set(xs))
    across = _scale(x, span, _LEFT, _RIGHT)
    up = _scale(y, y_ticks, _BOTTOM, _TOP)

    parts = [f'<path class="grid" d="M{_LEFT} {up(tick)}H{_RIGHT}"/>' for tick in y_ticks]
    parts += [f'<path class="grid" d="M{across(tick)} {_TOP}V{_BOTTOM}"/>' for tick in x_ticks]
    parts += [_text(_LEFT - 8, up(tick) + 4, y.label(tick), "end") for tick in y_ticks]
    parts += [_text(across(tick), _BOTTOM + 18, x.label(tick), "middle") for tick in x_ticks]
    parts.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, x.title, "middle"))
    for line in series:
        points = sorted(line.points, key=lambda point: point[0])
        means = " ".join(f"{across(at)},{up(spread.mean)}" for at, spread in points)
        edge = [(at, spread.low) for at, spread in points] + [
            (at, spread.high) for at, spread in points[::-1]
        ]
        band = " ".join(f"{across(at)},{up(value)}" for at, value in edge)
        parts.append(f'<g class="{_style(line)}">')
        parts += [f'<polygon class="{"band" if len(points) > 1 else "whisker"}" points="{band}"/>'] * banded
        parts.append(f'<polyline points="{means}"><title>{escape(line.name)}</title></polyline>')
        for at, spread in points if len(points) <= _MOST_DOTS else []:
            hint = escape(f"{line.name}: {spread.mean:.4g} at {x.label(at)}")
            place = f'cx="{across(at)}" cy="{up(spread.mean)}"'
            parts.append(f'<circle {place} r="3.5"><title>{hint}</title></circle>')
        parts.append("</g>")

    legend = "".join(f'<li><i class="{_style(line)}"></i>{escape(line.name)}</li>' for line in series)
    return (
        f"<figure><figcaption><b>{escape(title)}</b> <span>{escape(y.title)}</span></figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f'{"".join(parts)}</svg><ul class="legend">{legend}</ul></figure>'
    )


def _scale(axis: Axis, span: list[float], start: float, end: float) -> Callable[[float], float]:
    first, last = axis.position(span[0]), axis.position(span[-1])
    return lambda value: round(start + (end - start) * (axis.position(value) - first) / (last - first), 1)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _style(line: Series) -> str:
    return "yardstick" if line.colour is None else f"c{line.colour % 8}"
