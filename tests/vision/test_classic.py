import io
from math import isqrt

import numpy as np
import pytest
from PIL import Image

from stopwise.core import methods
from stopwise.core.learning import ClassShares
from stopwise.core.pool import Features
from stopwise.errors import InvalidInput
from stopwise.features.reading import encode
from stopwise.features.vision import moments, segments
from stopwise.features.vision.classic import TYPES
from stopwise.features.vision.explain import explain
from stopwise.learners._lpboost.ensemble import any_found
from stopwise.learners._lpboost.regions import PLACE, Regions, colour_distance
from stopwise.simulation.task import Task
from tests.vision.pictures import prepared, saved, scenes, zipped

ROWS = np.arange(20)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return prepared(zipped(tmp_path_factory.mktemp("classic"), scenes(range(10))), folder_labels=True)


def test_each_type_has_twice_the_root_of_its_regions_as_references(shapes):
    regions = Regions.of(shapes.pool.features)
    counts = np.diff(regions.region_offsets).reshape(20, 10).sum(axis=0) // (regions.widths + PLACE)
    assert regions.widths.tolist() == [64, 64, 12, 12, 9, 9, 128, 40, 7, 4]
    assert np.bincount(regions.reference_types).tolist() == [2 * isqrt(count) for count in counts]


def test_the_matrix_holds_the_least_distance_at_which_a_region_is_detected(shapes):
    features = Task.of(shapes.pool, ROWS[::-2], ROWS).pool.features
    regions, rows = Regions.of(features), np.arange(10)
    for feature in range(0, features.matrix.shape[1], 7):
        for threshold in (
            features.matrix[3, feature],
            np.nextafter(features.matrix[3, feature], np.float32(-1)),
        ):
            found = any_found(regions.detect(rows, feature, threshold))
            np.testing.assert_array_equal(found, features.matrix[:, feature] <= threshold)


def test_images_without_interest_points(tmp_path):
    blanks = {f"{size}.png": saved(Image.new("RGB", size, "white")) for size in [(1, 1), (900, 1), (2, 900)]}
    for files in (blanks, dict([blanks.popitem()])):
        assert np.isfinite(prepared(zipped(tmp_path, files)).pool.features.matrix).all()


@pytest.mark.parametrize("name", ["lpboost", "lpboost_relations_b_majority", "adaboost"])
def test_new_images_are_classified_and_explained(shapes, tmp_path, name):
    learner = methods.load("learners", name)
    model = learner.restore(learner(shapes.pool.features, 0).fit(ROWS, shapes.pool.known, 2).arrays())
    _, new = encode(zipped(tmp_path, scenes(range(20, 24))), "new.zip", shapes.encoder)
    assert np.mean(model.probabilities(new, np.arange(8)).argmax(axis=1) == np.arange(8) // 4) >= 7 / 8

    drawn = []
    for row in (0, 19):
        png, weights = explain(shapes.items.pictures[row], shapes.pool.features, row, model)
        assert list(weights) == [kind.name for kind in TYPES]
        assert sum(weights.values()) == pytest.approx(1)
        drawn.append((np.asarray(Image.open(io.BytesIO(png)))[:192] == (0xE6, 0x9F, 0)).all(axis=2).any())
    assert any(drawn)


def test_what_cannot_be_explained_says_what_can(shapes):
    model = methods.load("learners", "lpboost")(shapes.pool.features, 0).fit(ROWS[9:11], np.arange(2), 2)
    plain = Features(shapes.pool.features.matrix)
    for features, candidate in ((plain, model), (shapes.pool.features, ClassShares(np.ones(2) / 2))):
        with pytest.raises(InvalidInput, match="features=classic"):
            explain(shapes.items.pictures[0], features, 0, candidate)


def test_moment_invariants_ignore_gain_offset_and_turns():
    patches = np.random.default_rng(0).gamma(0.3, 30, (5, 16, 16)).astype(np.float32)
    changed = np.rot90(patches, axes=(1, 2)) * 0.5 + 40
    np.testing.assert_allclose(
        moments.moment_invariants(changed), moments.moment_invariants(patches), rtol=0.01
    )


def test_homomorphic_filtering_weakens_uneven_light():
    texture = np.random.default_rng(0).uniform(80, 160, (1, 16, 16)).astype(np.float32)
    lit = texture * (1 + 0.4 * np.sin(np.arange(16) * np.pi / 8))

    def likeness(one, other):
        return np.corrcoef(one.ravel(), other.ravel())[0, 1]

    assert (
        likeness(moments.homomorphic(texture), moments.homomorphic(lit)) > 0.85 > 0.7 > likeness(texture, lit)
    )


def test_colour_segments_and_their_distance():
    rgb = np.zeros((40, 80, 3), np.uint8)
    rgb[:, :20, 0] = 255
    places, colours = segments.colour_segments(rgb)
    np.testing.assert_allclose(colours, [[53, 80, 67, -16], [0, 0, 0, -3]], atol=1.5)
    np.testing.assert_allclose(places[:, 0], [9.5, 49.5], atol=1)

    squashed = 2 / (1 + np.exp(-0.02 * 50)) - 1
    for area, stretch in ((-8, 1), (-16, 1), (-32, 4)):
        distance = colour_distance(np.int8([50, 30, 0, 0]), np.int8([50, 0, 40, area]))
        assert distance == pytest.approx(squashed * stretch)
