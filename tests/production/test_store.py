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
from sqlalchemy import CheckConstraint, Engine, event, exc, inspect, select, text

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.queues import QueueChange
from stopwise.contract.spec import QueueSpec
from stopwise.errors import Conflict, TooLarge
from stopwise.queues.events import Answered, Paused
from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.jobs.shards import ShardJobs
from stopwise.server.jobs.tidy import tidy
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import additions, datasets, metrics, queues, status, tasks
from stopwise.server.service.session import QueueSession
from stopwise.server.service.sessions import Sessions
from stopwise.server.settings import Settings
from stopwise.server.store import job_queue, log, migrate, tables
from stopwise.server.store.blobs import allow_many_files
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Database
from stopwise.server.store.tasks import Predict
from tests.helpers import CLASSES, as_csv, blobs


def write(app, step, *arguments):
    with app.database.write() as connection:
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


def test_a_newer_or_foreign_database_is_left_alone(app):
    write(app, lambda connection: connection.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(Conflict, match="newer Stopwise"):
        migrate.migrate(app.database)
    write(app, lambda connection: connection.execute(text("DROP TABLE alembic_version")))
    with pytest.raises(Conflict, match="another program's table"):
        migrate.migrate(app.database)


def test_commits_wait_for_the_disk(database, database_url):
    url, setting, synced = database_url, "PRAGMA synchronous", 2
    if database == "postgresql":
        url, setting, synced = f"{url}%20-csynchronous_commit%3Doff", "SHOW synchronous_commit", "on"
    with closing(Database(url)) as opened, opened.write() as connection:
        assert connection.scalar(text(setting)) == synced


def test_the_log_has_no_gap_and_refuses_a_doubled_answer(app, session):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: write(app, log.append, session.id, [Paused(0, True)] * 2), range(40)))
    write(app, log.append, session.id, [Answered(0, 1, "a1", 0, "a")])
    with pytest.raises(exc.IntegrityError):
        write(app, log.append, session.id, [Answered(0, 1, "a2", 0, "b")])
    with app.database.read() as connection:
        assert sorted(connection.scalars(select(tables.events.c.seq))) == list(range(1, 82))
        assert log.position(connection, session.id).head == 81


def test_a_snapshot_sees_one_moment(app, session):
    with app.database.snapshot() as connection:
        before = log.position(connection, session.id)
        write(app, log.append, session.id, [Paused(0, True)])
        assert (log.position(connection, session.id), log.read(connection, session.id, 0)) == (before, [])


def test_each_job_is_claimed_once_and_oldest_first(app):
    for subject in range(30):
        write(app, job_queue.add, "retrain", str(subject))
    assert write(app, job_queue.claim, "retrain", "w").subject == "0"
    with ThreadPoolExecutor(8) as threads:
        claims = list(threads.map(lambda _: write(app, job_queue.claim, "retrain", "w"), range(40)))
    assert sorted(int(claim.subject) for claim in claims if claim) == list(range(1, 30))


def test_a_worker_that_lost_its_claim_publishes_nothing(app, session, monkeypatch):
    monkeypatch.setattr(job_queue, "CLAIM_SECONDS", 0)
    stale, current = (write(app, job_queue.claim, "retrain", name) for name in ("slow", "next"))

    def publish(connection, claim):
        log.append(connection, session.id, [Paused(0, True)])
        job_queue.finish(connection, claim)

    with pytest.raises(job_queue.ClaimLost):
        write(app, publish, stale)
    write(app, publish, current)
    assert write(app, log.position, session.id).head == 1


def test_work_asked_for_during_a_job_is_done_after_it(app, session):
    claim = write(app, job_queue.claim, "assess", "w")
    for _ in range(3):
        write(app, job_queue.request, ["assess"], session.id)
    assert write(app, job_queue.claim, "assess", "other") is None
    write(app, job_queue.finish, claim)
    worker = Worker(app, "w")
    assert [worker.run_next("assess") for _ in range(2)] == [True, False]


def test_a_restarted_worker_takes_its_job_back_at_once(app, session):
    write(app, job_queue.claim, "assess", "w")
    assert [Worker(app, name).run_next("assess") for name in ("other", "w")] == [False, True]


def test_tidy_deletes_only_what_nothing_needs(app, session):
    kept = app.blobs.listing().keys()
    app.blobs.put_file(uuid4().hex, io.BytesIO(b"left by a crash"))
    tasks.submit(session, Predict("new.csv", {}), io.BytesIO(as_csv(blobs(5)[0])))
    queues.remove(session)
    tidy(app)
    assert len(app.blobs.listing()) == len(kept) + 2
    tidy(app, keep_seconds=-1)
    assert app.blobs.listing().keys() == kept
    assert write(app, lambda connection: connection.scalars(select(tables.jobs.c.kind)).all()) == ["prepare"]


def test_a_start_with_another_database_deletes_no_data_set(app, session, tmp_path):
    kept = app.blobs.listing()
    other = AppContext.open(Settings(data_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/other.db"))
    migrate.migrate(other.database)
    tidy(other, keep_seconds=-1)
    assert app.blobs.listing() == kept


def test_the_cache_keeps_what_was_used_last(app, tmp_path):
    (cache := tmp_path / "cache").mkdir(exist_ok=True)
    for hours, size in {0: 100, 2: 100, 3: 100, 200: 0}.items():
        (cache / str(hours)).write_bytes(bytes(size))
        os.utime(cache / str(hours), (time.time() - hours * 3_600,) * 2)
    tidy(app)
    assert {path.name for path in cache.iterdir()} == {"0", "2"}


def test_a_job_that_kills_workers_rests_longer_each_time(app):
    write(app, job_queue.add, "retrain", "q")
    rests = []
    for _ in range(12):
        write(app, job_queue.extend, write(app, job_queue.claim, "retrain", "w"))
        write(app, job_queue.release_all, "w", "retrain")
        rests.append(write(app, job_queue.seconds_until_due, "retrain"))
        write(app, lambda connection: connection.execute(tables.jobs.update().values(ready_at=0)))
    assert max(rests[:2]) <= 0 < rests[2] < rests[3] < rests[4] < rests[-1] < 1_000
    write(app, job_queue.finish, write(app, job_queue.claim, "retrain", "w"))
    write(app, job_queue.request, ["retrain"], "q")
    assert write(app, job_queue.claim, "retrain", "w").deaths == 0


def test_tidy_spares_the_shards_of_a_running_upload(app, session):
    for name in "vw":
        Worker(app, name).heartbeat()
    with ShardJobs(
        app, write(app, lambda connection: connection.scalar(select(tables.datasets.c.id)))
    ) as jobs:
        jobs.start()
        tidy(app, keep_seconds=-1)
        assert write(app, job_queue.count_due)["prepare"] == 1


def test_a_kept_sampler_follows_the_settings(app, session):
    contexts = TrainingContexts(app)
    for gamma in (0.1, 0.2):
        queues.change(session, QueueChange(gamma=gamma))
        context = contexts.get(session.id)
        context.engine.next_step(context.state, 0)
        assert context.engine.sampler.spec.gamma == gamma


@pytest.mark.parametrize("step", ["__init__", "read"])
def test_a_queue_that_is_deleted_during_a_listing_is_left_out(app, session, monkeypatch, step):
    queues.create(app, "r", QueueSpec(dataset="d", classes=CLASSES, gamma=0.01))
    original = getattr(QueueSession, step)

    def delete_first(*arguments):
        queues.remove(session)
        return original(*arguments)

    monkeypatch.setattr(QueueSession, step, delete_first)
    text = metrics.exposition(Sessions(app), None).decode()
    assert ('queue="q"' in text, 'queue="r"' in text) == (False, True)


def test_a_listing_asks_the_database_as_little_for_many_queues_as_for_one(app, session):
    def statements():
        status.of_all(sessions)
        sessions.prune()
        asked = []
        event.listen(Engine, "before_execute", note := lambda *_: asked.append(1))
        status.of_all(sessions)
        event.remove(Engine, "before_execute", note)
        return len(asked)

    allow_many_files()
    sessions = Sessions(app)
    for_one = statements()
    with app.database.write() as connection:
        (row,) = connection.execute(select(tables.queues)).mappings()
        connection.execute(
            tables.queues.insert(), [{**row, "id": str(n), "name": str(n)} for n in range(520)]
        )
    assert statements() == for_one


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_holds_any_text_or_is_refused(postgresql, encoding):
    postgresql.execute(f"CREATE DATABASE {encoding} ENCODING {encoding} TEMPLATE template0")
    with closing(Database(f"{postgresql.address}/{encoding.lower()}")) as database:
        if encoding == "LATIN1":
            with pytest.raises(Conflict, match="UTF8"):
                migrate.migrate(database)
            return
        migrate.migrate(database)
        with database.write() as connection:
            job_queue.heartbeat(connection, "猫", {"é": 1})
            assert job_queue.live_workers(connection) == {"猫": {"é": 1}}


def test_additions_cannot_pass_the_limit_of_label_values(app):
    def labelled(numbers):
        return io.BytesIO("\n".join(["x,y", *(f"{n * n % 977}.5,c{n}" for n in numbers)]).encode())

    datasets.upload(app, "d", labelled(range(600)), "d.csv", ReadOptions(label_column="y"))
    worker = Worker(app, "w")
    worker.run_next("prepare")
    most, more = (
        additions.submit(app, "d", labelled(range(500, end)), "d.csv", {}) for end in (1_000, 1_001)
    )
    while worker.run_next("prepare"):
        pass
    assert additions.outcome(app, most, needs_worker=False).added == 500
    with pytest.raises(TooLarge, match="1,001 values"):
        additions.outcome(app, more, needs_worker=False)
