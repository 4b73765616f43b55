"""The Label Studio project that a queue feeds."""

import html
import re
from collections.abc import Mapping
from itertools import count

from stopwise.connectors.label_studio.api import Json, Studio
from stopwise.connectors.label_studio.form import UNNAMEABLE, Form, unfit
from stopwise.contract.queues import QueueStatus
from stopwise.contract.spec import QueueSettings

_NOTICE = re.compile(r"<p><b>Stopwise: [^<]*</b></p>")
_GUIDE = re.compile(r'<div class="stopwise">.*?</div>', re.DOTALL)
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
        self._shown: str | None = None
        self._check(found, status, renamed)

    def follow(self, status: QueueStatus) -> None:
        """Offer classes that were added, and show the queue's instructions and why it has stopped."""
        notice = f"Stopwise: stopped at {status.labels:,} labels. {status.stop.detail}" if status.stop else ""
        shown = (f"<p><b>{html.escape(notice)}</b></p>" if notice else "") + _guide(status.settings)
        if shown == self._shown and set(status.classes) <= set(self.form.choices):
            return
        # Read afresh, so that what its owner has changed meanwhile is kept.
        project = self._studio.call("GET", f"projects/{self.id}/")
        form = Form(project["label_config"])
        instruction = _NOTICE.sub("", _GUIDE.sub("", project["expert_instruction"] or ""))
        is_changed = form.offer(status.classes) | form.describe(status.settings.class_descriptions or {})
        changes: Json = {"label_config": str(form)} if is_changed else {}
        changes["expert_instruction"] = shown + instruction
        if self._is_ours(project):
            own_words = project["description"].partition(self._mark)[2]
            changes["description"] = f"{notice} {self._mark}{own_words}".strip()
            changes["show_instruction"] = bool(shown) or (project["show_instruction"] and bool(instruction))
        self._studio.call("PATCH", f"projects/{self.id}/", changes)
        self.form, self._shown = form, shown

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


def _guide(settings: QueueSettings) -> str:
    """The instructions and the descriptions, as HTML."""

    def text(words: str) -> str:
        return "<br>".join(map(html.escape, words.splitlines()))

    described = settings.class_descriptions or {}
    parts = [text(settings.instructions)] if settings.instructions else []
    parts += [
        f"<b>{text(name)}</b>: {text(described[name])}" for name in settings.classes if described.get(name)
    ]
    return f'<div class="stopwise"><p>{"</p><p>".join(parts)}</p></div>' if parts else ""
