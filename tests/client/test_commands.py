import json

import pytest
from click.testing import CliRunner

from stopwise.cli import export, queues, upload
from tests.helpers import as_csv, blobs, unique_name


@pytest.fixture
def run(server):
    def invoke(command, *arguments, code=0):
        runner = CliRunner(env={"STOPWISE_URL": server.url, "STOPWISE_TOKEN": server.token})
        result = runner.invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


def test_from_a_file_to_an_export(run, tmp_path):
    name, path = unique_name(), tmp_path / "items.csv"
    path.write_bytes(as_csv(blobs(50)[0]))
    said = run(
        upload.upload, name, path, "--ignore-columns", "x0", "--set", "skip_rows=2", "--set", "skip-rows=3"
    )
    assert "48 items" in said.stdout
    assert "x0 (ignored)" in said.stdout
    options = ["--classes", "a, b", "--class", "c,d", "--prices", 1, 2, 500, "--budget", 0, "--json"]
    created = json.loads(run(queues.create, name, *options).stdout)
    assert (created["classes"], created["gamma"]) == (["a", "b", "c,d"], 0.001)
    assert "stopped, 0 labels" in run(queues.status, name, "--watch").stdout
    assert name in [queue["name"] for queue in json.loads(run(queues.status, "--json").stdout)["queues"]]
    saved = json.loads(run(export.export, name, tmp_path / "labels.csv", "--json").stdout)
    assert saved["bytes"] == len(run(export.export, name).stdout_bytes)


def test_exit_codes_name_the_kind_of_failure(run, make_queue, tmp_path):
    name = make_queue()[0].name
    assert "gamma" in run(queues.create, "new", "--classes", "a,b", code=2).stderr
    refusal = run(queues.status, "missing", "--json", code=3)
    assert (refusal.stdout, json.loads(refusal.stderr)["code"]) == ("", "unknown_queue")
    run(export.download_model, name, tmp_path / "model.zip", code=4)
    assert "secret" not in run(queues.status, "--token", "secret", code=5).output


def test_instructions_and_descriptions(run, make_queue):
    name, dataset = unique_name(), make_queue()[0].name
    options = ["--dataset", dataset, "--classes", "a,b", "--gamma", 0.01, "--instructions", "Look."]
    run(queues.create, name, *options, "--describe", "a", "First")

    def changed(*arguments):
        settings = json.loads(run(queues.change, name, *arguments, "--json").stdout)["settings"]
        return settings["instructions"], settings["class_descriptions"]

    assert changed("--describe", "b", "Second") == ("Look.", {"a": "First", "b": "Second"})
    assert changed("--describe", "a", "", "--instructions", "") == ("", {"b": "Second"})
    assert "paused" in run(queues.change, name, "--pause").stdout
    assert "'c' is not one of" in run(queues.change, name, "--describe", "c", "Third", code=2).stderr
