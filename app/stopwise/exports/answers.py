"""Every answer, of people and machines alike, as an export's rows."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import polars as pl

from stopwise.intake.items import Items
from stopwise.queues.machines import UNNAMEABLE
from stopwise.queues.state import QueueState

_SCHEMA = pl.Schema(
    {
        "row": pl.Int64,
        "annotator": pl.String,
        "kind": pl.String,
        "label": pl.String,
        "confidence": pl.Float64,
        "role": pl.String,
        "excluded": pl.Boolean,
        "at": pl.String,
    }
)
_ROWS_AT_ONCE = 65_536


class AnswerRows:
    """By item, in file order. An unnameable answer has no label."""

    originals = None

    def __init__(self, items: Items, state: QueueState) -> None:
        self.items = items
        frame = pl.concat([_of_people(state), *(_of_machine(state, name) for name in state.machines.by_name)])
        frame = frame.sort("row", maintain_order=True)
        ids = pl.Series("id", [items.id(row) for row in frame["row"]], dtype=pl.String)
        self._frame = frame.drop("row").insert_column(0, ids)
        self.schema = self._frame.schema

    def __len__(self) -> int:
        return len(self._frame)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self._frame.iter_slices(_ROWS_AT_ONCE) if len(self) else iter([self._frame])


def _of_people(state: QueueState) -> pl.DataFrame:
    answers = [pair for given in state.answers.by_annotator.values() for pair in given.items()]
    rows = [
        (
            item,
            answer.annotator,
            "person",
            answer.label,
            answer.confidence,
            "answer" if answer.role in ("sole", "vote") else answer.role,
            answer.annotator in state.answers.panel.excluded,
            datetime.fromtimestamp(answer.at, UTC).isoformat(timespec="seconds"),
        )
        for item, answer in sorted(answers, key=lambda pair: pair[1].seq)
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _of_machine(state: QueueState, name: str) -> pl.DataFrame:
    said = state.machines.by_name[name].answers
    rows = np.flatnonzero((said.codes >= 0) | (said.codes == UNNAMEABLE))
    columns = {
        "row": rows,
        "annotator": name,
        "kind": "machine",
        "label": pl.Series([*said.names, None], dtype=pl.String).gather(said.codes[rows].clip(-1)),
        "confidence": pl.Series(said.confidence[rows].astype(float).round(6)).fill_nan(None),
        "role": "answer",
        "excluded": state.spec.annotator(name).excluded,
        "at": None,
    }
    return pl.DataFrame(columns, _SCHEMA)
