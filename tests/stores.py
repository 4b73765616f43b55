"""PostgreSQL, Redis and an S3-compatible store, each a process of our own on a free loopback port."""

import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

PASSWORD = "store-password-7f3a"


class NotInstalled(Exception):
    pass


def free_port():
    """From below the range of outgoing connections, which could otherwise take it during a restart."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            return probe.getsockname()[1]


def eventually(check, seconds=120):
    """The first true thing that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.05)
    return found


def children(pid):
    found = []
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, task.read_text().split())
    return found


def megabytes(pid, field):
    """A field of the process's status, such as VmHWM."""
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1_024 / 1e6


class Daemon:
    """A process that can be killed, frozen and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, port=None, **options):
        self.command, self.port, self.options = list(map(str, command)), port, options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        def is_up():
            if self.process.poll() is not None:
                self.process = subprocess.Popen(self.command, **self.options)
                self.attempts += 1
                assert self.attempts < 100, f"{self.command} does not start"
            return self.is_ready()

        self.process, self.attempts = subprocess.Popen(self.command, **self.options), 0
        eventually(is_up)

    def is_ready(self):
        with socket.socket() as probe:
            return not self.port or probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def kill(self):
        """With its children, as a power cut would."""
        self.process.send_signal(signal.SIGSTOP)
        for pid in children(self.process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()


class Redis(Daemon):
    def __init__(self):
        port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{port}/0"
        options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", PASSWORD]
        super().__init__([program("redis-server"), *options], port, stdout=subprocess.DEVNULL)


class PostgreSQL(Daemon):
    """With its default durability."""

    stop_signal = signal.SIGQUIT

    def __init__(self):
        initdb = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve()
        self.programs, self.folder, port = initdb.parent, Path(tempfile.mkdtemp()), free_port()
        self.address = f"postgresql://stopwise:{PASSWORD}@127.0.0.1:{port}"
        options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            options["user"] = pwd.getpwnam("nobody").pw_uid
            os.chown(self.folder, options["user"], -1)
        (self.folder / "password").write_text(PASSWORD)
        setup = [
            "-U",
            "stopwise",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        ]
        subprocess.run([initdb, *setup, "--wal-segsize=4", "data"], check=True, **options)
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        super().__init__(command, port, **options)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def is_ready(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")
        return False

    def execute(self, statement):
        import psycopg

        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self, name=None):
        name = name or f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def new_schema(self):
        """As empty as a new database, and much quicker to make."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE SCHEMA {name}")
        return f"{self.address}/postgres?options=-csearch_path%3D{name}"


class S3(Daemon):
    """Moto's server, with one bucket."""

    def __init__(self):
        port = free_port()
        self.url = "s3://stopwise/blobs"
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_REGION": "us-east-1",
        }
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
        super().__init__(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def start(self):
        import httpx

        super().start()
        bucket = f"{self.variables['AWS_ENDPOINT_URL']}/stopwise"
        httpx.put(bucket, timeout=60, trust_env=False).raise_for_status()


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, reversed(folders))]))
    if not found:
        raise NotInstalled(f"{name} is not installed")
    return found
