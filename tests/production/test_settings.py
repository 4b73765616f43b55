"""What a command says when it is set up wrongly."""

import pytest

from stopwise.errors import Conflict, InvalidInput
from stopwise.server.settings import Settings
from stopwise.server.store import migrate
from stopwise.server.store.database import Database
from tests.servers import run
from tests.stores import PASSWORD


def one_line(result):
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("DATABASE_URL", "mysql://me:hidden@db/x", "postgresql://"),
        ("DATABASE_URL", "postgresql://me:hid@den@db/x", "percent-encoded"),
        ("DATABASE_URL", "postgresql://me:hid/den@db/x", "percent-encoded"),
        ("DATABSE_URL", "postgresql://me:hidden@db/x", "Use STOPWISE_DATABASE_URL"),
        ("BROKER_URL", "redis://:hid#den@cache", "percent-encoded"),
        ("BROKER_URL", "rediss://:hidden@cache?ssl_cert_reqs=REQUIRED", "ssl_cert_reqs"),
        ("BLOB_URL", "/hidden", "s3://"),
        ("TOKEN", "hid den", "no spaces"),
        ("MAX_UPLOAD_BYTES", "-1", "greater than 0"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(monkeypatch, name, value, said):
    monkeypatch.setenv(f"STOPWISE_{name}", value)
    with pytest.raises(InvalidInput, match=f"STOPWISE_{name}.*{said}") as refusal:
        Settings.load()
    assert "hid" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["postgres://me:p%40ss@db:5432/x?sslmode=require", "postgresql:///x?host=/run"]
)
def test_usual_urls_and_unrelated_variables_pass(monkeypatch, url):
    monkeypatch.setenv("STOPWISE_DATABASE_URL", f"{url}\n")
    for name in ("PORT", "URL", "SERVICE_HOST"):
        monkeypatch.setenv(f"STOPWISE_{name}", "1")
    assert Settings.load().database == url


def test_a_database_that_cannot_be_used_is_one_line(postgresql, tmp_path):
    url = postgresql.new_database()
    wrong = one_line(
        run("serve", "--port", 0, data_dir=tmp_path, database_url=url.replace(PASSWORD, "hidden"))
    )
    assert "password authentication failed" in wrong
    assert "hidden" not in wrong
    assert "does not exist" in one_line(run("migrate", data_dir=tmp_path, database_url=f"{url}_absent"))


def test_a_worker_needs_a_broker_and_a_folder_must_be_one(tmp_path):
    assert "STOPWISE_BROKER_URL" in one_line(run("worker", data_dir=tmp_path))
    (tmp_path / "file").touch()
    assert "Not a directory" in one_line(run("migrate", data_dir=tmp_path / "file" / "data"))


def test_only_migrate_upgrades_a_shared_database(postgresql, monkeypatch):
    database = Database(postgresql.new_database())
    migrate.migrate(database, may_upgrade=False)
    monkeypatch.setattr(migrate, "revisions", lambda known=migrate.revisions: ["next", *known()])
    with pytest.raises(Conflict, match="stopwise migrate"):
        migrate.migrate(database, may_upgrade=False)
    database.close()
