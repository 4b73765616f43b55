"""What the first release stored opens whole, in both databases, and can be labelled on."""

import json
import zipfile
from pathlib import Path

import pytest

import stopwise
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
        assert status.settings.model_dump(mode="json") == old["status"]["settings"]
        assert [person.model_dump(mode="json") for person in queue.annotators()] == old["annotators"]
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
        row | {"confidence": pytest.approx(row["confidence"], abs=0.02)} for row in expected
    ]


def test_rows_that_annotators_can_tell_apart_are_no_longer_duplicates(client):
    assert [client.dataset(name).report.duplicates for name in ("unlearned", "copies")] == [0, 100]
