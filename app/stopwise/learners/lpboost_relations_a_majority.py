"""LPBoost over geometric relations in four directions, with majority voting."""

from stopwise.learners.lpboost_majority import Majority
from stopwise.learners.lpboost_relations_a import RelationsA


class RelationsAMajority(RelationsA, Majority):
    pass


NEEDS = ("regions",)
METHOD = RelationsAMajority
