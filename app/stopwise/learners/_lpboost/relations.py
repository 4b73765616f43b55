"""Geometric relations between detections: in which of 4 or 8 directions one lies from another."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.learners._lpboost.regions import ABSENT, EXTENT, MOST_DETECTIONS, Bytes

Masks = NDArray[np.uint8]

_NAMES = ("right", "down right", "down", "down left", "left", "up left", "up", "up right")


@cache
def compass(directions: int) -> Masks:
    """At [dx + EXTENT, dy + EXTENT], one bit for the direction: right first, then clockwise on the screen."""
    across, down = np.mgrid[-EXTENT : EXTENT + 1, -EXTENT : EXTENT + 1]
    sector = np.floor(np.arctan2(down, across) / (2 * np.pi) * directions + 0.5).astype(int) % directions
    return np.where((across == 0) & (down == 0), 0, 1 << sector).astype(np.uint8)


def direction_name(direction: int, directions: int) -> str:
    return _NAMES[direction * len(_NAMES) // directions]


def in_direction(anchors: Bytes, places: Bytes, direction: int, directions: int) -> Bytes:
    """The places that lie in that direction from some anchor of the same image."""
    kept = bearings(anchors, places, compass(directions)) >> direction & 1
    return np.where(kept[:, :, None], places, np.int8(ABSENT))


@kernel
def bearings(anchors: Bytes, places: Bytes, compass: Masks) -> Masks:
    """For each image and place, the directions in which it lies from that image's anchors."""
    masks = np.zeros((len(places), MOST_DETECTIONS), np.uint8)
    for image in range(len(places)):
        for anchor in range(MOST_DETECTIONS):
            x, y = anchors[image, anchor, 0], anchors[image, anchor, 1]
            for place in range(MOST_DETECTIONS if x != ABSENT else 0):
                across, down = places[image, place, 0], places[image, place, 1]
                if across != ABSENT:
                    masks[image, place] |= compass[across - x + EXTENT, down - y + EXTENT]
    return masks


@kernel
def best_relation(
    earlier: Bytes, places: Bytes, compass: Masks, signed_weights: NDArray[np.float64]
) -> tuple[int, int, float]:
    """Join `places` to each earlier classifier's by the direction found in most images; give the best join.

    The result is that classifier, the direction, and the signed weight of the images where the join fires.
    """
    best = (-1, 0, -np.inf)
    for classifier in range(len(earlier)):
        masks = bearings(earlier[classifier], places, compass)
        images, weights = np.zeros(8, np.int64), np.zeros(8)
        for image in range(len(masks)):
            found = 0
            for place in range(MOST_DETECTIONS):
                found |= masks[image, place]
            for direction in range(8 if found else 0):
                present = found >> direction & 1
                images[direction] += present
                weights[direction] += present * signed_weights[image]
        direction = int(images.argmax())
        if images[direction] and weights[direction] > best[2]:
            best = (classifier, direction, weights[direction])
    return best
