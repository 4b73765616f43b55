"""Keeps a few tasks open in Label Studio, and brings back what its annotators do with them.

Each round compares the two sides and mends the difference, so one that is cut short anywhere does no harm.
"""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from stopwise.client import Queue
from stopwise.connectors.label_studio.api import Json, Studio
from stopwise.connectors.label_studio.form import UNNAMEABLE
from stopwise.connectors.label_studio.history import History, ItemHistory, Verdict
from stopwise.connectors.label_studio.project import Project
from stopwise.contract.labelling import Query
from stopwise.contract.queues import QueueStatus, Stop
from stopwise.errors import Conflict, InvalidInput, NotFound, Unavailable

logger = logging.getLogger(__name__)
_MOST_SECONDS = 86_400


@dataclass
class Task:
    id: int
    revision: int
    """The item's, when the task was made."""
    annotations: list[Json]


class Feeder:
    def __init__(self, queue: Queue, studio: Studio, project_id: int | None, *, open_tasks: int) -> None:
        self._queue = queue
        self._studio = studio
        self._open_tasks = open_tasks
        self._status = _one_answer_each(queue.status())
        self.project = Project(studio, self._status, project_id, self._fold("").renamed)
        # The feeder takes one item at a time, and puts it on the shelf once its task exists.
        self._prefix = f"label-studio/{self.project.id}/"
        self._feeder, self._shelf = f"{self._prefix}feeder", f"{self._prefix}open"
        self._history = self._fold(self._prefix)
        self._tasks: dict[str, Task] = {}
        """The newest for each item."""
        self._versions: dict[int, object] = {}
        self._is_scanned = False
        self._unsettled: set[str] = set()
        self._renewed: dict[str, float] = {}
        self._refused: set[str] = set()
        self._warned: set[str] = set()

    def run(self, interval: float, *, until_stop: bool) -> Stop:
        while True:
            try:
                stop = self.step()
            except Unavailable as error:
                self._warn(f"{error} Trying again until it works.")
                self._is_scanned = False
                with suppress(Unavailable):
                    self._renew()
            else:
                if (
                    until_stop
                    and stop
                    and stop.reason != "paused"
                    and not self._history.held.keys() & self._tasks
                ):
                    return stop
            time.sleep(min(interval, self._status.settings.lease_seconds / 4))

    def step(self) -> Stop | None:
        self._catch_up()
        self._look()
        for item in sorted(self._unsettled):
            try:
                self._bring(item)
                self._unsettled.remove(item)
            except Conflict as error:
                self._warn(f"Item {item!r} has to wait: {error}")
            self._catch_up()
        self._withdraw()
        self._renew()
        self._fill()
        classes, self._status = self._status.classes, _one_answer_each(self._queue.status(wait=1))
        if self._refused and classes != self._status.classes:
            self._refused.clear()
            self._unsettled |= self._tasks.keys()
        self.project.follow(self._status)
        if self._status.stop:
            self._warn(f"Stopped: {self._status.stop.detail} Open tasks and edits still count.")
        return self._status.stop

    def _look(self) -> None:
        """Read the tasks that have changed, which come first; after a failure, all of them."""
        unseen = {self._tasks[item].id: item for item in self._history.held if item in self._tasks}
        for page in self._studio.tasks(
            self.project.id, 2 * self._open_tasks + 4 if self._is_scanned else 200
        ):
            has_news = [self._note(task) for task in page]
            for task in page:
                unseen.pop(task["id"], None)
            if self._is_scanned and not any(has_news[len(page) // 2 :]):
                break
        self._is_scanned = True
        for task_id, item in unseen.items():
            try:
                self._note(self._studio.call("GET", f"tasks/{task_id}/"))
            except NotFound:
                del self._tasks[item]

    def _note(self, task: Json) -> bool:
        annotations = sorted(task["annotations"], key=lambda note: (note["updated_at"], note["id"]))
        version = (task["updated_at"], [(note["id"], note["updated_at"]) for note in annotations])
        if self._versions.get(task["id"]) == version:
            return False
        self._versions[task["id"]] = version
        item, ticket = task["data"].get("stopwise_item"), task["data"].get("stopwise_ticket")
        tickets = self._history.items.get(item, ItemHistory()).tickets
        revision = next((revision for ends, revision in tickets.items() if _ticket(ends) == ticket), None)
        if revision is None:
            self._warn(
                "The project has tasks that did not come from this queue. Their labels are left there."
            )
        elif item not in self._tasks or self._tasks[item].id <= task["id"]:
            self._tasks[item] = Task(task["id"], revision, annotations)
            self._unsettled.add(item)
        return True

    def _bring(self, item: str) -> None:
        if not (task := self._tasks.get(item)):
            return
        standing, answers = self._history.items[item], self._answers(task)
        brought = standing.brought if standing.brought_at >= task.revision else None
        if not answers and brought:
            for name in filter(self._history.is_ours, list(standing.answerers)):
                self._queue.undo(item, standing.revision, name)
                logger.info("%s took back the label of item %r", name, item)
                self._catch_up()
        # An annotation that names no class is as good as a skip.
        for name in (self._name(note) for note in task.annotations if note not in answers):
            if name not in standing.skippers and not standing.has_label:
                self._move(item, name)
                self._queue.skip(item, name)
                self._catch_up()
        if answers and (verdict := self._verdict(answers[-1])) != brought:
            self._answer(item, verdict, answers[-1].get("lead_time") or 0)

    def _answer(self, item: str, verdict: Verdict, seconds: float) -> None:
        standing = self._history.items[item]
        if not standing.has_label:
            self._move(item, verdict.annotator, min(max(seconds, 0), _MOST_SECONDS))
        try:
            self._queue.answer(item, standing.revision, verdict.label, verdict.annotator)
            logger.info("%s labelled item %r as %r", verdict.annotator, item, verdict.label or UNNAMEABLE)
        except InvalidInput as error:
            self._warn(f"Item {item!r} counts as skipped: {error}")
            self._refused.add(verdict.label or "")
            self._catch_up()
            self._bring(item)

    def _withdraw(self) -> None:
        """Nobody should be paid for an item that was labelled elsewhere meanwhile."""
        for item, task in list(self._tasks.items()):
            if not task.annotations and self._history.items[item].has_label:
                with suppress(NotFound):
                    if self._studio.call("GET", f"tasks/{task.id}/")["annotations"]:
                        continue
                    self._studio.call("DELETE", f"tasks/{task.id}/")
                del self._tasks[item]

    def _renew(self) -> None:
        now, held = time.monotonic(), self._history.held
        self._renewed = {item: at for item, at in self._renewed.items() if item in held}
        for item, holder in held.items():
            age = now - self._renewed.get(item, -math.inf)
            if holder == self._feeder:
                continue
            with suppress(Conflict):
                if self._is_scanned and (item not in self._tasks or self._history.items[item].skippers):
                    self._queue.skip(item, holder)
                elif holder != self._shelf or age > self._status.settings.lease_seconds / 3:
                    self._shelve(item)
        self._catch_up()

    def _fill(self) -> None:
        holders = self._history.held.values()
        while len(holders) < self._open_tasks or self._feeder in holders:
            query = self._queue.next(self._feeder, wait=1)
            self._catch_up()
            if not isinstance(query, Query) or (item := query.item.id) in self._unsettled:
                return
            standing, task = self._history.items.get(item, ItemHistory()), self._tasks.get(item)
            if query.expires_at not in standing.tickets:
                raise Conflict("queue_replaced", "The queue was replaced. Start the connector again.")
            was_undone = task and self._answers(task)
            # A skipped task stays open in Label Studio for others, but must not hold up new items.
            if standing.skippers and not was_undone:
                self._queue.skip(item, self._feeder)
            else:
                if not task or was_undone:
                    self._push(query)
                self._shelve(item)
            self._catch_up()

    def _push(self, query: Query) -> None:
        marks = {"stopwise_item": query.item.id, "stopwise_ticket": _ticket(query.expires_at)}
        data = self.project.form.data(query.item, self._queue.picture) | marks
        made = self._studio.call(
            "POST", f"projects/{self.project.id}/tasks/", {"data": data, "project": self.project.id}
        )
        self._tasks[query.item.id] = Task(made["id"], query.revision, [])

    def _shelve(self, item: str) -> None:
        self._move(item, self._shelf)
        self._renewed[item] = time.monotonic()

    def _move(self, item: str, to: str, held_for: float = 0) -> None:
        self._queue.hand_over(item, self._history.held.get(item, self._shelf), to, held_for)

    def _answers(self, task: Task) -> list[Json]:
        """Those of its annotations that name a class, the latest last."""
        given = [note for note in task.annotations if not note["was_cancelled"]]
        return [
            note for note in given if (label := self.project.form.chosen(note)) and label not in self._refused
        ]

    def _verdict(self, note: Json) -> Verdict:
        label = self._history.current_name(self.project.form.chosen(note) or "")
        return Verdict(
            self._name(note), None if label == UNNAMEABLE and label not in self._status.classes else label
        )

    def _name(self, note: Json) -> str:
        return (self._prefix + self._studio.email(note.get("updated_by") or note["completed_by"]))[:200]

    def _fold(self, prefix: str) -> History:
        history = History(prefix, f"{prefix}feeder")
        for entry in self._queue.log():
            history.apply(entry)
        return history

    def _catch_up(self) -> None:
        for entry in self._queue.log(self._history.seq):
            self._history.apply(entry)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            logger.warning("%s", message)


def _one_answer_each(status: QueueStatus) -> QueueStatus:
    if status.settings.answers_per_item != 1:
        raise Conflict(
            "several_answers",
            "The connector brings one answer for each task, so it needs answers_per_item to be 1. "
            "For several answers an item, have people label in Stopwise's own pages.",
        )
    return status


def _ticket(expires_at: datetime) -> str:
    return expires_at.isoformat()
