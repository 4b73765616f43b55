"""Queues of each kind, for the tests and for the tour of the screens."""

from tests.helpers import Queue, as_csv, blobs, ok, upload

PRICES = {"label": 2, "error": 0.1, "predictions": 10_000}


def search(http, count=200, **goal):
    """One item in eight is of the class `a`."""
    features, truth = blobs(count, 8, spread=0.5)
    truth = ["a" if name == "a" else "b" for name in truth]
    goal = {"kind": "find", "class": "a"} | goal
    return Queue(http, upload(http, as_csv(features)), truth, gamma=None, goal=goal)


def disputed(http, items=6, **spec):
    """Amy and Bob are right about `items` items, and Cy is wrong about every other one. Gives those too."""
    features, truth = blobs(100, spread=0.3)
    spec = {"gamma": None, "prices": PRICES | {"label": 0.01}, "answers_per_item": 3} | spec
    queue, wrong = Queue(http, upload(http, as_csv(features)), truth, **spec), []
    for turn in range(items):
        query = queue.next("cy")
        label = truth[int(query["item"]["id"])]
        if turn % 2:
            label = {"a": "b", "b": "a"}[label]
            wrong.append(query["item"]["id"])
        ok(queue.answer(query, "cy", label=label, next=False))
        for name in ("amy", "bob"):
            ok(queue.answer(queue.next(name), name, next=False))
    return queue, wrong
