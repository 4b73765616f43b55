"""Each class's share, recall and precision, as a request gives them."""

from collections.abc import Sequence

from stopwise.contract.figures import FIGURES, ClassFigures, Interval
from stopwise.contract.spec import QueueSettings
from stopwise.core.class_figures.estimate import estimate
from stopwise.core.class_figures.widths import intervals
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.results import Confusion, Outlook
from stopwise.queues.versions import Input


def of(dispatcher: Dispatcher) -> list[ClassFigures]:
    state, plan, assessment = dispatcher.state, dispatcher.plan, dispatcher.assessment
    if not plan or not assessment or state.versions.outdated(plan.seen, (Input.CLASSES,)):
        return _blind(state.spec.classes)
    return of_model(state.spec, plan.confusion, assessment.outlook)


def of_model(spec: QueueSettings, confusion: Confusion | None, outlook: Outlook) -> list[ClassFigures]:
    """They add up to the outlook's error. What an audit has measured takes the place of an estimate."""
    found = _estimated(spec, confusion, outlook) if confusion else _blind(spec.classes)
    for figures in found:
        for name, (mean, low, high) in outlook.audited.get(figures.name, {}).items():
            setattr(figures, name, Interval(mean=mean, low=low, high=high))
    return found


def _estimated(spec: QueueSettings, confusion: Confusion, outlook: Outlook) -> list[ClassFigures]:
    table = intervals(estimate(spec, confusion, outlook)).round(6).tolist()
    return [
        ClassFigures.model_validate(
            {"name": name}
            | {
                figure: {"mean": mean, "low": low, "high": high}
                for figure, (mean, low, high) in zip(FIGURES, row, strict=True)
            }
        )
        for name, row in zip(spec.classes, table, strict=True)
    ]


def _blind(classes: Sequence[str]) -> list[ClassFigures]:
    guess = Interval(mean=1 / max(len(classes), 1), low=0, high=1)
    return [ClassFigures(name=name, share=guess, recall=guess, precision=guess) for name in classes]
