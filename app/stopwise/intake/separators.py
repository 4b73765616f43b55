"""Finds what separates the cells of a text file, if anything does."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from stopwise.contract.datasets import Separator
from stopwise.intake import limits
from stopwise.intake.first_row import Row, is_typed, judge, repeats, word_count
from stopwise.intake.table import fold

# In order of preference: commas also occur inside numbers. No text file holds the last.
MARKS: dict[Separator, str] = {
    "tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " ", "none": "\x1f",
}  # fmt: skip
_GUESSED: list[Separator] = ["tab", "semicolon", "comma", "pipe"]


def split(data: bytes, mark: str, quoted: bool = True) -> Iterator[Row]:
    """The rows of UTF-8 text."""
    csv.field_size_limit(limits.MAX_CELL_LENGTH)
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace", newline="")
    quoting, spaced = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, mark == " "
    count = 0
    try:
        for row in csv.reader(lines, delimiter=mark, quoting=quoting, skipinitialspace=spaced):  # type: ignore[arg-type]
            count += 1
            yield row[:-1] if spaced and row[-1:] == [""] else row
    except csv.Error as error:
        raise limits.long_cell(f"row {count + 1}") from error


def guess_separator(data: bytes, known: Collection[str]) -> Separator:
    """The one that cuts the most rows into the same number of cells."""
    start = re.sub(rb'(?<=[,;|\t]) +"', b'"', data[:500_000])
    start = start if len(data) <= 500_000 else start.rpartition(b"\n")[0] or start
    heads = {name: _head(start, MARKS[name]) for name in _GUESSED if MARKS[name].encode() in start}
    best = max(heads, key=lambda name: _agreement(heads[name]), default=None)
    if best and not _agreement(heads[best])[0]:
        best = None
    # Columns that are lined up with spaces may have tabs among them.
    lined_up = best == "tab" and (b"  " in start[:2_000] or len(set(map(len, heads[best]))) > 1)
    one_name = fold(start.partition(b"\n")[0].decode(errors="ignore")) in map(fold, known)
    if (best is None or lined_up) and not one_name and _are_spaced(start, heads[best] if best else []):
        return "space"
    return "none" if best is None or (best != "tab" and _are_prose(heads[best], known)) else best


def starts_with_classes(data: bytes) -> bool:
    """Whether each line is a class, as a number or like LOC:city, then a space and a text."""
    lines = [line for line in data[:500_000].splitlines()[:-1] if line]
    found = [re.match(rb"([-+]?\d{1,3}|[A-Z]+:\w+) ", line) for line in lines]
    return len(lines) > 5 and all(found) and repeats([match[1].decode() for match in found if match])


def _head(start: bytes, mark: str) -> list[Row]:
    return [row for row in islice(split(start, mark), 40) if row]


def _agreement(rows: list[Row]) -> tuple[int, bool]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    if not count or (2 * count < len(rows) and len(rows[0]) == 1):
        return 0, False
    return count, len(rows[0]) == width


def _are_spaced(start: bytes, by_tabs: list[Row]) -> bool:
    """All rows but the header have the same number of words, and half of those hold figures."""
    head = [row for row in _head(start.replace(b"\t", b" "), " ") if row and not row[0].startswith("#")]
    if len(head) < 3 or len(widths := set(map(len, head[1:]))) > 1 or len(head[1]) < 2:
        return False
    if len(head[0]) not in (len(head[1]), len(head[1]) - 1) or set(map(len, by_tabs)) == widths:
        return False
    columns = list(zip(*head[1:], strict=True))
    figures = [all(re.search(r"\d|^(\?|NA)$", cell) for cell in cells) for cells in columns]
    # An amount with its unit, or a date with its time, is one cell.
    if len(head[0]) == 1 or figures == [True, False] or (len(figures) == 2 and ":" in head[1][1]):
        return False
    return 2 * sum(figures) >= len(columns)


def _are_prose(rows: list[Row], known: Collection[str]) -> bool:
    """Whether the marks are the punctuation of one text a line."""
    cut = [row for row in rows if len(row) > 1]
    names = set(map(fold, known))
    if any(fold(cell) in names for row in cut[:20] for cell in row):
        return False
    count, cells = _agreement(rows)[0], [cell for row in cut for cell in row[1:100]]
    spaced = sum(cell.startswith(" ") for cell in cells) >= 0.7 * len(cells)
    if not spaced and count >= 0.7 * len(rows):
        return False
    if sum(word_count(cell) for row in rows for cell in row) <= 1.5 * sum(map(len, rows)):
        return False
    if len(cut) >= 0.8 * len(rows) and any(is_typed([row[end] for row in cut]) for end in (0, -1)):
        return False
    return max(map(word_count, cut[0])) > 3 or judge(cut[0], cut[1:]) != "names"
