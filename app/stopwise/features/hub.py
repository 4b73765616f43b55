"""Pretrained models' files, from the model hub or from the operator's folder."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from stopwise.errors import InvalidInput, StopwiseError, Unavailable

Result = TypeVar("Result")
Progress = Callable[[float], None]

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_FILE = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)
_downloads: ContextVar[Progress | None] = ContextVar("downloads", default=lambda done: None)


class NotDownloaded(Exception):
    """Its argument fetches what is missing, when called where downloads are allowed."""


@contextmanager
def downloads(progress: Progress | None) -> Iterator[None]:
    """None is for a thread that others wait for: a file that is not here yet raises NotDownloaded."""
    before = _downloads.set(progress)
    try:
        yield
    finally:
        _downloads.reset(before)


def in_one_go(fetch: Callable[[], Result]) -> Result:
    """If a file is missing, all of `fetch` is left to the download, so that a job is set aside only once."""
    try:
        return fetch()
    except NotDownloaded:
        raise NotDownloaded(fetch) from None


def digest(*files: Path) -> str:
    found = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: found)
    return found.hexdigest()


class Repository:
    """A model's files: from STOPWISE_MODEL_DIR/owner/name if that is set, else from the hub, once.

    Without a `revision`, the first file that comes from the hub sets it, so all are of one commit.
    """

    def __init__(self, model: str, revision: str | None = None) -> None:
        if not _NAME.fullmatch(model) or (revision and not _COMMIT.fullmatch(revision)):
            raise InvalidInput(
                "bad_model", f"model must be a hub name of the form owner/name, not {model!r}."
            )
        self.model = model
        self.revision = revision
        self.folder = Path(root, model) if (root := os.environ.get("STOPWISE_MODEL_DIR")) else None

    def file(self, name: str) -> Path:
        if path := self._at_hand(name):
            return path
        if self.folder:
            raise self.missing(name)
        from huggingface_hub import hf_hub_download

        with self._fetching(name, lambda: self.file(name)) as progress:
            # Weights are nearly all of a model's bytes, so theirs is the share that is told.
            bar = _bar(progress if not name.endswith(".json") else lambda done: None)
            return self._pin(hf_hub_download(self.model, name, revision=self.revision, tqdm_class=bar), name)

    def has(self, name: str) -> bool:
        """This fetches no file."""
        return bool(self._at_hand(name)) or (not self.folder and name in self._listing())

    def missing(self, name: str, cause: str | None = None) -> Unavailable:
        cause = cause or ("it is not in STOPWISE_MODEL_DIR" if self.folder else "the hub has no such file")
        model = self.model + (f" at revision {self.revision}" if self.revision else "")
        return Unavailable(
            "model_unavailable",
            f"Could not get {name} of the model {model}: {cause}. Check the name and that the server reaches "
            f"huggingface.co, or have its operator put its files in STOPWISE_MODEL_DIR/{self.model}. "
            "features=tfidf (texts) and features=classic (images) need no model.",
        )

    def _at_hand(self, name: str) -> Path | None:
        if not _FILE.fullmatch(name):
            raise InvalidInput("bad_model", f"{self.model} names the file {name!r}, which is outside it.")
        if self.folder:
            return path if (path := self.folder / name).is_file() else None
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.model, name, revision=self.revision)
        return self._pin(found, name) if isinstance(found, str) else None

    def _pin(self, cached: str, name: str) -> Path:
        """The cache's folders are named by commit."""
        self.revision = Path(cached).parents[name.count("/")].name
        return Path(cached)

    def _listing(self) -> list[str]:
        """A commit's files never change, so the hub is asked once."""
        from huggingface_hub import model_info

        config = self.file("config.json")
        kept = config.parents[2] / f"stopwise-{self.revision}.txt"
        if not kept.exists():
            with self._fetching("the list of files", self._listing):
                files = model_info(self.model, revision=self.revision).siblings or []
                draft = kept.with_suffix(f".{uuid4().hex}")
                draft.write_text("\n".join(file.rfilename for file in files), "utf-8")
                draft.replace(kept)
        return kept.read_text("utf-8").splitlines()

    @contextmanager
    def _fetching(self, what: str, again: Callable[[], object]) -> Iterator[Progress]:
        if (progress := _downloads.get()) is None:
            raise NotDownloaded(again)
        try:
            yield progress
        except Exception as error:  # The client raises its own errors, its transport's and the system's.
            raise self.missing(what, f"the download failed with {type(error).__name__}") from error


@contextmanager
def readable_as(source: Repository, kind: str) -> Iterator[None]:
    """Others wrote these files, and each library that reads them has errors of its own."""
    try:
        yield
    except (StopwiseError, NotDownloaded, MemoryError, OSError):
        raise
    except Exception as error:
        cause = f"it needs {error}" if isinstance(error, KeyError) else str(error)[:300]
        raise InvalidInput("bad_model", f"{source.model} cannot be used: {cause}. Name {kind}.") from error


def _bar(progress: Progress) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.total:
                progress(min(self.n / self.total, 1))

    return Bar
