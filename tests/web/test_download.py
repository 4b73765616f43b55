"""A first model download, from the browser through a real server and the hub's own client."""

import re

import numpy as np
from playwright.sync_api import expect
from safetensors.numpy import load, save

from tests.hub import FIRST, mock_hub
from tests.servers import serving
from tests.web.steps import choose_file

TEXTS = "\n".join(
    f"This is the note that was written about the cat on day {day} of the year" for day in range(30)
)


def test_a_first_download_shows_its_share_says_that_it_has_stalled_and_then_ends(
    visit, tmp_path, monkeypatch
):
    with mock_hub() as hub:
        # The client tells of every 10 MiB, and the hub stalls after 12.5.
        files, filling = hub.commits[FIRST], {"unused": np.zeros(25 << 20, np.uint8)}
        files["model.safetensors"] = save(load(files["model.safetensors"]) | filling)
        hub.flowing.clear()
        hub.latency = 0.6
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "120")
        with serving(tmp_path) as server:
            page = visit("/new", at=server)
            page.clock.install()
            choose_file(page, "notes.csv", f"note\n{TEXTS}".encode())
            progress = page.locator(".file").get_by_role("status")
            expect(progress).to_contain_text(re.compile(r"Downloading a model, this once: (39\.\d|40)%"))
            page.clock.fast_forward(16_000)
            expect(progress).to_contain_text(re.compile(r"%\. It has not moved for"))
            hub.flowing.set()
            expect(page.get_by_text("30 texts")).to_be_visible()
            assert sum(path.endswith(f"{FIRST}/model.safetensors") for path in hub.sent) == 1
            page.close()
