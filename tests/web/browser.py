"""The browsers on PATH, for tests and benchmarks. Playwright downloads no browser of its own."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
NO_BROWSER = "The web pages need chromium on PATH (on Debian: apt-get install chromium)."
LAPTOP = {"viewport": {"width": 1366, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def firefox(downloads):
    """This channel speaks WebDriver BiDi, so it needs no patched build."""
    options = {"channel": "moz-firefox", "executable_path": FIREFOX, "downloads_path": downloads}
    with sync_playwright() as playwright, playwright.firefox.launch(**options) as browser:
        browser.downloads = downloads
        yield browser
