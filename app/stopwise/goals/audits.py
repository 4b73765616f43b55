"""An interval for a model's error, from a uniform sample of the pool's rows.

The rows that people have answered are the hard ones, so a sample of the rest alone would flatter the model.
Those that are drawn therefore count too, each judged by a model that did not train on it.
"""

from datetime import UTC, datetime
from math import ceil

import numpy as np

from stopwise.contract.certificates import Audit, Superseded
from stopwise.contract.figures import Interval
from stopwise.core.learning import Model, Training, predict
from stopwise.core.metrics import MacroF1, metric_of
from stopwise.core.pool import Indices
from stopwise.errors import Conflict, InvalidInput
from stopwise.goals.audit_classes import by_class, confusion_matrix
from stopwise.goals.audit_f1 import macro_f1_loss
from stopwise.goals.binomial import exact_interval
from stopwise.queues.events import HeldOut
from stopwise.queues.guarantees import AuditRecord
from stopwise.queues.results import CurvePoint
from stopwise.queues.state import QueueState

CONFIDENCE = 0.95
"""On a model's card."""
_LEFT_OUT = 0.02
"""The share of the labels that one refit may leave out, as far as the number of refits allows."""
_MOST_REFITS = 20


def draw(state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
    """Rows are drawn until `labels` of them need a person's answer."""
    if not training.classes:
        raise Conflict("nothing_to_audit", "The queue has no class yet, so it has no model to audit.")
    rows = np.random.default_rng([state.spec.seed, 4, len(state.audits)]).permutation(state.known.size)
    is_open = ~np.isin(rows, state.references())
    if (left := np.count_nonzero(is_open)) < labels:
        raise InvalidInput(
            "pool_too_small",
            f"Only {left} rows have no answer. Ask for no more labels than that, or add items.",
        )
    end = np.flatnonzero(is_open)[labels - 1] + 1
    rows, is_open = rows[:end], is_open[:end]

    def named(rows: Indices, codes: Indices) -> dict[int, str]:
        return {
            row: state.spec.classes[code] for row, code in zip(rows.tolist(), codes.tolist(), strict=True)
        }

    everywhere = _predict(training, training.model, np.arange(state.known.size))
    counts = np.bincount(everywhere, minlength=training.classes).tolist()
    own, is_imported = everywhere[rows], is_open & np.isin(rows, training.items)
    unseen = _left_out(training, rows, own)
    held = {*state.leases.live(now), *state.owed}.difference(rows.tolist())
    needed = labels * state.answers.panel.size + sum(map(state.wanted, held))
    return HeldOut(
        at=now,
        trained_on=len(training.items),
        predictions=named(rows[is_open], unseen[is_open]),
        answered=named(rows[~is_open], unseen[~is_open]),
        recalled=named(rows[~is_open], own[~is_open]),
        imported=named(rows[is_imported], own[is_imported]),
        class_rows=dict(zip(state.spec.classes, counts, strict=True)),
        budget=state.charged + needed if state.budget_left < needed else None,
    )


def findings(audit: AuditRecord, confidence: float) -> Audit:
    pairs, sample = _judged(audit), audit.sample
    mistakes, sure = (sum(pair[0] != pair[at] for pair in pairs.values()) for at in (1, 2))
    imported = [audit.known[item] != pair[0] for item, pair in pairs.items() if item in audit.known]
    error = low = high = None
    if pairs and not audit.unanswered:
        error, (low, high) = mistakes / len(pairs), exact_interval(sure, mistakes, len(pairs), confidence)
    return Audit(
        number=audit.number,
        name=sample.name or f"Audit {audit.number}",
        created_at=datetime.fromtimestamp(sample.at, UTC),
        finished_at=None if audit.finished_at is None else datetime.fromtimestamp(audit.finished_at, UTC),
        superseded=Superseded.model_validate(audit.end._asdict()) if audit.end else None,
        reference=audit.reference,
        trained_on=sample.trained_on,
        labels=len(sample.predictions),
        answered=audit.answered,
        judged=len(pairs),
        mistakes=mistakes,
        recalled=mistakes - sure,
        imported=len(imported),
        imported_mistakes=sum(imported),
        confidence=confidence,
        error=error,
        low=low,
        high=high,
        confusion=confusion_matrix(pairs.values()),
        per_class=None if error is None else by_class(audit, pairs.values(), confidence),
    )


def estimate(state: QueueState, audit: AuditRecord, size: int) -> CurvePoint | None:
    """In the queue's metric, with a 90% interval. None if every row was unnameable."""
    metric, code_of = metric_of(state.spec), {name: code for code, name in enumerate(state.spec.classes)}
    codes = np.array([[code_of[name] for name in pair] for pair in _judged(audit).values()])
    if not len(codes):
        return None
    if isinstance(metric, MacroF1):
        occurs, is_predicted = (
            np.array([counts.get(name, 0) > 0 for name in code_of])
            for counts in (state.class_counts(), audit.sample.class_rows)
        )
        return CurvePoint(size, *macro_f1_loss(codes, occurs, is_predicted, 0.9))
    loss, sure = (float(metric.costs[codes[:, 0], codes[:, at]].sum()) for at in (1, 2))
    low, high = exact_interval(sure / metric.worst, loss / metric.worst, len(codes), 0.9)
    return CurvePoint(size, loss / len(codes), round(metric.worst * low, 9), metric.worst * high)


def class_bounds(audit: AuditRecord) -> dict[str, dict[str, tuple[float, float, float]]]:
    """For an outlook, with 90% intervals."""
    return {
        found.name: {name: (of.mean, of.low, of.high) for name, of in found if isinstance(of, Interval)}
        for found in findings(audit, 0.9).per_class or ()
    }


def _judged(audit: AuditRecord) -> dict[int, tuple[str, str, str]]:
    """Each named row's answer and prediction, and the prediction again unless the model itself is right."""
    predictions, recalled = audit.sample.predictions | audit.sample.answered, audit.sample.recalled
    return {
        item: (name, predictions[item], name if recalled.get(item) == name else predictions[item])
        for item, name in audit.answers.items()
        if name is not None
    }


def _left_out(training: Training, rows: Indices, own: Indices) -> Indices:
    """The predictions, with those for rows that the model trained on made by refits without them."""
    codes, places = own.copy(), np.flatnonzero(np.isin(rows, training.items))
    refits = min(ceil(len(places) / max(_LEFT_OUT * len(training.items), 1)), _MOST_REFITS)
    for fold in (places[at::refits] for at in range(refits)):
        codes[fold] = _predict(training, training.model_of(~np.isin(training.items, rows[fold])), rows[fold])
    return codes


def _predict(training: Training, model: Model, rows: Indices) -> Indices:
    return predict(model, training.metric_for(model), training.features, rows)[0]
