"""Forms that carry a file."""

from typing import Annotated, Any

from fastapi import Form, UploadFile

from stopwise.contract.datasets import FileOptions, ReadOptions


class FileForm(FileOptions):
    file: UploadFile

    @property
    def filename(self) -> str:
        return "".join(filter(str.isprintable, self.file.filename or ""))[-200:]

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"file"}, exclude_defaults=True)


class DatasetForm(FileForm, ReadOptions):
    """A file, and how to read it as a data set."""


DatasetFile = Annotated[DatasetForm, Form(media_type="multipart/form-data")]
LaterFile = Annotated[FileForm, Form(media_type="multipart/form-data")]
