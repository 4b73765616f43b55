"""Figures by class in a queue's status, stop, card, metrics and audit."""

from collections import Counter

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families
from scipy.stats import binomtest

import stopwise
from stopwise.cli.queues import status
from tests.helpers import ok


def card_of(queue, tmp_path, route="model"):
    (tmp_path / "model.zip").write_bytes(queue.http.get(f"{queue.path}/{route}").content)
    return stopwise.load_model(tmp_path / "model.zip").card


def implied_error(figures):
    return 1 - sum(found["share"]["mean"] * found["recall"]["mean"] for found in figures["per_class"])


@pytest.mark.parametrize("ending", [{"gamma": 0.002}, {"budget": 47, "stopping": "never"}])
def test_a_stop_has_those_of_its_last_model_everywhere(new_queue, server, tmp_path, ending):
    queue = new_queue(classes=["a", "b", "c"], **ending)
    assert {found["recall"]["high"] - found["recall"]["low"] for found in queue.status()["per_class"]} == {1}
    _, stop = queue.label()
    per_class = stop["per_class"]
    assert implied_error(stop) == pytest.approx(stop["expected_error"]["mean"], rel=0.01)
    assert per_class == queue.status()["per_class"] == card_of(queue, tmp_path).per_class

    samples = {
        sample.name: sample.value
        for family in text_string_to_metric_families(queue.http.get("/metrics").text)
        for sample in family.samples
        if sample.labels == {"queue": queue.name, "class": "b"}
    }
    assert samples["stopwise_class_share"] == per_class[1]["share"]["mean"]
    assert samples["stopwise_class_recall_low"] == per_class[1]["recall"]["low"]
    runner = CliRunner(env={"STOPWISE_URL": server.url, "STOPWISE_TOKEN": server.token})
    lines = runner.invoke(status, [queue.name, "--per-class"]).stdout.splitlines()
    assert lines[-1].startswith(f"{per_class[2]['share']['mean']:.1%}")


def test_they_follow_the_classes(new_queue):
    queue = new_queue(classes=["a", "b", "c"], stopping="never", max_lag=0, seed=0)
    queue.label(30)
    queue.change(paused=True)
    ok(queue.post("merges", old="a", new="z"))
    assert [found["name"] for found in queue.status()["per_class"]] == ["z", "b", "c"]
    ok(queue.post("merges", old="z", new="c"))
    ok(queue.post("classes", name="new"))
    b, c, new = queue.status()["per_class"]
    assert (b["name"], c["name"], new["name"]) == ("b", "c", "new")
    assert 1 / 3 < c["share"]["low"] < 1 - queue.truth.count("b") / 300 < c["share"]["high"]
    assert new["recall"] == new["precision"] == {"mean": 0, "low": 0, "high": 1}
    assert new_queue(20, classes=[], open_classes=True).status()["per_class"] == []


def test_an_audit_measures_them(new_queue, tmp_path):
    queue = new_queue(600, classes=["a", "b", "c"], budget=12, max_lag=0, seed=0)
    queue.label()
    assert ok(queue.post("audit", labels=80))["per_class"] is None
    queue.label()
    [sample] = [event for event in queue.log() if event["kind"] == "heldout"]
    judged = sample["predictions"] | sample["answered"]
    pairs = Counter((queue.truth[int(item)], name) for item, name in judged.items())
    audit = queue.get("audit", confidence=0.9)
    assert {(a, b): count for a, row in audit["confusion"].items() for b, count in row.items()} == pairs
    for found in audit["per_class"]:
        name = found["name"]
        assert found["share"]["low"] < queue.truth.count(name) / 600 < found["share"]["high"]
        for at, figure in enumerate(["recall", "precision"]):
            exact = binomtest(pairs[name, name], sum(n for pair, n in pairs.items() if pair[at] == name))
            assert found[figure]["mean"] == exact.statistic
            assert found[figure]["low"] == pytest.approx(exact.proportion_ci(0.9).low)

    measured = [{key: found[key] for key in found if key != "rows"} for found in audit["per_class"]]
    assert queue.status()["per_class"] == measured
    ok(queue.post("merges", old="a", new="z"))
    assert queue.status()["per_class"] == [measured[0] | {"name": "z"}, *measured[1:]]
    ok(queue.post("merges", old="z", new="b"))
    assert queue.status()["per_class"][1] != measured[2]
    assert card_of(queue, tmp_path, "audits/1/model").per_class == measured
