"""What annotators see of a data set, packed into arrays so that one item is read without loading the rest."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Arrays, Indices


@dataclass(frozen=True)
class Packed:
    """A list of byte strings, end to end."""

    data: NDArray[np.uint8]
    offsets: Indices
    """Where each starts, then where the last ends."""

    @classmethod
    def of(cls, parts: Iterable[bytes]) -> "Packed":
        parts = list(parts)
        return cls(np.frombuffer(b"".join(parts), np.uint8), np.cumsum([0, *map(len, parts)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, position: int) -> bytes:
        return self.data[self.offsets[position] : self.offsets[position + 1]].tobytes()


@dataclass(frozen=True)
class Items:
    ids: Packed
    """UTF-8."""
    id_order: Indices
    """Positions, sorted by the bytes of their ids."""
    twins: Indices
    """For each item, the position of the first identical item."""
    contents: Packed
    """A JSON object for each item: its cells by column name, in the file's order."""
    pictures: Packed
    """A JPEG to show for each item of an image data set; otherwise an empty list."""

    def __len__(self) -> int:
        return len(self.ids)

    def id(self, position: int) -> str:
        return self.ids[position].decode()

    def find(self, item_id: str) -> int | None:
        rank, is_there = self.rank(item_id.encode())
        return int(self.id_order[rank]) if is_there else None

    def rank(self, wanted: bytes) -> tuple[int, bool]:
        """Where an id belongs in `id_order`, and whether it is there."""
        rank = bisect_left(self.id_order, wanted, key=self.ids.__getitem__)
        return rank, rank < len(self) and self.ids[self.id_order[rank]] == wanted

    def content(self, position: int) -> dict[str, Any]:
        return msgspec.json.decode(self.contents[position], type=dict[str, Any])

    def arrays(self) -> Arrays:
        lists = {"ids": self.ids, "contents": self.contents, "pictures": self.pictures}
        parts = {
            f"{name}.{part}": array for name, packed in lists.items() for part, array in vars(packed).items()
        }
        return parts | {"id_order": self.id_order, "twins": self.twins}

    @classmethod
    def restore(cls, arrays: Arrays) -> "Items":
        def packed(name: str) -> Packed:
            return Packed(arrays[f"{name}.data"], arrays[f"{name}.offsets"])

        return cls(packed("ids"), arrays["id_order"], arrays["twins"], packed("contents"), packed("pictures"))
