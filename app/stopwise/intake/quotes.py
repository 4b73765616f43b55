"""Quotes in delimited text that do not follow the rule of doubling."""

import re


def are_regular(data: bytes, mark: str) -> bool:
    """Every quote opens a cell, closes it, or is doubled inside it."""
    if b'"' not in data:
        return True
    edge = re.escape(mark) + r"\r\n"
    pattern = rf'(?:[^"]*+(?<![^{edge}])(?:"[^"]*+")++(?![^{edge}]))*+[^"]*+'
    return re.fullmatch(pattern.encode(), data) is not None


def are_doubled(data: bytes, mark: str) -> bool:
    """Some cell is in quotes, and doubles those round a word inside it."""
    edge = re.escape(mark) + r"\r\n"
    inside = rf'[^"{edge}]'
    pattern = rf'(?<![^{edge}])"(?:{inside}*+""{inside}++"")++{inside}*+"(?![^{edge}])'
    return re.search(pattern.encode(), data) is not None


def without_backslashes(data: bytes, mark: str) -> bytes | None:
    """The text with regular quotes, if it writes a quote inside a cell as \\"."""
    if b'\\"' not in data:
        return None
    doubled = re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else b"\\", data)
    return doubled if are_regular(doubled, mark) else None


def mended(data: bytes, mark: str) -> bytes:
    """The text with regular quotes. Only a cell that is quoted rightly can span lines."""
    mark = re.escape(mark)
    inside, gap = rf"[^{mark}\r\n]", "" if mark == re.escape(" ") else " *+"
    cell = (
        rf'(?<!{inside})(?:{gap}(?P<right>"(?:[^"]++|"")*+"){gap}(?!{inside})'
        # In prose, a space follows the comma after a quotation.
        rf'|{gap}"(?P<undoubled>(?:(?!{mark}")[^\r\n])*?)"(?={mark}(?! )|\r|\n|\Z)'
        rf'|(?P<bare>[^"{mark}\r\n]*+"{inside}*+))'
    )

    def regular(found: re.Match[bytes]) -> bytes:
        if found["right"]:
            return found["right"]
        text = found["bare"] or found["undoubled"].replace(b'\\"', b'"')
        return b'"' + text.replace(b'"', b'""') + b'"'

    return re.sub(cell.encode(), regular, data)
