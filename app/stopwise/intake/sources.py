"""Whatever a Python caller holds, as a file that an upload or a saved model can read.

Tables and arrays are known by their methods, so that no library is imported for a caller who has none.
"""

import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from stopwise.errors import InvalidInput


@contextmanager
def as_file(data: Any) -> Iterator[Path]:
    """The same data always gives the same bytes, so that uploading it twice is no conflict."""
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    if path and not os.access(path, os.R_OK):
        detail = f"There is no readable file {str(data)[:200]!r}. Texts themselves go in a list."
        raise InvalidInput("no_such_file", detail)
    if path and path.is_file():
        yield path
        return
    if path and not path.is_dir():
        raise InvalidInput("no_such_file", f"{path} is a pipe or a device. Save its content in a file first.")
    with TemporaryDirectory() as scratch:
        yield _zip(path, Path(scratch, "folder.zip")) if path else _write(data, Path(scratch))


def _zip(folder: Path, path: Path) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder)
            if file.is_file() and not any(part.startswith(".") for part in name.parts):
                archive.writestr(zipfile.ZipInfo(name.as_posix()), file.read_bytes())
    return path


def _write(data: Any, folder: Path) -> Path:
    if hasattr(data, "to_frame"):
        data = data.to_frame(data.name or "text")
    if hasattr(data, "notna"):
        data = _from_pandas(data)
    if hasattr(data, "write_parquet"):
        data.write_parquet(path := folder / "items.parquet")
    elif not hasattr(data, "columns") and getattr(data, "ndim", 0) > 1:
        import numpy as np

        np.save(path := folder / "items.npy", _numbers(data), allow_pickle=False)
    else:
        # JSON keeps numbers and texts apart, so nothing about the file has to be guessed.
        (path := folder / "items.json").write_bytes(msgspec.json.encode(_records(data), enc_hook=plain))
    return path


def _numbers(array: Any) -> Any:
    if hasattr(array, "toarray"):
        array = array.toarray()
    if array.ndim != 2 or getattr(array.dtype, "kind", "f") not in "fiub":
        detail = (
            f"An array needs a row of numbers for each item, not shape {array.shape} and type {array.dtype}."
        )
        raise InvalidInput("bad_data", detail)
    return array


def _from_pandas(data: Any) -> Any:
    """Polars' own conversion needs PyArrow, and refuses a column of mixed types."""
    import numpy as np
    import polars as pl

    from stopwise.intake.table import as_series

    frame = data.reset_index() if any(data.index.names) else data
    names = list(map(str, frame.columns))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidInput("bad_data", f"Two columns are named {repeated[0]!r}.")

    def converted(column: Any) -> pl.Series:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
            return pl.Series(column.to_numpy())
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
            return pl.Series(column.to_numpy().astype("datetime64[us]"))
        cells = column.astype(object).where(column.notna(), None)
        return as_series([cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells])

    return pl.DataFrame(
        {name: converted(column) for name, (_, column) in zip(names, frame.items(), strict=True)}
    )


def _records(data: Any) -> list[Any]:
    if isinstance(data, Iterable) and not isinstance(data, Mapping | bytes):
        rows = [{"text": str(row)} if isinstance(row, str) else row for row in data]
        if all(isinstance(row, Mapping) for row in rows):
            return rows
    raise InvalidInput(
        "bad_data",
        "Give a path, a DataFrame, a 2-D NumPy array, or a list of texts or of dictionaries, "
        f"not this {type(data).__name__}.",
    )


def plain(value: Any) -> Any:
    """For JSON, a NumPy value or a date as a built-in one."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
