import json

from click.testing import CliRunner

from stopwise.cli.audit import audit
from stopwise.cli.imports import import_answers
from tests.helpers import Queue, as_csv, blobs, problem, upload


def test_evaluating_two_models_from_a_table(http, server, tmp_path):
    def run(command, *arguments, code=0):
        runner = CliRunner(env={"STOPWISE_URL": server.url, "STOPWISE_TOKEN": server.token})
        result = runner.invoke(command, [queue.name, *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    features, truth = blobs(40)
    queue = Queue(http, upload(http, as_csv(features)), truth, budget=0)
    rows = [f"{row},right,{name},0.9\n{row},wrong,{'ab'[name == 'a']}," for row, name in enumerate(truth)]
    (path := tmp_path / "answers.csv").write_text("\n".join(["id,model,label,p", *rows]))
    assert "another label in row 3" in run(import_answers, path, code=2)
    options = ["--annotator-column", "model", "--confidence-column", "p", "--machine", "--json"]
    assert json.loads(run(import_answers, path, *options)) == {"imported": 80, "unchanged": 0}

    run(audit, code=3)
    assert "0 of 10 rows" in run(audit, "--labels", 10)
    queue.label()
    said = run(audit)
    assert "right: 0.0% wrong of 10" in said
    assert "wrong: 100.0% wrong of 10" in said

    http.patch(queue.path, json={"annotators": {"late": {"kind": "machine", "excluded": True}}})
    problem(queue.post("answers", item="0", revision=0, label="a", annotator="late"), 409, "excluded")
