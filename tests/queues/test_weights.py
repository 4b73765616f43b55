"""The weights of the consensus reach the learners that take them."""

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.learning import Learner
from stopwise.core.pool import Features, Pool
from stopwise.core.trainer import Trainer
from stopwise.learners.adaboost import AdaBoost
from stopwise.queues.events import Answered, Verdict, Weighed
from stopwise.queues.state import QueueState

# Three unsure labels say a and two sure ones say b of the same point.
POOL = Pool.unlabelled(Features(np.array([[0]] * 5 + [[1]] * 5, np.float32)))
LABELS = [("a", 0.1)] * 3 + [("b", 1.0)] * 2 + [("a", 1.0)] * 5


class Unweighted(Learner):
    """As a plug-in that knows nothing of weights would be."""

    def fit(self, items, labels, classes):
        return AdaBoost(self.features, self.seed).fit(items, labels, classes)

    restore = AdaBoost.restore


def test_a_learner_may_take_weights_or_ignore_them():
    state = QueueState(
        QueueSpec(dataset="d", classes=["a", "b"], gamma=0, answers_per_item="auto"), POOL.rows
    )
    state.fold(Answered(0, item, "ann", 0, label) for item, (label, _) in enumerate(LABELS))
    verdicts = {item: Verdict(label, 0.9, weight, 0) for item, (label, weight) in enumerate(LABELS)}
    state.apply(Weighed(0, state.head, verdicts))
    trainings = [
        Trainer(POOL, learner(POOL.features, 0), 0).train(state) for learner in (AdaBoost, Unweighted)
    ]
    assert [training.probabilities(np.array([0])).argmax() for training in trainings] == [1, 0]
