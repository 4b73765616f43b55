"""These download facebook/dinov2-small."""

import json

import numpy as np
import pytest

from stopwise.errors import Conflict, InvalidInput, Unavailable
from stopwise.features.dataset import Encoder
from stopwise.features.reading import encode
from tests.vision.pictures import prepared, saved, scene, scenes, zipped


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    return prepared(zipped(tmp_path_factory.mktemp("auto"), scenes(range(5))), features="auto")


def test_each_image_is_closest_to_one_of_its_own_kind(embedded):
    matrix = embedded.pool.features.matrix
    assert (matrix.shape, matrix.dtype) == ((10, 384), np.float32)
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=1), 1, rtol=1e-5)
    assert ((matrix @ matrix.T - np.eye(10)).argmax(axis=1) // 5).tolist() == [0] * 5 + [1] * 5


def test_a_vector_does_not_depend_on_the_other_images(embedded, tmp_path):
    (path := tmp_path / "one").write_bytes(saved(scene("squares", 2)))
    stored = Encoder(json.loads(json.dumps(embedded.encoder.recipe)))
    np.testing.assert_array_equal(
        encode(path, "one.png", stored)[1].matrix[0], embedded.pool.features.matrix[7]
    )


def test_other_weights_under_the_same_name_are_refused(embedded, tmp_path):
    with pytest.raises(Conflict, match="not those that prepared"):
        encode(zipped(tmp_path, scenes([0])), "x.zip", Encoder(embedded.encoder.recipe | {"weights": "0"}))


def test_a_missing_or_unsuitable_model_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("STOPWISE_MODEL_DIR", str(tmp_path))
    path = zipped(tmp_path, scenes([0]))
    with pytest.raises(Unavailable, match="features=classic"):
        prepared(path, features="auto")
    (tmp_path / "my/model").mkdir(parents=True)
    (tmp_path / "my/model/config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InvalidInput, match="DINOv2"):
        prepared(path, features="auto", model="my/model")
