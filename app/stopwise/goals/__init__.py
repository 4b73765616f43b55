"""What a queue is for: one goal a file or folder, and the audit of a model."""

from stopwise.contract.spec import QueueSettings
from stopwise.core.goal import Goal
from stopwise.goals.dataset import DatasetGoal
from stopwise.goals.find import FindGoal
from stopwise.goals.model import ModelGoal

_GOALS: dict[str, type[Goal]] = {"model": ModelGoal, "dataset": DatasetGoal, "find": FindGoal}


def goal_of(spec: QueueSettings) -> Goal:
    return _GOALS[spec.goal.kind]()
