"""Images and zips that the tests make for themselves."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageDraw

from stopwise.contract.datasets import ReadOptions
from stopwise.features.reading import prepare


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def scene(kind, seed, size=(160, 48)):
    """A few discs or squares on a dark ground, in random places and colours."""
    random = np.random.default_rng([seed, len(kind)])
    image = Image.new("RGB", size, tuple(random.integers(0, 60, 3).tolist()))
    draw = getattr(ImageDraw.Draw(image), {"discs": "ellipse", "squares": "rectangle"}[kind])
    for left in range(4, size[0] - 36, 38):
        x, y, side = left + random.integers(6), random.integers(4, size[1] - 30), random.integers(16, 28)
        draw((x, y, x + side, y + side), tuple(random.integers(140, 256, 3).tolist()))
    return image


def scenes(seeds):
    return {f"{kind}/{seed}.png": saved(scene(kind, seed)) for kind in ("discs", "squares") for seed in seeds}


def zipped(folder, files, compression=zipfile.ZIP_DEFLATED):
    path = folder / "images.zip"
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def prepared(path, context=None, **options):
    return prepare(path, path.name, ReadOptions(**{"features": "classic"} | options), context)


def ids(result):
    return [result.items.id(position) for position in range(len(result.items))]
