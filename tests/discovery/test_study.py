import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import ttest_rel

from stopwise.cli.simulate import discover as command
from stopwise.errors import InvalidInput
from stopwise.simulation.discovery.study import discover

QUICK = {"learner": "gp", "max_pool": 100, "queries": 15, "runs": 3, "workers": 1}
NAMES = np.array(["<script>", "b", "c", "d", "spam"])


@pytest.fixture
def data(blobs):
    features, labels = blobs([120] * 5, spread=2)
    return features.matrix, NAMES[labels]


@pytest.fixture
def file(data, tmp_path):
    rows = [
        [*(f"x{n}" for n in range(12)), "label"],
        *([*map(str, row), name] for row, name in zip(*data, strict=True)),
    ]
    (path := tmp_path / "items.csv").write_text("\n".join(map(",".join, rows)))
    return path


def test_traces_tell_what_happened_on_the_same_pools(data):
    study = discover(data, sampling=["emoc", "random"], junk_classes="spam", start_classes=2, **QUICK)
    for trace, other in zip(*study.traces.values(), strict=True):
        task = study.scenario.task(trace.seed)
        answers = [task.labels[item] for item in trace.asked]
        assert task.labels.count(None) == 40
        assert "spam" not in {*task.labels, *task.holdout.labels}
        assert trace.refused[-1] == answers.count(None)
        assert (trace.found[0], trace.found[-1]) == (2, len({*answers, *task.pool.known_names} - {None}))
        assert trace.accuracy[0] == other.accuracy[0] < 0.7 < trace.accuracy[-1]
    areas = [[np.mean(t.accuracy[1:]) - t.accuracy[0] for t in runs] for runs in study.traces.values()]
    assert study.outcomes[1].p_value == pytest.approx(ttest_rel(*areas).pvalue)


def test_a_tail_makes_classes_rare_in_the_pool_but_not_the_test_set(data):
    task = discover(data, sampling="random", tail=2, junk_share=0, **QUICK).scenario.task(0)
    pool, test = (np.unique(labels, return_counts=True)[1] for labels in (task.labels, task.holdout.labels))
    assert pool.max() > 5 * pool.min()
    assert test.max() < 2 * test.min()


def test_the_command_takes_a_junk_file_and_writes_a_report(file, tmp_path):
    junk, report = tmp_path / "junk.csv", tmp_path / "report.html"
    header = ",".join(f"x{n}" for n in range(12))
    np.savetxt(
        junk, np.random.default_rng(0).normal(20, 1, (20, 12)), "%.3f", ",", header=header, comments=""
    )
    options = (
        "--label-column label --learner gp --sampling emoc,random --runs 1 --queries 12 --workers 1 --json"
    )
    result = CliRunner().invoke(command, [str(file), *options.split(), "--junk", junk, "--report", report])
    assert result.exit_code == 0, result.output
    assert [outcome["p_value"] for outcome in json.loads(result.stdout)["outcomes"]] == [None, None]
    page = report.read_text("utf-8")
    assert "pool of 50 with 20 unnameable" in page
    assert page.count('class="map"') == 4
    assert "&lt;script&gt;" in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"junk": "scatered"}, "not scattered, clustered or a file"),
        ({"junk_classes": ["eggs"]}, "no row has the label 'eggs'"),
        ({"junk": "clustered", "junk_classes": ["b"]}, "not both"),
        ({"junk_classes": NAMES[1:].tolist()}, "only one class"),
        ({"junk_share": 40}, "junk_share"),
        ({"sampling": "emok"}, "Unknown sampling"),
        ({"start_classes": 5, "start_labels": 99, "junk_share": 0}, "leave no item"),
    ],
)
def test_bad_settings_are_named(data, options, message):
    with pytest.raises(InvalidInput, match=message):
        discover(data, **QUICK | options)
