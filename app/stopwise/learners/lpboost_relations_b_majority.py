"""LPBoost over geometric relations in eight directions, with majority voting."""

from stopwise.learners.lpboost_majority import Majority
from stopwise.learners.lpboost_relations_b import RelationsB


class RelationsBMajority(RelationsB, Majority):
    pass


NEEDS = ("regions",)
METHOD = RelationsBMajority
