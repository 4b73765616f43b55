"""The pages' `python` and `bash` blocks run as they stand, in a folder where a service was started."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_breast_cancer

from tests.servers import environment, serving

DOCS = Path(__file__).parents[2] / "docs"
PROGRAMS = {"python": [sys.executable, "-c"], "bash": ["bash", "-eu", "-c"]}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / f"{page}.md").read_text(), re.DOTALL | re.MULTILINE
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives what a page's blocks print, and the folder."""
    folder = tmp_path_factory.mktemp("reader")
    with serving(folder / "stopwise-data", token="") as server:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = environment(url=server.url) | {"PATH": path, "no_proxy": "127.0.0.1"}

        def examples(page, language):
            command = [*PROGRAMS[language], "\n".join(blocks(page, language))]
            return subprocess.check_output(command, cwd=folder, env=env, text=True), folder

        yield examples


def test_the_quickstart_labels_a_table_in_ten_lines(run):
    assert len(blocks("quickstart", "python")[0].splitlines()) <= 10
    printed, folder = run("quickstart", "python")
    assert "cost more than the errors" in printed
    rows, truth = (
        csv.DictReader((folder / "labels.csv").read_text().splitlines()),
        load_breast_cancer().target,
    )
    assert sum(int(row["label"]) == label for row, label in zip(rows, truth, strict=True)) > 0.9 * len(truth)


def test_the_readme(run):
    _, folder = run("../README", "python")
    assert len((folder / "labels.csv").read_text().splitlines()) == 1 + 1_797


def test_the_quickstart_with_curl(run):
    printed, folder = run("quickstart", "bash")
    assert printed.count('{"kind":"query"') == 2
    assert "\ne,apple,human," in (folder / "fruit-labels.csv").read_text()


@pytest.mark.parametrize(
    ("page", "language", "expected"),
    [
        ("client", "python", "unknown_queue"),
        ("client", "bash", "3,plum,"),
        ("results", "python", " first "),
        ("search", "python", " found, and up to "),
        ("machines", "python", "and the machine on"),
        ("classes", "python", "1 recall "),
    ],
)
def test_the_other_pages(run, page, language, expected):
    assert expected in run(page, language)[0]
