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
        self._holders: dict[int, list[str]] = {}
        self._leases: dict[tuple[int, str], Leased] = {}
        """By item and annotator, oldest first. Flat, since every request goes through them all."""
        self._since: dict[tuple[int, str], float] = {}

    def live(self, now: float) -> dict[int, Leased]:
        """A lease for each item that is out."""
        return {lease.item: lease for lease in self.all(now)}

    def all(self, now: float = -1) -> list[Leased]:
        """Those that last beyond `now`."""
        return [lease for lease in self._leases.values() if lease.expires_at > now]

    def of(self, item: int, annotator: str) -> Leased | None:
        return self._leases.get((item, annotator))

    def holder(self, item: int) -> str | None:
        return lease.annotator if (lease := self.held.get(item)) else None

    def seconds_held(self, item: int, annotator: str, now: float) -> float | None:
        return now - self._since[item, annotator] if self.of(item, annotator) else None

    def take(self, lease: Leased, *, beside_others: bool = False) -> None:
        item, key = lease.item, (lease.item, lease.annotator)
        # A renewal does not restart the clock.
        since = self._since.get(key, lease.at)
        if self._holders.get(item) != [lease.annotator]:
            self.release(item, lease.annotator if beside_others else None)
            self._holders.setdefault(item, []).append(lease.annotator)
        self.held[item], self._leases[key], self._since[key] = lease, lease, since
        self.open(item)

    def open(self, item: int) -> None:
        self.pending.setdefault(item, {})

    def release(self, item: int, annotator: str | None = None) -> None:
        """By default from all who hold it."""
        if item not in self.held:
            return
        holders = self._holders[item]
        for name in [name for name in holders if annotator in (None, name)]:
            holders.remove(name)
            del self._leases[item, name], self._since[item, name]
        if holders:
            self.held[item] = self._leases[item, holders[-1]]
        else:
            del self.held[item], self._holders[item]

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
