"""The model of people's labels and the machines' student together. It needs no machine to predict."""

from dataclasses import dataclass

import numpy as np

from stopwise.core import learning
from stopwise.core.learning import Learner, Model, Reviewed, Teaching, review
from stopwise.core.machines import names
from stopwise.core.machines.stack import Opinion, Stack, by_class, log_scores
from stopwise.core.machines.student import Lesson, Student
from stopwise.core.machines.trust import LEAST_TRUST, Trust
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.queues.machines import coded
from stopwise.queues.state import QueueState
from stopwise.queues.suggestions import Suggestions

_PRIORS = np.array([(0.4, 0.3), (1.0, 0.4)])
"""The mean and deviation of the weight of the labels' own model, and of the student."""
_WARY_PRIORS, _BLUR = np.array([(0.9, 0.3), (0.5, 0.4)]), 0.3
"""The same, and what is spread over all classes, for a student that is sure of the machines' mistakes too."""
_PULL = 2.0
_LEAST_LESSON = 20


@dataclass(frozen=True)
class Taught:
    own: Model
    student: Model
    stack: Stack
    hidden: float
    """As `Student` has it."""
    held_out: tuple[Indices, Floats] | None = None
    """As `Reviewed` has them. Left out when the model is stored."""

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        own, student = (model.probabilities(features, rows) for model in (self.own, self.student))
        return self.stack.probabilities(_opinions(own, student, self.hidden), by_class(student))

    @property
    def share(self) -> float:
        """The student's, of the weight."""
        weights = self.stack.weights.clip(1e-9)
        return float(weights[1] / weights.sum())

    def arrays(self) -> Arrays:
        parts = {"own": self.own.arrays(), "student": self.student.arrays(), "stack": vars(self.stack)}
        parts["machines"] = {"hidden": np.array(self.hidden)}
        return {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


def restore(learner: type[Learner], arrays: Arrays) -> Model:
    """Any model of that learner's, taught or not."""

    def part(prefix: str) -> Arrays:
        return {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}

    if not part("stack."):
        return learning.restore(learner, arrays)
    own, student = (learning.restore(learner, part(prefix)) for prefix in ("own.", "student."))
    return Taught(own, student, Stack(**part("stack.")), float(arrays["machines.hidden"]))


@dataclass(frozen=True)
class _Teaching:
    """Without a student, the model is that of the labels alone."""

    learner: Learner
    student: Student | None
    hidden: float = 0

    @property
    def key(self) -> bytes:
        return self.student.lesson.key if self.student else b""

    def fit(
        self, items: Indices, labels: Indices, classes: int, weights: Floats | None
    ) -> tuple[Model, Reviewed]:
        own = review(self.learner, items, labels, classes, weights)
        if not self.student:
            return own.model, own
        student = self.student.probabilities(self.learner.features, items[own.places])
        counts = np.ones(len(own.places)) if weights is None else weights[own.places]
        opinions = _opinions(fair(own, labels), student, self.hidden)
        stack = Stack.fit(opinions, by_class(student), labels[own.places], counts, _PULL)
        held_out = stack.probabilities(opinions, by_class(student))
        return Taught(own.model, self.student, stack, self.hidden, (own.places, held_out)), own


class Teacher:
    """Keeps the student for as long as its lesson stays the same."""

    def __init__(self, learner: Learner, order: Indices) -> None:
        self._learner = learner
        self._order = order
        self._student: Student | None = None
        self._named: tuple[list[str], Suggestions | None] = ([], None)

    def teaching(self, state: QueueState, items: Indices, labels: Indices) -> Teaching | None:
        classes, duplicates = state.spec.classes, state.known.rows.duplicates
        heeded = state.machines.heeded(state.spec)
        if len(classes) < 2:
            return None
        answers = {name: coded(machine.learned, classes, duplicates) for name, machine in heeded.items()}
        of_machines = self._of_machines(answers, items, labels)
        lesson = of_machines or self._of_names(state, items, labels)
        if not lesson or len(lesson.items) < _LEAST_LESSON:
            return _Teaching(self._learner, None) if heeded else None
        if not self._student or self._student.lesson.key != lesson.key:
            self._student = Student(lesson, self._learner, self._order)
        # The names' mistakes all follow the features.
        return _Teaching(self._learner, self._student, self._student.hidden if of_machines else 1)

    def _of_machines(self, answers: dict[str, Suggestions], items: Indices, labels: Indices) -> Lesson | None:
        trusted = {name: each for name, each in answers.items() if _is_trusted(each, items, labels)}
        if not trusted or self._learner.features.is_blank:
            return None
        # Skills are read anew only when the labels have doubled, which spares a new student for each.
        early = 1 << len(items).bit_length() >> 1
        skills = {name: Trust.of(each, items[:early], labels[:early]).skill for name, each in trusted.items()}
        return Lesson.of(trusted, skills, self._order, self._learner.most_taught)

    def _of_names(self, state: QueueState, items: Indices, labels: Indices) -> Lesson | None:
        """Only for the default learner, as any other is chosen to be just what it is."""
        if state.spec.learner != "auto" or state.spec.goal.kind == "find":
            return None
        if self._named[0] != state.class_texts:
            self._named = (
                state.class_texts,
                names.guesses(self._learner.features, self._order, state.class_texts),
            )
        if not (guesses := self._named[1]) or not _is_trusted(guesses, items, labels):
            return None
        return Lesson.of({"": guesses}, {"": names.SKILL}, self._order, names.MOST_TAUGHT)


def _is_trusted(answers: Suggestions, items: Indices, labels: Indices) -> bool:
    return Trust.of(answers, items, labels).chance > LEAST_TRUST


def fair(own: Reviewed, labels: Indices) -> Floats:
    """Its probabilities, but none for a class's only example, about which nothing can be right without it."""
    is_alone = np.bincount(labels)[labels[own.places]] == 1
    return np.where(is_alone[:, None], 1 / own.probabilities.shape[1], own.probabilities)


def _opinions(own: Floats, student: Floats, hidden: float) -> list[Opinion]:
    priors = (1 - hidden) * _PRIORS + hidden * _WARY_PRIORS
    blurred = student + hidden * _BLUR / student.shape[1]
    return [Opinion(log_scores(own), *priors[0]), Opinion(log_scores(blurred), *priors[1])]
