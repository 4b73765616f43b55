"""Metrics, ETags, the event stream and the log."""

import json
import logging
import sys

from prometheus_client.parser import text_string_to_metric_families

from stopwise.server.logs import Lines
from stopwise.server.settings import Settings
from tests.helpers import ok, problem
from tests.servers import TOKEN, serving
from tests.stores import eventually


def scrape(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def events_in(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, fields[name] = line.partition(": ")
        elif "data" in fields:
            yield fields["event"], int(fields["id"]), json.loads(fields.pop("data"))


def test_metrics_agree_with_the_status(new_queue, http):
    queue = new_queue(budget=5)
    queue.label()
    status = queue.status()
    ours = {sample.name: sample for sample in scrape(http) if sample.labels.get("queue") == queue.name}
    assert (ours["stopwise_queue_labels"].value, ours["stopwise_queue_lag"].value) == (5, 0)
    assert ours["stopwise_queue_expected_error"].value == status["expected_error"]["mean"]
    assert (ours["stopwise_queue_stopped"].value, ours["stopwise_queue_stopped"].labels["reason"]) == (
        1,
        "budget",
    )

    def retraining():
        return {
            sample.name for sample in scrape(http) if sample.labels.get("kind") == "retrain" and sample.value
        }

    eventually(
        lambda: retraining() >= {"stopwise_workers", "stopwise_job_runs_total", "stopwise_job_seconds_total"}
    )


def test_an_etag_holds_until_something_changes(new_queue, http):
    queue = new_queue()
    queue.status()
    known = {"If-None-Match": http.get(queue.path).headers["etag"]}
    again = http.get(queue.path, headers=known)
    assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", known["If-None-Match"])
    queue.label(1)
    assert ok(http.get(queue.path, headers=known), 200)["labels"] == 1


def test_the_event_stream_is_live_and_resumes_with_no_gap(new_queue, http):
    queue = new_queue()
    queue.label(2)
    queue.status()
    with http.stream("GET", f"{queue.path}/events") as stream:
        events = events_in(stream.iter_lines())
        kind, start, status = next(events)
        assert (kind, start, status["labels"]) == ("status", len(queue.log()), 2)
        queue.label(3)
        heard = []
        while status["labels"] < 5:
            kind, last_id, data = next(events)
            if kind == "log":
                heard.append(data)
            else:
                status = data
    queue.label(3)
    queue.status()
    rest = http.get(f"{queue.path}/events?seconds=0&after=0", headers={"Last-Event-ID": str(last_id)})
    heard += [data for kind, _, data in events_in(rest.iter_lines()) if kind == "log"]
    assert heard == queue.log()[start:]
    problem(http.get(f"{queue.path}/events?after=1000"), 409, "unknown_event")


def test_a_stream_ends_with_its_queue(new_queue, http):
    queue = new_queue()
    with http.stream("GET", f"{queue.path}/events") as stream:
        events = events_in(stream.iter_lines())
        next(events)
        http.delete(queue.path)
        assert {kind for kind, _, _ in events} <= {"status"}


def test_requests_are_logged_as_json_without_tokens(tmp_path):
    with (tmp_path / "log").open("w") as log, serving(tmp_path, stderr=log, log_requests=True) as server:
        token = ok(server.client().post("/v1/tokens", json={"role": "viewer", "name": "vi"}))["token"]
        server.client(token).get(f"/v1/queues/{token}/{TOKEN}?key=private")
    text = (tmp_path / "log").read_text()
    requests = [record for record in map(json.loads, text.splitlines()) if record["message"] == "Request"]
    assert [(record["caller"], record["path"], record["status"]) for record in requests] == [
        ("admin", "/v1/tokens", 201),
        ("vi", "/v1/queues/***/***", 404),
    ]
    assert "private" not in text


def test_a_password_is_masked_in_a_traceback():
    lines = Lines(Settings(database_url="postgresql://me:p%40ss@db/x", log_format="text"))
    try:
        raise ValueError("p@ss or p%40ss")
    except ValueError:
        line = lines.format(
            logging.makeLogRecord({"msg": "Failed", "exc_info": sys.exc_info(), "levelname": "ERROR"})
        )
    assert line.endswith("ValueError: *** or ***")
