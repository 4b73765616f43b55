"""The files of a zip or a tar. They are read in memory: no path in an archive reaches the file system."""

import bz2
import gzip
import lzma
import re
import tarfile
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.decoding import DOS, decode

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 20 * 10**9
DAMAGE = (BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError, ValueError)
"""What the libraries raise for a damaged archive."""
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_MAX_NAME = 1_000
_ENCRYPTED, _UTF8 = 0x1, 0x800
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r", "@eadir"}
_PACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}


@dataclass(frozen=True)
class Entry:
    name: str
    size: int
    read: Callable[[], bytes]
    """May raise one of `DAMAGE`."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def unpacking(file: IO[bytes]) -> IO[bytes]:
    """What gzip, bzip2 or xz holds. Any other file is given back."""
    start = _start(file)
    return next((packer(file) for magic, packer in _PACKERS.items() if re.match(magic, start)), file)


def is_archive(file: IO[bytes]) -> bool:
    return _start(file).startswith(ZIP) or _start(unpacking(file))[257:263] in (b"ustar\0", b"ustar ")


def list_archive(file: IO[bytes], encoding: str | None) -> list[Entry]:
    """The archive's files in its own order, without what operating systems leave in folders."""
    try:
        listed = _zip if _start(file).startswith(ZIP) else _tar
        return _named(list(_within_limits(listed(file))), encoding)
    except (*DAMAGE, NotImplementedError) as error:
        raise InvalidInput("bad_archive", f"The archive is damaged ({error}). Pack it again.") from error


_Member = tuple[str | bytes, int, Callable[[], bytes]]
"""An entry, whose name is bytes if the archive does not say how to read it."""


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(512)
    file.seek(0)
    return start


def _zip(file: IO[bytes]) -> Iterator[_Member]:
    archive = ZipFile(file)

    def read(info: ZipInfo) -> bytes:
        with archive.open(info) as member:
            # Naming the size stops a stream that unpacks to more than it declared.
            return member.read(info.file_size)

    for info in archive.infolist():
        if info.flag_bits & _ENCRYPTED:
            raise _bad_entry(info.filename, "under a password. Zip the folder again without one")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            # Python cannot bound what the other methods unpack to.
            raise _bad_entry(info.filename, "in a compression other than Deflate. Zip it again with Deflate")
        yield _zip_name(info), info.file_size, partial(read, info)


def _zip_name(info: ZipInfo) -> str | bytes:
    if info.flag_bits & _UTF8:
        return info.orig_filename
    raw = info.orig_filename.encode("cp437")
    # WinRAR adds the name in UTF-8 as an extra field, which zipfile reads only from Python 3.12 on.
    checksum = re.escape(zlib.crc32(raw).to_bytes(4, "little"))
    if field := re.search(rb"(?s)up(..)\x01" + checksum, info.extra):
        return info.extra[field.end() : field.end(1) + int.from_bytes(field[1], "little")].decode()
    return raw


class _SmallHeader(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile reads a long name or an extended header whole, whatever its size."""
        if not self.isreg() and self.size > 2**16:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar(file: IO[bytes]) -> Iterator[_Member]:
    archive = tarfile.TarFile(fileobj=unpacking(file), tarinfo=_SmallHeader, encoding="utf-8")

    def read(info: tarfile.TarInfo) -> bytes:
        return member.read() if (member := archive.extractfile(info)) else b""

    for info in archive:
        # Links are passed over like folders.
        name = info.name.encode(errors="surrogateescape") + (b"" if info.isreg() else b"/")
        yield name, info.size, partial(read, info)


def _within_limits(members: Iterable[_Member]) -> Iterator[_Member]:
    """A tar is unpacked as it is listed, so the count is kept on the way."""
    total = 0
    for count, member in enumerate(members, 1):
        total += member[1]
        # Folders and litter can outnumber the files.
        _check_count(count // 3)
        if total > MAX_UNPACKED_BYTES:
            detail = f"The archive unpacks to too many bytes; the limit is {MAX_UNPACKED_BYTES:,}."
            raise TooLarge("archive_too_large", f"{detail} Shrink its files.")
        yield member


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise TooLarge("too_many_files", f"The archive holds too many files; the limit is {MAX_FILES:,}.")


def _named(members: list[_Member], encoding: str | None) -> list[Entry]:
    raw = [name for name, _, _ in members if isinstance(name, bytes)]
    if any(b"\n" in name for name in raw):
        raise InvalidInput("bad_archive", "The archive holds a path with a line break. Rename it.")
    # Together, the names show their encoding better than each alone.
    decoded = iter(decode(b"\n".join(raw), encoding, "the archive's file names", DOS).utf8.split(b"\n"))
    entries: dict[str, Entry] = {}
    for written, size, read in members:
        name = written if isinstance(written, str) else next(decoded).decode()
        # macOS splits accents from their letters, which typed names would not match.
        name = unicodedata.normalize("NFC", name.replace("\\", "/"))
        if name.endswith("/") or any(map(_is_litter, name.split("/"))):
            continue
        name = name.removeprefix("./")
        if name in entries:
            raise _bad_entry(name, "twice. Rename one of them")
        if not 0 < len(name) <= _MAX_NAME or min(name) < " ":
            raise _bad_entry(name, f"with control characters or over {_MAX_NAME:,} characters. Rename it")
        entries[name] = Entry(name, size, read)
    _check_count(len(entries))
    return list(entries.values())


def _is_litter(part: str) -> bool:
    return part.lower() in _LITTER or (part.startswith(".") and part not in (".", ".."))


def _bad_entry(name: str, problem: str) -> InvalidInput:
    return InvalidInput("bad_archive", f"The archive holds {name[:200]!r} {problem}.")
