"""Data sets: how to read an upload, and what came of it."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from stopwise.contract.base import Fault, Reply

Kind = Literal["table", "text", "image"]
Stage = Literal["downloading", "preparing"]
Separator = Literal["comma", "semicolon", "tab", "pipe", "space", "none"]
Learned = Literal["number", "date", "category", "words", "text", "vector"]
LeftOut = Literal[
    "id", "label", "suggestion", "confidence", "ignored", "empty", "constant", "row_number", "identifier"
]
NO_CLASS = "-1"
"""scikit-learn's mark for no label, but also a common class. Each queue's classes say which it is."""


class FileOptions(BaseModel):
    """What settles how a file is laid out and spelt. Any file may have these, also one to predict."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    sheet: str | None = None
    """The sheet of a workbook, or the table of an archive. Default: the only one."""
    header_row: int | None = Field(None, ge=0, le=1_000)
    """The row of column names, counting from 1, or 0 if there is none. Default: found under any title."""
    skip_rows: list[int] = []
    """Rows to leave out, numbered as in error messages. Repeat the field or separate them with commas."""
    separator: Separator | None = None
    """`none` makes each line one cell. Default: found from the first rows."""
    encoding: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,40}$")
    """Of text, and of names in an archive, that are not Unicode. Default: found from the text."""
    decimal: Literal["point", "comma"] | None = None
    """Settles 1.234 and 1,234."""
    date_order: Literal["day_first", "month_first"] | None = None
    """Settles 01/02/2024."""

    @field_validator("skip_rows", mode="before")
    @classmethod
    def _split(cls, rows: Any) -> Any:
        return [part for row in rows for part in str(row).split(",")] if isinstance(rows, list) else rows

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            b"text".decode(encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            raise ValueError("There is no such encoding. Examples are gbk and windows-1251") from None
        return encoding


class ReadOptions(FileOptions):
    """The form fields of an upload, besides the file."""

    id_column: str | None = None
    """Holds each item's id. Default: a column `id` whose values all differ, else the position, from 0."""
    label_column: str | None = None
    """Holds known labels, which train every queue on this data for free. Blanks are unlabelled."""
    suggestion_column: str | None = None
    """Holds a machine's answers, which each queue learns how far to trust. Never a feature, never shown."""
    confidence_column: str | None = None
    """Holds that machine's confidence in each answer, from 0 to 1."""
    no_label: list[str] = []
    """What stands for no label yet, besides a blank. Default: NA, ?, - and the like."""
    text_column: str | None = None
    """Holds each item's text. Default: any column of prose."""
    ignore_columns: list[str] = []
    """Shown to annotators but not learned from. Repeat the field or separate names with commas."""
    features: str = "auto"
    """`auto` embeds texts and images with a pretrained model. `tfidf` (texts) and `classic` need none."""
    folder_labels: bool = False
    """In an archive of images or texts, take each folder's name as the known label of the files in it."""
    model: str | None = None
    """The hub name, as owner/name, of the model that embeds texts or images."""
    number_columns: list[str] = []
    """Read as numbers whatever they look like. A cell that is no number becomes a gap."""
    category_columns: list[str] = []
    """Read as categories whatever they look like."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.confidence_column and not self.suggestion_column:
            raise ValueError("confidence_column needs suggestion_column, which holds the machine's answers")
        return self

    @property
    def answer_columns(self) -> list[str]:
        """What a table that lists files may say of each."""
        return [name for name in (self.label_column, self.suggestion_column, self.confidence_column) if name]


class ColumnReport(Reply):
    name: str
    read_as: Learned | LeftOut
    learned: bool
    """Whether models learn from it."""
    gaps: int
    note: str | None = None
    answers: list[str] = []
    """Its values, if it is mostly blank and has few of them, as a column of known labels would."""


class Skipped(Reply):
    name: str
    reason: str


class Report(Reply):
    """How the file was read."""

    format: str | None = None
    columns: list[ColumnReport] = []
    notes: list[str] = []
    """Rows, columns and sheets that were passed over, and labels that look alike."""
    duplicates: int = 0
    """Items identical to an earlier one. They are asked about once and share its label."""
    labels: dict[str, int] = {}
    """Items per value of `label_column`."""
    label_places: dict[str, str] = {}
    """Where each of those values is first found, such as `row 7`."""
    suggestions: dict[str, int] = {}
    """Items per value of `suggestion_column`."""
    suggestion_places: dict[str, str] = {}
    skipped: list[Skipped] = []
    """Broken files of an archive, which were left out."""


class Progress(Reply):
    stage: Stage = "preparing"
    """`downloading` comes first if the server does not have the pretrained model yet."""
    done: float
    """Of this stage, from 0 to 1."""
    seconds_left: float | None


class Dataset(Reply):
    name: str
    state: Literal["preparing", "ready", "failed"]
    kind: Kind | None = None
    items: int | None = None
    report: Report | None = None
    error: Fault | None = None
    progress: Progress | None = None
    notice: Fault | None = None
    """Why preparing does not go on: `no_worker`."""
