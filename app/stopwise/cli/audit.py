from typing import TYPE_CHECKING

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.contract.certificates import Audit, AuditedMachine


@click.command()
@click.argument("queue")
@click.option("--labels", type=int, help="Start one, in which people answer so many random rows.")
@click.option("--confidence", type=float, default=0.95, show_default=True, help="Of the intervals.")
@remote
def audit(client: "Client", queue: str, labels: int | None, confidence: float) -> None:
    """Show the latest audit of QUEUE: the error of its model, and of each machine."""
    from stopwise.errors import NotFound

    target = client.queue(queue)
    audits = target.audits(confidence) if labels is None else [target.start_audit(labels, confidence)]
    if not audits:
        raise NotFound("no_audit", "The queue has no audit. Start one with --labels.")
    last = audits[-1]
    lines = [f"{last.name}: {last.answered:,} of {last.labels:,} rows answered."]
    lines += [f"It no longer describes the model. {last.superseded.reason}"] if last.superseded else []
    scored: list[tuple[str, Audit | AuditedMachine]] = [("The model", last)]
    scored += [(machine.name, machine) for machine in last.machines]
    lines += [
        f"{name}: {found.error:.1%} wrong of {found.judged:,} ({found.low:.1%} to {found.high:.1%})."
        for name, found in scored
        if found.error is not None
    ]
    show(last, *lines)


COMMANDS = [audit]
