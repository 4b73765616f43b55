"""A tour of the web pages in each state, on a laptop and a phone, checked by axe-core and photographed.

npm install --prefix FOLDER axe-core
uv run python -m benchmarks.screens FOLDER/node_modules/axe-core/axe.min.js PICTURES

It fails at a serious or critical violation, a script's error, or a page that is wider than the screen.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.servers import serving
from tests.web.browser import LAPTOP, PHONE, chromium
from tests.web.states import PRICES, disputed, search
from tests.web.steps import READY, button, choose_file, invitation, overflow

GUIDE = {
    "instructions": "Say which group the row belongs to.\n\nIf you are torn, skip it.",
    "class_descriptions": {"a": "Rows of the first group", "b": "All the others"},
}
CHECK = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .map(({ impact, id, nodes }) => [impact, id, nodes[0].html.slice(0, 120)])"""
SETTLE_MS = 500


def table_queue(http, classes=2, **spec):
    features, truth = blobs(200, classes)
    spec = {"classes": sorted(set(truth)), "gamma": None, "prices": PRICES} | spec
    return Queue(http, upload(http, as_csv(features)), truth, **spec)


def queue_states(http):
    """The name of each state, with a queue that is in it until the next is asked for."""
    queue = table_queue(http, 3, prices=PRICES | {"label": 0.05}, budget=25, **GUIDE)
    yield "new", queue
    queue.label(15)
    yield "open", queue
    queue.change(paused=True)
    yield "paused", queue
    queue.change(paused=False)
    queue.label()
    yield "capped", queue
    ok(http.post(f"{queue.path}/audit", json={"labels": 30}))
    yield "auditing", queue
    queue.label()
    yield "audited", queue
    queue.change(budget=None)
    queue.label(1)
    yield "reopened", queue

    queue = table_queue(http, 14, goal={"kind": "model", "metric": "macro_f1"}, prices=PRICES | {"label": 20})
    queue.label()
    ok(http.post(f"{queue.path}/audit", json={"labels": 30}))
    queue.label()
    yield "macro-f1", queue
    queue = table_queue(http, prices=None, goal={"kind": "dataset", "max_error": 0.3})
    queue.label()
    yield "certified", queue

    queue = search(http, miss_cost=20)
    queue.label(25)
    yield "searching", queue
    queue.label()
    yield "search-stopped", queue
    queue.change(goal={"recall": 0.7})
    queue.label()
    yield "search-certified", queue

    annotators = {
        "bob": {"price": 0.03},
        "llm": {"kind": "machine", "price": 0.001},
        "eve": {"excluded": True},
    }
    queue, _ = disputed(http, annotators=annotators)
    labels = [{"item": str(row), "label": label} for row, label in enumerate(queue.truth)]
    ok(http.post(f"{queue.path}/imports", json={"annotator": "llm", "labels": labels}))
    yield "team", queue


def tour(page, server, http):
    """The name of each screen, while it is on show."""

    def go(route, landmark):
        page.goto("about:blank")
        page.goto(f"{server.url}/#{route}")
        page.locator(landmark).first.wait_for()

    def opened(name, opener):
        button(page, opener).click()
        page.get_by_role("dialog").wait_for()
        yield name
        page.keyboard.press("Escape")

    go("/", ".sign-in")
    yield "sign-in"
    go(f"token={server.token}", ".blank")
    yield "welcome"
    go("/new", ".drop")
    yield "start"
    choose_file(page, "vague.csv", b"amount;size\n1.100;2\n1.200;3\n")
    page.locator(".notice.bad").wait_for()
    yield "start-refused"
    button(page, "Use another file").click()
    choose_file(page, "rows.csv", as_csv(blobs(50)[0]))
    page.get_by_label("One on each line").fill("a, b")
    yield "start-model"
    page.get_by_label("All of one class found").check()
    page.get_by_text("Instructions and class descriptions").click()
    page.get_by_role("combobox", name="Stop").select_option("recall")
    yield "start-search"

    dialogs = {
        "open": ["Prices and budget", "Instructions", "Invite", "Rename or merge", "Add items"],
        "capped": ["Audit the model"],
        "searching": ["Goal and budget"],
        "team": ["Edit bob", "Exclude cy", "Open"],
    }
    for state, queue in queue_states(http):
        queue.status()
        go(f"/queues/{queue.name}", "text=Annotators")
        yield f"dashboard-{state}"
        for opener in dialogs.get(state, []):
            yield from opened(f"dialog-{opener.lower().replace(' ', '-')}", opener)
        if state in ("open", "paused", "capped", "certified", "searching", "search-stopped"):
            go(f"/queues/{queue.name}/label", f"{READY}, .stop")
            yield f"label-{state}"
        if state == "open":
            yield from opened("label-instructions", "Instructions")
        # So that the label page gives its item back.
        page.goto("about:blank")
    go("/", ".queue")
    yield "queues"
    go("/data", ".datasets")
    yield "data-sets"
    go(f"token={invitation(queue, 'eve')}", ".stop")
    yield "label-excluded"
    queue = table_queue(http, answers_per_item=2, budget=2)
    ok(queue.answer(queue.next("amy"), "amy", next=False))
    go(f"token={invitation(queue, 'amy')}", ".waiting h1")
    yield "label-waiting"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axe", type=Path, metavar="AXE")
    parser.add_argument("pictures", type=Path, metavar="PICTURES")
    arguments = parser.parse_args()
    faults, screens = [], 0
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server, chromium() as browser:
        page = browser.new_page(**LAPTOP)
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        for name in tour(page, server, server.client()):
            page.evaluate(arguments.axe.read_text())
            for device, size, scheme in [("phone", PHONE, "dark"), ("laptop", LAPTOP, "light")]:
                page.set_viewport_size(size["viewport"])
                page.emulate_media(color_scheme=scheme)
                page.wait_for_timeout(SETTLE_MS)
                is_whole = not page.get_by_role("dialog").count()
                page.screenshot(path=arguments.pictures / f"{name}-{device}.png", full_page=is_whole)
                for impact, *violation in page.evaluate(CHECK):
                    print(name, device, impact, *violation, flush=True)
                    if impact in ("serious", "critical"):
                        faults.append(f"{name} on a {device}: {violation[0]}")
                if overflow(page):
                    faults.append(f"{name} is wider than a {device}")
            screens += 1
    print(f"{screens} screens, {len(faults)} faults", *faults, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
