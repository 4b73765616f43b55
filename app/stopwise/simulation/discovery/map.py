"""A pool in two dimensions, with the items that a run asked for."""

from dataclasses import dataclass
from html import escape

import numpy as np
from sklearn.manifold import TSNE

from stopwise.core.pool import Floats, Indices
from stopwise.core.space import sample_of, space_of, squared_distances
from stopwise.simulation.discovery.trace import Trace
from stopwise.simulation.task import Task

STYLE = """
.map .rest { opacity: 0.3; } .map .first { stroke: var(--ink); stroke-width: 2; }
.map path { stroke: var(--ink); stroke-width: 1.6; }
"""
_SIZE = np.array([520, 330])
_MARGIN = 8


@dataclass(frozen=True)
class Map:
    task: Task
    shown: Indices
    """The items that are drawn even if nobody asked for them."""
    places: Floats

    @classmethod
    def of(cls, task: Task) -> "Map":
        features = task.pool.features
        shown, points = sample_of(features), space_of(features).locate(features, np.arange(len(features)))[0]
        layout = TSNE(perplexity=min(30, len(shown) / 3), max_iter=500, init="random", random_state=0)
        places = layout.fit_transform(points[shown]).astype(np.float64)
        places = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (_SIZE - 2 * _MARGIN)
        # In a large pool, an item outside the sample takes the place of its nearest neighbour.
        nearest = [squared_distances(point[None], points[shown]).argmin() for point in points]
        return cls(task, shown, (places[nearest] + _MARGIN).round(1))

    def figure(self, title: str, trace: Trace) -> str:
        labels = self.task.labels
        names = sorted({name for name in labels if name is not None})
        colours: dict[str | None, str] = {name: f"c{number % 8}" for number, name in enumerate(names)}
        colours[None] = "yardstick"
        marks = [
            f'<circle class="rest {colours[labels[item]]}" cx="{x}" cy="{y}" r="2"/>'
            for item, (x, y) in zip(self.shown, self.places[self.shown], strict=True)
        ]
        for query, item in enumerate(trace.asked, 1):
            (x, y), name = self.places[item], labels[item]
            hint = f"<title>query {query}: {escape('unnameable' if name is None else name)}</title>"
            style = colours[name] + " first" * (trace.found[query] > trace.found[query - 1])
            cross = f'<path d="M{x} {y}m-4-4l8 8m0-8l-8 8">{hint}</path>'
            dot = f'<circle class="{style}" cx="{x}" cy="{y}" r="4.5">{hint}</circle>'
            marks.append(cross if name is None else dot)
        return (
            f"<figure><figcaption><b>{escape(title)}</b> <span>{trace.found[-1]} of {trace.classes} classes, "
            f"{trace.refused[-1]} refused</span></figcaption>"
            f'<svg class="map" viewBox="0 0 {_SIZE[0]} {_SIZE[1]}" role="img" aria-label="{escape(title)}">'
            f'{"".join(marks)}</svg><ul class="legend"><li>● named</li><li>◉ first of its class</li>'
            "<li>✕ refused</li><li>faint: the pool, with junk in grey</li></ul></figure>"
        )
