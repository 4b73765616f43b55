"""A queue's instructions and class descriptions, over HTTP."""

from tests.helpers import ok, problem, unique_name

WORDS = {
    "instructions": "Pick one.\n\n\t<b>Not</b> two.",
    "class_descriptions": {"a": "First", "b": "Second"},
}


def words(status):
    return {name: status["settings"][name] for name in WORDS}


def test_annotators_read_them_and_they_follow_renames_and_merges(new_queue, http, server):
    queue = new_queue(30, classes=["a", "b", "c"], **WORDS)
    token = ok(http.post("/v1/tokens", json={"role": "annotator", "name": "ann", "queue": queue.name}))
    with server.client(token["token"]) as annotator:
        assert words(ok(annotator.get(queue.path))) == WORDS
        assert annotator.patch(queue.path, json={"instructions": "Mine"}).status_code == 403

    def merged(old, new):
        return ok(queue.post("merges", old=old, new=new))["settings"]["class_descriptions"]

    assert merged("a", "z") == {"z": "First", "b": "Second"}
    assert merged("z", "b") == {"b": "Second\nFirst"}
    assert words(queue.change(instructions=None, class_descriptions=None)) == dict.fromkeys(WORDS)


def test_bad_ones_are_refused_and_change_nothing(new_queue, http):
    queue = new_queue(30, **WORDS)
    unknown = {"instructions": "New", "class_descriptions": {"A": "Upper"}}
    assert "Did you mean 'a'" in problem(http.patch(queue.path, json=unknown), 422, "unknown_class")
    other = f"/v1/queues/{unique_name()}"
    problem(http.put(other, json=queue.spec | unknown), 422, "unknown_class")
    assert http.get(other).status_code == 404
    for text in ("\x00", "x" * 20_001):
        problem(http.patch(queue.path, json={"instructions": text}), 422, "invalid_request")
    assert words(queue.status()) == WORDS


def test_a_change_leaves_an_audit_and_a_certificate_standing(new_queue):
    audited = new_queue(60, budget=10)
    audited.label()
    ok(audited.post("audit", labels=10))
    certified = new_queue(30, goal={"kind": "dataset", "max_error": 0.3})
    certified.label()
    for queue in (audited, certified):
        assert queue.status()["fresh"]
        assert queue.change(instructions="Look twice.")["fresh"]
        queue.change(**WORDS)
    assert audited.status()["has_audit"]
    assert certified.status()["stop"]["reason"] == "certified"
