"""Reading a machine's answers and confidence from an upload."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context
from stopwise.features.growth import extend
from stopwise.features.reading import prepare

OPTIONS = ReadOptions(suggestion_column="said", confidence_column="sure")


def read(tmp_path, content, options=OPTIONS, name="items.csv"):
    (path := tmp_path / name).write_bytes(content)
    return prepare(path, name, options)


def test_confidences_as_people_save_them(tmp_path):
    found = read(tmp_path, b"x;said;sure\n1,5;a;0,25\n1,5;b;50 %\n3,5;;\n4,5;a;1e-1\n5,5;NA;NA\n").pool
    assert found.suggestions.codes.tolist() == [0, 1, -1, 0, -1]
    assert np.allclose(found.suggestions.confidence, [0.25, 0.5, np.nan, 0.1, np.nan], equal_nan=True)
    assert found.duplicates.tolist() == [0, 0, 2, 3, 4]
    assert found.features.matrix.shape[1] == 1


@pytest.mark.parametrize("cell", ["85", "-0.1", "high", "1.01"])
def test_a_bad_confidence_is_refused_with_its_row(tmp_path, cell):
    with pytest.raises(InvalidInput, match="row 3"):
        read(tmp_path, f"x,said,sure\n1.5,a,0.5\n2.5,b,{cell}\n".encode())


def test_a_confidence_needs_answers():
    with pytest.raises(ValidationError, match="needs suggestion_column"):
        ReadOptions(confidence_column="sure")


def test_rows_with_no_features_stay_apart_when_more_are_added(tmp_path):
    old = read(tmp_path, b"said,sure\na,0.5\na,0.5\nb,0.9\n")
    (path := tmp_path / "more.csv").write_bytes(b"said,sure\nc,0.5\na,0.5\n")
    grown = extend(old, path, path.name, OPTIONS, Context())
    assert grown.pool.duplicates.tolist() == [0, 1, 2, 3, 4]
    assert grown.report.suggestions == {"a": 3, "b": 1, "c": 1}
    assert grown.items.cells[4] == {}


def test_a_table_in_an_archive_gives_the_images_answers(tmp_path):
    content, random = io.BytesIO(), np.random.default_rng(0)
    with zipfile.ZipFile(content, "w") as archive:
        for name in ("1.png", "2.png", "3.png"):
            with archive.open(name, "w") as file:
                Image.fromarray(random.integers(255, size=(48, 48, 3), dtype=np.uint8)).save(file, "png")
        archive.writestr("answers.csv", "file,said,sure\n3.png,cat,0.5\n1.png,dog,1\n")
    options = OPTIONS.model_copy(update={"features": "classic"})
    found = read(tmp_path, content.getvalue(), options, "images.zip").pool.suggestions
    assert (found.names, found.codes.tolist()) == (["cat", "dog"], [1, -1, 0])
    assert found.confidence[2] == 0.5
