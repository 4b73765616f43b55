"""A discovery study as an HTML report."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import starmap

import numpy as np

from stopwise.simulation.chart import Axis, Series, chart
from stopwise.simulation.discovery.map import STYLE, Map
from stopwise.simulation.discovery.results import HEADINGS, NOTES, Findings
from stopwise.simulation.discovery.trace import Trace
from stopwise.simulation.page import cells, page, section
from stopwise.simulation.summary import Spread

SECONDS_A_LABEL = (1, 10, 50)
_POINTS = 60
_QUERIES = Axis("queries", "{:,g}".format)
_MINUTES = Axis("minutes of labelling and computing", "{:,g}".format)
_Read = Callable[[Trace], Sequence[float]]
_MEASURES: dict[str, tuple[Axis, _Read]] = {
    "Classes found": (Axis("of those in the pool", "{:g}".format), lambda trace: trace.found),
    "Accuracy": (Axis("on the test set", "{:g}".format), lambda trace: trace.accuracy),
}
_REFUSALS: tuple[Axis, _Read] = Axis("queries wasted on junk", "{:g}".format), lambda trace: trace.refused


def report(study: Findings) -> str:
    first, runs = next(iter(study.traces.items()))
    map_of = cache(lambda seed: Map.of(study.scenario.task(seed)))
    by_queries = [
        chart(title, _QUERIES, axis, _lines(study.traces, read))
        for title, (axis, read) in (_MEASURES | {"Refusals": _REFUSALS}).items()
    ]
    by_time = [
        chart(f"{title} at {seconds} s a label", _MINUTES, axis, _lines(study.traces, read, seconds))
        for seconds in SECONDS_A_LABEL
        for title, (axis, read) in _MEASURES.items()
    ]
    maps = [map_of(runs[0].seed).figure(sampling, traces[0]) for sampling, traces in study.traces.items()]
    extremes, areas = [], [trace.area for trace in runs]
    for title, at in {"Best": int(np.argmax(areas)), "Worst": int(np.argmin(areas))}.items():
        title = f"{title} run, seed {runs[at].seed}"
        axis, read = _MEASURES["Accuracy"]
        lines = _lines({sampling: [traces[at]] for sampling, traces in study.traces.items()}, read)
        extremes += [chart(title, _QUERIES, axis, lines), map_of(runs[at].seed).figure(title, runs[at])]

    sections = [
        ("Comparison", " ".join(NOTES), "sheet", [_table(study)]),
        ("By queries", "Lines are means; any bands hold the middle 90% of the runs.", "charts", by_queries),
        ("By total time", "The annotator waits for training and picking.", "charts", by_time),
        ("What was asked", "A t-SNE map of the first run's pool. Colours are true classes.", "charts", maps),
        (f"The best and worst run of {first}", "By the area under the learning curve.", "charts", extremes),
    ]
    style = STYLE + "td:nth-child(n + 2), th:nth-child(n + 2) { text-align: right; }"
    return page("class discovery", study.data, study.description, starmap(section, sections), style)


def _lines(traces: dict[str, list[Trace]], read: _Read, seconds_a_label: int | None = None) -> list[Series]:
    lines: list[Series] = []
    for name, runs in traces.items():
        values = np.array([read(trace) for trace in runs])
        across = np.arange(values.shape[1], dtype=np.float64)
        if seconds_a_label:
            across = (across * seconds_a_label + np.mean([trace.seconds for trace in runs], axis=0)) / 60
        shown = np.unique(np.linspace(0, len(across) - 1, _POINTS).round().astype(int))
        colour = None if name == "random" else sum(line.colour is not None for line in lines)
        lines.append(Series(name, colour, [(float(across[at]), Spread.of(values[:, at])) for at in shown]))
    return lines


def _table(study: Findings) -> str:
    rows = "".join(f"<tr>{cells(outcome.cells())}</tr>" for outcome in study.outcomes)
    return f"<table><thead><tr>{cells(HEADINGS, 'th')}</tr></thead><tbody>{rows}</tbody></table>"
