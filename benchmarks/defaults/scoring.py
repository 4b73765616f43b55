"""Where a stop rule stops on a recorded run, as the service's own assessor finds it."""

from dataclasses import dataclass

import numpy as np

from benchmarks.defaults.runs import Record
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.pool import Features, Pool
from stopwise.queues.answers import Label
from stopwise.queues.events import DrawRecord, Measured
from stopwise.queues.results import Outlook
from stopwise.queues.state import QueueState
from stopwise.stopping._auto.prior import Prior

GAMMAS = np.array([3e-3, 1e-3, 3e-4, 1e-4, 3e-5])
SHORT = 500


@dataclass(frozen=True)
class Stop:
    paid: int
    cost: float
    covered: bool
    """Whether the 90% interval at the stop held the test error."""
    cut_short: bool
    """Whether the record ended, with items left, before the rule said stop."""


def stops(record: Record, rule: str, prior: Prior | None = None, gammas=GAMMAS) -> list[Stop]:
    state, found = state_of(record, prior if rule == "auto" else None), []
    for gamma in gammas:
        assessor = assessor_of(record, rule, gamma)
        stop = assessor.advance(state, until_stop=True)
        paid = len(record.answers) if stop is None else stop
        error, now = float(record.error_at(paid)), outlook_of(assessor).now
        cut_short = stop is None and paid + len(record.imported) < record.pool_size
        found.append(Stop(paid, error + gamma * paid, now.low <= error <= now.high, bool(cut_short)))
    return found


def outlook_of(assessor: Assessor) -> Outlook:
    """At the point that it has read to; `assess` would read on to the end of the record."""
    return assessor._rule.outlook(assessor._tally)


def pool_of(record: Record) -> Pool:
    size = int(record.pool_size)
    known = np.append(record.imported, np.full(size - len(record.imported), -1))
    return Pool(Features(np.zeros((size, 1), np.float32)), np.arange(size), known, record.settings().classes)


def assessor_of(record: Record, rule: str, gamma: float) -> Assessor:
    spec, pool = record.settings(gamma=float(gamma), stopping=rule), pool_of(record)
    return Assessor(pool, methods.load("stopping", rule), methods.load("sampling", spec.sampling)(spec), spec)


def state_of(record: Record, prior: Prior | None) -> QueueState:
    state = QueueState(record.settings(), pool_of(record).rows)
    classes = state.spec.classes
    readings = dict(zip(record.measured_at.tolist(), record.readings(), strict=True)) if prior else {}
    for paid, answer in enumerate([*record.answers.tolist(), None]):
        item = len(record.imported) + paid
        if paid in readings:
            state.trail.append(Measured(0, item, prior.forecast(readings[paid])))
        if answer:
            actual, predicted, trained_on, is_random = answer
            state.trail.append(Label(item, classes[actual]))
            state.draws[item] = DrawRecord(
                "random" if is_random else "active", classes[predicted], 0, trained_on
            )
    return state


def best(records: list[Record], starts: list[int] | None = None, end: int = 10**9) -> np.ndarray:
    """For each gamma, the lowest point of the cost curve averaged over the records."""
    sizes = np.arange(min(end, *(record.paid[-1] for record in records)) + 1)
    paid = np.maximum(sizes, np.array(starts or [0] * len(records))[:, None])
    errors = np.mean([record.error_at(row) for record, row in zip(records, paid, strict=True)], axis=0)
    return (errors + GAMMAS[:, None] * paid.mean(axis=0)).min(axis=1)


def best_allowed(records: list[Record]) -> np.ndarray:
    """`best`, for a rule that may not stop until it has seen two classes."""
    return best(
        records, [1 + int((record.answers[:, 0] != record.answers[0, 0]).argmax()) for record in records]
    )


def best_short(records: list[Record]) -> np.ndarray:
    return best(records, end=SHORT)


def best_of_each(records: list[Record]) -> np.ndarray:
    return np.mean([best([record]) for record in records], axis=0)
