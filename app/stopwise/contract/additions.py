"""Items added to a data set that exists."""

from stopwise.contract.base import Reply


class Addition(Reply):
    added: int
    """0 for a file that the data set has already."""
    items: int
    """In the data set now."""
