"""The stated limits on a table."""

from stopwise.errors import TooLarge

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_NAME_LENGTH = 1_000
MAX_BYTES = 2 * 2**30
FREE_BYTES = 2**28
MAX_GROWTH = 500
"""Past `FREE_BYTES`, a file may unpack to this many times its size."""


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge("too_many_columns", f"The table has more than {MAX_COLUMNS:,} columns, the limit.")
    if rows > most_rows(columns):
        raise TooLarge(
            "too_many_rows",
            f"The table has more than {most_rows(columns):,} rows of {columns:,} columns. "
            f"The limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; upload a random sample.",
        )


def room(upload_size: int) -> int:
    """The bytes that an upload may unpack to, so that a small file cannot fill memory."""
    return max(FREE_BYTES, MAX_GROWTH * upload_size)


def check_bytes(size: int, room: int | None = None) -> None:
    if size > MAX_BYTES:
        raise TooLarge("file_too_large", f"Unpacked, the table is over {MAX_BYTES:,} bytes, the limit.")
    if room and size > room:
        detail = f"The file unpacks to over {MAX_GROWTH} times its size, the limit. Upload it as plain CSV."
        raise TooLarge("file_too_large", detail)


def long_cell(place: str) -> TooLarge:
    return TooLarge("cell_too_long", f"A cell in {place} is over {MAX_CELL_LENGTH:,} characters, the limit.")
