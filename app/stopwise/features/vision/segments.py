"""Regions of homogeneity: segmentations, and the descriptor of each segment."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from stopwise.core.jit import kernel
from stopwise.features.vision.points import Grey, Values
from stopwise.learners._lpboost.regions import STEPS_PER_DOUBLING

Labels = NDArray[np.int32]

_SIMILARITY = 0.83
_FEWEST_PIXELS = 50
_ENERGY_BINS = 32


def grey_segments(grey: Grey) -> tuple[Values, Values]:
    """The x, y and radius of each segment of both segmentations, and the statistics of its intensities."""
    segmentations = _mean_shift(grey), _similarity_measure(grey)
    return (
        np.concatenate([_places(labels) for labels in segmentations]),
        np.concatenate([_statistics(labels, grey) for labels in segmentations]),
    )


def colour_segments(rgb: NDArray[np.uint8]) -> tuple[Values, Values]:
    """The place of each of Felzenszwalb's segments, its mean L, a and b, and its share of the image."""
    labels: Any = cv2.ximgproc.segmentation.createGraphSegmentation(0.3, 500, 100).processImage(rgb)
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    size = STEPS_PER_DOUBLING * np.log2(np.bincount(labels.ravel()) / labels.size)
    colours = [_mean(labels, lab[:, :, channel]) for channel in range(3)]
    return _places(labels), np.column_stack([*colours, size]).astype(np.float32)


def _mean_shift(grey: Grey) -> Labels:
    """Pixels move to their modes in position and intensity; neighbours with close modes form a segment."""
    limit = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 5, 1)
    modes = cv2.pyrMeanShiftFiltering(
        cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 4, 20, maxLevel=0, termcrit=limit
    )
    return _absorb_small(_grow(modes[:, :, :1].astype(np.float32) / 12, 1.0))


def _similarity_measure(grey: Grey) -> Labels:
    """Grows regions by a Gaussian kernel over position, intensity and three kinds of texture."""
    value = grey.astype(np.float32)
    smooth = cv2.GaussianBlur(value, (0, 0), 1.5)
    padded = np.pad(value, 1, mode="edge")
    height, width = value.shape
    around = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    pattern_bits = np.sum([np.abs(neighbour - value) > 8 for neighbour in around], axis=0, dtype=np.float32)
    haar = np.abs(around[5] - value), np.abs(around[7] - value)
    textures: list[Any] = [np.abs(value - smooth) / 30, pattern_bits / 10, haar[0] / 40, haar[1] / 40]
    y, x = np.indices(value.shape, np.float32) / 150
    channels = np.dstack([x, y, value / 45, *(cv2.blur(texture, (5, 5)) for texture in textures)])
    return _absorb_small(_grow(channels, -2 * np.log(_SIMILARITY)))


@kernel
def _grow(channels: Values, limit: float) -> Labels:
    """Each free pixel starts a region, which takes in neighbours within a squared distance of its mean."""
    height, width, depth = channels.shape
    labels = np.full((height, width), -1, np.int32)
    members = np.empty((height * width, 2), np.int64)
    mean = np.empty(depth, np.float32)
    label = 0
    for seed in range(height * width):
        y, x = divmod(seed, width)
        if labels[y, x] >= 0:
            continue
        labels[y, x], members[0, 0], members[0, 1] = label, y, x
        mean[:] = channels[y, x]
        size, visited = 1, 0
        while visited < size:
            for down, across in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = members[visited, 0] + down, members[visited, 1] + across
                if not (0 <= y < height and 0 <= x < width) or labels[y, x] >= 0:
                    continue
                distance = 0.0
                for channel in range(depth):
                    distance += (channels[y, x, channel] - mean[channel]) ** 2
                if distance <= limit:
                    labels[y, x], members[size, 0], members[size, 1] = label, y, x
                    size += 1
                    for channel in range(depth):
                        mean[channel] += (channels[y, x, channel] - mean[channel]) / size
            visited += 1
        label += 1
    return labels


def _absorb_small(labels: Labels) -> Labels:
    """Pixels of small regions go to the nearest large one."""
    large = np.bincount(labels.ravel()) >= _FEWEST_PIXELS
    if not large.any():
        return np.zeros_like(labels)
    nearest = ndimage.distance_transform_edt(~large[labels], return_distances=False, return_indices=True)
    return np.asarray((np.cumsum(large, dtype=np.int32) - 1)[labels[tuple(nearest)]])


def _mean(labels: Labels, values: NDArray[Any]) -> NDArray[Any]:
    return np.bincount(labels.ravel(), values.ravel()) / np.bincount(labels.ravel())


def _places(labels: Labels) -> Values:
    y, x = np.mgrid[: labels.shape[0], : labels.shape[1]]
    radius = np.sqrt(np.bincount(labels.ravel()) / np.pi)
    return np.column_stack([_mean(labels, x), _mean(labels, y), radius]).astype(np.float32)


def _statistics(labels: Labels, grey: Grey) -> Values:
    """Mean, deviation, coefficient of variation, smoothness, skewness, kurtosis and energy."""
    count = int(labels.max()) + 1
    shares = np.bincount((labels * 256 + grey).ravel(), minlength=count * 256).reshape(count, 256)
    shares = shares / shares.sum(axis=1, keepdims=True)
    mean = shares @ np.arange(256)
    offsets = np.arange(256) - mean[:, None]
    squares = shares * offsets * offsets
    deviation = np.sqrt(squares.sum(axis=1) + 1)
    skewness = (squares * offsets).sum(axis=1) / deviation**3
    kurtosis = (squares * offsets * offsets).sum(axis=1) / deviation**4
    smoothness = 1 - 1 / (1 + (deviation / 16) ** 2)
    energy = (shares.reshape(count, _ENERGY_BINS, -1).sum(axis=2) ** 2).sum(axis=1)
    shape = np.arcsinh(skewness), np.log1p(kurtosis)
    return np.column_stack([mean, deviation, deviation / (mean + 8), smoothness, *shape, energy]).astype(
        np.float32
    )
