"""What an audit says of each class."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from stopwise.contract.figures import AuditedClass, Interval
from stopwise.goals.binomial import exact_interval
from stopwise.queues.guarantees import AuditRecord

Judged = Collection[tuple[str, str, str]]
"""Each row's answer and prediction, and the prediction again unless the model itself is right."""


def confusion_matrix(judged: Judged) -> dict[str, dict[str, int]]:
    matrix: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for (actual, predicted), count in sorted(Counter(row[:2] for row in judged).items()):
        matrix[actual][predicted] = count
    return dict(matrix)


def by_class(audit: AuditRecord, judged: Judged, confidence: float) -> list[AuditedClass]:
    """As with the error, the favourable end takes the model's word on the rows that it trained on."""
    actual, predicted, sure = (Counter(row[at] for row in judged) for at in range(3))
    hits, sure_hits = (Counter(row[0] for row in judged if row[0] == row[at]) for at in (1, 2))
    shares = _Shares(audit)

    def rate(name: str, count: int, sure_count: int) -> Interval | None:
        if not count:
            return None
        low = exact_interval(hits[name], hits[name], count, confidence)[0]
        high = exact_interval(sure_hits[name], sure_hits[name], sure_count, confidence)[1]
        return Interval(mean=hits[name] / count, low=low, high=high)

    return [
        AuditedClass(
            name=name,
            rows=actual[name],
            share=shares.of(name, confidence),
            recall=rate(name, actual[name], actual[name]),
            precision=rate(name, predicted[name], sure[name]),
        )
        for name in dict.fromkeys([*audit.sample.class_rows, *sorted(actual | predicted)])
    ]


class _Shares:
    """The model's count of each class among all rows, corrected by the answers to those that were drawn.

    This is prediction-powered inference with the model's classes as strata, so a useless model does no harm.
    """

    def __init__(self, audit: AuditRecord) -> None:
        sample = audit.sample
        # Without the counts, all rows are one stratum.
        given: Mapping[int, str] = (
            sample.predictions | sample.recalled | sample.imported if sample.class_rows else {}
        )
        answers: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for item, name in audit.answers.items():
            answers[given.get(item, "")][name] += 1
        self._named: Counter[str] = Counter()
        self._right = {stratum: found[stratum] for stratum, found in answers.items()}
        self._actual = Counter(name for name in audit.answers.values() if name is not None)
        self._sizes: defaultdict[str, float] = defaultdict(float)
        self._corrected: defaultdict[str, float] = defaultdict(float)
        for stratum, rows in (sample.class_rows or {"": 1}).items():
            # A class that no drawn row was given is taken at the model's word, and its interval allows any.
            found = answers.get(stratum) or Counter({stratum: 1})
            for name, count in found.items():
                if name is not None:
                    self._sizes[stratum] += (size := rows * count / found.total())
                    self._corrected[name] += size
                    self._named[stratum] += count * (stratum in answers)
        self._total = sum(self._sizes.values())

    def of(self, name: str, confidence: float) -> Interval:
        """The rows that are given the class and the others each have an exact interval. Their reaches add
        as squares (Zou and Donner's method).
        """
        inside, right, count = self._sizes[name] / self._total, self._right.get(name, 0), self._named[name]
        parts = (inside, right, count), (1 - inside, self._actual[name] - right, self._actual.total() - count)
        middle, down, up = 0.0, 0.0, 0.0
        for weight, found, among in parts:
            rate, (low, high) = found / max(among, 1), exact_interval(found, found, among, confidence)
            middle += weight * rate
            down, up = math.hypot(down, weight * (rate - low)), math.hypot(up, weight * (high - rate))
        mean = self._corrected[name] / self._total
        return Interval(mean=mean, low=max(min(middle - down, mean), 0), high=min(max(middle + up, mean), 1))
