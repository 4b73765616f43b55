"""Downloads of models, by the hub's own client from a stand-in for the hub."""

import hashlib
import io
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_api

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context
from stopwise.features.text.sentences import load_encoder, new_recipe
from stopwise.server.jobs import progress
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import datasets
from tests.features.test_models import REFERENCE
from tests.helpers import as_csv, blobs
from tests.stores import eventually

MODEL, FIRST, SECOND = "some/model", "1" * 40, "2" * 40


def files_of(name):
    with zipfile.ZipFile(REFERENCE) as archive:
        paths = [path for path in archive.namelist() if path.startswith(f"small/{name}/") and path[-1] != "/"]
        return {path.split("/", 2)[2]: archive.read(path) for path in paths}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = SimpleNamespace(main=FIRST, commits={FIRST: files_of("dense")}, sent=[], flowing=threading.Event())
    hub.cache = str(tmp_path / "hub")
    hub.flowing.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, _, _, route, revision, *rest = self.path.partition("?")[0].split("/")
            if route != "resolve":
                listed = [{"rfilename": name} for name in hub.commits[rest[-1]]]
                commit, body = rest[-1], json.dumps({"id": MODEL, "siblings": listed}).encode()
            else:
                commit = hub.main if revision == "main" else revision
                body = hub.commits[commit]["/".join(rest)]
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            hub.sent.append(self.path)
            self.wfile.write(body[: len(body) // 2])
            assert not self.path.endswith(f"{FIRST}/model.safetensors") or hub.flowing.wait(60)
            self.wfile.write(body[len(body) // 2 :])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.delenv("STOPWISE_MODEL_DIR", raising=False)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", hub.cache)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1_000)
        yield hub
        hub.flowing.set()
        server.shutdown()


@pytest.mark.parametrize("kind", ["dense", "onnx"])
def test_the_recorded_revision_is_fetched_ever_after(hub, kind):
    hub.commits[FIRST] = files_of(kind)
    recipe = new_recipe(MODEL)
    before, requests = load_encoder(recipe).embed(["the cat"], Context()), len(hub.sent)
    assert (new_recipe(MODEL), len(hub.sent)) == (recipe, requests)
    hub.main, hub.commits[SECOND] = SECOND, files_of("cls")
    shutil.rmtree(hub.cache)
    assert (recipe["revision"], new_recipe(MODEL)["revision"]) == (FIRST, SECOND)
    assert load_encoder(recipe).embed(["the cat"], Context()) == pytest.approx(before)


def test_an_unfit_model_is_refused_before_its_weights_are_fetched(hub):
    hub.commits[FIRST]["1_Pooling/config.json"] = b'{"pooling_mode": "median"}'
    with pytest.raises(InvalidInput, match="median"):
        new_recipe(MODEL)
    assert hub.sent
    assert not [path for path in hub.sent if "safetensors" in path]


def test_a_stalled_download_shows_its_share_and_holds_up_no_other_upload(app, hub, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS", 0)
    hub.flowing.clear()
    options = ReadOptions(text_column="t", model=MODEL)
    datasets.upload(app, "texts", io.BytesIO(b"t\ncat\ndog\n"), "t.csv", options)
    datasets.upload(app, "plain", io.BytesIO(as_csv(blobs(20)[0])), "p.csv", ReadOptions())
    worker = Worker(app, "w")
    assert [worker.run_next("prepare") for _ in range(3)] == [True, True, False]
    assert [dataset.state for dataset in datasets.list_all(app)] == ["ready", "preparing"]
    eventually(lambda: (now := datasets.get(app, "texts").progress) and now.done > 0.45)
    stalled = datasets.get(app, "texts").progress
    assert (stalled.stage, stalled.done) == ("downloading", pytest.approx(0.5, abs=0.05))
    hub.flowing.set()
    eventually(lambda: worker.run_next("prepare"))
    assert datasets.get(app, "texts").state == "ready"
