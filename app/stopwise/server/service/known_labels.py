"""What a data set's file already says about a new queue's classes."""

import re

from stopwise.contract.datasets import NO_CLASS, Report
from stopwise.contract.spec import QueueSpec
from stopwise.errors import InvalidInput
from stopwise.queues.classes import check_suggestion, new_classes

_FLAGS = {"0", "1", "yes", "no", "true", "false"}


def with_classes(spec: QueueSpec, report: Report) -> QueueSpec:
    """A queue that names no classes takes the known labels, or else those of the machine."""
    if spec.classes or spec.open_classes:
        return spec
    labels = report.labels | report.suggestions
    names = [name for name in labels if name != NO_CLASS]
    if NO_CLASS in labels and all(re.fullmatch(r"\+?\d+", name) for name in names):
        if len(names) > 1:
            detail = f"Give classes: the label {NO_CLASS} may be one of them, or stand for no label yet."
            raise InvalidInput("invalid_request", detail)
        names.insert(0, NO_CLASS)
    if len(names) < 2:
        detail = (
            "classes needs at least two names, unless open_classes is true or the data set has known labels."
        )
        raise InvalidInput("invalid_request", detail)
    return spec.model_copy(update={"classes": names})


def further_classes(spec: QueueSpec, report: Report) -> list[str]:
    """The known labels that the queue must add to its classes, if it allows that."""
    classes = list(spec.classes)
    for name in filter(spec.takes_label, report.labels):
        try:
            classes += new_classes(spec.model_copy(update={"classes": classes}), [name])
        except InvalidInput as error:
            place = f", {report.label_places[name]}" if name in report.label_places else ""
            raise InvalidInput(error.code, f"In the data set's label column{place}: {error}") from None
    return classes[len(spec.classes) :]


def check_suggestions(spec: QueueSpec, report: Report, classes: list[str]) -> None:
    for name, place in report.suggestion_places.items():
        if spec.takes_label(name):
            check_suggestion(spec.changed({"classes": classes}), name, place)


def refuse_answer_columns(spec: QueueSpec, report: Report) -> None:
    classes = {name.casefold() for name in spec.classes}
    for column in report.columns:
        values = {value.casefold() for value in column.answers} - {NO_CLASS}
        shared = values & classes
        # A lone 1 or yes among blanks is an ordinary flag.
        if (len(shared) > 1 or shared - _FLAGS) and 4 * len(shared) >= 3 * len(values):
            raise InvalidInput(
                "answers_in_column",
                f"The column {column.name!r} is mostly blank and holds this queue's classes, so it seems to "
                "be the answers. Annotators would see them, and the model would learn from them. Upload the "
                f'file again with label_column={column.name}, or insist with "force": true.',
            )
