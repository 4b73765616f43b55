"""Every class's probability, in exports, predictions and downloaded models."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import log_loss, roc_auc_score

import stopwise
from stopwise.cli.predict import predict
from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.results.test_export import read

NAMES = {"a": "zebra", "b": "^.*$", "c": 'ant, "red"'}
CLASSES = list(NAMES.values())


@pytest.fixture(scope="module")
def queue(server):
    features, truth = blobs(150, 3)
    with server.client() as http:
        queue = Queue(http, upload(http, as_csv(features)), [NAMES[name] for name in truth], classes=CLASSES)
        ok(queue.post("imports", labels=[{"item": str(n), "label": queue.truth[n]} for n in range(30)]))
        ok(queue.answer({"item": {"id": "30"}, "revision": 0}, unnameable=True, next=False))
        yield queue


def test_a_queue_that_nobody_has_answered_exports_the_models_confidence(new_queue):
    queue = new_queue(60)
    ok(queue.post("imports", labels=[{"item": str(n), "label": queue.truth[n]} for n in range(20)]))
    for row in read(queue, "jsonl", probabilities=True)[20:]:
        assert row["confidence"] == max(row["probabilities"].values()) >= 0.5
        assert row["probabilities"][row["label"]] == row["confidence"]


def test_every_format_exports_them(queue):
    rows = read(queue, "jsonl", probabilities=True)
    found = [row.pop("probabilities") for row in rows]
    assert rows == read(queue, "jsonl")
    assert found[0] == {name: float(name == queue.truth[0]) for name in CLASSES}
    assert found[30] == dict.fromkeys(CLASSES)
    files = {"file": ("all.csv", as_csv(blobs(150, 3)[0]))}
    served = ok(queue.http.post(f"{queue.path}/predict?probabilities=true", files=files))["predictions"]
    for row, own, prediction in zip(rows[31:], found[31:], served[31:], strict=True):
        assert own[row["label"]] == row["confidence"]
        assert own == pytest.approx(prediction["probabilities"], abs=2e-6)
    for format in ("csv", "parquet", "xlsx"):
        cells = [
            [row[f"probability_{name}"] for name in CLASSES]
            for row in read(queue, format, probabilities=True)
        ]
        numbers = [[None if cell in ("", None) else float(cell) for cell in row] for row in cells]
        assert numbers == [list(row.values()) for row in found]


def test_a_downloaded_model_suits_scikit_learn(queue, server, tmp_path):
    features, truth = blobs(200, 3, seed=1)
    (new := tmp_path / "new.csv").write_bytes(as_csv(features))
    with stopwise.Client(server.url, server.token) as client:
        path = client.queue(queue.name).download_model(tmp_path / "model.zip")
        served = client.queue(queue.name).predict(new, probabilities=True)
    model, truth = stopwise.load_model(path), [NAMES[name] for name in truth]
    assert model.predict(new, probabilities=True) == served
    table = model.predict_proba(new)
    assert model.classes_[table.argmax(axis=1)].tolist() == [row.label for row in served]
    assert roc_auc_score(truth, table, multi_class="ovr") > 0.9
    assert log_loss(truth, table) < np.log(3) / 2

    def command(*options):
        arguments = [path, new, "--probabilities", "-o", tmp_path / "out", *options]
        assert CliRunner().invoke(predict, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
        return (tmp_path / "out").read_bytes()

    written = pd.read_csv(io.BytesIO(command()))
    assert written[[f"probability_{name}" for name in model.classes_]].to_numpy() == pytest.approx(
        table, abs=1e-6
    )
    assert (
        json.loads(command("--format", "jsonl").splitlines()[0])["probabilities"] == served[0].probabilities
    )


def test_a_queue_without_classes_has_none(new_queue):
    queue = new_queue(20, classes=[], open_classes=True)
    assert [row["probabilities"] for row in read(queue, "jsonl", probabilities=True)] == [{}] * 20
    assert read(queue, "csv", probabilities=True) == read(queue, "csv")


def test_a_certificate_keeps_them_after_items_are_added(new_queue):
    queue = new_queue(150, gamma=None, goal={"kind": "dataset", "max_error": 0.3})
    assert queue.label()[1]["reason"] == "certified"
    standing = read(queue, "jsonl", probabilities=True)
    assert {row["source"] for row in standing} == {"human", "model"}
    ok(queue.add(as_csv(blobs(20, seed=1)[0])))
    assert queue.export("certificates/1/export?probabilities=true") == standing
    for row in standing:
        assert row["probabilities"][row["label"]] == row["confidence"]
        assert sum(row["probabilities"].values()) == pytest.approx(1)
