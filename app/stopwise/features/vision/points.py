"""Regions of discontinuity: interest points, and the patch or SIFT descriptor at each."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Values = NDArray[Any]

PATCH = 16
_MOST_CORNERS = 400
_MOST_ELLIPSES = 100
_MOST_BLOBS = 600
_PYRAMID_LEVELS = 5


def sift(grey: Grey) -> tuple[Values, Values]:
    """The x, y and radius of each difference-of-Gaussians point, and its descriptor."""
    detector = cv2.SIFT.create(nfeatures=_MOST_BLOBS, contrastThreshold=0.02)
    points, descriptors = detector.detectAndCompute(grey, None)
    if not points:
        x, y, radius = _whole(grey)
        points, descriptors = detector.compute(grey, [cv2.KeyPoint(x, y, radius / 3)])
    return np.array([(*p.pt, 3 * p.size) for p in points], np.float32), np.asarray(descriptors, np.float32)


def patches(grey: Grey) -> tuple[Values, Values]:
    """The x, y and radius of each Harris-Laplace or affine-covariant region, and its normalised pixels."""
    frames = np.array(_corners(grey) + _ellipses(grey) or [_circle(*_whole(grey))], np.float32)
    radii = np.sqrt(np.abs(np.linalg.det(frames[:, :, :2])))
    steps = (np.arange(PATCH, dtype=np.float32) + 0.5) * (2 / PATCH) - 1
    grid = np.stack([*np.meshgrid(steps, steps), np.ones((PATCH, PATCH), np.float32)]).reshape(3, -1)
    spots = frames @ grid

    # A large region is sampled from a smoothed, smaller image, or fine texture would alias.
    levels = np.log2(np.maximum(2 * radii / PATCH, 1)).round().clip(max=_PYRAMID_LEVELS - 1)
    pixels = np.empty((len(frames), PATCH * PATCH), np.float32)
    layer: Any = grey.astype(np.float32)
    for level in range(_PYRAMID_LEVELS):
        if (chosen := levels == level).any():
            x, y = spots[chosen].transpose(1, 0, 2) / 2**level
            pixels[chosen] = cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        layer = cv2.pyrDown(layer)
    return np.column_stack([frames[:, :, 2], radii]), pixels.reshape(-1, PATCH, PATCH)


def _whole(grey: Grey) -> tuple[float, float, float]:
    """Stands in where an image has no interest point, so that it still has a distance to each reference."""
    return grey.shape[1] / 2, grey.shape[0] / 2, min(grey.shape) / 2


def _circle(x: float, y: float, radius: float) -> list[list[float]]:
    """The affine map from the unit square's coordinates to the image's."""
    return [[radius, 0, x], [0, radius, y]]


def _corners(grey: Grey) -> list[Any]:
    detector = cv2.xfeatures2d.HarrisLaplaceFeatureDetector.create(4, 0.001, 0.005, _MOST_CORNERS)
    return [_circle(point.pt[0], point.pt[1], point.size) for point in detector.detect(grey)]


def _ellipses(grey: Grey) -> list[Any]:
    """Maximally stable extremal regions, each mapped to a circle by its second moments."""
    regions: Any = cv2.MSER.create(min_area=30, max_area=grey.size // 8).detectRegions(grey)[0]
    frames = []
    for region in regions[:: len(regions) // _MOST_ELLIPSES + 1]:
        variances, axes = np.linalg.eigh(np.cov(region.T) + np.eye(2))
        frames.append(np.column_stack([3 * (axes * np.sqrt(variances)) @ axes.T, region.mean(axis=0)]))
    return frames
