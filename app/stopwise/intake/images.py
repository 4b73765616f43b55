"""An image file as people save it, to upright 8-bit sRGB pixels."""

import io
from contextlib import suppress
from functools import cache

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.archives import DAMAGE, Entry

MAX_FILE_BYTES = 200 * 10**6
MAX_PIXELS = 120_000_000
SIDE = 640
"""Larger images are shrunk to this many pixels on their longer side."""

# Pillow knows more formats, some of which start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
_TOO_MANY_PIXELS = f"it has more than {MAX_PIXELS:,} pixels"


def read_file(entry: Entry) -> bytes:
    """An error's detail continues 'The image cannot be used, as'."""
    if entry.size > MAX_FILE_BYTES:
        raise TooLarge("image_too_large", f"it is larger than {MAX_FILE_BYTES:,} bytes")
    try:
        return entry.read()
    except (*DAMAGE, RuntimeError) as error:
        raise InvalidInput("broken_image", f"its part of the archive is damaged ({error})") from error


def decode(data: bytes) -> Image.Image:
    """An RGB image without metadata. An error's detail continues 'The image cannot be used, as'."""
    _set_up_pillow()
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _normalise(image)
    except Image.DecompressionBombError as error:
        raise TooLarge("too_many_pixels", _TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        reason = "it is not a JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF or HEIC image" if data else "it is empty"
        raise InvalidInput("broken_image", reason) from error
    except MemoryError:
        raise
    except Exception as error:  # Each decoder fails in its own way.
        raise InvalidInput("broken_image", f"it is damaged ({str(error).strip()})") from error


def to_jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


@cache
def _set_up_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def _normalise(image: Image.Image) -> Image.Image:
    scale = min(1, SIDE / max(image.size))
    # A JPEG decodes several times faster at a fraction of its size.
    image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode[0] in "IF":
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    image.thumbnail((SIDE, SIDE), reducing_gap=None)
    if image.mode == "RGBA":
        image = _flatten(image)
    if profile:
        # Like a browser, show the image even if its colour profile is unusable.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    image.info.clear()
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Cameras put 10 to 14 bits into 16, so white is the top of the least depth that holds the data."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    values -= min(0, values.min())
    top = float(values.max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if top < 2**bits), top)
    values *= 255 / max(white, top)
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """On white, unless all that is drawn is itself white and would vanish."""
    on_white, on_black = (Image.new("RGB", image.size, colour) for colour in ("white", "black"))
    for backdrop in (on_white, on_black):
        backdrop.paste(image, mask=image)
    return on_black if np.asarray(on_white).min() > 240 else on_white
