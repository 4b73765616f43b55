"""`features: classic`: the ten feature types of the thesis, for one image."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from stopwise.core.pool import Arrays
from stopwise.errors import TooLarge
from stopwise.features.vision import moments, points, segments
from stopwise.learners._lpboost.regions import EXTENT

MAX_IMAGES = 10_000
_SIDE = 320
_SHORTEST_SIDE = 32


class FeatureType(NamedTuple):
    name: str
    source: str
    """The array of descriptors that `describe` gives."""
    places: str
    whitened: bool = False
    components: int | None = None


TYPES = (
    FeatureType("grey values", "grey", "patches"),
    FeatureType("grey values, filtered", "grey filtered", "patches"),
    FeatureType("basic moments", "moments", "patches", whitened=True),
    FeatureType("basic moments, filtered", "moments filtered", "patches", whitened=True),
    FeatureType("moment invariants", "invariants", "patches", whitened=True),
    FeatureType("moment invariants, filtered", "invariants filtered", "patches", whitened=True),
    FeatureType("SIFT", "sift", "blobs"),
    FeatureType("SIFT, 40 components", "sift", "blobs", components=40),
    FeatureType("segments", "statistics", "segments", whitened=True),
    FeatureType("colour segments", "colours", "colour segments"),
)


def check_count(files: int) -> None:
    if files > MAX_IMAGES:
        raise TooLarge(
            "too_many_files",
            f"The zip holds {files:,} files; the limit for classic is {MAX_IMAGES:,}. Use features=auto.",
        )


def describe(image: Image.Image) -> Arrays:
    """For each kind of region, its places and its descriptors, a row for each region."""
    size = np.maximum(np.array(image.size) * _SIDE // max(image.size), _SHORTEST_SIDE)
    rgb = np.asarray(image.resize(size.tolist(), Image.Resampling.BICUBIC))
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)

    places, descriptors = {}, {}
    places["patches"], patches = points.patches(grey)
    for suffix, pixels in (("", patches), (" filtered", moments.homomorphic(patches))):
        descriptors["grey" + suffix] = moments.grey_values(pixels)
        descriptors["moments" + suffix] = moments.basic_moments(pixels)
        descriptors["invariants" + suffix] = moments.moment_invariants(pixels)
    places["blobs"], descriptors["sift"] = points.sift(grey)
    places["segments"], descriptors["statistics"] = segments.grey_segments(grey)
    places["colour segments"], descriptors["colours"] = segments.colour_segments(rgb)

    scale = np.append(np.array(image.size) / size / max(image.size), 1 / _SIDE) * EXTENT
    arrays: Arrays = {
        name: (found * scale).round().clip(0, EXTENT).astype(np.int8) for name, found in places.items()
    }
    return {
        **arrays,
        **{name: found.clip(-6e4, 6e4).astype(np.float16) for name, found in descriptors.items()},
    }
