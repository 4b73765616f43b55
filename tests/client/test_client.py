import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stopwise
from stopwise import errors
from tests.helpers import blobs, unique_name

FRAME = pd.DataFrame(
    {"size": [1.234, None, 1e-20, 7.5], "colour": ["red", "NA", None, "red"], "count": [1, 5, 3, 9]},
    index=pd.Index(["..", "a/../b", "é ?#%2E", "007"], name="key"),
)


def test_a_loop_with_every_kind_of_answer(make_queue):
    queue, truth = make_queue(budget=6)
    for number, query in enumerate(queue.queries("me")):
        if number == 0:
            query.answer("a")
            query.answer(np.str_("b"))
            corrected = query.item.id
        elif number == 1:
            query.unnameable()
        elif number == 2:
            query.skip()
        else:
            query.answer(truth[int(query.item.id)])
    status = queue.status(wait=60)
    assert (queue.stop.reason, status.labels, status.unnameable, status.skipped) == ("budget", 6, 1, 1)
    assert (queue.item(corrected).label, queue.item(corrected).revision) == ("b", 2)
    assert queue.change(budget=None).status == "open"
    assert queue.undo(corrected, 2, "me").next.item.id == queue.renew(corrected, "me").item.id == corrected
    assert queue.answers("me").total == queue.annotators()[0].labels == 5
    assert [event.seq for event in queue.log(2)][:2] == [3, 4]


def test_a_loop_cannot_spin_or_answer_with_a_gap(make_queue):
    queue, _ = make_queue()
    with pytest.raises(errors.InvalidInput, match="Answer or skip"):
        list(queue.queries("me"))
    for gap in (None, np.nan, pd.NA):
        with pytest.raises(errors.InvalidInput, match="missing"):
            next(queue.queries("me")).answer(gap)


@pytest.mark.parametrize("kind", ["pandas", "polars", "records", "path"])
def test_a_table_in_any_form(client, tmp_path, kind):
    records = FRAME.reset_index().replace({np.nan: None}).to_dict("records")
    pl.DataFrame(records).write_parquet(path := tmp_path / "table.parquet")
    data = {"pandas": FRAME, "polars": pl.DataFrame(records), "records": records, "path": path}[kind]
    name, seen = unique_name(), []
    dataset = client.upload(name, data, id_column="key", progress=lambda *step: seen.append(step))
    assert (dataset.items, seen[0], seen[-1]) == (4, ("uploading", 1), ("preparing", 1))
    assert client.upload(name, data, id_column="key") == dataset == client.dataset(name)

    queue = client.create_queue(name, classes=np.arange(2), gamma=np.float32(0.5))
    assert [queue.item(key).item.fields["size"] for key in FRAME.index] == [1.234, None, 1e-20, 7.5]
    assert queue.import_labels(pd.Series([0, 1], index=["..", "007"])).imported == 2
    assert [row.id for row in queue.predict(data)] == list(FRAME.index)
    queue.delete()
    client.delete_dataset(name)
    assert name not in [found.name for found in client.datasets() + client.queues()]


def test_results_are_saved_whole_or_not_at_all(make_queue, tmp_path):
    queue, truth = make_queue()
    (model := tmp_path / "model.zip").write_text("earlier")
    with pytest.raises(errors.Conflict, match="no model"):
        queue.download_model(model)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

    queue.import_labels(dict(enumerate(truth[:20])))
    new = blobs(10, seed=1)[0]
    assert stopwise.load_model(queue.download_model(model)).predict(new) == queue.predict(new)
    assert pl.read_parquet(queue.export(tmp_path / "all.PARQUET"))["label"][:20].to_list() == truth[:20]
    for path in ("labels.txt", "missing/labels.csv"):
        with pytest.raises(errors.InvalidInput):
            queue.export(tmp_path / path)


def test_a_pool_grows_once(client, make_queue):
    queue, more = make_queue()[0], blobs(5, seed=1)[0]
    assert [client.add_items(queue.name, more).added for _ in range(2)] == [5, 0]
    assert queue.status().items == 65


def test_an_audit(make_queue):
    queue, truth = make_queue(300, budget=10)
    queue.import_labels(dict(enumerate(truth[:20])))
    assert queue.start_audit(10).error is None
    for query in queue.queries("me"):
        query.answer(truth[int(query.item.id)])
    audit = queue.audit(0.9)
    assert (audit.answered, audit.confidence, audit.error) == (10, 0.9, audit.mistakes / 10)
    assert queue.review().total == 20 + 10 - audit.imported
    assert [kept.number for kept in queue.audits()] == [1]


def test_a_certificate(make_queue):
    queue, truth = make_queue(30, goal={"kind": "dataset", "max_error": 0.3}, stopping=None)
    for query in queue.queries("me"):
        query.answer(truth[int(query.item.id)])
    assert (queue.stop.reason, queue.certificate().allowed) == ("certified", 9)


def test_errors_are_typed(server, client, make_queue):
    queue, _ = make_queue()
    granted = client.create_token("annotator", "ann", queue.name)
    annotator = stopwise.Client(server.url, granted.token)
    assert (annotator.me().name, annotator.queue(queue.name).next().kind) == ("ann", "query")
    refusals = [
        (errors.NotFound, "unknown_queue", lambda: client.queue("missing").status()),
        (errors.Conflict, "queue_exists", lambda: client.create_queue(queue.name, classes=[1, 2], gamma=1)),
        (errors.InvalidInput, "unknown_class", lambda: queue.answer("3", 0, "z", "me")),
        (errors.InvalidInput, "invalid_request", lambda: client.upload("x", FRAME, id_colum="key")),
        (errors.InvalidInput, "invalid_request", lambda: client.queue("../tokens")),
        (errors.InvalidInput, "no_such_file", lambda: client.upload("x", "missing.csv")),
        (errors.InvalidInput, "bad_data", lambda: client.upload("x", np.zeros((2, 2, 2)))),
        (errors.InvalidInput, "bad_url", lambda: stopwise.Client("localhost:8000", "token")),
        (errors.Forbidden, "wrong_role", annotator.datasets),
        (errors.Unauthenticated, "bad_token", lambda: client.revoke_token(granted.id) or annotator.me()),
        (errors.Unauthenticated, "bad_token", lambda: stopwise.Client(server.url, "two\nlines")),
    ]
    for kind, code, call in refusals:
        with pytest.raises(kind) as caught:
            call()
        assert caught.value.code == code


def test_the_local_token_is_only_for_a_local_service(server, tmp_path, monkeypatch):
    monkeypatch.delenv("STOPWISE_TOKEN", raising=False)
    (tmp_path / "token").write_text(f"{server.token}\n")
    assert stopwise.Client(f"{server.url}/#token=x", data_dir=tmp_path).me().role == "admin"
    with pytest.raises(errors.Unauthenticated, match="STOPWISE_TOKEN"):
        stopwise.Client("https://labels.example", data_dir=tmp_path)  # Making a client sends nothing.


def test_the_client_and_the_command_import_nothing_heavy():
    script = """import sys, stopwise.cli, contextlib
sys.argv = ["stopwise", "--help"]
with contextlib.suppress(SystemExit): stopwise.cli.main()
assert "httpx" not in sys.modules
stopwise.Client
assert not {"numpy", "polars", "pandas", "numba", "sklearn", "sqlalchemy", "fastapi"} & set(sys.modules)"""
    assert b"download-model" in subprocess.check_output([sys.executable, "-c", script])


def test_a_frames_odd_columns_arrive_as_they_read(client):
    columns = {
        0: pd.array([1, None, 3], "Int64"),
        "mixed": [1.5, "many", None],
        "when": pd.to_datetime(["2024-01-31", None, "2024-03-02"]),
        "flag": [True, False, True],
        "kind": pd.Categorical(["x", "y", None]),
        "vector": list(np.eye(3)),
    }
    report = client.upload(name := unique_name(), pd.DataFrame(columns)).report
    kinds = [column.read_as for column in report.columns]
    assert kinds == ["number", "category", "date", "category", "category", "vector"]
    fields = client.create_queue(name, classes=["a", "b"], gamma=0.1).item("0").item.fields
    assert fields == {"0": 1, "mixed": "1.5", "when": "2024-01-31", "flag": "true", "kind": "x"}
    with pytest.raises(errors.InvalidInput, match="no data rows"):
        client.upload(unique_name(), pd.DataFrame())
