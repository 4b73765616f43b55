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
        """Those that have expired too, since their holders may still answer."""
        self.pending: dict[int, dict[str, Skips]] = {}
        """Items that were handed out and have no answer yet, with who skipped them. Skips go to the end."""
        self.undone: set[int] = set()
        """Those of them whose answer was taken back, and which even a stopped queue asks about again."""
        self._since: dict[int, float] = {}

    def live(self, now: float) -> dict[int, Leased]:
        return {item: lease for item, lease in self.held.items() if lease.expires_at > now}

    def holder(self, item: int) -> str | None:
        return lease.annotator if (lease := self.held.get(item)) else None

    def seconds_held(self, item: int, annotator: str, now: float) -> float | None:
        return now - self._since[item] if self.holder(item) == annotator else None

    def take(self, lease: Leased) -> None:
        # A renewal does not restart the clock.
        if self.holder(lease.item) != lease.annotator:
            self._since[lease.item] = lease.at
        self.held[lease.item] = lease
        self.open(lease.item)

    def open(self, item: int) -> None:
        self.pending.setdefault(item, {})

    def release(self, item: int) -> None:
        self.held.pop(item, None)
        self._since.pop(item, None)

    def skip(self, skip: Skipped) -> None:
        skips = self.pending.get(skip.item, {})
        self.close(skip.item)
        times = skips[skip.annotator].times if skip.annotator in skips else 0
        self.pending[skip.item] = skips | {skip.annotator: Skips(times + 1, skip.at)}

    def close(self, item: int) -> None:
        self.release(item)
        self.pending.pop(item, None)
        self.undone.discard(item)

    def drop(self, item: int) -> None:
        """It needs no answer any more, though whoever holds it may still give one."""
        if item not in self.held:
            self.close(item)
