"""A real Label Studio from PyPI on loopback, with its default security settings."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from tests.peers import peer_python

VERSION = "1.23.2"
OWNER, PASSWORD = "owner@example.com", "only-for-tests"
_QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LOG_LEVEL": "ERROR",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Studio:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = peer_python("label-studio", f"label-studio=={VERSION}").with_name("label-studio")

    def start(self):
        self.folder.mkdir(exist_ok=True)
        options = f"--no-browser --internal-host 127.0.0.1 --port {self.port} --username {OWNER}"
        command = [self.program, "start", *options.split(), "--password", PASSWORD, "--data-dir", self.folder]
        env = os.environ | _QUIET | {"LABEL_STUDIO_BASE_DATA_DIR": str(self.folder)}
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/health", trust_env=False, timeout=120)
            time.sleep(0.5)
        raise RuntimeError(f"Label Studio did not start. See {self.folder}/output.log.")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def session(self, email=OWNER):
        """Signed in as a browser is. Anyone but the owner signs up first."""
        http = httpx.Client(base_url=self.url, trust_env=False, timeout=600)
        page = "/user/login/" if email == OWNER else "/user/signup/"
        http.get(page)
        form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
        assert http.post(page, data=form | {"how_find_us": "Other"}).is_redirect
        http.headers["X-CSRFToken"] = http.cookies["csrftoken"]
        return http


@contextmanager
def running_studio(folder):
    """The first start migrates for minutes, so its database is kept as a template."""
    studio = Studio(folder)
    template = studio.program.parents[1] / f"empty-{VERSION}"
    if template.exists():
        shutil.copytree(template, folder)
    try:
        studio.start()
        if not template.exists():
            shutil.copytree(folder, template)
        yield studio
    finally:
        studio.kill()
