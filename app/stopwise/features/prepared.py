"""What preparing an upload produces."""

from dataclasses import dataclass, field
from typing import Any

from stopwise.contract.datasets import Kind, Report
from stopwise.core.pool import Arrays, Pool
from stopwise.items import Items


@dataclass(frozen=True)
class Encoder:
    """All that is needed to turn another file into the same features. It is stored, and ships with models."""

    recipe: dict[str, Any]
    """Plain JSON."""
    arrays: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class Prepared:
    kind: Kind
    items: Items
    pool: Pool
    encoder: Encoder
    report: Report
    text_column: str | None = None
    """The cell of an item's content that holds its text."""
