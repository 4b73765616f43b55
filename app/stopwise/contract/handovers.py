"""For front ends that take items ahead of time, and learn only later who worked on each."""

from typing import Annotated

from pydantic import Field

from stopwise.contract.base import ItemId, Request, Text


class Handover(Request):
    item: ItemId
    holder: Text
    """Who holds it now. If someone else does, the handover is refused."""
    to: Text
    held_for: Annotated[float, Field(ge=0, le=30 * 86_400)] = 0
    """Seconds that the new holder has already spent on it, which count towards their time per label."""
