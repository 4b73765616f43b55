"""Wrote `format_1/`. It runs only against commit 0ab8083: `python write_format_1.py FOLDER`.

All items are made up, and every answer is computed from them.
"""

import io
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from PIL import Image, ImageDraw

import stopwise
from stopwise.errors import StopwiseError

STOPWISE = [sys.executable, "-m", "stopwise"]
PRICES = {"label": 0.5, "error": 1, "predictions": 200}
GOAL = {"kind": "dataset", "max_error": 0.1}
WORDS = {"food": "bread soup apple cheese rice tea", "sport": "goal match race team coach ball"}
rng = random.Random(0)


def points(count):
    truth = rng.choices("ab", k=count)
    return [{axis: round(rng.gauss(3 * (name == "a"), 1), 2) for axis in "xy"} for name in truth], truth


def texts(count):
    truth = rng.choices(list(WORDS), k=count)
    return [f"They talked about {' and '.join(rng.sample(WORDS[name].split(), 3))}." for name in truth], truth


def pictures(path, count):
    truth = {f"{number}.png": ("box", "disc")[number % 2] for number in range(count)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, shape in truth.items():
            picture, file, at = Image.new("RGB", (64, 64), "white"), io.BytesIO(), rng.randrange(4, 24)
            draw = ImageDraw.Draw(picture)
            (draw.rectangle if shape == "box" else draw.ellipse)([at, 9, at + 30, 40], rng.randrange(2**23))
            picture.save(file, "PNG")
            archive.writestr(name, file.getvalue())
    return truth


def label(queue, truth, count=None):
    """Gives the ids answered."""
    done = []
    while len(done) != count and (query := queue.next("ann", wait=120)).kind != "stop":
        queue.answer(query.item.id, query.revision, truth[query.item.id], "ann")
        done.append(query.item.id)
    return done


def write_queues(client, scratch):
    """Gives each queue's true labels, and for those whose model is kept, items to predict."""
    truths, probes = {}, {}

    def make(name, data, truth, upload=None, **settings):
        client.upload(name, data, **upload or {})
        truths[name] = truth if isinstance(truth, dict) else {str(at): t for at, t in enumerate(truth)}
        classes = sorted(set(truths[name].values()))
        return client.create_queue(name, **{"classes": classes, "max_lag": 0} | settings), truths[name]

    rows, names = points(120)
    known = [row | {"known": names[at] if at < 6 else None} for at, row in enumerate(rows)]
    queue, truth = make(
        "edited", known[:100], names, {"label_column": "known"}, prices=PRICES, stopping="never"
    )
    done = label(queue, truth, 12)
    queue.change(prices=PRICES | {"label": 0.05})
    held = queue.next("eve").item.id
    queue.renew(held, "eve")
    queue.skip(held, "eve")
    queue.answer(queue.next("ann").item.id, 0, None, "ann")
    for item in done[:2]:
        queue.answer(item, 1, "ab"[truth[item] == "a"], "bob")
    queue.undo(done[1], 2, "bob")
    queue.import_labels({item: truth[item] for item in map(str, range(6, 12))})
    queue.add_class("A")
    queue.add_class("spare")
    queue.merge_classes("spare", "a")
    queue.merge_classes("b", "bee")
    truths["edited"] = truth = {item: name.replace("b", "bee") for item, name in truth.items()}
    client.add_items("edited", known[100:])
    queue.change(paused=True)
    queue.change(paused=False)
    label(queue, truth, 3)
    probes["edited"] = points(8)[0]

    label(*make("stopped", *points(150), prices=PRICES))
    probes["stopped"] = points(8)[0]

    queue, truth = make("audited", *points(200), gamma=0.003, learner="adaboost", sampling="mixed")
    label(queue, truth)
    queue.start_audit(30)
    label(queue, truth)
    probes["audited"] = points(8)[0]

    label(*make("certified", *points(200), goal=GOAL))

    # Three guarantees that do not hold.
    links = rng.choices(["shop", "news"], k=200)
    rows = [{"url": f"https://{name}.example/{at}", "size": at % 3} for at, name in enumerate(links)]
    label(*make("unlearned", rows, links, {"ignore_columns": ["url"]}, goal=GOAL))
    rows, names = points(200)
    guessed = [row | {"known": rng.choice("ab") if at % 2 else names[at]} for at, row in enumerate(rows)]
    label(*make("imported", guessed, names, {"label_column": "known"}, goal=GOAL))
    rows, names = points(100)
    queue, truth = make("copies", rows + rows[:2] * 50, names + names[:2] * 50, gamma=0.003, sampling="mixed")
    label(queue, truth)
    queue.start_audit(20)
    label(queue, truth)

    for name, features in (("tfidf", "tfidf"), ("sentences", "auto")):
        label(*make(name, *texts(24), {"features": features, "text_column": "text"}, gamma=1e-5), 8)
        probes[name] = texts(4)[0]
    truth = pictures(scratch / "pictures.zip", 8)
    for name, features, learner in (("classic", "classic", "lpboost"), ("embedded", "auto", "auto")):
        settings = {"gamma": 1e-5, "learner": learner}
        label(*make(name, scratch / "pictures.zip", truth, {"features": features}, **settings), 5)
        probes[name] = "pictures.zip"
    return truths, probes


def replies(queue):
    def if_any(call):
        try:
            return call().model_dump(mode="json")
        except StopwiseError:
            return None

    status, export = queue.status(wait=120), io.BytesIO()
    queue.export_to(export, format="jsonl")
    return {
        "status": status.model_dump(mode="json"),
        "export": [json.loads(line) for line in export.getvalue().splitlines()],
        "log": [entry.model_dump(mode="json") for entry in queue.log()],
        "annotators": [annotator.model_dump(mode="json") for annotator in queue.annotators()],
        "audit": if_any(queue.audit),
        "certificate": if_any(queue.certificate),
    }


def main(out, data):
    with subprocess.Popen([*STOPWISE, "serve", "--port", "0", "--data-dir", data], stdout=-1) as server:
        try:
            client = stopwise.Client(server.stdout.readline().split()[3].decode().rstrip(","), data_dir=data)
            truths, probes = write_queues(client, out)
            expected = {name: replies(client.queue(name)) | {"truth": truths[name]} for name in truths}
            for name, probe in probes.items():
                model = stopwise.load_model(client.queue(name).download_model(out / f"model-{name}.zip"))
                records = model.records(out / probe if isinstance(probe, str) else probe)
                expected[name] |= {"probe": probe, "predictions": records}
            client.create_token("annotator", "eve", "edited")
        finally:
            server.terminate()
    subprocess.run([*STOPWISE, "backup", out / "backup.zip", "--data-dir", data], check=True)
    with zipfile.ZipFile(out / "replies.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("replies.json", json.dumps(expected))
    with sqlite3.connect(data / "stopwise.db") as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    # Workers' rows and locks name the host.
    with sqlite3.connect(data / "stopwise.db", isolation_level=None) as database:
        database.executescript("DELETE FROM workers; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    for folder in ("workers", "cache"):
        shutil.rmtree(data / folder, ignore_errors=True)
    for file in (data / "token", *data.glob("stopwise.db-*")):
        file.unlink()
    shutil.make_archive(str(out / "data-folder"), "zip", data)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
