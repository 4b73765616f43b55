import json
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from stopwise.cli import main
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.errors import InvalidInput
from stopwise.sampling.active import Active
from stopwise.sampling.mixed import Mixed
from stopwise.simulation import simulate
from stopwise.simulation.data import load
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from tests.helpers import blobs

DATA = blobs(240, spread=2.0)
THESIS = {"learner": "adaboost", "sampling": "mixed", "stopping": "obsv"}
QUICK = THESIS | {"gamma": 1e-3, "runs": 2, "workers": 1}


def write(path, labels=DATA[1]):
    rows = [",".join([*map(str, row), label]) for row, label in zip(DATA[0], labels, strict=False)]
    path.write_text("\n".join(["w,x,y,z,kind", *rows]))
    return path


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `stopwise simulate`, and gives its exit status or message, and what it printed."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["stopwise", "simulate", "--workers", "1", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return call


@pytest.mark.parametrize("lag", [{}, {"max_lag": 4, "annotators": 3, "wrong": 0.1}])
def test_one_shared_run_scores_each_rule_and_gamma_as_its_own_queue_would(lag):
    rules, gammas = (
        ["obsv", "map", "fixed_budget", "classification_change", "overall_uncertainty"],
        [3e-3, 3e-4],
    )
    result = simulate(DATA, **QUICK | lag | {"stopping": rules, "gamma": gammas, "runs": 1, "seed": 3})
    task = Task.split(load(DATA, ReadOptions()), seed=3)
    conditions = Conditions(lag.get("wrong", 0), lag.get("annotators", 1))
    for rule in rules:
        for gamma in gammas:
            settings = THESIS | {"stopping": rule, "gamma": gamma, "max_lag": lag.get("max_lag"), "seed": 3}
            live = replay(task, QueueSpec(dataset="d", classes=["a", "b"], **settings), conditions)
            outcome = result.outcome(stopping=rule, gamma=gamma)
            paid = live.state.paid
            assert (outcome.labels.mean, outcome.error.mean) == (paid, live.errors[paid])
            assert outcome.cost.mean == pytest.approx(live.errors[paid] + gamma * paid)
            assert outcome.cost.mean >= result.outcome(stopping="oracle", gamma=gamma).cost.mean


def test_gammas_share_a_run_unless_the_sampler_reads_the_price():
    made = []

    class Plain(Mixed):
        def __init__(self, spec):
            super().__init__(spec)
            made.append("plain")

    class Priced(Active):
        def rank(self, training, candidates, count):
            made.append(self.spec.label_price)
            return super().rank(training, candidates, count)

    simulate(DATA, **QUICK | {"sampling": [Plain, Priced], "gamma": [0.01, 0.02], "runs": 1})
    assert made.count("plain") == 1
    assert set(made) == {"plain", 0.01, 0.02}


def test_processes_and_threads_give_the_results_of_one_worker_in_an_unguarded_script(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from stopwise.simulation import simulate\n"
        "from stopwise.sampling.mixed import Mixed as Base\n"
        "class mixed(Base): pass\n"
        "for sampling in ('mixed', mixed):\n"
        f"    options = {QUICK} | dict(workers=2, sampling=sampling)\n"
        f"    print(simulate({str(write(tmp_path / 'd.csv'))!r}, label_column='kind', **options))\n"
    )
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert printed == 2 * f"{simulate(tmp_path / 'd.csv', label_column='kind', **QUICK)}\n"


def test_another_package_adds_a_method_by_entry_point(tmp_path):
    (tmp_path / "dozen.py").write_text(
        "from stopwise.stopping.never import Never\n"
        "class Dozen(Never):\n"
        "    def should_stop(self, tally): return tally.paid >= 12\n"
    )
    (info := tmp_path / "dozen-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: dozen\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[stopwise.stopping]\ndozen = dozen:Dozen\n")
    options = "--label-column kind --learner adaboost --sampling random --stopping dozen --runs 1 --json"
    arguments = [sys.executable, "-m", "stopwise", "simulate", write(tmp_path / "d.csv"), *options.split()]
    done = subprocess.run(
        arguments, capture_output=True, check=True, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert json.loads(done.stdout)["outcomes"][0]["labels"]["mean"] == 12


def test_folds_are_stratified_and_test_each_row_once():
    given = np.array([0] * 24 + [1] * 6)
    pool = Pool(Features(np.arange(30, dtype=np.float32)[:, None]), np.arange(30), given, ["a", "b"])
    tasks = list(Task.folds(pool, seed=0, count=3))
    assert [task.holdout.labels.count("b") for task in tasks] == [2, 2, 2]
    assert sorted(x for task in tasks for x in task.holdout.features.matrix[:, 0]) == list(range(30))
    assert not any(np.isin(task.pool.features.matrix, task.holdout.features.matrix).any() for task in tasks)


def test_a_split_keeps_each_image_with_its_regions():
    sizes = np.array([[1, 2], [0, 0], [3, 1]])
    extras = {
        "regions": np.arange(3).repeat(sizes.sum(axis=1)),
        "region_offsets": np.append(0, sizes.cumsum()),
    }
    pool = Pool(Features(np.zeros((3, 1), np.float32), extras), np.arange(3), np.zeros(3, int), ["a"])
    taken = Task.of(pool, np.array([2, 1, 0]), np.array([1])).pool.features.extras
    assert taken["regions"].tolist() == [2, 2, 2, 2, 0, 0, 0]
    assert taken["region_offsets"].tolist() == [0, 3, 4, 4, 4, 5, 7]


def test_the_command_prints_a_table_or_json_and_writes_a_report(tmp_path, command):
    path = write(tmp_path / "<b>.csv", [*DATA[1][:-5], *[""] * 5])
    setups = "--learner adaboost --sampling random,mixed --stopping obsv --gamma 0.01 --gamma 1e-3"
    options = ["--label-column", "kind", "--runs", 2, *setups.split()]
    status, text = command(path, *options, "--report", tmp_path / "r.html")
    result = json.loads(command(path, *options, "--json")[1])
    assert status == 0
    assert (result["unlabelled_rows"], result["pool"], result["test"]) == (5, 156, 79)
    assert len(result["outcomes"]) == 2 * 2 * 3
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"{result['outcomes'][0]['cost']['mean']:.4f}" in text
    assert f"<td>{result['outcomes'][0]['cost']['mean']:.4f}</td>" in page
    assert page.count("<svg") == 6
    assert "&lt;b&gt;.csv" in page
    assert not any(part in page for part in ("<b>.csv", "<script", "http", "src="))


def test_the_folders_of_a_zip_are_its_labels(tmp_path):
    random = np.random.default_rng(0)
    with ZipFile(tmp_path / "photos.zip", "w") as archive:
        for number in range(12):
            with archive.open(f"{'ab'[number % 2]}/{number}.png", "w") as file:
                Image.fromarray(random.integers(255, size=(64, 64, 3), dtype=np.uint8)).save(file, "png")
    result = simulate(
        tmp_path / "photos.zip", features="classic", **QUICK | {"learner": "lpboost_relations_a"}
    )
    assert (result.classes, result.pool, result.test) == ({"a": 6, "b": 6}, 8, 4)


@pytest.mark.parametrize(
    "settings", [{"gamma": 0}, {"gamma": 5}, {"budget": 0}, {"stopping": "oracle"}, {"runs": 1, "folds": 2}]
)
def test_extreme_settings_still_give_a_table_and_a_report(settings):
    result = simulate(blobs(60, spread=0.01), **QUICK | settings)
    assert "hindsight" in str(result)
    assert "<svg" in result.html()
    assert "nan" not in result.html()


@pytest.mark.parametrize(
    ("labels", "options", "said"),
    [
        (DATA[1], "--label-column sort", "'kind'"),
        (DATA[1], "", "Name the label column. Choose from: 'kind'"),
        (["a"] * 9, "--label-column kind", "only one class, 'a' (9)"),
        (["a", "b", "a", "b", "c"], "--label-column kind", "Class 'c' is too small to split"),
        (["a", "b", "a", "b", "a"], "--label-column kind --folds 3", "at least 3 rows"),
        (DATA[1], "--label-column kind --learner forest", "Choose from: adaboost"),
        (DATA[1], "--label-column kind --sampling best", "Choose from: active"),
        (DATA[1], "--label-column kind --stopping soon", "obsv"),
        (DATA[1], "--label-column kind --gamma -1", "gamma: Input should be greater than or equal to 0"),
        (DATA[1], "--label-column kind --gamma nan", "gamma: "),
        (DATA[1], "--label-column kind --runs many", "runs: "),
        (DATA[1], "--label-column kind --look-ahead 0", "look_ahead: "),
        (DATA[1], "--label-column kind --mistake-weights {", "mistake_weights: "),
        (DATA[1], '--label-column kind --mistake-weights {"a":{"q":2}}', "'q', which is not in classes"),
        (DATA[1], "--label-column kind --report d.csv", "report: "),
        (DATA[1], "--label-column kind --report missing/r.html", "report: "),
        (None, "--label-column kind", "There is no file"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, command, labels, options, said):
    monkeypatch.chdir(tmp_path)
    message, printed = command(write(Path("d.csv"), labels) if labels else "d.csv", *options.split())
    assert said in message
    assert "\n" not in message
    assert not printed


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        (DATA, {"gammas": 1}, "no such setting. Choose from: gamma, "),
        ((DATA[0], DATA[1][1:]), {}, "shapes"),
        ((DATA[0] * np.nan, DATA[1]), {}, "gaps"),
        (([["x"], ["y"]], [0, 1]), {}, "numbers"),
    ],
)
def test_bad_arguments_name_their_cause(data, options, said):
    with pytest.raises(InvalidInput, match=said):
        simulate(data, **options)
