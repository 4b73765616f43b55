import pytest
from hypothesis import settings

from tests import stores
from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.servers import serving, working

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ON_BOTH_DATABASES = {"api", "production"}


def pytest_addoption(parser):
    parser.addoption("--sqlite-only", action="store_true", help="skip what needs PostgreSQL or Redis")
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--firefox", action="store_true", help="drive the web pages with Firefox")
    parser.addoption("--proxy", action="store_true", help="serve them by nginx, PostgreSQL and Celery")
    parser.addoption("--api-examples", type=int, default=8, help="generated requests per route and mode")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames and metafunc.definition.path.parent.name in ON_BOTH_DATABASES:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True, scope="session")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nFailed: no test may be skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _running(request, store):
    if request.config.getoption("sqlite_only"):
        pytest.skip("--sqlite-only")
    try:
        return store()
    except stores.NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgresql(request):
    with _running(request, stores.PostgreSQL) as running:
        yield running


@pytest.fixture
def redis(request):
    with _running(request, stores.Redis) as running:
        yield running


@pytest.fixture(scope="session")
def database(request):
    """Its name: each in turn for the folders of ON_BOTH_DATABASES, and elsewhere SQLite."""
    return getattr(request, "param", "sqlite")


@pytest.fixture
def database_url(request, database, tmp_path):
    """Of a new, empty database."""
    if database == "sqlite":
        return f"sqlite:///{tmp_path}/stopwise.db"
    return request.getfixturevalue("postgresql").new_schema()


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def postgresql_server(request, postgresql, tmp_path_factory):
    """Two API processes, and Celery workers behind Redis."""
    folder = tmp_path_factory.mktemp("server")
    with _running(request, stores.Redis) as redis:
        urls = {"database_url": postgresql.new_database(), "broker_url": redis.url}
        with working(folder, **urls), serving(folder, "--processes", "2", **urls) as running:
            stores.eventually(lambda: ok(running.client().get("/readyz"))["worker_alive"])
            yield running


@pytest.fixture(scope="session")
def server(request, database):
    """One `stopwise serve`, shared by all tests."""
    return request.getfixturevalue(f"{database}_server")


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
