"""An upload to items and features, and a later file to the same features."""

from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features
from stopwise.features.dataset import Context, Encoder, Prepared
from stopwise.features.tables import encode_table, prepare_table
from stopwise.intake.image_sets import holds_images


def prepare(path: Path, filename: str, options: ReadOptions, context: Context | None = None) -> Prepared:
    """The content decides the format. `filename` is only a hint."""
    if holds_images(path, options):
        from stopwise.features.vision.images import prepare_images

        return prepare_images(path, options, context or Context())
    return prepare_table(path, filename, options, context or Context())


def encode(
    path: Path, filename: str, encoder: Encoder, context: Context | None = None
) -> tuple[list[str], Features]:
    """The ids and features of a file's items, in the file's order."""
    if encoder.recipe["kind"] == "image":
        from stopwise.features.vision.images import encode_images

        return encode_images(path, filename, encoder, context or Context())
    return encode_table(path, filename, encoder, context or Context())
