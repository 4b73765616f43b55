"""The store on each database, with no server."""

import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import CheckConstraint, exc, inspect, select, text

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.events import Answered, Paused
from stopwise.errors import Conflict
from stopwise.jobs.tidy import tidy
from stopwise.jobs.worker import Worker
from stopwise.service import datasets, queues, tasks
from stopwise.service.desks import Desks
from stopwise.settings import Settings
from stopwise.store import agenda, log, migrate, tables
from stopwise.store.database import Database
from stopwise.store.site import Site
from tests.helpers import CLASSES, as_csv, blobs


@pytest.fixture
def empty(database_url, tmp_path):
    site = Site.open(Settings(data_dir=tmp_path, database_url=database_url, cache_bytes=250))
    yield site
    site.database.close()


@pytest.fixture
def site(empty):
    migrate.migrate(empty.database)
    return empty


@pytest.fixture
def desk(site):
    datasets.upload(site, "d", io.BytesIO(as_csv(blobs(20)[0])), "d.csv", ReadOptions())
    Worker(site, "w").run_next("prepare")
    queues.create(site, "q", QueueSpec(dataset="d", classes=CLASSES, gamma=0.01))
    return Desks(site).get("q")


def write(site, step, *arguments):
    with site.database.write() as connection:
        return step(connection, *arguments)


def test_migrations_equal_the_schema_even_if_run_at_once(empty):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(migrate.migrate, [empty.database] * 3))
    with empty.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        # Alembic compares neither of these.
        for name, table in tables.metadata.tables.items():
            found = inspect(connection)
            checks = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in found.get_check_constraints(name)} == checks
            assert found.get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()


def test_a_newer_or_foreign_database_is_left_alone(site):
    write(
        site, lambda connection: connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    )
    with pytest.raises(Conflict, match="newer Stopwise"):
        migrate.migrate(site.database)
    write(site, lambda connection: connection.execute(text("DROP TABLE alembic_version")))
    with pytest.raises(Conflict, match="another program's table"):
        migrate.migrate(site.database)


def test_commits_wait_for_the_disk(database, database_url):
    url, setting, synced = database_url, "PRAGMA synchronous", 2
    if database == "postgresql":
        url, setting, synced = f"{url}%20-csynchronous_commit%3Doff", "SHOW synchronous_commit", "on"
    with closing(Database(url)) as opened, opened.write() as connection:
        assert connection.scalar(text(setting)) == synced


def test_the_log_has_no_gap_and_refuses_a_doubled_answer(site, desk):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: write(site, log.append, desk.id, [Paused(0, True)] * 2), range(40)))
    write(site, log.append, desk.id, [Answered(0, 1, "a1", 0, "a")])
    with pytest.raises(exc.IntegrityError):
        write(site, log.append, desk.id, [Answered(0, 1, "a2", 0, "b")])
    with site.database.read() as connection:
        assert sorted(connection.scalars(select(tables.events.c.seq))) == list(range(1, 82))
        assert log.position(connection, desk.id).head == 81


def test_a_snapshot_sees_one_moment(site, desk):
    with site.database.snapshot() as connection:
        before = log.position(connection, desk.id)
        write(site, log.append, desk.id, [Paused(0, True)])
        assert (log.position(connection, desk.id), log.read(connection, desk.id, 0)) == (before, [])


def test_each_job_is_claimed_once_and_oldest_first(site):
    for subject in range(30):
        write(site, agenda.add, "retrain", str(subject))
    assert write(site, agenda.claim, "retrain", "w").subject == "0"
    with ThreadPoolExecutor(8) as threads:
        claims = list(threads.map(lambda _: write(site, agenda.claim, "retrain", "w"), range(40)))
    assert sorted(int(claim.subject) for claim in claims if claim) == list(range(1, 30))


def test_a_worker_that_lost_its_claim_publishes_nothing(site, desk, monkeypatch):
    monkeypatch.setattr(agenda, "CLAIM_SECONDS", 0)
    stale, current = (write(site, agenda.claim, "retrain", name) for name in ("slow", "next"))

    def publish(connection, claim):
        log.append(connection, desk.id, [Paused(0, True)])
        agenda.finish(connection, claim)

    with pytest.raises(agenda.ClaimLost):
        write(site, publish, stale)
    write(site, publish, current)
    assert write(site, log.position, desk.id).head == 1


def test_work_asked_for_during_a_job_is_done_after_it(site, desk):
    claim = write(site, agenda.claim, "assess", "w")
    for _ in range(3):
        write(site, agenda.request, ["assess"], desk.id)
    assert write(site, agenda.claim, "assess", "other") is None
    write(site, agenda.finish, claim)
    worker = Worker(site, "w")
    assert [worker.run_next("assess") for _ in range(2)] == [True, False]


def test_a_restarted_worker_takes_its_job_back_at_once(site, desk):
    write(site, agenda.claim, "assess", "w")
    assert [Worker(site, name).run_next("assess") for name in ("other", "w")] == [False, True]


def test_tidy_deletes_only_what_nothing_needs(site, desk):
    kept = site.blobs.listing().keys()
    site.blobs.put_file(uuid4().hex, io.BytesIO(b"left by a crash"))
    tasks.submit(desk, "predict", {"filename": "new.csv"}, io.BytesIO(as_csv(blobs(5)[0])))
    queues.remove(desk)
    tidy(site)
    assert len(site.blobs.listing()) == len(kept) + 2
    tidy(site, keep_seconds=-1)
    assert site.blobs.listing().keys() == kept
    assert write(site, lambda connection: connection.scalars(select(tables.jobs.c.kind)).all()) == ["prepare"]


def test_a_start_with_another_database_deletes_no_data_set(site, desk, tmp_path):
    kept = site.blobs.listing()
    other = Site.open(Settings(data_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/other.db"))
    migrate.migrate(other.database)
    tidy(other, keep_seconds=-1)
    assert site.blobs.listing() == kept


def test_the_cache_keeps_what_was_used_last(site, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    for hours, size in {0: 100, 2: 100, 3: 100, 200: 0}.items():
        (cache / str(hours)).write_bytes(bytes(size))
        os.utime(cache / str(hours), (time.time() - hours * 3_600,) * 2)
    tidy(site)
    assert {path.name for path in cache.iterdir()} == {"0", "2"}
