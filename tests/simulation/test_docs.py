import re
from pathlib import Path


def test_the_examples_of_adding_a_method_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code.replace("runs=2", "runs=1, budget=24, growth=0.5"), {"__name__": "__main__"})
    printed = capsys.readouterr().out
    assert "ExtraTreesClassifier" in printed
    assert re.search(r"Trees +LeastConfident +Confident", printed)
