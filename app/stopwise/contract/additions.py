"""Items added to a data set that exists."""

from stopwise.contract.base import Reply


class Addition(Reply):
    added: int
    items: int
    """In the data set now."""
