"""What a discovery study compares, and on what pools."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from stopwise.simulation.settings import Share

Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    sampling: Annotated[list[str], Listed, Field(min_length=1)] = ["auto", "emoc", "random"]
    """How to pick items; the first is tested against each of the others."""
    learner: str = "auto"
    """What to train."""
    junk: str = "scattered"
    """`scattered` shuffles each item's columns, `clustered` shuffles all alike; or a file of real junk."""
    junk_classes: Annotated[list[str], Listed] = []
    """Classes whose items are the junk, in place of `junk`."""
    junk_share: float = Field(0.4, ge=0, le=0.95)
    """The share of the pool that nobody can name."""
    tail: float = Field(0.0, ge=0, le=10)
    """Make classes rare: the k-th, in random order, is drawn 1 / k^tail as often."""
    start_classes: int = Field(0, ge=0)
    """Classes that are known at the start. The rest are hidden."""
    start_labels: int = Field(5, ge=1)
    """Free labels of each known class."""
    max_pool: int = Field(1_000, ge=2)
    """The most items in a run's pool, junk included."""
    max_test: int = Field(500, ge=1)
    """The most items in a run's test set, which holds no junk."""
    queries: int = Field(100, ge=1, le=2**31 - 1)
    """Answers paid for in a run, refusals included."""
    growth: Share = 0.0
    """Refit only when the answers have grown by this share."""
    runs: int = Field(10, ge=1, le=10_000)
    """Pools to draw, each with its own seed."""
    seed: int = Field(0, ge=0, le=2**30)
    """The first run's seed."""
