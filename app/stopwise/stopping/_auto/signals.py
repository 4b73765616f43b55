"""Describes how learning is going, from the models of the labels so far and the unlabelled pool."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from stopwise.core.learning import Model, Training
from stopwise.core.machines.taught import Taught
from stopwise.core.metrics import Metric
from stopwise.core.pool import Floats, Indices
from stopwise.core.space import scaling_of, squared_distances
from stopwise.learners.auto import Blend
from stopwise.stopping._auto.uneven import class_signals, unit_of

GROWTH = 0.1
_PROBE = 1_500
_MAX_LATER = 1_000
_LOOKS_BACK = (2, 6)
_NEIGHBOURS = 3
_TINY = 0.0007


def checkpoints(size: int) -> list[int]:
    """The sizes, up to `size`, at which models are read. Being fixed, they make the pace of training moot."""
    sizes = [0]
    while (following := sizes[-1] + 1 + int(GROWTH * sizes[-1])) <= size:
        sizes.append(following)
    return sizes


@dataclass(frozen=True)
class _Snapshot:
    model: Model
    metric: Metric
    choices: Indices
    risks: Floats
    """The expected cost of each choice."""


class Reader:
    """Keeps the models of recent checkpoints, and trains anew those that it missed."""

    def __init__(self) -> None:
        self._snapshots: dict[bytes, _Snapshot] = {}
        self._last: tuple[bytes, dict[str, float]] = (b"", {})
        self._neighbours: tuple[bytes, Indices, float] | None = None

    def __call__(self, training: Training) -> dict[str, float]:
        """The signals of the last checkpoint; none until it has two classes."""
        sizes = checkpoints(len(training.items))[-1 - max(_LOOKS_BACK) :]
        if len(np.unique(training.labels[: sizes[-1]])) < 2:
            return {}
        if (key := _key(training, sizes[-1])) != self._last[0]:
            keys = [_key(training, size) for size in sizes]
            self._snapshots = {key: self._snapshots[key] for key in keys if key in self._snapshots}
            self._last = key, self._read(training, sizes)
        return self._last[1]

    def _take(self, training: Training, size: int) -> tuple[_Snapshot, Floats]:
        model = training.model if size == len(training.items) else training.earlier_model(size)
        probabilities = model.probabilities(training.features, training.order[:_PROBE])
        metric = training.metric_for(model)
        choices = metric.decide(probabilities)
        snapshot = _Snapshot(model, metric, choices, _risks(probabilities, choices, metric))
        self._snapshots[_key(training, size)] = snapshot
        return snapshot, probabilities

    def _neighbours_in_probe(self, training: Training) -> tuple[Indices, float]:
        """Each item's nearest ones, and the share of items that the features cannot tell from another."""
        probe = training.order[:_PROBE]
        if not self._neighbours or self._neighbours[0] != probe.tobytes():
            points = scaling_of(training.features)(training.features, probe)
            gaps = squared_distances(points, points)
            np.fill_diagonal(gaps, np.inf)
            count = min(_NEIGHBOURS, len(probe) - 1)
            nearest = np.argpartition(gaps, count - 1, axis=1)[:, :count].copy()
            distinct = len({row.tobytes() for row in training.features.matrix[probe]})
            self._neighbours = probe.tobytes(), nearest, 1 - distinct / len(probe)
        return self._neighbours[1:]

    def _read(self, training: Training, sizes: list[int]) -> dict[str, float]:
        size = sizes[-1]
        items, labels = training.items[:size], training.labels[:size]
        now, probabilities = self._take(training, size)
        metric, counts = now.metric, np.bincount(labels)
        seen = np.flatnonzero(counts)
        unit = unit_of(metric, probabilities.mean(axis=0))
        chosen = np.bincount(now.choices) / len(now.choices)
        free = ~np.isin(training.order[:_PROBE], items)
        risks = (now.risks[free] if free.any() else now.risks) / unit
        neighbours, alike = self._neighbours_in_probe(training)
        signals = {
            "alike": alike,
            "size": size,
            "unit": unit,
            "seen": len(seen),
            "log_size": np.log(size),
            "log_seen": np.log(len(seen)),
            "log_width": np.log(training.features.matrix.shape[1]),
            "weighted": np.log(max(metric.stakes[seen].max() / unit, 1)),
            "used": size / len(training.order),
            "drawn": np.isin(items, training.order[: size + len(training.refused) + 8]).mean(),
            "unseen": 1 - len(seen) / training.classes,
            "single": _log(np.count_nonzero(counts == 1) / size, 0.02),
            "label_balance": _log(1 - counts.max() / size),
            "choice_balance": _log(1 - chosen.max()),
            "variety": -np.log(chosen @ chosen),
            "risk": _log(risks.mean()),
            "typical_risk": _log(np.median(risks)),
            # A boundary that runs through gaps in the pool is likely to be right, and to stay.
            "cut": _log(np.mean(now.choices[neighbours] != now.choices[:, None])),
            "doubtful": _log(np.mean(risks > 0.3)),
        }
        for name, back in zip(("near", "far"), _LOOKS_BACK, strict=True):
            then = sizes[max(len(sizes) - 1 - back, 1)]
            earlier = self._snapshots.get(_key(training, then)) or self._take(training, then)[0]
            regret = _risks(probabilities, earlier.choices, metric) - now.risks
            signals[f"{name}_change"] = _log(np.mean(earlier.choices != now.choices))
            signals[f"{name}_regret"] = _log(regret.mean() / unit, _TINY / 4)
            signals[f"{name}_risk"] = _log(earlier.risks.mean() / unit)

        # The labels since the earlier model are a test set for it.
        later = np.arange(then, size)[-_MAX_LATER:]
        tested = earlier.model.probabilities(training.features, items[later])
        signals["later_loss"], signals["later_risk"] = map(_log, _losses(tested, labels[later], metric, unit))

        held_out = None
        own = now.model.own if isinstance(now.model, Taught) else now.model
        if review := own.review if isinstance(own, Blend) else None:
            rows, left_out = review.rows, np.zeros((len(review.rows), training.classes))
            left_out[:, seen] = review.probabilities
            if isinstance(now.model, Taught) and now.model.held_out:
                rows, left_out = now.model.held_out
            held_out = labels[rows], left_out
            loss, risk = _losses(left_out, labels[rows], metric, unit)
            weights, used = review.weights, signals["used"]
            signals |= {
                "own": 1,
                "left_out_loss": _log(loss),
                "left_out_risk": _log(risk),
                "estimate": _log(used * loss + (1 - used) * risks.mean()),
                "sharpness": np.log(weights.sum() + 0.5),
                "forest": weights[0] / weights.sum(),
                "linear": weights[1] / weights.sum(),
                "graph": weights[2] / weights.sum(),
            }
        if not metric.is_plain:
            signals |= class_signals(
                metric, labels, probabilities, earlier.choices, (labels[later], tested), held_out
            )
        return {name: float(value) for name, value in signals.items()}


def _key(training: Training, size: int) -> bytes:
    taught = training.teaching.key if training.teaching else b""
    parts = (training.order[:_PROBE], training.items[:size], training.labels[:size])
    return blake2b(b"".join(part.tobytes() for part in parts) + training.metric.key + taught).digest()


def _risks(probabilities: Floats, choices: Indices, metric: Metric) -> Floats:
    return metric.risks(probabilities)[np.arange(len(choices)), choices]


def _losses(probabilities: Floats, labels: Indices, metric: Metric, unit: float) -> tuple[float, float]:
    """The mean cost of the choices and what they expected it to be, both drawn a little towards a half."""
    choices = metric.decide(probabilities)
    losses = metric.costs[labels, choices]
    total, expected = losses.sum(), _risks(probabilities, choices, metric).sum()
    return (total / unit + 0.5) / (len(labels) + 1), (expected / unit + 0.5) / (len(labels) + 1)


def _log(share: float | np.floating, floor: float = _TINY) -> float:
    return float(np.log(max(float(share), 0) + floor))
