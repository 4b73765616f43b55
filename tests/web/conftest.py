from dataclasses import replace
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.web.browser import CHROMIUM, LAPTOP, NO_BROWSER, chromium, firefox
from tests.web.proxy import Nginx

# Only a failing test waits this long. The first model of a run is compiled, which a busy machine makes slow.
PATIENCE_MS = 90_000


# Playwright keeps an event loop running, which must not be there for other folders' tests.
@pytest.fixture(scope="module")
def browser(pytestconfig, tmp_path_factory):
    is_firefox = pytestconfig.getoption("firefox")
    if not (is_firefox or CHROMIUM):
        pytest.skip(NO_BROWSER)
    expect.set_options(timeout=PATIENCE_MS)
    with firefox(tmp_path_factory.mktemp("downloads")) if is_firefox else chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    if not request.config.getoption("proxy"):
        yield request.getfixturevalue("sqlite_server")
        return
    behind = request.getfixturevalue("postgresql_server")
    with Nginx(tmp_path_factory.mktemp("nginx"), behind.url) as proxy:
        yield replace(behind, url=proxy.url)


@pytest.fixture
def visit(browser, server):
    """Opens a page in a fresh profile. A script error, an alert, a breach of the content security policy or
    a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(route="", *, at=server, token=None, device=LAPTOP):
        context = browser.new_context(**device)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        own = (at.url, f"blob:{urljoin(at.url, '/')}")
        context.on("weberror", lambda failure: faults.append(failure.error.stack))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        page = context.new_page()
        page.goto(f"{at.url}/#token={token or at.token}")
        if route:
            page.goto(f"{at.url}/#{route}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def labelling(visit, new_queue):
    def start(**spec):
        queue = new_queue(**{"stopping": "never"} | spec)
        return queue, visit(f"/queues/{queue.name}/label")

    return start
