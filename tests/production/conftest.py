import io

import pytest

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import datasets, queues
from stopwise.server.service.sessions import Sessions
from stopwise.server.settings import Settings
from stopwise.server.store import migrate
from stopwise.server.store.context import AppContext
from tests.helpers import CLASSES, as_csv, blobs
from tests.stores import S3


@pytest.fixture
def s3(monkeypatch):
    with S3() as running:
        for name, value in running.variables.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def empty(database_url, tmp_path):
    app = AppContext.open(Settings(data_dir=tmp_path, database_url=database_url, cache_bytes=250))
    yield app
    app.database.close()


@pytest.fixture
def app(empty):
    migrate.migrate(empty.database)
    return empty


@pytest.fixture
def session(app):
    datasets.upload(app, "d", io.BytesIO(as_csv(blobs(20)[0])), "d.csv", ReadOptions())
    Worker(app, "w").run_next("prepare")
    queues.create(app, "q", QueueSpec(dataset="d", classes=CLASSES, gamma=0.01))
    return Sessions(app).get("q")
