from typing import TYPE_CHECKING, Any

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.contract.results import Annotator


@click.command()
@click.argument("queue")
@click.argument("names", nargs=-1)
@click.option("--kind", type=click.Choice(["person", "machine"]))
@click.option(
    "--price", type=float, help="Of one answer: in the queue's currency, or as a multiple of gamma."
)
@click.option("--trust/--no-trust", "trusted", default=None, help="Whether their answer settles an item.")
@click.option("--exclude/--include", "excluded", default=None, help="Set their answers aside, or undo that.")
@remote
def annotators(client: "Client", queue: str, names: tuple[str, ...], **options: Any) -> None:
    """Show the annotators of QUEUE, or change those with these NAMES."""
    if settings := {key: value for key, value in options.items() if value is not None}:
        if not names:
            raise click.UsageError("Name the annotators to change.")
        client.queue(queue).change(annotators=dict.fromkeys(names, settings))
    found = [each for each in client.queue(queue).annotators() if not names or each.name in names]
    show({"annotators": found}, *[_describe(each) for each in found] or ["Nobody has answered yet."])


@click.command()
@click.argument("queue")
@click.option("--limit", type=int, default=50, show_default=True)
@click.option("--settle", type=(str, str), metavar="ITEM CLASS", help="Overrule the answers to an item.")
@click.option("--annotator", default="admin", show_default=True, help="Who settles it.")
@remote
def disagreements(
    client: "Client", queue: str, limit: int, settle: tuple[str, str] | None, annotator: str
) -> None:
    """List the items of QUEUE whose answers differ, the least sure first."""
    chosen = client.queue(queue)
    if settle:
        chosen.settle(settle[0], chosen.item(settle[0]).revision, settle[1], annotator)
    found = chosen.disagreements(limit)
    lines = [
        f"{each.item.id}: {each.label or 'unnameable'} at {each.confidence:.0%}. "
        + ", ".join(f"{vote.annotator}: {vote.label or 'unnameable'}" for vote in each.answers)
        for each in found.items
    ]
    show(found, *lines, f"{found.total:,} to settle.")


def _describe(annotator: "Annotator") -> str:
    marks = ["machine"] * (annotator.kind == "machine") + ["trusted"] * annotator.trusted
    parts = [*marks, f"{annotator.answers:,} answers"]
    if accuracy := annotator.accuracy:
        parts.append(f"{accuracy.mean:.0%} right ({accuracy.low:.0%} to {accuracy.high:.0%})")
    if annotator.agreement is not None:
        parts.append(f"{annotator.agreement:.0%} agreement")
    spent = annotator.spent
    parts.append(f"cost {spent.cost:.3g}" if spent.money is None else f"spent {spent.money:,.2f}")
    stopped = f" Stopped: {annotator.stopped.detail}" if annotator.stopped else ""
    return f"{annotator.name}: {', '.join(parts)}.{stopped}"


COMMANDS = [annotators, disagreements]
