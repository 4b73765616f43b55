"""The default learner."""

from stopwise.learners.adaboost import AdaBoost

METHOD = AdaBoost
