"""LPBoost over geometric relations in eight directions, with SVM-weighted voting."""

from stopwise.learners._lpboost.pairwise import LPBoost


class RelationsB(LPBoost):
    directions = 8


NEEDS = ("regions",)
METHOD = RelationsB
