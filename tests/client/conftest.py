import pytest

import stopwise
from tests.helpers import blobs, unique_name


@pytest.fixture
def client(server):
    with stopwise.Client(server.url, server.token) as opened:
        yield opened


@pytest.fixture
def make_queue(client):
    """Gives a queue on an array, and the true labels by row."""

    def make(count=60, **settings):
        features, truth = blobs(count)
        client.upload(name := unique_name(), features)
        usual = {"classes": ["a", "b"], "learner": "adaboost", "stopping": "never"}
        return client.create_queue(name, **usual | settings), truth

    return make
