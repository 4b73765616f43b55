"""What preparing an upload produces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from stopwise.contract.datasets import Kind, ReadOptions, Report
from stopwise.core.pool import Arrays, Pool
from stopwise.intake.items import Items


class Shards(Protocol):
    """The parts of the work that other workers take."""

    def start(self) -> None: ...

    def result(self, key: str) -> Path | None:
        """The file of a chunk that another worker has finished."""


@dataclass(frozen=True)
class Shard:
    """The chunks that one other worker computes, from and to a fraction of them all."""

    start: float
    end: float
    hand_in: Callable[[str, Path], None]


class ShardDone(Exception):
    """Ends the run of a shard."""


@dataclass(frozen=True)
class Context:
    """What the job that runs slow featurising lends to it."""

    progress: Callable[[float], None] = lambda done: None
    """Is told the share done, from 0 to 1."""
    cache: Path | None = None
    """A folder for finished chunks, so that work resumes after a crash and is reused."""
    shards: Shards | None = None
    shard: Shard | None = None
    """Limits this run to one shard."""


@dataclass(frozen=True)
class Encoder:
    """All that is needed to turn another file into the same features. It is stored, and ships with models."""

    recipe: dict[str, Any]
    """Plain JSON."""
    arrays: Arrays = field(default_factory=dict)

    @property
    def read_options(self) -> ReadOptions:
        """Not validated again: a rule for new requests must not lock out what is stored."""
        return ReadOptions.model_construct(**self.recipe.get("reading", {}))

    def reading(self, options: Mapping[str, Any]) -> "Encoder":
        """For one file, with these fields of `FileOptions` in place of the data set's."""
        return Encoder(self.recipe | {"reading": {**self.recipe.get("reading", {}), **options}}, self.arrays)


@dataclass(frozen=True)
class Prepared:
    kind: Kind
    items: Items
    pool: Pool
    encoder: Encoder
    report: Report
    text_column: str | None = None
    """The cell of an item's content that holds its text."""
