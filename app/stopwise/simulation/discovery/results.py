"""The runs of a discovery study, compared."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from scipy.stats import ttest_rel

from stopwise.simulation.discovery.scenario import Scenario
from stopwise.simulation.discovery.trace import Trace
from stopwise.simulation.table import aligned

MOST_CLASSES = 0.9
HEADINGS = (
    "sampling",
    "refused",
    "classes",
    "queries to 90%",
    "accuracy",
    "area",
    "area gap",
    "p",
    "ms a query",
)
NOTES = (
    "Refusals, classes found and accuracy are means at the last query.",
    "Queries to 90% is how many it took to find 90% of the pool's classes; > marks a mean that counts runs "
    "which never did at their last query.",
    "Area is the mean accuracy along the curve, less that at its start. The gap is to the first row, and "
    "p is from a two-sided paired t-test of it.",
)


class Outcome(msgspec.Struct, frozen=True):
    sampling: str
    refused: float
    classes_found: float
    queries_to_most_classes: float
    runs_short_of_most_classes: int
    accuracy: float
    area: float
    area_gap: float
    p_value: float | None
    seconds_per_query: float

    def cells(self) -> list[str]:
        return [
            self.sampling,
            f"{self.refused:.1f}",
            f"{self.classes_found:.1f}",
            f"{'>' * bool(self.runs_short_of_most_classes)}{self.queries_to_most_classes:.1f}",
            f"{self.accuracy:.3f}",
            f"{self.area:.3f}",
            f"{self.area_gap:+.3f}" if self.area_gap else "",
            "" if self.p_value is None else f"{self.p_value:.2g}",
            f"{1000 * self.seconds_per_query:.1f}",
        ]


@dataclass(frozen=True)
class Findings:
    data: str
    scenario: Scenario
    traces: dict[str, list[Trace]]
    """By sampling, in the order of the seeds."""

    @cached_property
    def outcomes(self) -> list[Outcome]:
        first = next(iter(self.traces.values()))
        return [_outcome(name, traces, first) for name, traces in self.traces.items()]

    @property
    def description(self) -> str:
        settings, traces = self.scenario.settings, next(iter(self.traces.values()))
        task = self.scenario.task(traces[0].seed)
        return (
            f"pool of {len(task.labels):,} with {task.labels.count(None):,} unnameable, "
            f"{np.mean([trace.classes for trace in traces]):.3g} classes of which "
            f"{traces[0].found[0]} known, learner {settings.learner}, {len(traces[0].asked):,} queries, "
            f"{len(traces)} run{'s' * (len(traces) > 1)}"
        )

    def json(self) -> str:
        settings = dict(self.scenario.settings) | {"sampling": list(self.traces)}
        parts = {"data": self.data, "settings": settings, "outcomes": self.outcomes, "runs": self.traces}
        return msgspec.json.encode(parts).decode()

    def __str__(self) -> str:
        lines = aligned([list(HEADINGS), *(outcome.cells() for outcome in self.outcomes)], 1)
        return "\n".join([f"{self.data}: {self.description}", "", *lines, "", *NOTES])


def _outcome(name: str, traces: list[Trace], first: list[Trace]) -> Outcome:
    areas, first_areas = (np.array([trace.area for trace in runs]) for runs in (traces, first))
    needed = [trace.queries_to_find(MOST_CLASSES) for trace in traces]
    counted = [len(trace.asked) if n is None else n for trace, n in zip(traces, needed, strict=True)]
    is_testable = np.ptp(areas - first_areas) > 1e-9
    return Outcome(
        sampling=name,
        refused=float(np.mean([trace.refused[-1] for trace in traces])),
        classes_found=float(np.mean([trace.found[-1] for trace in traces])),
        queries_to_most_classes=float(np.mean(counted)),
        runs_short_of_most_classes=needed.count(None),
        accuracy=float(np.mean([trace.accuracy[-1] for trace in traces])),
        area=float(areas.mean()),
        area_gap=float((areas - first_areas).mean()),
        p_value=float(ttest_rel(areas, first_areas).pvalue) if is_testable else None,
        seconds_per_query=float(np.mean([trace.seconds[-1] / len(trace.asked) for trace in traces])),
    )
