"""The main job through an installed `stopwise`, from an empty folder: upload, label to the stop, export."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import httpx

import stopwise

assert Path(stopwise.__file__).is_relative_to(sys.prefix), "This must test the installed copy"
chance = random.Random(0)
truth = [chance.choice("ab") for _ in range(400)]
table = "x,y\n" + "".join(f"{chance.gauss(3 * (name == 'a'), 1)},{chance.random()}\n" for name in truth)

command = Path(sys.executable).with_name("stopwise")
env = {name: value for name, value in os.environ.items() if not name.startswith("STOPWISE_")}
with subprocess.Popen(
    [command, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True
) as server:
    try:
        url, token = next(line for line in server.stdout if "#token=" in line).split()[-1].split("#token=")
        http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            event_hooks={"response": [httpx.Response.raise_for_status]},
            timeout=300,
            trust_env=False,
        )
        for page in ("/", "/docs"):
            assets = re.findall(r'(?:src|href)="(/?static[^"]+)"', http.get(page).text)
            assert assets and all(http.get(asset).content for asset in assets), page

        http.put("/v1/datasets/d", files={"file": ("d.csv", table)})
        http.get("/v1/datasets/d?wait=240")
        http.put("/v1/queues/q", json={"dataset": "d", "classes": ["a", "b"], "gamma": 0.002})
        reply = http.post("/v1/queues/q/next?wait=240", json={"annotator": "ci"}).json()
        while reply["kind"] == "query":
            item = reply["item"]["id"]
            answer = {
                "annotator": "ci",
                "item": item,
                "revision": reply["revision"],
                "label": truth[int(item)],
            }
            reply = http.post("/v1/queues/q/answers?wait=240", json=answer).json()["next"]
        assert reply["reason"] == "not_worth_it", reply

        rows = http.get("/v1/queues/q/export?format=csv").text.splitlines()[1:]
        right = sum(row.split(",")[1] == name for row, name in zip(rows, truth, strict=True))
        assert right > 320, right
        subprocess.run([command, "backup", "backup.zip"], env=env, check=True)
        print(f"Python {sys.version.split()[0]}: {right} of 400 right from {reply['labels']} labels")
    finally:
        server.terminate()
