import pytest

from stopwise.contract.datasets import ReadOptions
from stopwise.features.dataset import Context
from stopwise.features.growth import extend
from stopwise.features.reading import encode, prepare


@pytest.fixture
def blob(tmp_path):
    def write(content):
        path = tmp_path / "blob"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(blob):
    return lambda content, filename="", **options: prepare(blob(content), filename, ReadOptions(**options))


@pytest.fixture
def add(blob):
    return lambda old, content, **options: extend(old, blob(content), "", ReadOptions(**options), Context())


@pytest.fixture
def predict(blob):
    def run(prepared, content):
        ids, features = encode(blob(content), "", prepared.encoder)
        return ids, features.matrix.tolist()

    return run
