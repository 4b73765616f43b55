"""Where in an image a reference feature is found. Classic image features carry this in their extras."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.pool import Features, Indices
from stopwise.learners._stored import require

Bytes = NDArray[np.int8]

EXTENT = 127
"""Positions and radii count in steps of the image's longer side divided by this."""
PLACE = 3
"""A region starts with its x, y and radius; its descriptor follows."""
COLOUR_TYPE = 9
"""The feature type whose descriptor is L, a, b and the logarithm of the area."""
STEPS_PER_DOUBLING = 8
MOST_DETECTIONS = 8
ABSENT = -1


@dataclass(frozen=True)
class Regions:
    regions: Bytes
    """Every region of every type of every image, end to end."""
    region_offsets: Indices
    """Where the regions of each image and type start, then where the last end."""
    widths: Indices
    """The descriptor's length for each type."""
    references: Bytes
    """The reference feature behind each column of the matrix, padded with zeros."""
    reference_types: Indices

    @classmethod
    def of(cls, features: Features) -> "Regions | None":
        if "regions" not in features.extras:
            return None
        return cls(**{name: np.asarray(features.extras[name]) for name in cls.__annotations__})

    def detect(self, rows: Indices, feature: int, threshold: np.float32) -> Bytes:
        """For each image, the places of the closest regions within the threshold; unused slots are ABSENT."""
        kind = int(self.reference_types[feature])
        blocks = rows * len(self.widths) + kind
        starts, stops = self.region_offsets[blocks], self.region_offsets[blocks + 1]
        reference = self.references[feature, : self.widths[kind]].copy()
        require(not ((stops - starts) % (PLACE + len(reference))).any(), "shape of references")
        return _detect(self.regions, starts, stops, reference, kind == COLOUR_TYPE, threshold)


@kernel
def colour_distance(one: Bytes, other: Bytes) -> np.float32:
    """The LAB distance squashed to below 1, and stretched where one area is over four times the other."""
    ratio = 2 ** (abs(int(one[3]) - int(other[3])) / STEPS_PER_DOUBLING)
    return np.float32(np.tanh(0.01 * _distance(one, 0, other, 3)) * max(1.0, ratio / 4))


@kernel
def _distance(values: Bytes, start: int, reference: Bytes, width: int) -> np.float32:
    total = np.float32(0)
    for at in range(width):
        # An unsigned index lets the loop vectorise.
        difference = np.float32(values[np.uint64(start + at)]) - np.float32(reference[at])
        total += difference * difference
    return np.float32(np.sqrt(total))


@kernel
def _detect(
    regions: Bytes, starts: Indices, stops: Indices, reference: Bytes, colour: bool, threshold: np.float32
) -> Bytes:
    stride = PLACE + len(reference)
    places = np.full((len(starts), MOST_DETECTIONS, PLACE), ABSENT, np.int8)
    distances = np.empty(MOST_DETECTIONS, np.float32)
    for image in range(len(starts)):
        distances[:] = np.inf
        worst = 0
        for start in range(starts[image], stops[image], stride):
            if colour:
                distance = colour_distance(regions[start + PLACE : start + stride], reference)
            else:
                distance = _distance(regions, start + PLACE, reference, len(reference))
            if distance <= threshold and distance < distances[worst]:
                distances[worst] = distance
                for part in range(PLACE):
                    places[image, worst, part] = regions[start + part]
                worst = int(distances.argmax())
    return places
