"""An aggregator's weights reach the learners that take them."""

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.learning import Learner
from stopwise.core.pool import Features, Pool
from stopwise.core.trainer import Trainer
from stopwise.learners.adaboost import AdaBoost
from stopwise.queues.answers import Consensus
from stopwise.queues.events import Answered
from stopwise.queues.state import QueueState

# Three answers say a and two say b of the same point.
POOL = Pool.unlabelled(Features(np.array([[0]] * 5 + [[1]] * 5, np.float32)))
ANSWERS = [("novice", "a")] * 3 + [("expert", "b")] * 2 + [("expert", "a")] * 5


class Unweighted(Learner):
    """As a plug-in that knows nothing of weights would be."""

    def fit(self, items, labels, classes):
        return AdaBoost(self.features, self.seed).fit(items, labels, classes)

    restore = AdaBoost.restore


def by_skill(answers):
    return Consensus(answers[-1].label, 1 if answers[-1].annotator == "expert" else 0.1)


def test_a_learner_may_take_weights_or_ignore_them():
    state = QueueState(QueueSpec(dataset="d", classes=["a", "b"], gamma=0), POOL.rows, by_skill)
    state.fold(Answered(0, item, name, 0, label) for item, (name, label) in enumerate(ANSWERS))
    trainings = [
        Trainer(POOL, learner(POOL.features, 0), 0).train(state) for learner in (AdaBoost, Unweighted)
    ]
    assert [training.probabilities(np.array([0])).argmax() for training in trainings] == [1, 0]
