"""Labels from a model, for new items or for the whole pool."""

from typing import get_args

import numpy as np

from stopwise.contract.results import Source
from stopwise.core.learning import Model, Training, choose
from stopwise.core.ledger import Ledger
from stopwise.core.pool import Arrays, Features, Floats, Indices, Pool

NO_LABEL = -1
_CELLS_AT_ONCE = 2_000_000


def predict(
    model: Model, features: Features, rows: Indices, classes: int, costs: Floats | None
) -> tuple[Indices, Floats]:
    """A class and its probability for each row, in bounded memory."""
    codes, confidence = np.full(len(rows), NO_LABEL), np.zeros(len(rows))
    step = _CELLS_AT_ONCE // max(classes, 40)
    for start in range(0, len(rows) if classes else 0, step):
        part = slice(start, start + step)
        codes[part], confidence[part] = choose(model.probabilities(features, rows[part]), costs)
    return codes, confidence.round(6)


def label_pool(pool: Pool, ledger: Ledger, training: Training) -> Arrays:
    """For every item its label, the index of its source, and the confidence. Identical items share them."""
    human, imported, model = (get_args(Source).index(name) for name in ("human", "imported", "model"))
    count = len(pool.twins)
    label, source, confidence = np.full(count, NO_LABEL), np.full(count, model, np.uint8), np.ones(count)
    label[training.items] = training.labels
    source[training.items] = imported
    source[[item for item, known in ledger.labels.items() if known.annotator]] = human

    rest = np.flatnonzero((source == model) & (pool.twins == np.arange(count)))
    label[rest], confidence[rest] = predict(
        training.model, pool.features, rest, training.classes, training.costs
    )
    label, source, confidence = label[pool.twins], source[pool.twins], confidence[pool.twins]

    # Where the file gave identical rows different labels, each keeps its own.
    from_file = (pool.given >= 0) & (source == imported) & ~np.isin(pool.twins, list(ledger.labels))
    codes = [ledger.spec.classes.index(ledger.current_name(name)) for name in pool.given_names]
    label[from_file] = np.array(codes, np.int64)[pool.given[from_file]]
    return {"label": label, "source": source, "confidence": confidence}
