"""What a queue is for: one goal a file or folder, and the audit of a model."""

from stopwise.contract import spec as shapes
from stopwise.core.goal import Goal
from stopwise.goals.dataset import DatasetGoal
from stopwise.goals.model import ModelGoal


def goal_of(spec: shapes.QueueSettings) -> Goal:
    return DatasetGoal(spec.goal) if isinstance(spec.goal, shapes.DatasetGoal) else ModelGoal()
