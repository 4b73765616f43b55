from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from stopwise.core import methods
from stopwise.core.learning import softmax
from stopwise.learners._gp.kernel import targets
from stopwise.sampling import _posterior
from stopwise.sampling.emoc import Emoc
from stopwise.sampling.emoc_01 import DecisionEmoc
from stopwise.sampling.emoc_softmax import fit_softmax

PAPER = ["emoc", "emoc_pde", "emoc_mc", "emoc_01", "emoc_softmax", "gp_var", "gp_unc", "one_vs_two", "pknn"]
LOSSES = {
    Emoc: lambda old, new: np.abs(new - old).sum(axis=1).mean(),
    DecisionEmoc: lambda old, new: (new.argmax(axis=1) != old.argmax(axis=1)).mean(),
}


def retrained(posterior, items, labels):
    kernel, points = posterior.factor.kernel, posterior.points
    gram = kernel(points[items], points[items]) + kernel.noise * np.eye(len(items))
    return kernel(points, points[items]) @ np.linalg.solve(gram, targets(labels, posterior.scores.shape[1]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", LOSSES)
def test_the_closed_form_equals_full_retraining(blobs, trained, spec, method, seed):
    features, labels = blobs([15] * 5, junk=1, seed=seed, spread=4)
    sampler = method(spec)
    for answers in range(1, 28):
        posterior = sampler.posterior(trained(features, labels, answers))
        posterior.covariance()
    chances = sampler.chances(posterior)
    closed = sampler.change(posterior, chances)

    known = np.arange(27)
    now = retrained(posterior, known, labels[known])
    np.testing.assert_allclose(posterior.scores, now, atol=1e-9)
    assert closed[27:].max() > 0.01
    for item in range(27, 75):
        after = (retrained(posterior, np.append(known, item), np.append(labels[known], y)) for y in range(4))
        assert closed[item] == pytest.approx(
            chances[item] @ [LOSSES[method](now, new) for new in after], abs=1e-9
        )


def test_monte_carlo_chances_approach_the_integral(blobs, trained, spec):
    training = trained(*blobs([30] * 3, spread=4), 12)
    posterior = Emoc(spec).posterior(training)
    drawn = np.mean(
        [Emoc(spec.model_copy(update={"seed": s})).chances(posterior) for s in range(100)], axis=0
    )
    scaled = posterior.scores / posterior.deviation[:, None]
    below = norm.cdf(norm.ppf(np.arange(0.5, 500) / 500)[:, None, None] + scaled[:, :1] - scaled[:, 1:])
    np.testing.assert_allclose(drawn[:, 0], below.prod(axis=2).mean(axis=0), atol=0.02)


def test_the_softmax_recovers_slopes_and_offsets():
    random = np.random.default_rng(0)
    scores, slopes, offsets = random.normal(size=(5_000, 3)), [0.5, 2, 3], [1, 0, -1]
    labels = random.multinomial(1, softmax(slopes * scores + offsets)).argmax(axis=1)
    np.testing.assert_allclose(fit_softmax(scores, labels), [slopes, offsets], atol=0.2)


@pytest.mark.parametrize("name", PAPER)
def test_any_worker_gives_the_same_list(blobs, trained, spec, monkeypatch, name):
    monkeypatch.setattr(_posterior, "_RENEWAL", 16)
    monkeypatch.setattr(_posterior, "_NAMED", 24)
    features, labels = blobs([40] * 5, junk=1, spread=3)
    warm, cold = (methods.load("sampling", name)(spec) for _ in range(2))
    warm.working_set = cold.working_set = 60
    corrected = np.append(labels[1], labels[1:])
    for answers, answered in [
        (0, labels),
        (17, corrected),
        (45, labels),
        (38, corrected),
        (39, labels),
        (40, labels),
    ]:
        training, candidates = trained(features, answered, answers), np.arange(answers, 200)
        ranked = warm.rank(training, candidates, 100)
        assert len(set(ranked) & set(candidates)) == 100
    np.testing.assert_array_equal(ranked, cold.rank(training, candidates, 100))


def test_only_the_rejection_model_leaves_a_refused_cluster_alone(blobs, trained, spec):
    features, labels = blobs([30, 30, 30, 200], junk=1)
    training, candidates = trained(features, labels, 12), np.arange(12, 290)
    for name, is_junk in [("emoc", False), ("emoc_pde", True)]:
        assert (labels[methods.load("sampling", name)(spec).rank(training, candidates, 1)] < 0) == is_junk


def test_a_list_spreads_over_the_clusters(blobs, trained, spec):
    features, labels = blobs([40] * 6, spread=0.3)
    ranked = Emoc(spec).rank(trained(features, labels, 1), np.arange(1, 240), 5)
    assert {labels[0], *labels[ranked]} == set(range(6))


@pytest.mark.parametrize(("name", "wanted"), [("gp_var", 3), ("gp_unc", 3), ("one_vs_two", 2), ("pknn", 2)])
def test_baselines_ask_for_the_far_or_the_contested_item(blobs, trained, spec, name, wanted):
    features, _ = blobs([5], columns=1)
    features = replace(features, matrix=np.array([[0], [2], [1], [-4], [-0.1]], np.float32))
    training = trained(features, np.array([0, 1, 0, 0, 0]), 2)
    candidates = np.array([4, wanted] if name == "gp_unc" else [4, 3, 2])
    assert methods.load("sampling", name)(spec).rank(training, candidates, 1) == [wanted]
