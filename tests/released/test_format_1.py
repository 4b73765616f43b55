"""What the first release stored opens whole, in both databases, and can be labelled on."""

import json
import zipfile
from itertools import islice
from pathlib import Path
from unittest.mock import ANY

import pytest

import stopwise
from stopwise.contract.spec import QueueSettings
from stopwise.errors import Conflict
from tests.servers import run, serving

FILES = Path(__file__).with_name("format_1")
REPLIES = json.loads(zipfile.Path(FILES / "replies.zip", "replies.json").read_text())
WITH_MODELS = [name for name in REPLIES if "probe" in REPLIES[name]]


@pytest.fixture(scope="module", params=["folder", "sqlite", "postgresql"])
def client(request, tmp_path_factory):
    """Of a service on the old data folder itself, or on the old backup in either database."""
    folder, settings = tmp_path_factory.mktemp("released"), {}
    if request.param == "postgresql":
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    if request.param == "folder":
        with zipfile.ZipFile(FILES / "data-folder.zip") as archive:
            archive.extractall(folder)
    else:
        restored = run("restore", FILES / "backup.zip", "--data-dir", folder, **settings)
        assert restored.returncode == 0, restored.stderr
    with serving(folder, **settings) as server, stopwise.Client(server.url, server.token) as client:
        yield client


def probe(name):
    items = REPLIES[name]["probe"]
    return FILES / items if isinstance(items, str) else items


def assert_predicts_as_it_did(name, records):
    expected = REPLIES[name]["predictions"]
    assert records == [row | {"confidence": pytest.approx(row["confidence"], abs=0.02)} for row in expected]


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_downloaded_model_predicts_as_it_did(name):
    assert_predicts_as_it_did(name, stopwise.load_model(FILES / f"model-{name}.zip").records(probe(name)))


def test_every_event_label_and_token_is_there(client):
    for name, old in REPLIES.items():
        queue = client.queue(name)
        status, log = queue.status(wait=120), [entry.model_dump(mode="json") for entry in queue.log()]
        assert log[: len(old["log"])] == old["log"]
        assert (status.fresh, status.labels) == (True, old["status"]["labels"])
        settings = old["status"]["settings"]
        if settings["goal"]["kind"] == "model":
            settings = settings | {"goal": {"kind": "model", "metric": "error"}}
        assert status.settings.model_dump(mode="json", include=set(settings)) == settings
        for person, before in zip(queue.annotators(), old["annotators"], strict=True):
            assert person.model_dump(mode="json", include=set(before)) == before
    assert [(token.name, token.queue, token.reviewer) for token in client.tokens()] == [
        ("eve", "edited", False)
    ]


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_queue_predicts_and_exports_as_it_did(client, name, tmp_path):
    queue = client.queue(name)
    assert_predicts_as_it_did(
        name, [row.model_dump(exclude_unset=True) for row in queue.predict(probe(name))]
    )
    rows = map(json.loads, queue.export(tmp_path / "labels.jsonl").read_text().splitlines())
    expected = REPLIES[name]["export"]
    assert list(rows) == [
        row | {"confidence": pytest.approx(row["confidence"], abs=0.02), "annotator": ANY} for row in expected
    ]


def test_rows_that_annotators_can_tell_apart_are_no_longer_duplicates(client):
    assert [client.dataset(name).report.duplicates for name in ("unlearned", "copies")] == [0, 100]


def label_on(queue, most):
    truth = REPLIES[queue.name]["truth"]
    for query in islice(queue.queries("ann"), most):
        query.answer(truth[query.item.id])


def test_sound_stops_audits_and_certificates_stand(client):
    for name in ("stopped", "audited", "certified"):
        assert client.queue(name).status(wait=120).stop.reason == REPLIES[name]["status"]["stop"]["reason"]
    audit, certificate = client.queue("audited").audit(), client.queue("certified").certificate()
    assert audit.model_dump(include=set(old := REPLIES["audited"]["audit"])) == pytest.approx(old)
    old = {
        name: value
        for name, value in REPLIES["certified"]["certificate"].items()
        if name not in ("statement", "log_length")
    }
    assert certificate.model_dump(include=set(old)) == old


def test_unsound_ones_are_superseded_and_labelling_on_mends_them(client, tmp_path):
    [audit] = client.queue("copies").audits()
    assert (audit.mistakes, "earlier release" in audit.superseded.reason) == (3, True)
    with pytest.raises(Conflict, match="kept only some labels"):
        client.queue("unlearned").export(tmp_path / "old.csv", certificate=1)
    for name in ("unlearned", "imported"):
        queue = client.queue(name)
        assert queue.status(wait=120).status == "open"
        assert "earlier release" in queue.certificates()[0].superseded.reason
        assert queue.certificates()[0].model_labelled == REPLIES[name]["certificate"]["model_labelled"]
        label_on(queue, 200)
        rows = map(json.loads, queue.export(tmp_path / "labels.jsonl").read_text().splitlines())
        wrong = sum(row["label"] != REPLIES[name]["truth"][row["id"]] for row in rows)
        assert wrong <= queue.certificate().allowed == 20


@pytest.mark.parametrize("name", ["edited", "stopped", "tfidf", "sentences", "classic", "embedded"])
def test_a_queue_labels_on(client, name):
    """`edited` has two classes that differ only in case, which no request may add any more."""
    queue = client.queue(name)
    spent = queue.change(gamma=1e-9).spent.cost
    label_on(queue, 2)
    status = queue.status(wait=120)
    assert (status.labels, status.spent.cost) == (
        REPLIES[name]["status"]["labels"] + 2,
        pytest.approx(spent + 2e-9),
    )


def test_settings_that_a_request_could_not_have_still_open():
    stored = REPLIES["edited"]["status"]["settings"] | {
        "classes": ["one"],
        "lease_seconds": 1e9,
        "retired": 1,
    }
    settings = QueueSettings.stored(stored).changed({"budget": 5})
    assert (settings.classes, settings.lease_seconds, settings.budget) == (["one"], 1e9, 5)
    assert settings.label_price == pytest.approx(0.05 / 200)
