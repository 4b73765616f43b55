import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.contract.queues import QueueStatus

_GOAL_NUMBERS = {
    "max_error": "Label the whole data set with at most this share wrong.",
    "miss_cost": "How many labels one missed item of a search is worth.",
    "recall": "The share of a search's class to find, with a certificate.",
    "confidence": "That --max-error or --recall holds.  [default: 0.95]",
}
_instructions = click.option("--instructions", help="What annotators should do.")
_answers_per_item = click.option(
    "--answers-per-item",
    metavar="NUMBER|auto",
    callback=lambda _context, _option, text: int(text) if text and text.isdecimal() else text,
    help="How many people answer an item. With auto, a further answer is bought where it beats a new item.",
)
_describe_option = click.option(
    "--describe",
    type=(str, str),
    multiple=True,
    metavar="CLASS TEXT",
    help="What belongs in a class. Repeat it.",
)
_weigh_option = click.option(
    "--weigh",
    type=(str, str, float),
    multiple=True,
    metavar="TRUE PREDICTED WEIGHT",
    help="How many ordinary errors that mistake counts as. Repeat it.",
)
_Weighed = tuple[tuple[str, str, float], ...]


def _with_weights(
    weights: dict[str, dict[str, float]], weighed: _Weighed
) -> dict[str, dict[str, float]] | None:
    for actual, predicted, weight in weighed:
        weights.setdefault(actual, {})[predicted] = weight
    rows = {
        actual: {name: each for name, each in row.items() if each != 1} for actual, row in weights.items()
    }
    return {actual: row for actual, row in rows.items() if row} or None


def _goal_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, meaning in reversed(_GOAL_NUMBERS.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=float, help=meaning)(command)
    return command


def _goal_numbers(options: dict[str, Any]) -> dict[str, Any]:
    """Takes them out of the options."""
    return {name: value for name in _GOAL_NUMBERS if (value := options.pop(name)) is not None}


@click.command()
@click.argument("name")
@click.option("--dataset", help="[default: NAME]")
@click.option("--classes", default="", help="Separated by commas.  [default: the known labels]")
@click.option("--class", "exact_classes", multiple=True, help="One class, which may hold a comma. Repeat it.")
@_instructions
@_describe_option
@click.option("--gamma", type=float, help="The drop in error rate that one label must buy.")
@click.option(
    "--prices",
    type=(float, float, float),
    metavar="LABEL ERROR PREDICTIONS",
    help="In place of gamma: what a label and a mistake cost, and how many predictions will be made.",
)
@_weigh_option
@click.option(
    "--metric", type=click.Choice(["error", "macro_f1"]), help="What to minimise.  [default: error]"
)
@click.option("--find", metavar="CLASS", help="Search for this class. Give --miss-cost or --recall too.")
@_goal_options
@click.option("--budget", type=int, help="The most answers to pay for.")
@_answers_per_item
@click.option("--open-classes", is_flag=True, help="Let an answer name a new class.")
@click.option("--force", is_flag=True, help="Even though a column seems to hold the answers.")
@click.option("--learner")
@click.option("--sampling")
@click.option("--stopping")
@click.option("--max-lag", type=int)
@click.option("--seed", type=int)
@remote
def create(
    client: "Client",
    name: str,
    classes: str,
    exact_classes: tuple[str, ...],
    describe: tuple[tuple[str, str], ...],
    prices: tuple[float, float, float] | None,
    weigh: _Weighed,
    metric: str | None,
    find: str | None,
    **settings: Any,
) -> None:
    """Make the label queue NAME."""
    settings["class_descriptions"] = dict(describe) or None
    if prices:
        settings["prices"] = dict(zip(("label", "error", "predictions"), prices, strict=True))
    settings["mistake_weights"] = _with_weights({}, weigh)
    numbers = _goal_numbers(settings)
    if metric and (find is not None or numbers):
        raise click.UsageError("--metric is for a model, and cannot go with the options of another goal.")
    if metric:
        settings["goal"] = {"kind": "model", "metric": metric}
    elif find is not None:
        settings["goal"] = {"kind": "find", "class": find} | numbers
    elif numbers.keys() & {"miss_cost", "recall"}:
        raise click.UsageError("--miss-cost and --recall need --find.")
    elif "max_error" in numbers:
        settings["goal"] = {"kind": "dataset"} | numbers
    elif numbers:
        raise click.UsageError("--confidence needs --max-error or --recall.")
    names = [*filter(None, map(str.strip, classes.split(","))), *exact_classes]
    created = client.create_queue(name, classes=names, **settings).status()
    show(created, f"{name} is ready to label at {client.url}")


@click.command()
@click.argument("name")
@_instructions
@_describe_option
@click.option("--gamma", type=float, help="The drop in error rate that one label must buy.")
@click.option("--budget", type=int, help="The most answers to pay for.")
@_answers_per_item
@_weigh_option
@_goal_options
@click.option("--pause/--resume", "paused", default=None)
@remote
def change(
    client: "Client", name: str, describe: tuple[tuple[str, str], ...], weigh: _Weighed, **options: Any
) -> None:
    """Change the queue NAME. An empty text removes the instructions or a description."""
    options["goal"] = _goal_numbers(options) or None
    queue, settings = client.queue(name), {key: value for key, value in options.items() if value is not None}
    if describe:
        texts = (queue.status().settings.class_descriptions or {}) | dict(describe)
        settings["class_descriptions"] = {key: text for key, text in texts.items() if text}
    if weigh:
        settings["mistake_weights"] = _with_weights(queue.status().settings.mistake_weights or {}, weigh)
    changed = queue.change(**settings)
    show(changed, _describe(changed))


@click.command()
@click.argument("name", required=False)
@click.option("--watch", is_flag=True, help="Write a line at each change, until the queue stops.")
@click.option("--per-class", is_flag=True, help="Add each class's share, recall and precision.")
@remote
def status(client: "Client", name: str | None, watch: bool, per_class: bool) -> None:
    """Show the queue NAME, or all queues."""
    from stopwise.contract.figures import class_table

    def describe(queue: "QueueStatus") -> list[str]:
        table = class_table(figures.model_dump() for figures in queue.per_class) if per_class else []
        return [_describe(queue), *table]

    if not name:
        if watch:
            raise click.UsageError("--watch needs the name of a queue.")
        queues = client.queues()
        lines = [line for queue in queues for line in describe(queue)]
        return show({"queues": queues}, *lines or ["There is no queue yet."])
    shown: list[str] = []
    while True:
        now = client.queue(name).status(wait=1)
        if shown != (shown := describe(now)):
            show(now, *shown)
        if not watch or now.status == "stopped":
            return None
        time.sleep(1)


def _describe(queue: "QueueStatus") -> str:
    error = queue.expected_error
    text = f"{queue.name}: {queue.status}, {queue.labels:,} labels, "
    to_go = queue.forecast.labels if queue.forecast else None
    if left := queue.remaining:
        text += f"{queue.found:,} found, about {left.mean:,.1f} unread ({left.low:,.0f} to {left.high:,.0f})"
        text += ", " if queue.certification else "."
    if queue.certification:
        text += f"phase: {queue.certification.phase}."
        to_go = queue.certification.labels_to_go
    elif not left:
        measure = "1 - macro-F1" if queue.settings.metric == "macro_f1" else "error"
        text += f"expected {measure} {error.mean:.1%} ({error.low:.1%} to {error.high:.1%})."
    trouble = queue.workers.error or (None if queue.workers.alive else "No worker is running.")
    outlook = queue.stop.detail if queue.stop else to_go and f"About {to_go:,} to go."
    return " ".join(filter(None, [text, outlook or None, trouble]))


COMMANDS = [create, change, status]
