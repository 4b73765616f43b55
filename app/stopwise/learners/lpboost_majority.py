"""LPBoost over simple weak classifiers, with majority voting."""

from stopwise.learners._lpboost import voting
from stopwise.learners._lpboost.pairwise import LPBoost


class Majority(LPBoost):
    count_votes = staticmethod(voting.majority)


METHOD = Majority
