"""One queue: labelling, watching, steering, and leaving with the result."""

import os
import time
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import IO, Any, get_args
from urllib.parse import quote

from pydantic import RootModel

from stopwise.client.transport import PATIENT, Shape, Transport, given, path_of
from stopwise.contract.certificates import Audit, AuditList, Certificate, CertificateList
from stopwise.contract.labelling import (
    AnswerList,
    Item,
    ItemState,
    Log,
    LogEntry,
    Next,
    Query,
    Receipt,
    Released,
    Wait,
)
from stopwise.contract.queues import (
    MAX_IMPORT,
    AssessmentList,
    Forecast,
    ImportResult,
    PastAssessment,
    QueueStatus,
    Source,
    Stop,
)
from stopwise.contract.results import (
    Annotator,
    AnnotatorList,
    Disagreements,
    Explanation,
    ExportFormat,
    Prediction,
    Predictions,
    Review,
)
from stopwise.errors import InvalidInput, Unavailable

_WAIT = 20
_PAGE = 10_000
_Next = RootModel[Next]


class Queue:
    """`annotator` may be left out everywhere if the client has an annotator's token."""

    def __init__(self, transport: Transport, name: str) -> None:
        self.name = name
        self.stop: Stop | None = None
        """Why the last loop over `queries` ended."""
        self._path = path_of("queues", name)
        self._transport = transport

    def queries(self, annotator: str | None = None) -> Iterator["Turn"]:
        """Items to label, until the queue stops. Answer or skip each before taking the next."""
        self.stop, reply = None, self.next(annotator)
        while not isinstance(reply, Stop):
            if isinstance(reply, Query):
                yield (turn := Turn(self, annotator, reply))
                if not turn.receipt:
                    raise InvalidInput(
                        "not_answered", f"Answer or skip item {turn.item.id!r} before the next."
                    )
                reply = turn.receipt.next or self.next(annotator)
            elif reply.reason in ("no_worker", "job_failed"):
                reply = self._outlast(annotator)
            else:
                reply = self.next(annotator)
        self.stop = reply

    def next(
        self, annotator: str | None = None, *, wait: float = _WAIT, slot: int | None = None
    ) -> Query | Wait | Stop:
        """A machine may hold an item in each `slot`."""
        return self._post(_Next, "next", wait, annotator=annotator, slot=slot).root

    def answer(
        self,
        item: str,
        revision: int,
        label: object,
        annotator: str | None = None,
        *,
        next: bool = False,
        confidence: float | None = None,
        slot: int | None = None,
    ) -> Receipt:
        """Answer, or correct an answer. A label of None says that the item is unnameable."""
        verdict = _verdict(item, label)
        more = {"confidence": None if confidence is None else float(confidence), "slot": slot, **verdict}
        return self._post(
            Receipt, "answers", _WAIT, item=item, revision=revision, annotator=annotator, next=next, **more
        )

    def skip(
        self, item: str, annotator: str | None = None, *, next: bool = False, slot: int | None = None
    ) -> Receipt:
        return self._post(Receipt, "skips", _WAIT, item=item, annotator=annotator, next=next, slot=slot)

    def undo(self, item: str, revision: int, annotator: str | None = None) -> Receipt:
        return self._post(Receipt, "undos", item=item, revision=revision, annotator=annotator)

    def renew(self, item: str, annotator: str | None = None) -> Query:
        return self._post(Query, "renewals", item=item, annotator=annotator)

    def release(self, item: str | None = None, annotator: str | None = None) -> int:
        """Give back a held item, or all of them, for anyone to take. Counts them."""
        return self._post(Released, "releases", item=item, annotator=annotator).released

    def hand_over(self, item: str, holder: str, to: str, held_for: float = 0) -> Query:
        return self._post(Query, "handovers", item=item, holder=holder, to=to, held_for=held_for)

    def item(self, item: str) -> ItemState:
        # An id of dots would otherwise be read as a step up the path.
        return self._get(ItemState, f"items/{quote(item, safe='').replace('.', '%2E')}")

    def picture(self, item: Item) -> bytes:
        """The JPEG of an image."""
        if not item.image:
            raise InvalidInput("no_picture", f"Item {item.id!r} is not an image.")
        path = f"{self._path}/pictures/{item.image.rpartition('/')[2]}"
        return self._transport.retry(lambda: self._transport.send("GET", path).content)

    def status(self, *, wait: float = 0) -> QueueStatus:
        """With `wait`, hold for up to so many seconds until the model has caught up."""
        return self._transport.call(QueueStatus, "GET", self._path, params={"wait": wait}, timeout=60 + wait)

    def forecast(self, gamma: float | None = None) -> Forecast:
        return self._get(Forecast, "forecast", gamma=gamma)

    def assessments(self, limit: int = 200) -> list[PastAssessment]:
        return self._get(AssessmentList, "assessments", limit=limit).assessments

    def answers(self, annotator: str | None = None, offset: int = 0, limit: int = 100) -> AnswerList:
        return self._get(AnswerList, "answers", annotator=annotator, offset=offset, limit=limit)

    def log(self, after: int = 0) -> Iterator[LogEntry]:
        while events := self._get(Log, "log", after=after, limit=_PAGE).events:
            yield from events
            if len(events) < _PAGE:
                return
            after = events[-1].seq

    def review(self, limit: int = 50) -> Review:
        return self._get(Review, "review", limit=limit)

    def annotators(self) -> list[Annotator]:
        return self._get(AnnotatorList, "annotators").annotators

    def disagreements(self, limit: int = 50) -> Disagreements:
        return self._get(Disagreements, "disagreements", limit=limit)

    def settle(self, item: str, revision: int, label: object, annotator: str | None = None) -> Receipt:
        """Overrule the item's answers. A label of None says that it is unnameable."""
        body = {"annotator": annotator, "settles": True, "next": False, **_verdict(item, label)}
        return self._post(Receipt, "answers", item=item, revision=revision, **body)

    def change(self, **settings: Any) -> QueueStatus:
        """Set fields of `stopwise.contract.queues.QueueChange`, such as `gamma`. None lifts a budget."""
        return self._transport.call(QueueStatus, "PATCH", self._path, settings)

    def add_class(self, name: str, *, force: bool = False) -> QueueStatus:
        """Without `force`, a name that differs from a class only in case or spacing is refused."""
        return self._post(QueueStatus, "classes", name=name, force=force)

    def merge_classes(self, old: str, new: str, *, force: bool = False) -> QueueStatus:
        return self._post(QueueStatus, "merges", old=old, new=new, force=force)

    def import_labels(
        self,
        labels: Mapping[Any, Any],
        annotator: str | None = None,
        *,
        confidence: Mapping[Any, float] | None = None,
    ) -> ImportResult:
        """Known labels by item id, or an annotator's answers. Each 100,000 are stored whole or not at all."""
        return self.import_answers({annotator: labels}, confidence={annotator: confidence})

    def import_answers(
        self,
        answers: Mapping[Any, Mapping[Any, Any]],
        *,
        confidence: Mapping[Any, Mapping[Any, float] | None] | None = None,
    ) -> ImportResult:
        """As `import_labels`, for several annotators at once: by name, and then by item id."""
        rows = (
            row
            for name, labels in answers.items()
            for row in _import_rows(name, labels, (confidence or {}).get(name))
        )
        total = ImportResult(imported=0, unchanged=0)
        while batch := list(islice(rows, MAX_IMPORT)):
            result = self._post(ImportResult, "imports", labels=batch)
            total.imported += result.imported
            total.unchanged += result.unchanged
        return total

    def delete(self) -> None:
        self._transport.delete(self._path)

    def start_audit(self, labels: int, confidence: float = 0.95, *, name: str | None = None) -> Audit:
        """Test the present model on so many random items, which `queries` then hands out."""
        options = {"params": {"confidence": confidence}, "timeout": PATIENT}
        return self._transport.call(
            Audit, "POST", f"{self._path}/audit", given(labels=labels, name=name), **options
        )

    def audit(self, confidence: float = 0.95) -> Audit:
        return self._get(Audit, "audit", confidence=confidence)

    def cancel_audit(self) -> None:
        self._transport.delete(f"{self._path}/audit")

    def audits(self, confidence: float = 0.95) -> list[Audit]:
        """Oldest first, superseded ones too."""
        return self._get(AuditList, "audits", confidence=confidence).audits

    def certificates(self) -> list[Certificate]:
        """Oldest first, superseded ones too."""
        return self._get(CertificateList, "certificates").certificates

    def certificate(self) -> Certificate:
        return self._get(Certificate, "certificate")

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: ExportFormat | None = None,
        columns: bool = False,
        certificate: int | None = None,
        source: Source | None = None,
        escape: bool = True,
        probabilities: bool = False,
        answers: bool = False,
    ) -> Path:
        """Save a row for every item, in the format that the path ends in.

        Or those of a `certificate`, or a row for each of the `answers`.
        """
        chosen = format or Path(path).suffix[1:].lower()
        if chosen not in get_args(ExportFormat):
            choices = ", ".join(get_args(ExportFormat))
            raise InvalidInput(
                "unknown_format", f"End the file's name in, or set format to, one of: {choices}."
            )
        route = f"certificates/{certificate}/export" if certificate else "export"
        options = given(
            format=chosen,
            columns=columns,
            source=source,
            escape=escape,
            probabilities=probabilities,
            answers=answers or None,
        )
        return self._transport.download(f"{self._path}/{route}", path, **options)

    def export_to(
        self,
        file: IO[bytes],
        *,
        format: ExportFormat = "csv",
        columns: bool = False,
        source: Source | None = None,
        escape: bool = True,
        probabilities: bool = False,
        answers: bool = False,
    ) -> None:
        """Write the export to an open file. Never retried, as part of it may be written already."""
        options = given(
            format=format,
            columns=columns,
            source=source,
            escape=escape,
            probabilities=probabilities,
            answers=answers or None,
        )
        self._transport.stream(f"{self._path}/export", file.write, **options)

    def download_model(
        self, path: str | os.PathLike[str], *, audit: int | None = None, certificate: int | None = None
    ) -> Path:
        """For `stopwise.load_model`: the newest model, or that of the audit or certificate with a number."""
        owner = f"audits/{audit}/" if audit else f"certificates/{certificate}/" if certificate else ""
        return self._transport.download(f"{self._path}/{owner}model", path)

    def predict(self, data: Any, *, probabilities: bool = False, **options: Any) -> list[Prediction]:
        """For new items, in any form that `Client.upload` takes. Options are those of `FileOptions`."""
        path = f"{self._path}/predict?probabilities={probabilities}"
        return self._transport.upload(Predictions, "POST", path, data, form=options).predictions

    def explanation(self, item: str) -> Explanation:
        return self._get(Explanation, "explanation", item=item)

    def _outlast(self, annotator: str | None) -> Query | Wait | Stop:
        """Workers get as long to come back as the service would."""
        deadline = time.monotonic() + self._transport.retry_seconds
        while isinstance(reply := self.next(annotator, wait=1), Wait) and reply.reason in (
            "no_worker",
            "job_failed",
        ):
            if time.monotonic() > deadline:
                raise Unavailable(reply.reason, reply.detail)
        return reply

    def _get(self, shape: type[Shape], route: str, **params: Any) -> Shape:
        return self._transport.call(
            shape, "GET", f"{self._path}/{route}", params=given(**params), timeout=PATIENT
        )

    def _post(self, shape: type[Shape], route: str, wait: float = 0, **body: Any) -> Shape:
        path = f"{self._path}/{route}?wait={wait}" if wait else f"{self._path}/{route}"
        return self._transport.call(shape, "POST", path, given(**body), timeout=60 + wait)


class Turn:
    """One item of a `queries` loop."""

    def __init__(self, queue: Queue, annotator: str | None, query: Query) -> None:
        self.item = query.item
        self.expires_at = query.expires_at
        self.receipt: Receipt | None = None
        self._queue = queue
        self._annotator = annotator
        self._revision = query.revision

    def answer(self, label: object, confidence: float | None = None) -> None:
        """Answering again corrects a person's answer."""
        self._answer(_name(self.item.id, label), confidence)

    def unnameable(self) -> None:
        """Nobody could give this item a class."""
        self._answer(None)

    def skip(self) -> None:
        """Leave the item to another annotator."""
        self.receipt = self._queue.skip(self.item.id, self._annotator, next=True)

    def picture(self) -> bytes:
        return self._queue.picture(self.item)

    def _answer(self, label: str | None, confidence: float | None = None) -> None:
        self.receipt = self._queue.answer(
            self.item.id, self._revision, label, self._annotator, next=True, confidence=confidence
        )
        self._revision = self.receipt.revision


def _import_rows(
    annotator: object, labels: Mapping[Any, Any], confidence: Mapping[Any, float] | None
) -> Iterator[dict[str, Any]]:
    sure = {str(item): float(value) for item, value in ([] if confidence is None else confidence.items())}
    name = None if annotator is None else str(annotator)
    for item, label in labels.items():
        yield given(item=str(item), label=_name(item, label), confidence=sure.get(str(item)), annotator=name)


def _verdict(item: str, label: object) -> dict[str, Any]:
    return {"unnameable": True} if label is None else {"label": _name(item, label)}


def _name(item: object, label: object) -> str:
    """A gap or a list in the caller's data must not become a class called "nan" or "['a']"."""
    if label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>")):
        raise InvalidInput("missing_label", f"The label of item {item!r} is missing.")
    if isinstance(label, list | tuple | set | frozenset | Mapping) or getattr(label, "shape", None):
        raise InvalidInput(
            "bad_label", f"The label of item {item!r} is a {type(label).__name__}. Give one class."
        )
    return str(label)
