"""LPBoost over simple weak classifiers, with SVM-weighted voting."""

from stopwise.learners._lpboost.pairwise import LPBoost

METHOD = LPBoost
