"""Celery workers, several API processes and a bucket, as separate processes."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from redis import Redis

from tests.helpers import THESIS, Queue, as_csv, blobs, ok, problem, upload
from tests.servers import run, serving, working
from tests.stores import PASSWORD, children, eventually
from tests.vision.pictures import scenes, zipped


def consumer(worker, kind):
    def is_it(pid):
        return Path(f"/proc/{pid}/cmdline").read_text().endswith(f"{kind}\0")

    return eventually(lambda: next(filter(is_it, children(worker.process.pid)), None))


def test_workers_come_stall_and_go(postgresql, redis, tmp_path):
    urls = {"database_url": postgresql.new_database(), "broker_url": redis.url}
    features, truth = blobs()
    messages = Redis.from_url(redis.url)
    with (tmp_path / "log").open("w") as log, serving(tmp_path, stderr=log, **urls) as server:
        http = server.client()
        with working(tmp_path, stderr=log, **urls) as worker:
            # This rule's estimate moves with each answer, without a new model.
            queue = Queue(http, upload(http, as_csv(features)), truth, max_lag=100, **THESIS)
            queue.label(5)
            # Celery itself takes the messages; the sweep would leave them there.
            eventually(lambda: not messages.keys("stopwise.*"))

            before = queue.status()["expected_error"]
            os.kill(stalled := consumer(worker, "retrain"), signal.SIGSTOP)
            queue.label(6)
            eventually(lambda: queue.status(wait=0)["expected_error"] != before)
            queue.change(gamma=0.3)
            assert eventually(lambda: queue.status(wait=0)["stop"])["reason"] == "not_worth_it"
            assert queue.status(wait=0)["trained_on"] == 5

            os.kill(stalled, signal.SIGKILL)
            queue.change(gamma=1e-6)
            assert queue.status()["trained_on"] == 11
            queue.change(max_lag=0)
            held = queue.next()

        assert ok(http.get("/readyz"))["worker_alive"] is queue.status(wait=0)["workers"]["alive"] is False
        assert ok(queue.answer(held, wait=0), 201)["next"]["reason"] == "no_worker"
        for budget in range(100, 120):
            queue.change(budget=budget)
        assert eventually(lambda: messages.llen("stopwise.assess")) == 1

        # The workers start without a broker to reach, and find the work by their sweep.
        redis.kill()
        with working(tmp_path, "--kind", "assess", "--kind", "retrain", stderr=log, **urls):
            assert len(queue.label(5)[0]) == 5
            problem(http.get(f"{queue.path}/export"), 503, "no_worker")
    text = (tmp_path / "log").read_text()
    assert "The broker failed" in text
    assert PASSWORD not in text


def test_api_processes_are_restarted_and_end_with_their_parent(tmp_path):
    with serving(tmp_path, "--processes", "2") as server:
        first = eventually(lambda: len(found := children(server.process.pid)) == 2 and found)
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        again = eventually(
            lambda: len(found := set(children(server.process.pid)) - set(first)) == 2 and found
        )
        # With the parent frozen, only the other process can answer.
        server.process.send_signal(signal.SIGSTOP)
        upload(server.client(), as_csv(blobs(20)[0]))
        server.process.kill()

    def is_running(pid):
        try:
            return bool(Path(f"/proc/{pid}/cmdline").read_text())
        except OSError:
            return False

    eventually(lambda: not any(map(is_running, again)))


def test_machines_that_share_only_a_bucket(postgresql, redis, s3, tmp_path):
    urls = {"database_url": postgresql.new_database(), "broker_url": redis.url, "blob_url": s3.url}
    features, truth = blobs()
    with serving(tmp_path / "api", **urls) as server, working(tmp_path / "worker", **urls):
        http = server.client()
        queue = Queue(http, upload(http, as_csv(features)), truth)
        queue.label(10)
        for machine in ("api", "worker"):
            shutil.rmtree(tmp_path / machine / "cache")
        predicted = ok(http.post(f"{queue.path}/predict", files={"file": ("new.csv", as_csv(features[:7]))}))
        assert (len(predicted["predictions"]), predicted["trained_on"]) == (7, 10)

        assert run("backup", tmp_path / "all.zip", data_dir=tmp_path / "third", **urls).returncode == 0
        s3.kill()
        refused = http.put("/v1/datasets/more", files={"file": ("more.csv", as_csv(features))})
        problem(refused, 503, "blobs_unavailable")
        assert len(queue.label(3)[0]) == 3
    assert run("restore", tmp_path / "all.zip", data_dir=tmp_path / "local").returncode == 0
    assert list(tmp_path.glob("local/blobs/*/*"))


def test_featurising_spreads_over_workers_that_share_only_a_bucket(postgresql, redis, s3, tmp_path):
    urls = {"database_url": postgresql.new_database(), "broker_url": redis.url, "blob_url": s3.url}
    files, machines = scenes(range(160)), [tmp_path / "one", tmp_path / "two"]
    with (
        serving(tmp_path / "api", **urls) as server,
        working(machines[0], "--kind", "prepare", **urls),
        working(machines[1], "--kind", "prepare", **urls),
    ):
        http = server.client()
        eventually(lambda: 'stopwise_workers{kind="prepare"} 2' in http.get("/metrics").text)
        dataset = upload(http, zipped(tmp_path, files).read_bytes(), "images.zip", features="classic")
        assert ok(http.get(f"/v1/datasets/{dataset}"))["items"] == len(files)
        assert 'stopwise_jobs_due{kind="prepare"} 0' in http.get("/metrics").text
    computed = [len(list(machine.glob("cache/*.npz"))) for machine in machines]
    assert 0 < min(computed) <= max(computed) < len(files) / 16 <= sum(computed)


def test_a_bucket_is_pruned_with_its_copies(s3, tmp_path):
    from stopwise.server.store.bucket import Bucket

    here, there = Bucket(s3.url, tmp_path / "here"), Bucket(s3.url, tmp_path / "there")
    content = os.urandom(6 * 2**20)  # Large enough to be sent in parts.
    needed, stray = (here.put(owner * 32, lambda file: file.write(content)) for owner in "ab")
    assert there.path(stray).read_bytes() == content
    for bucket in (here, there):
        bucket.prune({"a" * 32}, written_before=float("inf"))
    assert list(there.listing()) == [needed]
    with pytest.raises(FileNotFoundError):
        there.path(stray)
