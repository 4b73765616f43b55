import pytest
from hypothesis import settings

from tests.helpers import Queue, as_csv, blobs, upload
from tests.servers import serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `stopwise serve` on SQLite, shared by all tests."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def http(server):
    with server.client() as client:
        yield client


@pytest.fixture
def new_queue(http):
    """Makes a queue on a fresh table of overlapping classes."""

    def make(count=300, **spec):
        features, truth = blobs(count, max(len(spec.get("classes", [])), 2))
        return Queue(http, upload(http, as_csv(features)), truth, **spec)

    return make
