"""What a simulation of several people found, as JSON, text and a page."""

from collections.abc import Sequence
from html import escape
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct

from stopwise.simulation.page import cells, page
from stopwise.simulation.people.run import Run
from stopwise.simulation.summary import Spread

_HEADINGS = ("answers per item", "answers", "items", "wrong labels", "error", "cost", "people stopped")
_NOTES = (
    "Wrong labels are the export's: the consensus where people answered, and the model's elsewhere.",
    "Error is the model's on the test set, or the export's if there is none. Cost adds the answers' price.",
)


class Result(Struct, frozen=True):
    """Of one run."""

    answers: int
    items: int
    wrong_labels: float
    error: float
    cost: float
    stopped: list[str]
    answers_by_annotator: dict[str, int]

    @classmethod
    def of(cls, run: Run) -> Self:
        state = run.state
        given = {name: len(answers) for name, answers in sorted(state.answers.by_annotator.items())}
        figures = (run.label_error, run.error, run.cost)
        return cls(state.paid, len(state.labels), *figures, sorted(run.dismissed), given)


class Outcome(Struct, frozen=True):
    answers_per_item: int | str
    answers: Spread
    items: Spread
    wrong_labels: Spread
    error: Spread
    cost: Spread
    runs: list[Result]

    @classmethod
    def of(cls, answers_per_item: int | str, runs: Sequence[Result]) -> Self:
        names = ("answers", "items", "wrong_labels", "error", "cost")
        spreads = {name: Spread.of([getattr(run, name) for run in runs]) for name in names}
        return cls(answers_per_item, runs=list(runs), **spreads)

    def cells(self) -> list[str]:
        return [
            str(self.answers_per_item),
            f"{self.answers.mean:,.0f}",
            f"{self.items.mean:,.0f}",
            f"{self.wrong_labels.mean:.1%}",
            f"{self.error.mean:.4f}",
            f"{self.cost.mean:.4f}",
            f"{np.mean([len(run.stopped) for run in self.runs]):.1f}",
        ]


class Findings(Struct, frozen=True):
    data: str
    notes: list[str]
    settings: dict[str, Any]
    outcomes: list[Outcome]

    def json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def html(self) -> str:
        rows = [cells(_HEADINGS, "th"), *(cells(outcome.cells()) for outcome in self.outcomes)]
        table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        notes = (f"<p>{escape(note)}</p>" for note in (*_NOTES, *self.notes))
        return page("crowd", self.data, self._description(), [table, *notes])

    def __str__(self) -> str:
        rows = [_HEADINGS, *(outcome.cells() for outcome in self.outcomes)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([f"{self.data}: {self._description()}", "", *lines, "", *_NOTES, *self.notes])

    def _description(self) -> str:
        accuracies = ", ".join(map(str, self.settings["accuracy"]))
        who = "recorded votes" if self.settings["votes"] else f"simulated annotators of accuracy {accuracies}"
        return f"{who}; the mean of {self.settings['runs']} run{'s' * (self.settings['runs'] > 1)}"
