"""Simulated annotators and recorded votes."""

import pytest

from stopwise.errors import InvalidInput
from stopwise.simulation.people.study import crowd
from tests.helpers import blobs

QUICK = {"label_column": "label", "runs": 1, "workers": 1, "growth": 0.5}


@pytest.fixture
def items(tmp_path):
    features, truth = blobs(60)
    rows = (
        f"i{at},{row[0]},{row[1]},{label}"
        for at, (row, label) in enumerate(zip(features, truth, strict=True))
    )
    (path := tmp_path / "items.csv").write_text("\n".join(["id,x,y,label", *rows]))
    return path


def test_unequal_annotators_at_their_prices(items):
    found = crowd(items, accuracy=[1, 1, "random"], price=[1, 1, 0], answers_per_item=["1", "3"], **QUICK)
    one, three = found.outcomes
    assert (one.answers.mean, three.answers.mean) == (40, 120)
    assert three.wrong_labels.mean == 0 < one.wrong_labels.mean
    assert "simulated annotators" in str(found)
    assert "<table>" in found.html()
    with pytest.raises(InvalidInput, match="4 answers an item need"):
        crowd(items, answers_per_item=[4], **QUICK)


def test_recorded_votes_are_replayed_as_far_as_they_go(items):
    rows = [f"i{at},{name},{label}" for at, label in enumerate(blobs(60)[1]) for name in "xyz"[: at % 3 + 1]]
    (votes := items.with_name("votes.csv")).write_text("\n".join(["id,annotator,label", *rows]))
    (two,) = crowd(items, votes=votes, answers_per_item=[2], **QUICK).outcomes
    assert (two.answers.mean, two.error.mean) == (100, 0)
    votes.write_text("id,annotator,label\ni1,x,a\ni99,x,b")
    with pytest.raises(InvalidInput, match="i99"):
        crowd(items, votes=votes, **QUICK)
