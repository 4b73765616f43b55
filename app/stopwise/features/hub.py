"""Pretrained models' files, from the model hub or from the operator's folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from stopwise.errors import InvalidInput, Unavailable

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
_may_download = ContextVar("may_download", default=True)


class NotDownloaded(Exception):
    """Its `args` are those of `model_files`."""


@contextmanager
def without_downloads() -> Iterator[None]:
    """For a thread that others wait for. A file that is not here yet raises NotDownloaded."""
    before = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(before)


def model_files(model: str, *filenames: str) -> list[Path]:
    try:
        return [model_file(model, filename) for filename in filenames]
    except NotDownloaded:
        raise NotDownloaded(model, *filenames) from None


def model_file(model: str, filename: str) -> Path:
    """One file of `model`: from STOPWISE_MODEL_DIR/owner/name if that is set, else from the hub, once."""
    if not _NAME.fullmatch(model):
        raise InvalidInput("bad_model", f"model must be a hub name of the form owner/name, not {model!r}.")
    if folder := os.environ.get("STOPWISE_MODEL_DIR"):
        path = Path(folder, model, filename)
        if not path.is_file():
            raise _missing(model, filename, "it is not in STOPWISE_MODEL_DIR")
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, filename), str):
        return Path(cached)
    if not _may_download.get():
        raise NotDownloaded(model, filename)
    try:
        return Path(hf_hub_download(model, filename))
    except Exception as error:  # The client raises its own errors, its transport's and the system's.
        raise _missing(model, filename, f"the download failed with {type(error).__name__}") from error


def _missing(model: str, filename: str, cause: str) -> Unavailable:
    return Unavailable(
        "model_unavailable",
        f"Could not get {filename} of the model {model}: {cause}. Check the name and that the server reaches "
        f"huggingface.co, or have its operator put the file at STOPWISE_MODEL_DIR/{model}/{filename}. "
        "features=tfidf (texts) and features=classic (images) need no model.",
    )
