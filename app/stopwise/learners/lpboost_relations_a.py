"""LPBoost over geometric relations in four directions, with SVM-weighted voting."""

from stopwise.learners._lpboost.pairwise import LPBoost


class RelationsA(LPBoost):
    directions = 4


NEEDS = ("regions",)
METHOD = RelationsA
