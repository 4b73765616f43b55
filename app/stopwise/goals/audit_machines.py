"""What an audit says of each machine. Its rows are a fair sample whenever the machine answered them."""

from stopwise.contract.certificates import AuditedMachine
from stopwise.goals.audit_classes import confusion_matrix
from stopwise.goals.binomial import exact_interval
from stopwise.queues.guarantees import AuditRecord
from stopwise.queues.machines import UNASKED, Machine
from stopwise.queues.state import QueueState


def audited_machines(state: QueueState, audit: AuditRecord, confidence: float) -> list[AuditedMachine]:
    return [
        _audited(state, audit, machine, confidence)
        for name, machine in sorted(state.machines.by_name.items())
        if machine.asked and not state.spec.annotator(name).excluded
    ]


def _audited(state: QueueState, audit: AuditRecord, machine: Machine, confidence: float) -> AuditedMachine:
    named = {row: state.current_name(name) for row, name in audit.answers.items() if name is not None}
    judged = []
    for row, name in named.items():
        code, said = machine.said(row)
        if code == UNASKED:
            said = machine.said(int(state.known.rows.duplicates[row]))[1]
        judged += [(name, said, said)] if said else []
    mistakes = sum(name != said for name, said, _ in judged)
    error = low = high = None
    if judged and not audit.unanswered:
        error, (low, high) = (
            mistakes / len(judged),
            exact_interval(mistakes, mistakes, len(judged), confidence),
        )
    return AuditedMachine(
        name=machine.answers.machine,
        judged=len(judged),
        unanswered=len(named) - len(judged),
        mistakes=mistakes,
        error=error,
        low=low,
        high=high,
        confusion=confusion_matrix(judged),
    )
