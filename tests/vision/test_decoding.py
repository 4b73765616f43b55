import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.images import SIDE, decode, to_jpeg
from tests.vision.pictures import saved

pillow_heif.register_heif_opener()
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"]


def quarters():
    colours = np.array([[(220, 40, 40), (40, 200, 60)], [(30, 50, 210), (230, 220, 90)]], np.uint8)
    return Image.fromarray(colours.repeat(32, axis=0).repeat(48, axis=1))


def assert_looks_like(data, expected):
    image = decode(data)
    assert (image.mode, image.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"))).mean() < 5


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_pixels(format):
    assert_looks_like(saved(quarters(), format), quarters())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "turn"), [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (6, "ROTATE_90")]
)
def test_exif_rotation_is_applied_once(format, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert_looks_like(
        saved(quarters().transpose(Image.Transpose[turn]), format, exif=exif.tobytes()), quarters()
    )


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("L", "JPEG"),
        ("LA", "PNG"),
        ("RGBA", "WEBP"),
        ("P", "PNG"),
        ("1", "TIFF"),
    ],
)
def test_colour_modes(mode, format):
    image = quarters().convert(mode)
    assert_looks_like(saved(image, format), image)


@pytest.mark.parametrize(
    ("white", "dtype", "format"),
    [
        (65535, "<u2", "PNG"),
        (65535, ">u2", "TIFF"),
        (4095, "<u2", "PNG"),
        (1023, "<i4", "TIFF"),
        (1, "f4", "TIFF"),
    ],
)
def test_deep_grey_is_neither_clipped_nor_dark(white, dtype, format):
    grey = quarters().convert("L")
    assert_looks_like(saved(Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype)), format), grey)


@pytest.mark.parametrize(("ink", "backdrop"), [("black", "white"), ("white", "black")])
def test_a_drawing_on_transparency_stays_visible(ink, backdrop):
    drawing, expected = Image.new("RGBA", (40, 40), ink), Image.new("RGB", (40, 40), backdrop)
    drawing.putalpha(0)
    for image in (drawing, expected):
        image.paste(ink, (10, 10, 30, 30))
    assert_looks_like(saved(drawing), expected)


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    assert_looks_like(saved(quarters(), icc_profile=swapped), Image.merge("RGB", quarters().split()[::-1]))
    assert_looks_like(saved(quarters(), icc_profile=b"nonsense"), quarters())


def test_the_picture_is_small_and_carries_no_metadata():
    exif = Image.Exif()
    exif[0x013B] = "a private name"
    picture = to_jpeg(
        decode(saved(quarters().resize((3000, 2000)), "JPEG", exif=exif, comment="private too"))
    )
    assert Image.open(io.BytesIO(picture)).size == (SIDE, 427)
    assert b"private" not in picture


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    small = saved(quarters())
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(TooLarge, match="120,000,000 pixels"):
        decode(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a JPEG"),
        (saved(quarters(), "JPEG")[:-60], "damaged"),
    ],
    ids=["empty", "postscript", "cut"],
)
def test_a_broken_file_names_the_cause(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        decode(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_changed_byte_gives_an_image_or_a_clear_error(format):
    whole = saved(quarters(), format)

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.integers(0, min(len(whole) - 1, 400)), st.binary(min_size=1, max_size=1))
    def check(at, byte):
        try:
            assert decode(whole[:at] + byte + whole[at + 1 :]).mode == "RGB"
        except InvalidInput as error:
            assert error.detail.startswith("it ")

    check()
