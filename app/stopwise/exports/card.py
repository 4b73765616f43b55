"""What a downloaded model says about itself."""

import json
from importlib.metadata import version
from typing import Any

import msgspec

from stopwise.contract.datasets import Kind
from stopwise.contract.figures import class_table
from stopwise.contract.goals import MetricName


class Card(msgspec.Struct, frozen=True):
    queue: str
    dataset: str
    kind: Kind
    learner: str
    class_counts: dict[str, int]
    """Training labels by class, in the order of the model's outputs."""
    human_labels: int
    unnameable: int
    mistake_weights: dict[str, dict[str, float]] | None
    expected_error: dict[str, float] | None
    """The queue's estimate: `mean`, and the `low` and `high` ends of a 90% interval. A search has none."""
    audit: dict[str, Any] | None = None
    """The fields of the model's `Audit`, if it has one."""
    per_class: list[dict[str, Any]] = []
    """As in the queue's status: each class's `name`, `share`, `recall` and `precision`."""
    metric: MetricName = "error"
    """With `macro_f1`, `expected_error` is 1 - macro-F1."""
    stopwise: str = msgspec.field(default_factory=lambda: version("stopwise"))

    def text(self) -> str:
        labels, expected = sum(self.class_counts.values()), "not estimated, as the labels are from a search"
        if error := self.expected_error:
            expected = f"{error['mean']:.1%} (90% interval {error['low']:.1%} to {error['high']:.1%})"
        lines = [
            f"Model of the queue {self.queue}, made by Stopwise {self.stopwise}",
            "",
            f"Data set:        {self.dataset} ({self.kind})",
            f"Learner:         {self.learner}",
            f"Trained on:      {labels:,} labels, {self.human_labels:,} of them given in the queue",
            f"{'1 - macro-F1:' if self.metric == 'macro_f1' else 'Expected error:':<17}{expected}",
            *self._audit_lines(),
            f"Mistake weights: {json.dumps(self.mistake_weights) if self.mistake_weights else 'all 1'}",
            "",
            "Labels by class",
            *(f"{count:>10,}  {name}" for name, count in self.class_counts.items()),
            "",
            *self._class_lines(),
            "Use",
            f"    stopwise predict {self.queue}.zip FILE",
            f'    stopwise.load_model("{self.queue}.zip").predict(FILE)',
            "",
            "The error is an estimate of disagreement with the annotators, on data like the data set.",
            "The zip holds JSON and plain arrays, and loading it runs none of it as code.",
            "The arrays can include features of the data set's items, so guard them like the data.",
        ]
        return "\n".join(lines) + "\n"

    def _class_lines(self) -> list[str]:
        if not self.per_class:
            return []
        return ["By class, with 90% intervals", *class_table(self.per_class), ""]

    def _audit_lines(self) -> list[str]:
        if not (audit := self.audit) or audit["error"] is None:
            return []
        return [
            f"Audit:           {audit['mistakes']:,} of {audit['judged']:,} random rows wrong "
            f"({audit['confidence']:.0%} interval {audit['low']:.1%} to {audit['high']:.1%}), "
            f"on {audit['finished_at'][:10]}"
        ]
