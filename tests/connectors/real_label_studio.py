"""The connector against a real Label Studio. Slow, so it runs only when named:

uv run pytest tests/connectors/real_label_studio.py
"""

import base64
import io
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from PIL import Image

import stopwise
from stopwise.connectors.label_studio.api import Studio
from stopwise.connectors.label_studio.feeder import Feeder
from stopwise.connectors.label_studio.form import UNNAMEABLE
from stopwise.errors import InvalidInput, NotFound, Unauthenticated
from tests.connectors.studio import free_port, running_studio
from tests.helpers import blobs, ok, unique_name
from tests.servers import TOKEN, environment, serving

FEATURES, TRUTH = blobs(300)
ROWS = [dict(zip("wxyz", row, strict=True)) for row in FEATURES.tolist()]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with running_studio(tmp_path_factory.mktemp("studio") / "data") as running:
        yield running


@pytest.fixture(scope="module")
def owner(studio):
    return studio.session()


@pytest.fixture(scope="module")
def key(owner):
    return ok(owner.post("/api/token/"))["token"]


@pytest.fixture(scope="module")
def people(studio):
    return [Person(studio, f"{name}@example.com") for name in ("a1", "a2", "a3")]


class Person:
    """Makes the calls that Label Studio's own page makes."""

    def __init__(self, studio, email):
        self.email, self.http = email, studio.session(email)

    def next(self, project):
        response = self.http.get(f"/api/projects/{project}/next")
        return None if response.status_code == 404 else ok(response)

    def submit(self, task, label, control="label"):
        body = {
            "result": result(label, control) if label else [],
            "was_cancelled": not label,
            "lead_time": 4.5,
        }
        return ok(self.http.post(f"/api/tasks/{task['id']}/annotations/", json=body))["id"]


def result(label, control="label"):
    return [{"from_name": control, "to_name": "item", "type": "choices", "value": {"choices": [label]}}]


def item_of(task):
    return task["data"]["stopwise_item"]


def new_queue(server, data=ROWS, upload=None, **settings):
    client, name = stopwise.Client(server.url, server.token), unique_name()
    client.upload(name, data, **upload or {})
    queue = client.create_queue(name, **{"classes": ["a", "b"], "stopping": "never"} | settings)
    queue.status(wait=120)
    return queue


def edits(queue):
    kinds = ("answered", "skipped", "undone")
    return [
        (event.kind, event.item, who, getattr(event, "label", None))
        for event in queue.log()
        if event.kind in kinds and (who := event.annotator.rpartition("/")[2]) not in ("feeder", "open")
    ]


def eventually(find, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@contextmanager
def connector(queue, url, studio, key, log):
    options = f"--studio-url {studio.url} --annotators 3 --interval 0.3 --until-stop --json"
    command = [sys.executable, "-m", "stopwise", "connect", "label-studio", queue.name, *options.split()]
    env = environment(url=url, token=TOKEN) | {"LABEL_STUDIO_API_KEY": key}
    with (
        log.open("a") as errors,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            yield process, json.loads(process.stdout.readline())["project"]
        finally:
            process.kill()


def test_three_annotators_reach_the_stop_while_everything_restarts(studio, owner, key, people, tmp_path):
    given, port, log = {}, free_port(), tmp_path / "connector.log"

    def work(project):
        """All three hold a task at once. Gives how many labels there are so far."""
        for person, task in [(person, person.next(project)) for person in people]:
            if task:
                assert item_of(task) not in given
                given[item_of(task)] = person.email
                person.submit(task, TRUTH[int(item_of(task))])
        return len(given)

    with serving(tmp_path / "data", port=port) as server:
        queue = new_queue(server, stopping="obsv", learner="adaboost", sampling="mixed", gamma=0.001)
        with connector(queue, server.url, studio, key, log) as (_, project):
            eventually(lambda: work(project) >= 5)
        work(project)
        with connector(queue, server.url, studio, key, log) as (process, same_project):
            assert same_project == project
            eventually(lambda: queue.status().labels == len(given))
            eventually(lambda: work(project) >= 11)
            studio.kill()
            studio.start()
            server.process.kill()
            server.process.wait()
            work(project)
            with serving(tmp_path / "data", port=port):
                eventually(lambda: work(project) and process.poll() is not None, 600)
                assert (process.returncode, json.load(process.stdout)["reason"]) == (0, "not_worth_it")
                assert Counter(edits(queue)) == Counter(
                    ("answered", item, email, TRUTH[int(item)]) for item, email in given.items()
                )
                records = [record for record in queue.annotators() if record.labels]
    assert [record.seconds_per_label for record in records] == pytest.approx([4.5] * 3, abs=1)
    shown = ok(owner.get(f"/api/projects/{project}/"))
    assert shown["task_number"] == len(given) < 200
    assert "cost more than the errors" in shown["expert_instruction"]
    assert "cost more than the errors" in shown["description"]
    assert "Trying again" in log.read_text()
    assert not any(secret in log.read_text() for secret in (key, TOKEN, "eyJ"))


def test_skips_edits_and_deletions_come_back_once(server, studio, owner, key, people):
    queue, (first, second, _), expected = new_queue(server), people, []

    def start():
        return Feeder(queue, Studio(studio.url, key), None, open_tasks=2)

    def expect(*events):
        expected.extend(events)
        feeder.step()
        assert edits(queue) == expected
        queue.status(wait=120)
        start().step()
        feeder.step()
        assert edits(queue) == expected

    feeder = start()
    feeder.step()
    task = first.next(project := feeder.project.id)
    item = item_of(task)
    assert task["data"]["fields"] == {name: str(cell) for name, cell in ROWS[int(item)].items()}
    first.submit(task, None)
    expect(("skipped", item, first.email, None))
    assert item_of(second.next(project)) == item
    second.submit(task, "a")
    repeat = second.submit(task, "a")
    expect(("answered", item, second.email, "a"))
    ok(second.http.patch(f"/api/annotations/{repeat}/", json={"result": result("b")}))
    expect(("answered", item, second.email, "b"))
    queue.answer(item, queue.item(item).revision, "a", "reviewer")
    expect(("answered", item, "reviewer", "a"))

    item = item_of(task := first.next(project))
    note = first.submit(task, UNNAMEABLE)
    expect(("answered", item, first.email, None))
    first.http.delete(f"/api/annotations/{note}/").raise_for_status()
    expect(("undone", item, first.email, None))
    first.submit(task, "a")
    expect(("answered", item, first.email, "a"))
    queue.merge_classes("a", "$a <&>")
    expect()
    assert feeder.project.form.choices == ["a", "b", UNNAMEABLE, "$a <&>"]
    owner.delete(f"/api/tasks/{task['id']}/").raise_for_status()
    expect()

    item = item_of(task := first.next(project))
    first.submit(task, "no such class")
    expect(("skipped", item, first.email, None))
    owner.delete(f"/api/tasks/{first.next(project)['id']}/").raise_for_status()
    expect()
    assert queue.status().leased == 2


def test_leases_last_and_what_is_done_in_stopwise_is_respected(server, studio, owner, key, people):
    queue, person = new_queue(server, lease_seconds=4), people[0]
    feeder = Feeder(queue, Studio(studio.url, key), None, open_tasks=1)
    feeder.step()
    item = item_of(task := person.next(feeder.project.id))
    until = time.monotonic() + 5
    eventually(lambda: feeder.step() or time.monotonic() > until)
    assert queue.status().leased == 1

    person.submit(task, "a")
    feeder.step()
    queue.undo(item, 1, "admin")
    queue.skip(item, "admin")
    feeder.step()
    other = person.next(feeder.project.id)
    eventually(lambda: not queue.status().leased)
    queue.answer(item_of(other), 0, "b", "someone")
    feeder.step()
    assert owner.get(f"/api/tasks/{other['id']}/").status_code == 404
    again = person.next(feeder.project.id)
    assert item_of(again) == item
    person.submit(again, "a")
    feeder.step()
    assert (queue.item(item).label, queue.item(item).revision) == ("a", 3)


def test_images_with_a_legacy_token(server, studio, owner, people, tmp_path):
    for shade in range(6):
        Image.effect_noise((96, 64), 20 + 10 * shade).save(tmp_path / f"{shade}.png")
    queue = new_queue(server, tmp_path, {"features": "classic"})
    legacy = ok(owner.get("/api/current-user/token"))["token"]
    with pytest.raises(Unauthenticated):
        Feeder(queue, Studio(studio.url, legacy), None, open_tasks=1)
    ok(owner.post("/api/jwt/settings", json={"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}))
    feeder = Feeder(queue, Studio(studio.url, legacy), None, open_tasks=1)
    feeder.step()
    picture = people[0].next(feeder.project.id)["data"]["image"].removeprefix("data:image/jpeg;base64,")
    assert Image.open(io.BytesIO(base64.b64decode(picture))).size == (96, 64)


def test_texts_in_an_existing_project(server, studio, owner, key, people):
    texts = [f"<b>Message</b> {n} is about {'cats' if n % 2 else 'dogs'} and more" for n in range(20)]
    queue = new_queue(server, texts, {"features": "tfidf", "text_column": "text"}, budget=1)

    def feed(tag="Text", choice="b"):
        choices = (
            f'<Choices name="kind" toName="item"><Choice value="a"/><Choice value="{choice}"/></Choices>'
        )
        config = f'<View><{tag} name="item" value="$body"/>{choices}</View>'
        settings = {"title": "Our own", "label_config": config, "expert_instruction": "Be kind."}
        return Feeder(
            queue,
            Studio(studio.url, key),
            ok(owner.post("/api/projects/", json=settings))["id"],
            open_tasks=2,
        )

    with pytest.raises(InvalidInput, match="HyperText"):
        feed(tag="HyperText")
    with pytest.raises(InvalidInput, match="'c'"):
        feed(choice="c")
    with pytest.raises(NotFound):
        Feeder(queue, Studio(studio.url, key), 9_999, open_tasks=2)
    feeder = feed()
    feeder.step()
    task = people[0].next(feeder.project.id)
    assert task["data"]["body"] == texts[int(item_of(task))]
    people[0].submit(task, "b", "kind")
    assert feeder.step().reason == "budget"
    path = f"/api/projects/{feeder.project.id}/"
    assert "budget is spent" in ok(owner.get(path))["expert_instruction"]
    queue.change(budget=2)
    feeder.step()
    assert ok(owner.get(path))["expert_instruction"] == "Be kind."
    queue.change(instructions="Read <all> of it.", class_descriptions={"a": 'From $5, or "free"'})
    feeder.step()
    project = ok(owner.get(path))
    assert "Read &lt;all&gt; of it." in project["expert_instruction"]
    assert project["parsed_label_config"]["kind"]["labels_attrs"]["a"]["hint"].startswith(
        'From $5, or "free"'
    )
    assert people[0].next(feeder.project.id)["data"]["body"] in texts
