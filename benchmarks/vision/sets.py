"""The labelled image and text sets as features, computed once and kept."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features, Indices, Pool
from stopwise.features.reading import prepare

RESULTS = Path(__file__).parents[1] / ".results" / "vision"
IMAGE_SETS = ("caltech7", "flowers")
TEXT_SETS = ("sms-spam", "trec", "banking77")


@dataclass(frozen=True)
class Labelled:
    pool: Pool
    """Without its labels."""
    labels: Indices
    classes: list[str]

    def revealed(self, *classes: str) -> Pool:
        """With the labels of those classes, by default all. A simulation leaves the other items out."""
        kept = np.isin(np.array(self.classes)[self.labels], classes or self.classes)
        return replace(self.pool, known=np.where(kept, self.labels, -1), known_names=self.classes)


def load(data: Path, name: str, features: str) -> Labelled:
    folder = RESULTS / f"{name}.{features}"
    if not folder.exists():
        if name in TEXT_SETS:
            path, options = (
                data / "text" / f"{name}.csv.gz",
                ReadOptions(label_column="label", features=features),
            )
        else:
            path, options = (
                data / "images" / f"{name}.zip",
                ReadOptions(folder_labels=True, features=features),
            )
        pool = prepare(path, path.name, options).pool
        arrays = {"matrix": pool.features.matrix, "duplicates": pool.duplicates, "labels": pool.known}
        draft = folder.with_name(f"{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for key, array in {**arrays, "classes": np.array(pool.known_names), **pool.features.extras}.items():
            np.save(draft / f"{key}.npy", array)
        draft.rename(folder)
    saved = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.iterdir()}
    matrix, duplicates, labels, classes = (
        saved.pop(key) for key in ("matrix", "duplicates", "labels", "classes")
    )
    return Labelled(
        Pool.unlabelled(Features(matrix, saved), duplicates.copy()), labels.copy(), classes.tolist()
    )


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """Lets a long benchmark resume. Delete the results folder to measure afresh."""
    path = RESULTS / f"{name}.json"
    if not path.exists():
        result = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result)
    return json.loads(path.read_text())
