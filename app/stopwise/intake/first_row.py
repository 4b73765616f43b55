"""Whether a table's first row names its columns or is one of its items."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from stopwise.intake.numbers import GAPS

Row = list[str]
Verdict = Literal["names", "data", "either", "unknown"]
"""With `either` there are signs of both, and with `unknown` of neither."""

FIGURES = re.compile(r"[-+(\u2212]?[$€£]?[.,]?\d[\d.,:/ '\xa0\u202f\uff0e-]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_USUAL_NAME = re.compile(
    r"(?i)(\w+[ _.-]){0,2}(text|message|review|comment|body|content|sentence|tweet|question|answer|utterance"
    r"|title|headline|abstract|description|feedback|response|label|class|category|target|sentiment|intent"
    r"|topic|tag|type|name|id|date|file|filename|path|image|url)s?[ _]?\d?"
)


def is_word(cell: str) -> bool:
    return cell.lower() not in GAPS and not FIGURES.fullmatch(cell)


def word_count(cell: str) -> float:
    return len(cell.split()) + len(UNSPACED.findall(cell)) / 2


def mostly_figures(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if cell.lower() not in GAPS][:12]
    return 2 * sum(bool(FIGURES.fullmatch(cell)) for cell in values) > len(values)


def repeats(cells: Sequence[str]) -> bool:
    return 0 < 2 * len(set(cells)) <= len(cells)


def is_typed(cells: Sequence[str]) -> bool:
    """Figures or categories, among which a cell from elsewhere would stand out."""
    return repeats(cells) or mostly_figures([cell.strip() for cell in cells])


def judge(row: Row, below: list[Row]) -> Verdict:
    # A hundred columns tell as much as thousands, but the last is often the only one with words.
    places = [at for at in range(len(row)) if at < 100 or at == len(row) - 1]
    others = [other for other in below if len(other) >= len(row) and (other != row or len(row) == 1)]
    signs = {at: _sign(row[at].strip(), [other[at].strip() for other in others]) for at in places}
    count = Counter(signs.values())
    figures = [row[at].strip() for at in places if FIGURES.fullmatch(row[at].strip())]
    fits, misfits = count["fits"] + count["sentence"], count["far"] + count["new"]
    if _count_up(figures):
        return "names"
    if count["word"]:
        return "either" if fits > 2 * count["word"] else "names"
    if count["name"]:
        return "either" if fits > 3 * count["name"] else "names"
    if 4 * fits < sum(bool(row[at].strip()) for at in places):
        fits = 0  # One name among many may be a value by chance.
    if fits > misfits and len(others) > 1:
        return "data"
    if figures and others:
        return "either"
    return "either" if (fits or count["phrase"]) and misfits <= max(2 * fits, 1) else "unknown"


def _sign(cell: str, column: list[str]) -> str | None:
    """How a cell of the first row stands to the cells below it."""
    values = [value for value in column if value.lower() not in GAPS]
    if cell.lower() in GAPS:
        return None
    # A second header may repeat a name.
    if cell in values[len(values) > 2 :]:
        return "fits"
    if mostly_figures(values[len(values) // 2 :]):
        return "word" if is_word(cell) else "fits" if _is_near(cell, values) else "far"
    if _USUAL_NAME.fullmatch(cell):
        return "name"
    if re.search(r"\d", cell) and 2 * list(map(_shape, values)).count(_shape(cell)) > len(values):
        return "fits"
    if repeats(values):
        return "new"
    # Surveys name their columns by their questions.
    asks = cell.endswith(("?", ":")) and 4 * sum(value.endswith("?") for value in values) <= len(values)
    if asks or word_count(cell) < 3 or sum(map(word_count, values)) < 2 * len(values):
        return None
    return "sentence" if word_count(cell) >= 6 else "phrase"


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_near(cell: str, values: list[str]) -> bool:
    """Years and wavelengths can be names, but then lie far from the values under them."""
    numbers = [float(text) for text in [cell, *values] if re.fullmatch(r"-?\d*\.?\d+([eE][-+]?\d+)?", text)]
    if len(numbers) <= len(values) / 2 + 1:
        return True
    low, high = min(numbers[1:]), max(numbers[1:])
    return low - 2 * (high - low) <= numbers[0] <= high + 2 * (high - low)


def _count_up(figures: list[str]) -> bool:
    """Columns are often named 0, 1, 2 or 2019, 2020, 2021."""
    if not all(re.fullmatch(r"[0-9]{1,9}", figure) for figure in figures):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(figures)}
    return steps == {1} and (len(figures) > 2 or figures[0] == "0")
