import base64
import io

import pytest
from PIL import Image

import stopwise
from tests.helpers import problem, unique_name
from tests.vision.pictures import scenes


def test_a_model_of_keypoints_is_saved_and_explained(server, http, tmp_path):
    for name, content in (files := scenes(range(5))).items():
        (path := tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    client, name = stopwise.Client(server.url, server.token), unique_name()
    client.upload(name, tmp_path / "images", features="classic", folder_labels=True)
    queue = client.create_queue(name, open_classes=True, stopping="never", learner="lpboost_relations_a")
    model, served = (
        stopwise.load_model(queue.download_model(tmp_path / "m.zip")),
        queue.predict(tmp_path / "images"),
    )
    assert model.predict(tmp_path / "images") == served
    assert [row.id for row in served] == list(files)
    assert model.predict(path)[0].label == served[-1].label

    explanation = queue.explanation(served[0].id)
    assert (explanation.label, sum(explanation.weights.values())) == (served[0].label, pytest.approx(1))
    png = http.get(f"/v1/queues/{name}/explanation", params={"item": served[0].id, "format": "png"}).content
    assert (png, Image.open(io.BytesIO(png)).format) == (base64.b64decode(explanation.png), "PNG")


def test_a_table_has_no_explanation(new_queue, http):
    problem(http.get(f"{new_queue().path}/explanation?item=0"), 422, "not_explainable")
