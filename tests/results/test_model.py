"""A downloaded model must predict exactly as the service does."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stopwise
from stopwise.core import methods
from stopwise.errors import InvalidInput
from tests.helpers import Queue, as_csv, blobs, ok, problem, upload

NEW = as_csv(blobs(50, 3, seed=1)[0])


def taught(new_queue, **spec):
    queue = new_queue(120, classes=["a", "b", "c"], stopping="never", **spec)
    ok(queue.post("imports", labels=[{"item": str(item), "label": queue.truth[item]} for item in range(24)]))
    return queue


def fetch(queue, folder, new=NEW):
    """The model's path, the new file's, and what the service predicts for that."""
    (folder / "model.zip").write_bytes(queue.http.get(f"{queue.path}/model").raise_for_status().content)
    (folder / "new.csv").write_bytes(new)
    served = ok(queue.http.post(f"{queue.path}/predict", files={"file": ("new.csv", new)}))
    return folder / "model.zip", folder / "new.csv", served["predictions"]


@pytest.mark.parametrize("learner", [name for name in methods.names("learners") if "relations" not in name])
def test_every_learner(new_queue, tmp_path, learner):
    model, new, served = fetch(taught(new_queue, learner=learner), tmp_path)
    assert stopwise.load_model(model).records(new) == served
    assert len({row["label"] for row in served}) > 1
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(model).namelist()} == {"txt", "json", "npy"}


def test_mistake_weights_frames_and_the_command(new_queue, tmp_path):
    queue = taught(new_queue, mistake_weights={"a": {"b": 1e9, "c": 1e9}})
    path, new, served = fetch(queue, tmp_path)
    model = stopwise.load_model(path)
    assert (model.classes, model.card.expected_error) == (["a", "b", "c"], queue.status()["expected_error"])
    assert any(row["label"] == "a" and row["confidence"] < 0.3 for row in served)
    frame = pd.read_csv(new)
    for data in (str(new), frame, frame[frame.columns[::-1]], pl.read_csv(new), frame.to_dict("records")):
        assert [row.model_dump(exclude_none=True) for row in model.predict(data)] == served
    assert "24 labels" in zipfile.ZipFile(path).read("README.txt").decode()

    command = [sys.executable, "-m", "stopwise", "predict", path, new]
    assert (
        pl.read_csv(subprocess.check_output(command), schema_overrides={"id": pl.String}).to_dicts() == served
    )


def test_junk_is_marked_alike_in_exports_predictions_and_the_model(http, tmp_path):
    def with_junk(count, seed):
        features, truth = blobs(count, seed=seed)
        features[::5] += 30
        return as_csv(features), truth

    content, truth = with_junk(1_500, 0)
    queue = Queue(http, upload(http, content), truth, stopping="never")
    for item in range(30):
        query = {"item": {"id": str(item)}, "revision": 0}
        ok(queue.answer(query, next=False, **({} if item % 5 else {"unnameable": True})))
    rows = [json.loads(line) for line in http.get(f"{queue.path}/export").text.splitlines()]
    assert rows[0].pop("annotator")
    assert rows[0] == {"id": "0", "label": None, "source": "human", "confidence": 1, "unnameable": True}
    assert np.mean([row["unnameable"] == (n % 5 == 0) for n, row in enumerate(rows)]) > 0.95

    model, new, served = fetch(queue, tmp_path, with_junk(100, 1)[0])
    assert np.mean([row["unnameable"] == (n % 5 == 0) for n, row in enumerate(served)]) > 0.95
    assert stopwise.load_model(model).records(new) == served


def test_a_queue_without_labels_has_no_model(new_queue, http):
    problem(http.get(f"{new_queue().path}/model"), 409, "no_model")


def test_a_damaged_or_pickled_model_is_refused(new_queue, tmp_path):
    model, _, _ = fetch(taught(new_queue), tmp_path)
    whole, pickled = model.read_bytes(), io.BytesIO()
    np.save(pickled, np.array([{}], object))
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr("model/extra.npy", pickled.getvalue())
    for content in (model.read_bytes(), whole[:-100], b"id,label"):
        model.write_bytes(content)
        with pytest.raises(InvalidInput, match="not a whole Stopwise model"):
            stopwise.load_model(model)


def edits(array):
    """Shapes, types and indices that no fit gives."""
    yield from (array[None], array.astype("U3"))
    for axis in range(array.ndim):
        yield from (np.delete(array, part, axis) for part in (slice(1), slice(None)))
    if array.dtype.kind in "iu":
        yield from (np.full_like(array, 10**9), np.full(array.shape, -(10**9)).astype(array.dtype), array * 0)
    if array.ndim == 2 and array.dtype == np.uint32:
        for column in range(array.shape[1]):
            for value in (0, 10**9):
                yield np.where(np.arange(array.shape[1]) == column, np.uint32(value), array)


def edited(whole, name, array):
    copy = io.BytesIO()
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(copy, "w") as new:
        for member in set(old.namelist()) - {name}:
            new.writestr(member, old.read(member))
        with new.open(name, "w") as file:
            np.save(file, array)
    return copy.getvalue()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("learner", ["auto", "adaboost", "lpboost", "gp", "perceptron"])
def test_an_edited_array_is_refused_or_harmless(new_queue, tmp_path, learner):
    model, new, _ = fetch(taught(new_queue, learner=learner), tmp_path)
    path, arrays, outcomes = tmp_path / "edited.zip", np.load(model), {}
    for name in (name for name in arrays if name.startswith("model/")):
        for array in edits(arrays[name]):
            path.write_bytes(edited(model, f"{name}.npy", array))
            try:
                outcome = len(stopwise.load_model(path).records(new))
            except InvalidInput as refusal:
                outcome = refusal.code
            outcomes.setdefault(name, []).append(outcome)
    assert {outcome for found in outcomes.values() for outcome in found} <= {"bad_model_file", 50}
    if learner == "auto":
        # Column 0, a threshold and class 0 are valid anywhere. A child before its parent is a loop.
        refused = [outcome != 50 for outcome in outcomes["model/nodes"][-8:]]
        assert refused == [False, True, True, True, True, True, False, True]


def test_a_model_holds_no_value_of_a_category_and_no_word(http, tmp_path):
    def table(doctors):
        rows = (f"{doctors[n % len(doctors)]},Okafor{n % 4} patient {n},{n % 7}" for n in range(120))
        return "\n".join(["doctor,patient,age", *rows]).encode()

    dataset = upload(http, table(["Zielinski", "Nakamura", "007", ""]), category_columns="doctor")
    columns = ok(http.get(f"/v1/datasets/{dataset}"))["report"]["columns"]
    assert [column["read_as"] for column in columns][:2] == ["category", "words"]
    queue = Queue(http, dataset, "abba" * 30, learner="gp", stopping="never")
    ok(queue.post("imports", labels=[{"item": str(item), "label": queue.truth[item]} for item in range(24)]))
    model, new, served = fetch(queue, tmp_path, table(["Zielinski", "NAKAMURA", "7", "", "Unseen"]))
    assert stopwise.load_model(model).records(new) == served
    with zipfile.ZipFile(model) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert not [name for name in (b"zielinski", b"nakamura", b"okafor") if name in content]
