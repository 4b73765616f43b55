"""Downloads of models, by the hub's own client from a stand-in for the hub."""

import io
import shutil

import pytest
from huggingface_hub import constants, hf_api

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context
from stopwise.features.text.sentences import load_encoder, new_recipe
from stopwise.server.jobs import progress
from stopwise.server.jobs.worker import Worker
from stopwise.server.service import datasets
from tests.helpers import as_csv, blobs
from tests.hub import FIRST, MODEL, SECOND, files_of, mock_hub
from tests.stores import eventually


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with mock_hub() as hub:
        url, hub.cache = hub.url, str(tmp_path / "hub")
        monkeypatch.delenv("STOPWISE_MODEL_DIR", raising=False)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", hub.cache)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1_000)
        yield hub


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
