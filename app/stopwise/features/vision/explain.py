"""A picture of the detections behind a prediction, and the weight of each feature type."""

import io
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stopwise.core.learning import Model
from stopwise.core.pool import Features, Floats
from stopwise.errors import InvalidInput
from stopwise.features.vision.classic import TYPES
from stopwise.intake.images import SIDE
from stopwise.learners._lpboost.ensemble import NONE, Ensemble
from stopwise.learners._lpboost.pairwise import Pairwise
from stopwise.learners._lpboost.regions import ABSENT, EXTENT, Bytes, Regions
from stopwise.learners._lpboost.relations import direction_name, in_direction
from stopwise.learners.adaboost import Stumps

# Okabe and Ito's colours, which most people with colour blindness can tell apart.
_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#F0E442", "#CC79A7")
_LINE_HEIGHT = 24


@dataclass(frozen=True, eq=False)
class _Reason:
    push: float
    """How far its firing raised the predicted class's score above the runner-up's."""
    ensemble: Ensemble
    index: int


def explain(picture: bytes, features: Features, row: int, model: Model) -> tuple[bytes, dict[str, float]]:
    """A PNG of the strongest weak classifiers that fired for the most probable class of item `row`.

    The weights sum to 1 over the classifiers that tell this class from another.
    """
    regions = Regions.of(features)
    if regions is None or not isinstance(model, Pairwise | Stumps):
        raise InvalidInput(
            "not_explainable",
            "An explanation needs images uploaded with features=classic, the learner adaboost or one of the "
            "lpboost family, and labels of two classes.",
        )
    rows = np.array([row])
    first, second = np.argsort(-model.probabilities(features, rows)[0], kind="stable")[:2]
    directions = model.directions if isinstance(model, Pairwise) else 0
    reasons, weights = [], np.zeros(len(TYPES))
    for ensemble, pushes, concerns_class in _voters(model, first, second):
        real = np.isfinite(ensemble.threshold)
        fired = real & (pushes > 0) & ensemble.fires(features, rows, directions)[0]
        reasons += [_Reason(pushes[index], ensemble, index) for index in np.flatnonzero(fired).tolist()]
        for index in np.flatnonzero(real & concerns_class).tolist():
            types = regions.reference_types[ensemble.feature[ensemble.lineage(index)]]
            np.add.at(weights, types, ensemble.weight[index] / len(types))

    drawing = _draw(picture, _strongest(reasons), regions, row, directions)
    shares = weights / (weights.sum() or 1)
    return drawing, {kind.name: share for kind, share in zip(TYPES, shares.tolist(), strict=True)}


def _strongest(reasons: list[_Reason]) -> list[_Reason]:
    """One for each colour, with its push as a share of all. A relation is among them if any fired."""
    total = sum(reason.push for reason in reasons)
    merged: dict[bytes, _Reason] = {}
    # Several pairs of classes often pick the same reference feature.
    for reason in sorted(reasons, key=lambda reason: -reason.push):
        lineage = reason.ensemble.lineage(reason.index)
        key = reason.ensemble.feature[lineage].tobytes() + reason.ensemble.direction[lineage].tobytes()
        earlier = merged.get(key, replace(reason, push=0))
        merged[key] = replace(earlier, push=earlier.push + reason.push / total)
    ranked = sorted(merged.values(), key=lambda reason: -reason.push)
    relations = [reason for reason in ranked if reason.ensemble.anchor[reason.index] != NONE][:1]
    others = [reason for reason in ranked if reason not in relations]
    return sorted([*relations, *others][: len(_COLOURS)], key=lambda reason: -reason.push)


def _voters(model: Pairwise | Stumps, first: int, second: int) -> list[tuple[Ensemble, Floats, bool]]:
    """Each ensemble, what its classifiers add to `first` against `second`, and if it judges `first`."""
    if isinstance(model, Stumps):
        swing, simple = model.votes[0] - model.votes[1], np.full(len(model.feature), NONE)
        never = np.zeros(len(simple), np.bool_)
        ensemble = Ensemble(model.feature, model.threshold, never, simple, simple, np.abs(swing[:, first]))
        return [(ensemble, swing[:, first] - swing[:, second], True)]
    leverage = model.vote.coefficients[:, first] - model.vote.coefficients[:, second]
    return [
        (ensemble, ensemble.weight * lever, first in pair)
        for ensemble, lever, pair in zip(model.ensembles, leverage, model.pairs, strict=True)
    ]


def _draw(picture: bytes, reasons: list[_Reason], regions: Regions, row: int, directions: int) -> bytes:
    photo = Image.open(io.BytesIO(picture))
    width, height = (max(1, side * SIDE // max(photo.size)) for side in photo.size)
    photo_layer = photo.resize((width, height))
    legend = []
    for reason, colour in zip(reasons, _COLOURS, strict=False):
        ensemble = reason.ensemble
        lineage = ensemble.lineage(reason.index)
        chain = ensemble.chain(regions, np.array([row]), reason.index, directions)
        steps = ensemble.direction[lineage[1:]].tolist()
        _mark(ImageDraw.Draw(photo_layer), chain, steps, directions, colour)
        names = [TYPES[kind].name for kind in regions.reference_types[ensemble.feature[lineage]]]
        joins = [f"; {direction_name(step, directions)}: " for step in steps]
        text = "".join(join + name for join, name in zip(["", *joins], names, strict=True))
        legend.append((colour, f"{reason.push:.0%}  {text}"))
    legend = legend or [("white", "No detection speaks for this class; it won by those that are missing.")]

    canvas = Image.new("RGB", (SIDE, height + _LINE_HEIGHT * len(legend) + 8), "black")
    canvas.paste(photo_layer, ((SIDE - width) // 2, 0))
    font = ImageFont.load_default(16)
    for line, (colour, text) in enumerate(legend):
        ImageDraw.Draw(canvas).text((8, height + 6 + _LINE_HEIGHT * line), text, colour, font)
    buffer = io.BytesIO()
    canvas.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _mark(
    pen: ImageDraw.ImageDraw, chain: list[Bytes], steps: list[int], directions: int, colour: str
) -> None:
    """Circles each detection, and joins it to one anchor at each earlier link of its chain."""
    for place in chain[-1][0][chain[-1][0, :, 0] != ABSENT]:
        path = [place]
        for anchors, step in zip(reversed(chain[:-1]), reversed(steps), strict=True):
            # An anchor lies in the opposite direction from what is anchored to it.
            here = np.broadcast_to(path[-1], anchors.shape).copy()
            fitting = in_direction(here, anchors, (step + directions // 2) % directions, directions)[0]
            path.append(fitting[(fitting[:, 0] != ABSENT).argmax()])
        spots = (np.array(path) * (SIDE / EXTENT)).tolist()
        for ink, stroke in (("black", 4), (colour, 2)):
            pen.line([(x, y) for x, y, _ in spots], ink, stroke)
            for x, y, radius in spots:
                pen.circle((x, y), max(radius, 6) + stroke / 2, outline=ink, width=stroke)
