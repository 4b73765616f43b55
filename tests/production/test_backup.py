import io
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest

from stopwise.errors import StopwiseError
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import additions
from stopwise.server.service.sessions import Sessions
from stopwise.server.settings import Settings
from stopwise.server.store import backup
from stopwise.server.store.blobs import Blobs
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest
from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.servers import run, serving


def test_a_running_service_moves_from_sqlite_to_postgresql_and_back(postgresql, tmp_path):
    features, truth = blobs(3_000)
    with serving(tmp_path / "first") as server, ThreadPoolExecutor() as threads:
        http = server.client()
        queue = Queue(http, upload(http, as_csv(features)), truth, stopping="never")
        token = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "Zoë"}))["token"]
        queue.label(10)
        writing = threads.submit(run, "backup", tmp_path / "1.zip", data_dir=server.data_dir)
        while not writing.done() and queue.label(5):
            pass
        assert "1 data set, 1 queue" in writing.result().stdout
        whole_log = queue.log()
    assert stat.S_IMODE((tmp_path / "1.zip").stat().st_mode) == 0o600

    second = {"data_dir": tmp_path / "second", "database_url": postgresql.new_database()}
    assert run("restore", tmp_path / "1.zip", **second).returncode == 0
    with serving(**second) as server:
        queue.http = server.client()
        assert len(log := queue.log()) > 20
        assert log == whole_log[: len(log)]
        assert ok(server.client(token).get("/v1/me"))["name"] == "Zoë"
        assert len(queue.label(5)[0]) == 5
        status, log = queue.status(), queue.log()
        assert run("backup", tmp_path / "2.zip", **second).returncode == 0

    assert run("restore", tmp_path / "2.zip", data_dir=tmp_path / "third").returncode == 0
    with serving(tmp_path / "third") as server:
        queue.http = server.client()
        assert queue.log() == log
        assert queue.status() | {"workers": None} == status | {"workers": None}


def test_a_restore_that_cannot_be_whole_changes_nothing(database_url, tmp_path):
    with serving(tmp_path / "source") as server:
        upload(server.client(), as_csv(blobs(20)[0]))
    source = AppContext.open(Settings(data_dir=server.data_dir))
    backup.write(source, good := tmp_path / "good.zip")
    target = AppContext.open(Settings(data_dir=tmp_path / "target", database_url=database_url))

    for damaged in ("blobs/", "tables/jobs"):
        with zipfile.ZipFile(good) as whole, zipfile.ZipFile(tmp_path / "bad.zip", "w") as copy:
            for name in whole.namelist():
                copy.writestr(name, whole.read(name)[: -9 if name.startswith(damaged) else None])
        with pytest.raises(StopwiseError, match="damaged"):
            backup.restore(target, tmp_path / "bad.zip")
    assert backup.restore(target, good).rows["datasets"] == 1
    with pytest.raises(StopwiseError, match="already has datasets"):
        backup.restore(target, good)

    source.blobs.path(
        max(source.blobs.listing(), key=lambda key: source.blobs.path(key).stat().st_size)
    ).unlink()
    with pytest.raises(StopwiseError, match="is missing"):
        backup.write(source, tmp_path / "holed.zip")
    assert not list(tmp_path.glob("*holed*"))


@pytest.mark.parametrize("moment", [0, 5, 25])
def test_a_backup_is_whole_whenever_items_are_added(app, session, tmp_path, moment):
    seeds, reads = count(1), count()

    def add_twice():
        """That deletes the version before."""
        for _ in range(2):
            content = io.BytesIO(as_csv(blobs(5, seed=next(seeds))[0]))
            additions.submit(app, "d", content, "more.csv", {})
            assert Worker(app, "w").run_next("prepare")

    class Busy(Blobs):
        def path(self, key):
            if next(reads) == moment:
                add_twice()
            return super().path(key)

    add_twice()
    backup.write(replace(app, blobs=Busy(tmp_path / "blobs")), tmp_path / "all.zip")
    assert next(seeds) == 5
    target = AppContext.open(Settings(data_dir=tmp_path / "target"))
    backup.restore(target, tmp_path / "all.zip")
    with target.database.read() as connection:
        pool = Manifest.of_queue(connection, session.id).open_pool(target.blobs)
    assert len(pool.features) == len(Sessions(target).get("q").items) in (30, 40)
