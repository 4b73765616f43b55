"""The Label Studio project that a queue feeds."""

import html
import re
from collections.abc import Mapping
from itertools import count

from stopwise.connectors.label_studio.api import Json, Studio
from stopwise.connectors.label_studio.form import UNNAMEABLE, Form, unfit
from stopwise.contract.queues import QueueStatus

_NOTICE = re.compile(r"<p><b>Stopwise: [^<]*</b></p>")
_MOST_TITLE = 50


class Project:
    def __init__(
        self, studio: Studio, status: QueueStatus, given_id: int | None, renamed: Mapping[str, str]
    ) -> None:
        self._studio = studio
        self._mark = f"Fed by the Stopwise queue {status.name} (keep this line)."
        found = (
            studio.call("GET", f"projects/{given_id}/") if given_id else self._find() or self._create(status)
        )
        self.id: int = found["id"]
        self.url = f"{str(studio.url).rstrip('/')}/projects/{self.id}"
        self.form = Form(found["label_config"])
        self._notice: str | None = None
        self._check(found, status, renamed)

    def follow(self, status: QueueStatus) -> None:
        """Offer classes that were added, and show why the queue has stopped, or that it has not."""
        notice = f"Stopwise: stopped at {status.labels:,} labels. {status.stop.detail}" if status.stop else ""
        if notice == self._notice and set(status.classes) <= set(self.form.choices):
            return
        # Read afresh, so that what its owner has changed meanwhile is kept.
        project = self._studio.call("GET", f"projects/{self.id}/")
        form, instruction = (
            Form(project["label_config"]),
            _NOTICE.sub("", project["expert_instruction"] or ""),
        )
        changes: Json = {"label_config": str(form)} if form.offer(status.classes) else {}
        shown = f"<p><b>{html.escape(notice)}</b></p>" if notice else ""
        changes["expert_instruction"] = shown + instruction
        if self._is_ours(project):
            own_words = project["description"].partition(self._mark)[2]
            changes["description"] = f"{notice} {self._mark}{own_words}".strip()
            changes["show_instruction"] = bool(notice) or (project["show_instruction"] and bool(instruction))
        self._studio.call("PATCH", f"projects/{self.id}/", changes)
        self.form, self._notice = form, notice

    def _is_ours(self, project: Json) -> bool:
        return self._mark in (project["description"] or "")

    def _find(self) -> Json | None:
        for page in count(1):
            listed = self._studio.call("GET", "projects/", page=page, page_size=100)
            found: Json | None = next(filter(self._is_ours, listed["results"]), None)
            if found or not listed["next"]:
                break
        return found

    def _create(self, status: QueueStatus) -> Json:
        settings = {
            "title": f"Stopwise: {status.name}"[:_MOST_TITLE],
            "description": self._mark,
            "label_config": str(Form.new(status.kind, status.classes)),
            "sampling": "Sequential sampling",
            "skip_queue": "REQUEUE_FOR_OTHERS",
        }
        project: Json = self._studio.call("POST", "projects/", settings)
        return project

    def _check(self, project: Json, status: QueueStatus, renamed: Mapping[str, str]) -> None:
        self.form.check(status.kind)
        if project["maximum_annotations"] != 1:
            raise unfit("It asks for several annotations of each task. Set that to one.")
        offered = {renamed.get(name, name) for name in self.form.choices}
        strange = sorted(offered - {*status.classes, UNNAMEABLE})
        if strange and not status.settings.open_classes:
            raise unfit(f"Its choices {strange} are not among the queue's classes, {status.classes}.")
