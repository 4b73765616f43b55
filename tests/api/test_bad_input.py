"""Bad input gets a problem document that names the cause, and changes nothing."""

import pytest

from tests.helpers import Queue, as_csv, blobs, ok, problem, unique_name, upload


@pytest.mark.parametrize(
    ("fields", "status", "code", "named"),
    [
        ({"label": "c"}, 422, "unknown_class", "'c'"),
        ({"label": "A"}, 422, "unknown_class", "Did you mean 'a'"),
        ({"item": "nobody"}, 422, "unknown_item", "'nobody'"),
        ({"item": 17}, 422, "invalid_request", "item"),
        ({"revision": 4}, 409, "stale_revision", "revision 0"),
        ({"revision": -1}, 422, "invalid_request", "revision"),
        ({"label": None}, 422, "invalid_request", "unnameable"),
        ({"label": "a", "unnameable": True}, 422, "invalid_request", "unnameable"),
        ({"annotator": None}, 422, "invalid_request", "annotator"),
        ({"annotator": "a\x00"}, 422, "invalid_request", "annotator"),
        ({"lable": "a"}, 422, "invalid_request", "lable"),
    ],
)
def test_bad_answer(new_queue, fields, status, code, named):
    queue = new_queue(20)
    query = queue.next()
    before = queue.log()
    assert named in problem(queue.answer(query, **fields), status, code)
    assert queue.log() == before


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ('"gamma": -1', "gamma"),
        ('"gamma": NaN', "gamma"),
        ('"gamma": 1e999', "gamma"),
        ('"gamma": "cheap"', "gamma"),
        ('"gamma": true', "gamma"),
        ('"seed": 1', "gamma or prices"),
        ('"gamma": 0.1, "prices": {"label": 1, "error": 1, "predictions": 1}', "not both"),
        ('"prices": {"label": 1, "error": 0, "predictions": 1}', "prices.error"),
        ('"gamma": 0.1, "classes": ["a"]', "two"),
        ('"gamma": 0.1, "classes": ["a", "a"]', "repeats 'a'"),
        ('"gamma": 0.1, "classes": ["a", "\\ud800"]', "classes.1"),
        ('"gamma": 0.1, "learner": "oracle"', "adaboost"),
        ('"gamma": 0.1,', "not valid JSON"),
    ],
)
def test_bad_queue(http, fields, named):
    path = f"/v1/queues/{unique_name()}"
    body = f'{{"dataset": "any", "classes": ["a", "b"], {fields}}}'
    response = http.put(path, content=body, headers={"Content-Type": "application/json"})
    assert named in problem(response, 422, "unknown_method" if "learner" in fields else "invalid_request")
    problem(http.get(path), 404, "unknown_queue")


@pytest.mark.parametrize(
    ("content", "options", "named"),
    [
        (b"", {}, "empty"),
        (b"id,x\nk,1\nk,2\n", {"id_column": "id"}, "'k'"),
        (b"id,x\nk,1\nm,2\n", {"id_column": "key"}, "'key'"),
        (b"x,y\n1,2\n1,2\n", {}, "column"),
        (bytes(range(256)) * 4, {}, "file"),
    ],
)
def test_bad_file_leaves_its_name_free(http, content, options, named):
    path = f"/v1/datasets/{unique_name()}"
    response = http.put(path, files={"file": ("items.csv", content)}, data=options)
    # On a slow machine the fault is found after the reply.
    fault = ok(http.get(f"{path}?wait=120"))["error"] if response.status_code == 202 else ok(response, 422)
    assert named in fault["detail"]
    ok(http.put(path, files={"file": ("items.csv", as_csv(blobs(10)[0]))}), 202)


def test_names_are_idempotent_and_guarded(new_queue, http):
    queue = new_queue(20)
    dataset = f"/v1/datasets/{queue.spec['dataset']}"
    ok(http.put(dataset, files={"file": ("again.csv", as_csv(blobs(20)[0]))}), 200)
    problem(http.put(dataset, files={"file": ("other.csv", as_csv(blobs(21)[0]))}), 409, "dataset_exists")
    ok(http.put(queue.path, json=queue.spec), 200)
    problem(http.put(queue.path, json=queue.spec | {"gamma": 0.1}), 409, "queue_exists")
    problem(http.put("/v1/queues/no name", json=queue.spec), 422, "invalid_request")

    assert queue.name in problem(http.delete(dataset), 409, "dataset_in_use")
    assert queue.name in [row["name"] for row in ok(http.get("/v1/queues"))["queues"]]
    assert http.delete(queue.path).status_code == http.delete(dataset).status_code == 204
    problem(queue.post("next", annotator="a1"), 404, "unknown_queue")
    problem(http.put(queue.path, json=queue.spec), 404, "unknown_dataset")


def test_an_import_with_one_bad_row_imports_nothing(new_queue):
    queue = new_queue(20)
    labels = [{"item": "1", "label": "a"}, {"item": "99", "label": "b"}]
    assert "labels.1" in problem(queue.post("imports", labels=labels), 422, "unknown_item")
    assert queue.status()["imported"] == 0


def test_a_label_column_must_hold_the_queues_classes(http):
    dataset = upload(http, b"x,y\n1.5,a\n7,c\n3,\n", label_column="y")
    spec = {"dataset": dataset, "classes": ["a", "b"], "gamma": 0.001}
    assert "'c'" in problem(http.put(f"/v1/queues/{dataset}", json=spec), 422, "unknown_class")
    assert ok(http.put(f"/v1/queues/{dataset}", json=spec | {"open_classes": True}))["classes"] == [
        "a",
        "b",
        "c",
    ]


def test_a_file_to_predict_must_have_the_data_sets_columns(new_queue, http):
    response = http.post(f"{new_queue(20).path}/predict", files={"file": ("new.csv", b"x0,x1\n1,2\n")})
    assert "x2" in ok(response, 422)["detail"]


def test_a_learner_that_needs_images_is_refused_for_a_table(new_queue, http):
    path, spec = f"/v1/queues/{unique_name()}", new_queue(20).spec | {"learner": "lpboost_relations_b"}
    assert "features=classic" in problem(http.put(path, json=spec), 422, "needs_classic_features")
    problem(http.get(path), 404, "unknown_queue")


def test_unknown_routes_and_methods(http):
    problem(http.get("/v1/nothing"), 404, "not_found")
    problem(http.post("/v1/queues"), 405, "method_not_allowed")


def test_an_ambiguous_later_file_takes_the_option_that_its_error_names(http):
    queue = Queue(http, upload(http, b"size,weight\n1,7\n4,2\n9,5\n"), None)
    files = {"file": ("new.csv", b"size;weight\n1,250;3\n")}
    for path in (f"{queue.path}/predict", f"/v1/datasets/{queue.spec['dataset']}/items"):
        assert "decimal=comma" in problem(http.post(path, files=files), 422, "ambiguous_decimal")
        ok(http.post(path, files=files, data={"decimal": "comma"}))
    assert ok(http.get(f"{queue.path}/items/3"))["item"]["fields"] == {"size": "1,250", "weight": 3}
