"""The web pages in Chromium: the time from a key to the next item on screen, and page loads.

uv run python -m benchmarks.pages DATA [--keys N]

Each queue has the default methods, and is answered with the data's own labels at a brisk human pace.
"""

import argparse
import io
import random
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

from tests.helpers import Queue, upload
from tests.servers import serving
from tests.web.browser import LAPTOP, chromium
from tests.web.steps import READY, shown_item

PAUSE_MS = 300
LOADS = 5
TEXTS = 2_000
IMAGES = 150

# A message posted from an animation frame is handled once that frame has been painted.
AFTER_PAINT = """
window.afterPaint = (report) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => report(performance.now());
    port2.postMessage(null);
});
"""
WATCH_NEXT_ITEM = """() => {
    let pressed;
    performance.clearResourceTimings();
    document.onkeydown = (event) => (pressed = event.timeStamp);
    window.timing = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            observer.disconnect();
            afterPaint((now) => {
                const calls = performance.getEntriesByType("resource");
                const ours = calls.filter(({ name }) => /answers|next|pictures/.test(name));
                resolve([now - pressed, ours.reduce((sum, call) => sum + call.duration, 0)]);
            });
        });
        observer.observe(document.querySelector(".stage"), { childList: true });
    });
}"""
WATCH_LOAD = """
window.loaded = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector(".queue, .chart svg, .stage .item, .drop")) return;
    observer.disconnect();
    afterPaint(resolve);
}).observe(document, { childList: true, subtree: true }));
"""


def table(path, rows=None):
    frame = pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True, seed=0)[:rows]
    truth = {str(row): label for row, label in enumerate(frame["label"])}
    return frame.drop("label").write_csv().encode(), "items.csv", truth


def images(path):
    archive = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(archive, "w") as sample:
        names = random.Random(0).sample([name for name in source.namelist() if name.endswith(".jpg")], IMAGES)
        for name in names:
            sample.writestr(name, source.read(name))
    return archive.getvalue(), "images.zip", {name: name.split("/")[-2] for name in names}


def time_keys(page, truth, classes, count):
    """For each answer, the milliseconds in all, and those of them spent in HTTP calls."""
    times = []
    for _ in range(count):
        label = truth[shown_item(page)]
        if len(classes) > 10:
            page.keyboard.type(label)
        page.wait_for_timeout(PAUSE_MS)
        page.evaluate(WATCH_NEXT_ITEM)
        page.keyboard.press("Enter" if len(classes) > 10 else str((classes.index(label) + 1) % 10))
        times.append(page.evaluate("timing"))
    return np.array(times).T


def time_loads(browser, server, route, loads=LOADS):
    """Median milliseconds until the content is painted, with an empty cache and then a full one."""
    times = []
    for _ in range(loads):
        with signed_in(browser, server) as context:
            context.add_init_script(WATCH_LOAD)
            page = context.new_page()
            for _ in range(2):
                page.goto("about:blank")
                page.goto(f"{server.url}/#{route}")
                times.append(page.evaluate("loaded"))
    return np.median(np.reshape(times, (-1, 2)), axis=0)


def signed_in(browser, server):
    storage = [{"origin": server.url, "localStorage": [{"name": "stopwise.token", "value": server.token}]}]
    context = browser.new_context(storage_state={"origins": storage}, **LAPTOP)
    context.add_init_script(AFTER_PAINT)
    context.set_default_timeout(300_000)
    return context


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--keys", type=int, default=60, help="answers to time on each queue")
    arguments = parser.parse_args()
    sources = {
        "adult": table(arguments.data / "tables/adult.csv.gz"),
        "banking77": table(arguments.data / "text/banking77.csv.gz", TEXTS),
        "flowers": images(arguments.data / "images/flowers.zip"),
    }
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server, chromium() as browser:
        http = server.client()
        print(f"{'key to next item, ms':38} median  95th  worst  median in HTTP")
        for name, (content, filename, truth) in sources.items():
            classes = sorted(set(truth.values()))
            queue = Queue(http, upload(http, content, filename), truth, classes=classes, gamma=1e-6)
            with signed_in(browser, server) as context:
                page = context.new_page()
                page.goto(f"{server.url}/#/queues/{queue.name}/label")
                page.wait_for_selector(READY)
                whole, in_http = time_keys(page, truth, classes, arguments.keys)
            median, high, worst = np.percentile(whole, [50, 95, 100])
            title = f"{name}: {len(truth):,} items, {len(classes)} classes"
            print(f"{title:38} {median:6.0f} {high:5.0f} {worst:6.0f} {np.median(in_http):15.0f}", flush=True)
            queue.status()

        print(f"\n{'page load, ms':14} first visit  later")
        dashboard = f"/queues/{queue.name}"
        routes = {"queues": "/", "new queue": "/new", "dashboard": dashboard, "label": f"{dashboard}/label"}
        for name, route in routes.items():
            first, later = time_loads(browser, server, route)
            print(f"{name:14} {first:11.0f} {later:6.0f}", flush=True)


if __name__ == "__main__":
    main()
