"""What the service keeps from other users of its machine and its network."""

import os
import pty
import stat
import subprocess

import pytest
from kombu.exceptions import OperationalError
from pydantic import SecretStr

from stopwise.server.broker import celery_app
from tests.servers import STOPWISE, environment, serving
from tests.stores import Daemon, free_port, program


def test_a_folder_made_beforehand_keeps_secrets_and_so_does_a_later_start(tmp_path):
    def open_to_others():
        return [path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077]

    tmp_path.chmod(0o755)
    with serving(tmp_path, token="") as server:
        token = (tmp_path / "token").read_text().strip()
        assert server.client(token).get("/v1/queues").is_success
        assert not open_to_others()
    for path in tmp_path.iterdir():  # As the first release left them.
        if path.name != "token":
            path.chmod(0o755 if path.is_dir() else 0o644)
    with serving(tmp_path, token="") as server:
        said = server.process.stdout.readline()
        assert token not in said
        assert str(tmp_path / "token") in said
        assert not open_to_others()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_a_terminal_gets_the_link_at_every_start(tmp_path):
    (tmp_path / "token").write_text("sw_earlier\n")
    screen, terminal = pty.openpty()
    command = [*STOPWISE, "serve", "--port", "0", "--data-dir", tmp_path]
    with Daemon(command, env=environment(), stdout=terminal), os.fdopen(screen) as lines:
        os.close(terminal)
        assert [lines.readline() for _ in range(2)][1].endswith("/#token=sw_earlier\n")


def connect(url):
    with celery_app(SecretStr(url)).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


@pytest.mark.usefixtures("redis")
def test_a_broker_must_prove_who_it_is(tmp_path):
    port, key, certificate = free_port(), tmp_path / "key", tmp_path / "certificate"
    make = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *make.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ["--tls-port", port, "--tls-key-file", key, "--tls-cert-file", certificate]
    options = ["--bind", "127.0.0.1", "--port", 0, "--save", "", "--tls-auth-clients", "no"]
    with Daemon([program("redis-server"), *tls, *options], port, stdout=subprocess.DEVNULL):
        connect(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        for stranger in (f"127.0.0.1:{port}", f"localhost:{port}?ssl_ca_certs={certificate}"):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect(f"rediss://{stranger}")


def test_another_program_s_celery_settings_are_ignored(redis, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", "memory://")
    monkeypatch.setenv("CELERY_CONFIG_MODULE", "absent")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "absent")
    app = celery_app(SecretStr(redis.url))
    assert app.connection_for_read().port == app.connection_for_write().port == redis.port
    assert not app.conf.result_backend
