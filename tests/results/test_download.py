"""A download whose task is run again, as after a worker's death, is either the same file or an error."""

import pytest

from stopwise.errors import Unavailable
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.service.sessions import Sessions
from stopwise.server.service.tasks import Download, submit
from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext
from stopwise.server.store.tables import tasks
from stopwise.server.store.tasks import Review
from tests.helpers import ok

CONTENT = bytes(range(256)) * 1_000


@pytest.fixture
def task(server, new_queue, http):
    """A way to run a task that no worker will touch again, and a download that has had its first part."""
    queue, app = new_queue(), AppContext.open(Settings(data_dir=server.data_dir), lambda kind: None)
    queue.status()
    ok(http.get(f"{queue.path}/review"))
    task_id = submit(Sessions(app).get(queue.name), Review())

    def store(result):
        with app.database.write() as connection:
            connection.execute(tasks.update().where(tasks.c.id == task_id).values(result=result))

    def run(content, *, dies=False):
        result = publish(app, task_id, lambda file: file.write(content))
        if not dies:
            store(result)

    store(None)
    download = Download(app, task_id)
    assert download.read() is None
    run(CONTENT[:20_000], dies=True)
    start = download.read()
    assert download.read() is None
    return run, download, start


def test_the_same_file_goes_on(task):
    run, download, start = task
    run(CONTENT)
    run(CONTENT[::-1], dies=True)  # A worker that lost its claim.
    assert start + b"".join(iter(download.read, b"")) == CONTENT


def test_another_file_is_not_spliced_on(task):
    run, download, _ = task
    run(CONTENT[::-1])
    with pytest.raises(Unavailable, match="Ask again"):
        download.read()
