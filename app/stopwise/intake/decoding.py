"""Bytes to text."""

import codecs
import re
from dataclasses import dataclass
from itertools import islice

import chardet

from stopwise.errors import InvalidInput

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ASIAN = ["gb18030", "big5hkscs", "cp932", "cp949", "cp874"]
WINDOWS = ["cp1252", "cp1250", *(f"cp{page}" for page in (1251, *range(1253, 1258))), "koi8-r", "euc-jp"]
DOS = ["cp437", "cp866"]
_SURE = 0.2
"""chardet's own threshold. It is never that sure of a few accents among plain letters."""
_LATIN, _NO_SIGN = {"cp1250", "cp1254", "cp1257"}, 0.03
"""A few accented names show no language, and chardet then picks any of these."""
_NAMES = {f"cp{page}": f"windows-{page}" for page in range(1250, 1259)}


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    notes: list[str]


def decode(data: bytes, asked: str | None, what: str = "the file", family: list[str] = WINDOWS) -> Decoded:
    """Unicode is known by its bytes, whatever was `asked`. The first of `family` is the usual other one."""
    if data.isascii() and b"\0" not in data[:4096]:
        return Decoded(data, "utf-8", [])
    sample = _telling(data)
    guess = chardet.detect(
        sample,
        max_bytes=len(sample),
        include_encodings=_UNICODE if asked else _UNICODE + _ASIAN + family,
        no_match_encoding=None,
        compat_names=False,
    )
    codec = codecs.lookup(guess["encoding"] or asked or "utf-8").name
    if not asked and codec in _LATIN and guess["confidence"] < _NO_SIGN:
        codec = family[0]
    name = _NAMES.get(codec, codec.removesuffix("-sig"))
    guessed = not asked and not codec.startswith("utf")
    if guessed or codec == family[0]:
        _check_not_utf8(data, what)
    if guessed and guess["confidence"] < _SURE and codec != family[0]:
        raise InvalidInput(
            "unknown_encoding",
            f"The encoding of {what} is not UTF-8, and too little text shows which it is. Set encoding to "
            "that of the language, such as windows-1252 (Western), windows-1250 (Central European), "
            "windows-1251 or cp866 (Cyrillic), gbk (Chinese), cp932 (Japanese) or cp949 (Korean).",
        )
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        if not asked or codecs.lookup(asked).name != "utf-8":
            raise _stray_bytes(data, error, what, name) from error
        note = f"Bytes that are not UTF-8 were read as \ufffd, first in line {_line(data, error)} of {what}."
        return Decoded(data.decode("utf-8-sig", "replace").encode(), name, [note])
    note = f"Read {what} as {name}. If letters look wrong, set encoding."
    return Decoded(data if codec == "utf-8" else text.encode(), name, [note] if guessed else [])


def _telling(data: bytes) -> bytes:
    """Lines of plain letters would drown the others. UTF-16, known by its zeros, has no such lines."""
    if b"\0" in data[:4096] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data[:200_000]
    lines = re.finditer(rb"(?m)^[\x00-\x09\x0b-\x7f]*+[^\n]+", data)
    return b"\n".join(line[0] for line in islice(lines, 2_000))


def _check_not_utf8(data: bytes, what: str) -> None:
    """One stray byte would make all the rest pass for another encoding."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        text = data.decode(errors="replace")
        if 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
            raise _stray_bytes(data, error, what, "utf-8") from error


def _stray_bytes(data: bytes, error: UnicodeDecodeError, what: str, name: str) -> InvalidInput:
    detail = f"Line {_line(data, error)} of {what} has bytes that are not {name}. Correct it, or "
    mend = "set encoding=utf-8 to read such bytes as \ufffd, or " if name == "utf-8" else ""
    return InvalidInput("unknown_encoding", f"{detail}{mend}set encoding to the right one.")


def _line(data: bytes, error: UnicodeDecodeError) -> int:
    return data.count(b"\n", 0, error.start) + 1
