"""One job, queue or store in trouble must not bring down the others."""

import io
import os
import signal
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import closing, suppress
from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import datasets
from stopwise.server.settings import Settings
from stopwise.server.store import migrate, tables
from stopwise.server.store.bucket import Bucket
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Database
from tests.helpers import Queue, as_csv, blobs, ok, problem, upload
from tests.servers import serving
from tests.stores import children, eventually

QUICK = {"learner": "gp", "sampling": "random", "stopping": "never"}
GREEDY = """
import os, signal

def METHOD(features, seed):
    if os.path.exists(__file__ + ".fits"):
        from stopwise.learners.gp import METHOD
        return METHOD(features, seed)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_retrain_that_is_killed_rests_says_why_and_spares_the_worker(tmp_path, monkeypatch):
    (tmp_path / "greedy.py").write_text(GREEDY)
    (package := tmp_path / "greedy-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: greedy\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[stopwise.learners]\ngreedy = greedy:METHOD\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    features, truth = blobs()
    with serving(tmp_path / "data") as server:
        http = server.client()
        dataset = upload(http, as_csv(features))
        killed = Queue(http, dataset, truth, **QUICK | {"learner": "greedy"})
        assert "memory" in eventually(lambda: killed.status(wait=0)["workers"]["error"], 60)
        worker = server.worker_pid()
        eventually(lambda: "SIGKILL" in killed.status(wait=0)["workers"]["error"])
        assert killed.next(wait=0)["reason"] == "job_failed"
        assert f'stopwise_queue_job_failing{{queue="{killed.name}"}} 1' in http.get("/metrics").text
        assert len(Queue(http, dataset, truth, **QUICK, max_lag=0).label(3)[0]) == 3
        assert server.worker_pid() == worker

        (tmp_path / "greedy.py.fits").touch()
        with closing(Database(f"sqlite:///{server.data_dir}/stopwise.db")) as database:

            def has_recovered():
                with database.write() as connection:  # In place of waiting out the pause.
                    resting = tables.jobs.c.error.contains("SIGKILL")
                    connection.execute(tables.jobs.update().where(resting).values(ready_at=0))
                return not killed.status(wait=0)["workers"]["error"]

            eventually(has_recovered)
        assert killed.next()["kind"] == "query"


def test_a_stalled_bucket_leaves_threads_for_labelling_and_a_lost_file_is_named(s3, tmp_path):
    features, truth = blobs()
    with serving(tmp_path, blob_url=s3.url) as server, ThreadPoolExecutor(80) as threads:
        http = server.client()
        queue = Queue(http, upload(http, as_csv(features)), truth, **QUICK)
        queue.label(2)
        owners = [path.name for path in tmp_path.glob("cache/blobs/*")]
        s3.process.send_signal(signal.SIGSTOP)
        try:
            files = {"file": ("more.csv", b"x\n1\n2\n")}
            uploads = [threads.submit(http.put, f"/v1/datasets/d{n}", files=files) for n in range(80)]
            finished = as_completed(uploads, 60)
            for _ in range(60):
                problem(next(finished).result(), 503, "blobs_unavailable")
            assert len(queue.label(3)[0]) == 3
            assert not all(sent.done() for sent in uploads)
        finally:
            s3.process.send_signal(signal.SIGCONT)
        wait(uploads)
        bucket = Bucket(s3.url, tmp_path / "cache" / "blobs")
        for owner in owners:
            bucket.delete(owner)
        problem(http.put("/v1/queues/other", json=queue.spec), 503, "blob_missing")


def test_no_process_keeps_a_deleted_data_set_open(server, http, new_queue):
    def deleted_files(pid):
        with suppress(OSError):
            maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
            return [line for line in maps if line.endswith("(deleted)") and any(map(line.count, owners))]

    before = set(server.data_dir.glob("blobs/*"))
    queue = new_queue(3_000, learner="gp")
    owners = [path.name for path in set(server.data_dir.glob("blobs/*")) - before]
    queue.label(3)
    queue.export()
    for _ in range(8):  # New connections, to reach each API process.
        with server.client() as other:
            ok(other.get(queue.path))
    for path in (queue.path, f"/v1/datasets/{queue.spec['dataset']}"):
        assert http.delete(path).status_code == 204
    processes = [pid for parent in children(os.getpid()) for pid in (parent, *children(parent))]
    eventually(lambda: not any(map(deleted_files, processes)), 30)


def test_a_nul_in_a_column_s_name_is_text_like_any_other(http):
    rows = b"".join(b'{"a\\u0000b": %d, "c": %d}\n' % (n, n % 7) for n in range(30))
    dataset = upload(http, rows, "rows.jsonl")
    ok(http.put(f"/v1/datasets/{dataset}", files={"file": ("rows.jsonl", rows)}), 200)
    queue = Queue(http, dataset, "ab" * 15, **QUICK)
    assert "a\0b" in queue.label(4)[1]["item"]["fields"]
    assert "a\\u0000b" in http.get(f"{queue.path}/export?columns=true").text
    ok(
        queue.http.post(
            f"/v1/datasets/{dataset}/items", files={"file": ("more.jsonl", rows.replace(b"1", b"8"))}
        )
    )


def test_any_folder_will_do_for_the_data(tmp_path):
    app = AppContext.open(Settings(data_dir=(folder := tmp_path / "100%41 [a*]?x=1#")))
    migrate.migrate(app.database)
    datasets.upload(app, "d", io.BytesIO(as_csv(blobs(20)[0])), "d.csv", ReadOptions())
    Worker(app, "w").run_next("prepare")
    assert datasets.get(app, "d").state == "ready"
    assert app.blobs.listing()
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "stopwise.db").exists()
