"""A model with its preprocessing, as a zip of JSON and arrays that predicts with no server."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stopwise.contract.datasets import FileOptions
from stopwise.contract.figures import FIGURES, AuditedClass
from stopwise.contract.results import Prediction
from stopwise.contract.spec import QueueSettings
from stopwise.core import methods
from stopwise.core.machines.taught import restore
from stopwise.core.metrics import MacroF1, metric_of
from stopwise.core.pool import Arrays, Features, Floats
from stopwise.core.space import Projection, sample_of
from stopwise.errors import InvalidInput
from stopwise.exports.card import Card
from stopwise.exports.predictor import Predictor
from stopwise.features.dataset import Encoder
from stopwise.features.hashed import hashed
from stopwise.features.reading import encode
from stopwise.intake.sources import as_file
from stopwise.sampling._junk import Detector

_FORMAT = 2
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError),
    *(ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)


@dataclass(frozen=True)
class SavedModel:
    card: Card
    encoder: Encoder
    predictor: Predictor

    @property
    def classes(self) -> list[str]:
        return list(self.card.class_counts)

    @property
    def classes_(self) -> NDArray[np.str_]:
        """Sorted, as scikit-learn's metrics take the columns of `predict_proba` to be."""
        return np.array(sorted(self.classes))

    def predict(self, data: Any, *, probabilities: bool = False, **options: Any) -> list[Prediction]:
        """A prediction for each item of a file, a folder of images, a DataFrame, an array or a list."""
        return [Prediction(**record) for record in self.records(data, probabilities=probabilities, **options)]

    def records(self, data: Any, *, probabilities: bool = False, **options: Any) -> list[dict[str, Any]]:
        """The same as plain dictionaries, which are quicker to make and go straight into a DataFrame."""
        with self._encoded(data, options) as (ids, features):
            return self.predictor.records(ids, features, self.classes, probabilities=probabilities)

    def predict_proba(self, data: Any, **options: Any) -> Floats:
        """A row for each item, and a column for each of `classes_`."""
        with self._encoded(data, options) as (ids, features):
            return self.predictor.probabilities(features, np.arange(len(ids)))[:, np.argsort(self.classes)]

    @contextmanager
    def _encoded(self, data: Any, options: dict[str, Any]) -> Iterator[tuple[Sequence[str], Features]]:
        options = FileOptions(**options).model_dump(exclude_unset=True)
        # Workers use one thread, and sums that are split among more can differ in their last digit.
        with as_file(data) as path, threadpool_limits(1, "blas"):
            encoded = encode(path, path.name, self.encoder.reading(options))
            # Only now can it show that the arrays do not fit the features.
            with _refusing_damage("This"):
                yield encoded

    def write(self, file: IO[bytes], pool: Features) -> None:
        head = {"card": self.card, "recipe": self.encoder.recipe}
        groups = {"model": self.predictor.model.arrays(), "encoder": self.encoder.arrays}
        if isinstance(metric := self.predictor.metric, MacroF1):
            groups["macro_f1"] = {"weights": metric.weights, "thresholds": metric.thresholds}
        if junk := self.predictor.junk:
            # A space depends only on this sample of its pool.
            groups["junk"] = vars(junk) | {"space": pool.matrix[sample_of(pool)]}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write_head(archive, head)
            for group, arrays in groups.items():
                for name, array in arrays.items():
                    with archive.open(f"{group}/{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)


def copy_model(path: Path, file: IO[bytes], news: dict[str, Any], audited: Sequence[AuditedClass]) -> None:
    """A kept model, with these fields of its card replaced, and those figures that its audit has measured."""
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        head = msgspec.json.decode(old.read("model.json"))
        if head["card"]["mistake_weights"] or head["card"].get("metric") == "macro_f1":
            # The news is of plain error.
            news = news | {"expected_error": head["card"]["expected_error"]}
        card = msgspec.convert(head["card"] | news, Card)
        # By position, since a class may have been renamed.
        for figures, measured in zip(card.per_class, audited, strict=False):
            figures.update(measured.model_dump(include=set(FIGURES), exclude_none=True))
        _write_head(new, head | {"card": card})
        for entry in old.infolist():
            if entry.filename.endswith(".npy"):
                new.writestr(entry, old.read(entry))


def _write_head(archive: zipfile.ZipFile, head: dict[str, Any]) -> None:
    head = head | {"format": _FORMAT, "recipe": hashed(head["recipe"])}
    for name, text in {
        "README.txt": head["card"].text().encode(),
        "model.json": msgspec.json.encode(head),
    }.items():
        with archive.open(name, "w") as member:
            member.write(text)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """Open a model that was downloaded from a queue."""
    with _refusing_damage(Path(path).name), zipfile.ZipFile(path) as archive, threadpool_limits(1, "blas"):
        return _read(archive)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        detail = f"{name} is not a whole Stopwise model ({error}). Download it again."
        raise InvalidInput("bad_model_file", detail) from error


def _array(content: bytes) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except MemoryError:
        raise ValueError("an array claims to be larger than the memory") from None


def _read(archive: zipfile.ZipFile) -> SavedModel:
    head = msgspec.json.decode(archive.read("model.json"))
    if head["format"] > _FORMAT:
        raise InvalidInput("bad_model_file", "A newer Stopwise wrote this model. Upgrade Stopwise.")
    card = msgspec.convert(head["card"], Card)

    def arrays(group: str) -> Arrays:
        return {
            name.partition("/")[2].removesuffix(".npy"): _array(archive.read(name))
            for name in archive.namelist()
            if name.startswith(f"{group}/") and name.endswith(".npy")
        }

    junk = None
    if found := arrays("junk"):
        fields: dict[str, Any] = {
            name: array if array.ndim else array.item() for name, array in found.items()
        }
        fields["space"] = Projection(Features(found["space"]))
        junk = Detector(**fields)
    spec = QueueSettings.model_construct(
        dataset=card.dataset, classes=list(card.class_counts), mistake_weights=card.mistake_weights
    )
    model = restore(methods.load("learners", card.learner), arrays("model"))
    metric = MacroF1(**arrays("macro_f1")) if card.metric == "macro_f1" else metric_of(spec)
    predictor = Predictor(model, metric, junk)
    return SavedModel(card, Encoder(head["recipe"], arrays("encoder")), predictor)
