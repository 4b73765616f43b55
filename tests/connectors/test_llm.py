"""`stopwise connect llm` between a service and a mock of a chat endpoint."""

import json
import subprocess
import threading
import time
from itertools import count

import pytest
from click.testing import CliRunner

from stopwise.cli.connect import llm
from stopwise.client import Queue as ClientQueue
from stopwise.connectors.llm.annotator import MOST_SKIPS_IN_A_ROW
from stopwise.errors import Unavailable
from tests.connectors.chat import completion, error, mock_chat, naming
from tests.helpers import Queue, ok, upload
from tests.servers import STOPWISE, environment
from tests.stores import eventually

ITEMS = 30
ROWS = "\n".join(["number,x", *(f"{n},{n % 2 + n * 7 % 31 / 50}" for n in range(ITEMS))]).encode()


def number_in(body):
    return int(json.loads(body["messages"][1]["content"])["number"])


def truthful(body):
    return naming(*("ab" if number_in(body) % 2 == 0 else "ba"))


@pytest.fixture
def chat():
    with mock_chat() as running:
        running.reply = truthful
        yield running


@pytest.fixture
def queue(http):
    return Queue(http, upload(http, ROWS), "ab" * ITEMS, instructions="Even is a.")


@pytest.fixture
def arguments(server, queue, chat, tmp_path):
    places = ["--url", server.url, "--endpoint", chat.url, "--journal", str(tmp_path / "replies.db")]
    return [queue.name, *places, "--model", "m", "--json"]


@pytest.fixture
def connect(server, arguments):
    """Gives the report, or the error."""

    def run(*more, token=server.token, code=0):
        price = ["--price", "0"] * (token == server.token)
        options = [*arguments, *price, "--token", token, *map(str, more)]
        result = CliRunner().invoke(llm, options, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads((result.stderr if code else result.stdout).splitlines()[-1])

    return run


def answers(queue):
    events = [event for event in queue.log() if event["kind"] == "machine_answered"]
    return {int(event["item"]): (event["label"], event["confidence"]) for event in events}


def test_it_answers_as_a_machine_until_the_stop_and_reports_what_it_spent(queue, chat, connect):
    together = threading.Barrier(3, timeout=60)

    def reply(body):
        if len(chat.requests) <= 3:
            together.wait()
        skipped = {
            4: completion("I cannot say."),
            5: error(400, "Too many tokens", "context_length_exceeded"),
        }
        return skipped.get(number_in(body)) or truthful(body)

    chat.reply = reply
    report = connect("--concurrency", 3, "--token-prices", 2, 10)
    assert (report["answers"], report["skips"], report["stop"]["reason"]) == (28, 2, "pool_exhausted")
    assert report["spent"] == {
        "requests": 29,
        "input_tokens": 2_900,
        "output_tokens": 145,
        "money": pytest.approx(0.00725),
    }
    assert (chat.most_open, sorted(map(number_in, chat.requests))) == (3, list(range(ITEMS)))
    assert "Even is a." in chat.requests[0]["messages"][0]["content"]
    assert answers(queue) == {n: ("ab"[n % 2], pytest.approx(0.8)) for n in range(ITEMS) if n not in (4, 5)}
    status = queue.status()
    assert (status["labels"], status["settings"]["annotators"]["llm/m"]["kind"]) == (0, "machine")


def test_a_reply_that_did_not_reach_the_queue_is_not_bought_again(queue, chat, connect, monkeypatch):
    def down(*_, **__):
        raise Unavailable("unreachable", "The service is down.")

    with monkeypatch.context() as patch:
        patch.setattr(ClientQueue, "answer", down)
        connect(code=6)
    assert chat.requests
    assert not answers(queue)
    assert connect("--limit", 5)["stop"] is None
    assert len(answers(queue)) == len(chat.requests) > 5
    report = connect()
    assert len(answers(queue)) == len(chat.requests) == report["spent_in_all"]["requests"] == ITEMS


def test_killed_or_ended_it_pays_again_only_for_replies_that_never_came(
    server, queue, chat, arguments, connect
):
    served, go_on = count(), threading.Event()
    chat.reply = lambda body: (next(served) < 6 or go_on.wait(60)) and truthful(body)
    command = [*STOPWISE, "connect", "llm", *arguments, "--price", "0", "--concurrency", "2"]
    with subprocess.Popen(command, env=environment(token=server.token)) as process:
        eventually(lambda: len(chat.requests) == 8)
        process.kill()
    with subprocess.Popen(command, env=environment(token=server.token), stdout=subprocess.PIPE) as process:
        eventually(lambda: len(chat.requests) == 10)
        process.terminate()
        time.sleep(0.2)
        go_on.set()
        assert json.loads(process.stdout.read())["answers"] >= 2
    connect()
    assert (len(answers(queue)), len(chat.requests)) == (ITEMS, ITEMS + 2)


def test_it_never_counts_as_a_person(queue, chat, connect, http):
    token = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "bot", "queue": queue.name}))[
        "token"
    ]
    assert connect(token=token, code=2)["code"] == "not_a_machine"
    queue.label(1, "ann")
    assert connect("--annotator", "ann", code=4)["code"] == "not_a_machine"
    assert not chat.requests
    queue.change(annotators={"bot": {"kind": "machine", "price": 0}})
    assert connect("--limit", 2, token=token)["answers"] == 2
    assert queue.status()["labels"] == 1


def test_it_gives_up_on_a_model_that_never_names_a_class(chat, connect):
    chat.reply = lambda body: completion("Hello!")
    assert connect("--concurrency", 1, code=6)["code"] == "llm_no_answers"
    assert len(chat.requests) == MOST_SKIPS_IN_A_ROW


def test_it_follows_the_queues_changes(queue, chat, connect):
    def reply(body):
        if len(chat.requests) == 1:
            ok(queue.post("merges", old="a", new="even"))
            queue.change(instructions="New words.")
            return naming("a")
        queue.change(annotators={"llm/m": {"excluded": True}})
        return naming("b")

    chat.reply = reply
    assert "excluded" in connect("--concurrency", 1)["stop"]["detail"]
    _, second = (body["messages"][0]["content"] for body in chat.requests)
    assert 'New words.\n\nThe classes:\n- "even"' in second
    assert [label for label, _ in answers(queue).values()] == ["even", "b"]
