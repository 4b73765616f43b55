"""Small data sets, and a script's way of using the API."""

import json
import uuid

import numpy as np

CLASSES = ["a", "b"]
THESIS = {"learner": "adaboost", "sampling": "mixed", "stopping": "obsv"}


def blobs(count=300, classes=2, seed=0, spread=1.0):
    """Overlapping Gaussian classes: the features and each row's class name."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    centres = np.random.default_rng(0).normal(size=(classes, 4)) * 1.5
    features = centres[labels] + spread * rng.normal(size=(count, 4))
    return features.round(4), [chr(ord("a") + label) for label in labels]


def as_csv(features):
    header = ",".join(f"x{column}" for column in range(features.shape[1]))
    return "\n".join([header, *(",".join(map(str, row)) for row in features)]).encode()


def unique_name():
    return uuid.uuid4().hex[:12]


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json()


def problem(response, status, code):
    """The detail of a refusal, which must be a problem document."""
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


def upload(http, content, filename="items.csv", **options):
    name = unique_name()
    ok(http.put(f"/v1/datasets/{name}", files={"file": (filename, content)}, data=options), 202)
    dataset = ok(http.get(f"/v1/datasets/{name}?wait=120"))
    assert dataset["state"] == "ready", dataset
    return name


class Queue:
    """A queue whose true labels are known by row."""

    def __init__(self, http, dataset, truth, **spec):
        self.http, self.truth, self.name = http, truth, unique_name()
        self.path = f"/v1/queues/{self.name}"
        self.spec = {"dataset": dataset, "classes": CLASSES, "gamma": 1e-4} | spec
        ok(http.put(self.path, json=self.spec), 201)

    def post(self, route, wait=120, **body):
        return self.http.post(f"{self.path}/{route}", params={"wait": wait}, json=body)

    def next(self, annotator="a1", wait=120):
        return ok(self.post("next", wait, annotator=annotator))

    def answer(self, query, annotator="a1", **body):
        item = query["item"]["id"]
        if "unnameable" not in body and "label" not in body:
            body["label"] = self.truth[int(item)]
        return self.post(
            "answers", **{"annotator": annotator, "item": item, "revision": query["revision"]} | body
        )

    def label(self, count=None, annotator="a1"):
        """Answer `count` queries, or all until the stop; gives the ids asked and the last reply."""
        asked, reply = [], self.next(annotator)
        while reply["kind"] == "query" and len(asked) != count:
            asked.append(reply["item"]["id"])
            reply = ok(self.answer(reply, annotator), 201)["next"]
        return asked, reply

    def status(self, wait=120):
        return ok(self.http.get(self.path, params={"wait": wait}))

    def change(self, **fields):
        return ok(self.http.patch(self.path, json=fields))

    def get(self, route, **params):
        return ok(self.http.get(f"{self.path}/{route}", params=params))

    def export(self, route="export"):
        return [json.loads(line) for line in self.http.get(f"{self.path}/{route}").text.splitlines()]

    def add(self, content):
        return self.http.post(
            f"/v1/datasets/{self.spec['dataset']}/items", files={"file": ("more.csv", content)}
        )

    def log(self):
        return ok(self.http.get(f"{self.path}/log?limit=10000"))["events"]
