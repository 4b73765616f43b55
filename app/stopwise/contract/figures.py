"""Estimates, as statuses and audits give them."""

from stopwise.contract.base import Reply


class Interval(Reply):
    """A mean and the ends of its interval, which is of 90% unless a `confidence` stands beside it."""

    mean: float
    low: float
    high: float


class ClassFigures(Reply):
    """How well one class is served."""

    name: str
    share: Interval
    """Of the items that have a class, those of this one."""
    recall: Interval
    """Of the class's items, those that are given it."""
    precision: Interval
    """Of the items that are given the class, those that are of it. From 0 to 1 if none is."""
