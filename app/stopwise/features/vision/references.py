"""Reference features, and each image's least distance to each of them.

Descriptors are rounded to bytes once they are normalised. That keeps them small enough to store for the
geometric weak learner, and makes their squared distances exact in single precision.
"""

from functools import partial
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stopwise.core.jit import kernel
from stopwise.core.pool import Arrays, Features, Indices
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context
from stopwise.features.vision.classic import TYPES, FeatureType
from stopwise.features.vision.points import Values
from stopwise.features.vision.resources import in_threads
from stopwise.features.vision.scan import Scan
from stopwise.learners._lpboost.regions import COLOUR_TYPE, Bytes, Regions, colour_distance

_SAMPLE = 60_000
_ITERATIONS = 10
_BLOCK = 1_024
_IMAGES_AT_ONCE = 32
_WIDEST_DEVIATION = 28


def fit(scan: Scan, context: Context) -> Arrays:
    """For each type, the map that normalises its descriptors, and 2 floor(sqrt(m)) cluster centres."""
    arrays = {}
    for index, kind in enumerate(TYPES):
        regions = sum(scan.lengths[kind.source])
        sample = _sample(scan, kind.source, regions)
        arrays[f"mean{index}"], arrays[f"axes{index}"] = _principal_axes(sample, kind, index == COLOUR_TYPE)
        arrays[f"centres{index}"] = _cluster(_normalise(sample, arrays, index), 2 * isqrt(regions), index)
        context.progress((index + 1) / (len(TYPES) + 4))
    return arrays


def measure(scan: Scan, arrays: Arrays) -> Features:
    offsets = {name: scan.offsets(name) for name in scan.lengths}
    sizes: list[int] = []

    def measure_image(image: int) -> tuple[Values, list[Bytes]]:
        distances, blocks = [], []
        for index, kind in enumerate(TYPES):
            start, stop = offsets[kind.source][image : image + 2]
            descriptors = _normalise(scan.spool.read(kind.source, start, stop), arrays, index)
            distances.append(_closeness(descriptors, arrays[f"centres{index}"], index).min(axis=0))
            blocks.append(np.hstack([scan.spool.read(kind.places, start, stop), descriptors]).ravel())
        distances[:COLOUR_TYPE] = map(np.sqrt, distances[:COLOUR_TYPE])
        return np.concatenate(distances), blocks

    with threadpool_limits(1):
        for first in range(0, len(scan.names), _IMAGES_AT_ONCE):
            for row, blocks in in_threads(measure_image, range(len(scan.names))[first:][:_IMAGES_AT_ONCE]):
                scan.spool.append("matrix", row[None])
                scan.spool.append("regions", np.concatenate(blocks))
                sizes += map(len, blocks)

    centres = [arrays[f"centres{index}"] for index in range(len(TYPES))]
    widths = np.array([part.shape[1] for part in centres])
    regions = Regions(
        regions=scan.spool.mapped("regions"),
        region_offsets=np.cumsum([0, *sizes]),
        widths=widths,
        references=np.vstack([np.pad(part, ((0, 0), (0, widths.max() - part.shape[1]))) for part in centres]),
        reference_types=np.repeat(np.arange(len(TYPES)), [len(part) for part in centres]),
    )
    return Features(scan.spool.mapped("matrix"), vars(regions))


def _sample(scan: Scan, source: str, regions: int) -> Values:
    """Read piece by piece, so that memory does not grow with the number of images."""
    chosen = np.sort(np.random.default_rng(0).choice(regions, min(regions, _SAMPLE), replace=False))
    pieces = np.split(chosen, np.searchsorted(chosen, range(_SAMPLE, regions, _SAMPLE)))
    return np.concatenate([scan.spool.mapped(source)[piece] for piece in pieces], dtype=np.float32)


def _principal_axes(sample: Values, kind: FeatureType, keep_as_is: bool) -> tuple[Values, Values]:
    width = sample.shape[1]
    if keep_as_is:
        return np.zeros(width, np.float32), np.eye(width, dtype=np.float32)
    variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False, bias=True))
    floor = variances[-1] * 1e-6 + 1e-12
    deviations = np.sqrt(floor + np.abs(variances if kind.whitened else variances[-1]))
    scaled = (axes * (_WIDEST_DEVIATION / deviations))[:, ::-1][:, : kind.components]
    return sample.mean(axis=0), scaled.astype(np.float32)


def _normalise(descriptors: NDArray[Any], arrays: Arrays, index: int) -> Bytes:
    projected = (descriptors.astype(np.float32) - arrays[f"mean{index}"]) @ arrays[f"axes{index}"]
    return np.asarray(projected.round().clip(-127, 127), np.int8)


def _cluster(descriptors: Bytes, count: int, index: int) -> Bytes:
    """Lloyd's k-means from random descriptors, under the type's own distance."""
    centres = np.random.default_rng(0).permutation(descriptors)[:count]
    blocks = np.array_split(descriptors, len(descriptors) // _BLOCK + 1)
    with threadpool_limits(1):
        for _ in range(_ITERATIONS):
            nearest = np.concatenate(in_threads(partial(_nearest, centres, index), blocks))
            members = np.bincount(nearest, minlength=len(centres))
            sums = np.column_stack([np.bincount(nearest, column, len(centres)) for column in descriptors.T])
            centres[members > 0] = (sums[members > 0] / members[members > 0, None]).round()
    return centres


def _nearest(centres: Bytes, index: int, descriptors: Bytes) -> Indices:
    return np.asarray(_closeness(descriptors, centres, index).argmin(axis=1))


def _closeness(descriptors: Bytes, centres: Bytes, index: int) -> Values:
    """Between each descriptor and each centre: the colour distance, or else the squared Euclidean one."""
    if index == COLOUR_TYPE:
        if descriptors.shape[1] != 4 or centres.shape[1] != 4:  # The kernel checks no index.
            raise InvalidInput(
                "bad_model_file", "The model's colour references are damaged. Download it again."
            )
        return _colour_distances(descriptors, centres)
    one, other = descriptors.astype(np.float32), centres.astype(np.float32)
    # Two more columns turn the whole of |a|^2 - 2ab + |b|^2 into one product.
    left = np.column_stack([-2 * one, (one * one).sum(axis=1), np.ones_like(one[:, 0])])
    right = np.column_stack([other, np.ones_like(other[:, 0]), (other * other).sum(axis=1)])
    return left @ right.T


@kernel
def _colour_distances(descriptors: Bytes, centres: Bytes) -> Values:
    distances = np.empty((len(descriptors), len(centres)), np.float32)
    for row in range(len(descriptors)):
        for column in range(len(centres)):
            distances[row, column] = colour_distance(descriptors[row], centres[column])
    return distances
