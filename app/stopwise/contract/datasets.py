"""Data sets: how to read an upload, and what came of it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from stopwise.contract.base import Fault, Reply

Kind = Literal["table", "text", "image"]


class ReadOptions(BaseModel):
    """The form fields of an upload, besides the file."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    id_column: str | None = None
    """Holds each item's id. Default: the zero-based position among the data rows."""
    label_column: str | None = None
    """Holds known labels, which train every queue on this data for free. Blanks are unlabelled."""
    text_column: str | None = None
    ignore_columns: list[str] = []
    """Shown to annotators but not learned from. Repeat the field or separate names with commas."""
    features: str = "auto"
    folder_labels: bool = False
    """In a zip of images, take each folder's name as the known label of the images in it."""
    model: str | None = None
    """The hub name, as owner/name, of the model that embeds texts or images."""


class Skipped(Reply):
    name: str
    reason: str


class Report(Reply):
    """How the file was read."""

    duplicates: int = 0
    """Items identical to an earlier one. They are asked about once and share its label."""
    labels: dict[str, int] = {}
    """Items per value of `label_column`."""
    skipped: list[Skipped] = []
    """Broken files of an archive, which were left out."""


class Progress(Reply):
    done: float
    """From 0 to 1."""
    seconds_left: float | None


class Dataset(Reply):
    name: str
    state: Literal["preparing", "ready", "failed"]
    kind: Kind | None = None
    items: int | None = None
    report: Report | None = None
    error: Fault | None = None
    progress: Progress | None = None
