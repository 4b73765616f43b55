"""What can be checked of the Docker files with no Docker engine."""

import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.helpers import Queue, as_csv, blobs, upload
from tests.servers import TOKEN, client, environment
from tests.stores import PASSWORD, Daemon, eventually, free_port

ROOT = Path(__file__).parents[2]
SECRETS = {"STOPWISE_TOKEN": TOKEN, "POSTGRES_PASSWORD": PASSWORD, "REDIS_PASSWORD": PASSWORD}


def configure(folder, secrets):
    """In a folder of its own, away from any real .env."""
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
    env = {name: value for name, value in environment().items() if name not in SECRETS}
    return subprocess.run(["docker-compose", "config"], cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    result = configure(tmp_path, SECRETS | {missing: ""})
    assert result.returncode and "Set it in .env" in result.stderr


def test_the_commands_and_health_checks_work_as_plain_processes(postgresql, redis, tmp_path):
    configured = configure(tmp_path, SECRETS)
    assert configured.returncode == 0, configured.stderr
    redis.stop()  # The file's own command takes its port.
    port = free_port()
    on_loopback = {
        "postgres:5432": f"127.0.0.1:{postgresql.port}",
        "redis:6379": f"127.0.0.1:{redis.port}",
        "0.0.0.0": "127.0.0.1",
        "5432": postgresql.port,
        "6379": redis.port,
        "8000": port,
    }
    addresses = "|".join(map(re.escape, on_loopback))
    text = re.sub(rf"\b({addresses})\b", lambda found: str(on_loopback[found[0]]), configured.stdout)
    services = yaml.safe_load(text)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    postgresql.new_database(services["postgres"]["environment"]["POSTGRES_USER"])

    def options(name):
        env = environment(data_dir=tmp_path) | services[name]["environment"]
        env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}:{postgresql.programs}"
        return {"env": env, "cwd": tmp_path, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def is_healthy(name):
        return subprocess.run(services[name]["healthcheck"]["test"][1:], **options(name)).returncode == 0

    assert is_healthy("postgres")
    subprocess.run(services["migrate"]["command"], check=True, **options("migrate"))
    with ExitStack() as running:
        for name in ("redis", "api", "worker"):
            assert not is_healthy(name)
            private = ["--bind", "127.0.0.1"] if name == "redis" else []
            running.enter_context(Daemon(services[name]["command"] + private, **options(name)))
            eventually(lambda name=name: is_healthy(name))
        http, (features, truth) = client(f"http://localhost:{port}"), blobs()
        _, stop = Queue(http, upload(http, as_csv(features)), truth, gamma=0.003).label()
        assert stop["reason"] == "not_worth_it"


def test_the_image_gets_what_the_wheel_needs_and_does_not_run_as_root():
    steps = [line.split() for line in (ROOT / "Dockerfile").read_text().splitlines() if line]
    copied = {name for step in steps if step[0] == "COPY" and "--from" not in step[1] for name in step[1:-1]}
    ignored = (ROOT / ".dockerignore").read_text().split("\n")
    assert "*" in ignored
    assert copied == {line[1:] for line in ignored if line.startswith("!")}
    assert all((ROOT / name).exists() for name in copied)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {project["project"]["readme"], *(package.split("/")[0] for package in packages)} <= copied
    assert int([step[1] for step in steps if step[0] == "USER"][-1]) > 0
