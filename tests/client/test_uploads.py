import numpy as np
import pytest

import stopwise
from stopwise.errors import InvalidInput
from tests.helpers import as_csv, blobs, ok
from tests.servers import serving


@pytest.mark.parametrize("label", [["a"], ("a", "b"), np.array(["a"])])
def test_a_list_is_no_label(make_queue, label):
    queue = make_queue(open_classes=True)[0]
    for call in (lambda: queue.answer("0", 0, label, "ann"), lambda: queue.import_labels({"0": label})):
        with pytest.raises(InvalidInput, match="Give one class"):
            call()


def test_an_upload_says_that_no_worker_is_running(tmp_path, redis):
    def give_up(detail):
        raise TimeoutError(detail)

    (path := tmp_path / "items.csv").write_bytes(as_csv(blobs(20)[0]))
    with (
        serving(tmp_path, broker_url=redis.url) as server,
        stopwise.Client(server.url, server.token) as client,
    ):
        with pytest.raises(TimeoutError, match="No worker is running"):
            client.upload("waiting", path, warn=give_up)
        reply = server.client().put("/v1/datasets/waiting", files={"file": path.read_bytes()})
        assert ok(reply)["notice"]["code"] == "no_worker"
