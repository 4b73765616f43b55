"""Who holds which item, and which items still wait for an answer."""

from typing import NamedTuple

from stopwise.queues.events import Leased, Skipped


class Skips(NamedTuple):
    """One annotator's, of one item."""

    times: int
    last_at: float


class Leases:
    def __init__(self) -> None:
        self.held: dict[int, Leased] = {}
        """Each item's newest. Those that have expired too, since their holders may still answer."""
        self.pending: dict[int, dict[str, Skips]] = {}
        """Items that were handed out and lack an answer, with who skipped them. Skips go to the end."""
        self.owed: set[int] = set()
        """Those that even a stopped queue asks about: an answer was undone, or more people must answer."""
        self._shared: dict[int, dict[str, Leased]] = {}
        """The older leases of items that several people hold."""
        self._since: dict[tuple[int, str], float] = {}

    def live(self, now: float) -> dict[int, Leased]:
        """A lease for each item that is out."""
        return {lease.item: lease for lease in self.all(now)}

    def all(self, now: float = -1) -> list[Leased]:
        """Those that last beyond `now`."""
        older = [lease for leases in self._shared.values() for lease in leases.values()]
        return [lease for lease in (*older, *self.held.values()) if lease.expires_at > now]

    def of(self, item: int, annotator: str) -> Leased | None:
        if self.holder(item) == annotator:
            return self.held[item]
        return self._shared[item].get(annotator) if item in self._shared else None

    def holder(self, item: int) -> str | None:
        return lease.annotator if (lease := self.held.get(item)) else None

    def seconds_held(self, item: int, annotator: str, now: float) -> float | None:
        return now - self._since[item, annotator] if self.of(item, annotator) else None

    def take(self, lease: Leased, *, beside_others: bool = False) -> None:
        item, key = lease.item, (lease.item, lease.annotator)
        # A renewal does not restart the clock.
        since = self._since.get(key, lease.at)
        if item in self._shared or self.holder(item) != lease.annotator:
            self.release(item, lease.annotator if beside_others else None)
            if other := self.held.get(item):
                self._shared.setdefault(item, {})[other.annotator] = other
        self.held[item], self._since[key] = lease, since
        self.open(item)

    def open(self, item: int) -> None:
        self.pending.setdefault(item, {})

    def release(self, item: int, annotator: str | None = None) -> None:
        """By default from all who hold it."""
        if item not in self.held:
            return
        newest = self.held[item]
        leases = self._shared.pop(item, {}) | {newest.annotator: newest}
        for name in [name for name in leases if annotator in (None, name)]:
            del leases[name], self._since[item, name]
        if not leases:
            del self.held[item]
            return
        self.held[item] = leases.popitem()[1]
        if leases:
            self._shared[item] = leases

    def skip(self, skip: Skipped) -> None:
        skips = self.pending.pop(skip.item, {})
        self.release(skip.item, skip.annotator)
        self.owed.discard(skip.item)
        times = skips[skip.annotator].times if skip.annotator in skips else 0
        self.pending[skip.item] = skips | {skip.annotator: Skips(times + 1, skip.at)}

    def close(self, item: int) -> None:
        self.release(item)
        self.pending.pop(item, None)
        self.owed.discard(item)

    def drop(self, item: int) -> None:
        """It needs no answer any more, though whoever holds it may still give one."""
        if item not in self.held:
            self.close(item)
