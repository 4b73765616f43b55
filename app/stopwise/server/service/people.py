"""Each annotator's record, and the items that people disagree on."""

from copy import deepcopy
from datetime import UTC, datetime
from statistics import fmean, median

from stopwise.consensus.annotators import accuracies, annotator_stats
from stopwise.contract.figures import Interval
from stopwise.contract.queues import Spent
from stopwise.contract.results import Annotator, Disagreement, Disagreements, Stopped, Vote
from stopwise.queues import turns
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.records import Activity
from stopwise.queues.state import QueueState
from stopwise.server.service import machines
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession


def needs_weighing(session: QueueSession) -> bool:
    return session.read(lambda dispatcher: dispatcher.state.needs_weighing)


def annotators(session: QueueSession) -> list[Annotator]:
    return [*session.read(_Records).listed(), *session.read(machines.records)]


class _Records:
    """Copied inside the session's lock, which answers need, and counted outside it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        state, self.spec = dispatcher.state, dispatcher.state.spec
        listed = {name for name, each in self.spec.annotators.items() if each.kind == "person"}
        self.activity = dict.fromkeys(listed, Activity()) | deepcopy(state.activity)
        self.answers, self.draws, self.panel = (
            dict(state.answers.by_item),
            dict(state.draws),
            state.answers.panel,
        )
        self.counts = {name: len(given) for name, given in state.answers.by_annotator.items()}
        self.spend = state.answers.spend(self.spec.prices)
        self.skills = dict(state.people.skills) if state.people.have_voted else None
        self.stops = {name: _stopped(dispatcher, name) for name in self.activity}

    def listed(self) -> list[Annotator]:
        all_stats, spec, found = annotator_stats(self.answers, self.draws), self.spec, []
        skills = self.skills or accuracies(self.answers, self.panel, spec.classes, self.draws)
        for name, activity in sorted(self.activity.items()):
            stats, settings = all_stats[name], spec.annotator(name)
            paid, cost, money = self.spend.get(name, (0, 0, 0 if spec.prices else None))
            # Where nobody overlaps, their mistakes cannot be told from the model's.
            skill = skills.get(name) if stats.upheld or stats.reviews or self.stops[name] else None
            found.append(
                Annotator(
                    name=name,
                    trusted=settings.trusted,
                    excluded=settings.excluded,
                    answers=self.counts.get(name, 0),
                    labels=stats.labels,
                    unnameable=stats.unnameable,
                    skips=activity.skips,
                    undos=activity.undos,
                    reviews=stats.reviews,
                    seconds_per_label=round(median(stats.seconds), 3) if stats.seconds else None,
                    checked=len(stats.upheld),
                    agreement=fmean(stats.upheld) if stats.upheld else None,
                    model_agreement=fmean(stats.foreseen) if stats.foreseen else None,
                    accuracy=Interval(mean=skill.mean, low=skill.low, high=skill.high) if skill else None,
                    spent=Spent(labels=paid, cost=cost, money=money),
                    stopped=self.stops[name],
                    last_seen=datetime.fromtimestamp(activity.last_seen, UTC) if activity.last_seen else None,
                )
            )
        return found


def _stopped(dispatcher: Dispatcher, name: str) -> Stopped | None:
    state = dispatcher.state
    match reason := turns.dismissal(state, dispatcher.assessment, name):
        case None:
            return None
        case "excluded":
            detail = "An admin has excluded them. Their answers are kept, and count again if that is undone."
        case "inaccurate":
            skill = state.people.skills[name]
            detail = (
                f"About {skill.mean:.0%} of their answers are right ({skill.low:.0%} to {skill.high:.0%}), "
                "so the same money buys much more from the others."
            )
        case "too_dear":
            detail = (
                f"A label from them costs {state.people.price_through(name):.3g} in error rate, and the next "
                f"ones are each expected to gain {turns.gain_per_label(state, dispatcher.assessment):.3g}."
            )
    return Stopped(reason=reason, detail=detail)


def disagreements(session: QueueSession, limit: int) -> Disagreements:
    def view(dispatcher: Dispatcher) -> Disagreements:
        state = dispatcher.state
        items = [
            item
            for item, answers in state.answers.by_item.items()
            if any(answer.label != answers[0].label for answer in answers)
            and not state.answers.panel.ruling(answers)
        ]
        items.sort(key=lambda item: state.labels[item].confidence)
        return Disagreements(
            items=[_disagreement(session, state, item) for item in items[:limit]], total=len(items)
        )

    return session.read(view)


def _disagreement(session: QueueSession, state: QueueState, item: int) -> Disagreement:
    return Disagreement(
        item=show(session, item),
        revision=state.revision(item),
        label=state.labels[item].name,
        confidence=state.labels[item].confidence,
        answers=[
            Vote(annotator=answer.annotator, label=answer.label, confidence=answer.confidence)
            for answer in state.answers.by_item[item]
        ],
    )
