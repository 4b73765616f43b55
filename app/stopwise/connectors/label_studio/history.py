"""What has crossed between the two sides, as a fold of the queue's log. The connector stores nothing."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from stopwise.contract.labelling import LogEntry


class Verdict(NamedTuple):
    annotator: str
    label: str | None
    """None for an unnameable item."""


@dataclass
class ItemHistory:
    revision: int = 0
    answerers: list[str] = field(default_factory=list)
    """Whose answers stand, oldest first."""
    is_imported: bool = False
    tickets: dict[datetime, int] = field(default_factory=dict)
    """When each of the feeder's leases ends, which tells its task from any other, and the revision then."""
    brought: Verdict | None = None
    """The last answer that came from Label Studio, unless it was taken back there."""
    brought_at: int = -1
    skippers: set[str] = field(default_factory=set)

    @property
    def has_label(self) -> bool:
        return bool(self.answerers) or self.is_imported


class History:
    def __init__(self, prefix: str, feeder: str) -> None:
        self.seq = 0
        self.items: dict[str, ItemHistory] = {}
        self.held: dict[str, str] = {}
        """The items that are leased to one of the connector's names, and to which."""
        self.renamed: dict[str, str] = {}
        self._prefix = prefix
        self._feeder = feeder

    def is_ours(self, annotator: str) -> bool:
        return annotator.startswith(self._prefix)

    def current_name(self, label: str) -> str:
        return self.renamed.get(label, label)

    def apply(self, entry: LogEntry) -> None:
        self.seq, event = entry.seq, entry.model_extra or {}
        if entry.kind == "merged":
            self._rename(event["old"], event["new"])
        elif entry.kind == "changed":
            # A name that was given up may be taken again by a new class.
            reused = event["settings"].get("classes", [])
            self.renamed = {old: new for old, new in self.renamed.items() if old not in reused}
        elif entry.kind == "imported":
            for item in event["labels"].keys() & self.items.keys():
                self.items[item].is_imported = True
                self.held.pop(item, None)
        elif "item" in event:
            self._apply(entry.kind, event, self.items.setdefault(event["item"], ItemHistory()))

    def _apply(self, kind: str, event: dict[str, Any], standing: ItemHistory) -> None:
        annotator = event["annotator"]
        self.held.pop(event["item"], None)
        if kind == "leased":
            # A guarantee may ask about an item that has a label.
            standing.answerers, standing.is_imported = [], False
        if kind == "leased" and self.is_ours(annotator):
            self.held[event["item"]] = annotator
        if kind == "leased" and annotator == self._feeder:
            standing.tickets[datetime.fromisoformat(event["expires_at"])] = standing.revision
        elif kind == "skipped" and self.is_ours(annotator):
            standing.skippers.add(annotator)
        elif kind in ("answered", "undone"):
            standing.revision = event["revision"] + 1
            gone = annotator if kind == "answered" else event.get("whose")
            standing.answerers = [name for name in standing.answerers if gone not in (name, None)]
            standing.answerers += [annotator] if kind == "answered" else []
            if self.is_ours(annotator):
                standing.brought = Verdict(annotator, event.get("label")) if kind == "answered" else None
                standing.brought_at = event["revision"]

    def _rename(self, old: str, new: str) -> None:
        self.renamed = {first: new if last == old else last for first, last in self.renamed.items()} | {
            old: new
        }
        for standing in self.items.values():
            if standing.brought and standing.brought.label == old:
                standing.brought = standing.brought._replace(label=new)
