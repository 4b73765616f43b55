"""The files of a zip of images. They are read in memory: no path in an archive reaches the file system."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bs4 import UnicodeDammit

from stopwise.errors import InvalidInput, TooLarge

MAX_FILES = 200_000
MAX_FILE_BYTES = 200 * 10**6
MAX_UNPACKED_BYTES = 20 * 10**9
_MAX_NAME = 1_000
_ENCRYPTED, _UTF8 = 0x1, 0x800
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r", "@eadir"}
_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".avif",
    ".heic",
    ".heif",
}


@dataclass(frozen=True)
class Entry:
    name: str
    read: Callable[[], bytes]
    """May raise InvalidInput, with a detail that continues 'The image cannot be used, as'."""

    @property
    def named_as_image(self) -> bool:
        return PurePosixPath(self.name).suffix.lower() in _SUFFIXES


def open_images(path: Path, filename: str) -> AbstractContextManager[list[Entry]]:
    """A zip, or one image on its own."""

    def read() -> bytes:
        _check_size(path.stat().st_size)
        return path.read_bytes()

    with path.open("rb") as file:
        return open_archive(path) if file.read(2) == b"PK" else nullcontext([Entry(filename, read)])


@contextmanager
def open_archive(path: Path) -> Iterator[list[Entry]]:
    """The archive's files in its own order, without what operating systems leave in folders."""
    try:
        archive = ZipFile(path)
    except (BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InvalidInput("bad_archive", f"The zip is damaged ({error}). Zip the folder again.") from error
    with archive:
        files: dict[str, ZipInfo] = {}
        for info in archive.infolist():
            name = _name(info)
            if name.endswith("/") or any(map(_is_litter, name.split("/"))):
                continue
            _check_entry(name, info, repeated=name in files)
            files[name] = info
        _check_totals(list(files.values()))
        yield [Entry(name, partial(_read, archive, info)) for name, info in files.items()]


def _name(info: ZipInfo) -> str:
    # zipfile reads every unmarked name as Windows writes it, but macOS writes UTF-8.
    raw = info.filename.encode("utf-8" if info.flag_bits & _UTF8 else "cp437")
    name = UnicodeDammit(raw, ["utf-8", "cp437"]).unicode_markup or ""
    # macOS also splits accents from their letters, which typed names would not match.
    return unicodedata.normalize("NFC", name.replace("\\", "/")).removeprefix("./")


def _is_litter(part: str) -> bool:
    return part.lower() in _LITTER or (part.startswith(".") and part not in (".", ".."))


def _check_entry(name: str, info: ZipInfo, repeated: bool) -> None:
    if repeated:
        problem = "twice. Rename one of them"
    elif not 0 < len(name) <= _MAX_NAME or min(name) < " ":
        problem = f"under a path with control characters or over {_MAX_NAME:,} characters. Rename it"
    elif info.flag_bits & _ENCRYPTED:
        problem = "under a password. Zip the folder again without one"
    elif info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        # Python cannot bound what the other methods unpack to.
        problem = "in a compression other than Deflate. Zip the folder again with Deflate or none"
    else:
        return
    raise InvalidInput("bad_archive", f"The zip holds {name[:200]!r} {problem}.")


def _check_totals(files: list[ZipInfo]) -> None:
    if len(files) > MAX_FILES:
        raise TooLarge("too_many_files", f"The zip holds {len(files):,} files; the limit is {MAX_FILES:,}.")
    if (size := sum(info.file_size for info in files)) > MAX_UNPACKED_BYTES:
        raise TooLarge(
            "archive_too_large",
            f"The zip unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}. Shrink the images.",
        )


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge("image_too_large", f"it is larger than {MAX_FILE_BYTES:,} bytes")


def _read(archive: ZipFile, info: ZipInfo) -> bytes:
    _check_size(info.file_size)
    try:
        with archive.open(info) as file:
            # Naming the size stops a stream that unpacks to more than it declared.
            return file.read(info.file_size)
    except Exception as error:  # zipfile, zlib and the system each raise their own.
        raise InvalidInput("broken_image", f"its part of the zip is damaged ({error})") from error
