import hashlib
import json
import logging
import math
import os
import signal
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client


@click.group()
def connect() -> None:
    """Feed a queue to another labelling tool, or to a language model."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("stopwise").setLevel(logging.INFO)


@connect.command()
@click.argument("queue")
@click.option(
    "--studio-url",
    envvar="LABEL_STUDIO_URL",
    default="http://localhost:8080",
    show_envvar=True,
    show_default=True,
)
@click.option("--project", type=int, help="The id of an existing project.  [default: one made for QUEUE]")
@click.option(
    "--annotators",
    type=click.IntRange(1, 100),
    default=2,
    show_default=True,
    help="How many label at once. Two tasks are kept open for each.",
)
@click.option(
    "--interval",
    type=click.FloatRange(0.05, 3_600),
    default=1.0,
    show_default=True,
    help="Seconds between polls.",
)
@click.option("--until-stop", is_flag=True, help="End when the queue has stopped and no task is open.")
@remote
def label_studio(
    client: "Client",
    queue: str,
    studio_url: str,
    project: int | None,
    annotators: int,
    interval: float,
    until_stop: bool,
) -> None:
    """Hand QUEUE's items to Label Studio a few at a time, and bring the labels back.

    Set LABEL_STUDIO_API_KEY to a personal access token, or a legacy one, from its Account & Settings page.
    """
    from stopwise.connectors.label_studio.api import Studio
    from stopwise.connectors.label_studio.feeder import Feeder

    key = os.environ.get("LABEL_STUDIO_API_KEY")
    if not key:
        raise click.UsageError(
            "Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings page."
        )
    feeder = Feeder(client.queue(queue), Studio(studio_url, key), project, open_tasks=2 * annotators)
    show({"project": feeder.project.id, "url": feeder.project.url}, f"Label at {feeder.project.url}")
    stop = feeder.run(interval, until_stop=until_stop)
    show(stop, stop.detail)


def _fields(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    fields = {}
    for pair in pairs:
        name, has_value, fields[name] = pair.partition("=")
        if not has_value:
            raise click.BadParameter("Write FIELD=VALUE.")
        with suppress(ValueError):
            fields[name] = json.loads(fields[name])
    return fields


@connect.command()
@click.argument("queue")
@click.option(
    "--endpoint", envvar="LLM_URL", show_envvar=True, required=True, help="The base URL, often ending in /v1."
)
@click.option("--model", required=True, help="Its name at the endpoint.")
@click.option("--annotator", help="Its name in the queue.  [default: the token's, else llm/MODEL]")
@click.option(
    "--price",
    type=click.FloatRange(0),
    help="Of one answer, for the queue to weigh: in the currency of its prices, or else in labels.",
)
@click.option(
    "--token-prices",
    type=(click.FloatRange(0), click.FloatRange(0)),
    metavar="INPUT OUTPUT",
    help="Of a million tokens, to report the money spent.",
)
@click.option("--concurrency", type=click.IntRange(1, 64), default=4, show_default=True)
@click.option("--per-minute", type=click.FloatRange(0, min_open=True), help="The most requests a minute.")
@click.option("--limit", type=click.IntRange(1), help="The most replies to pay for in this run.")
@click.option(
    "--set",
    "fields",
    multiple=True,
    metavar="FIELD=VALUE",
    callback=_fields,
    help="A field of each request, such as reasoning_effort=low. null leaves one out. Repeat it.",
)
@click.option(
    "--journal",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keeps the replies that were paid for.  [default: a file in the user's configuration folder]",
)
@remote
def llm(
    client: "Client",
    queue: str,
    endpoint: str,
    model: str,
    annotator: str | None,
    price: float | None,
    token_prices: tuple[float, float] | None,
    concurrency: int,
    per_minute: float | None,
    limit: int | None,
    fields: dict[str, Any],
    journal: Path | None,
) -> None:
    """Have a model behind an OpenAI-compatible endpoint answer QUEUE's items, as a machine.

    Set LLM_API_KEY if the endpoint needs a key.
    """
    from stopwise.connectors.llm.annotator import Annotator, register
    from stopwise.connectors.llm.endpoint import Endpoint
    from stopwise.connectors.llm.journal import Journal

    key, caller = os.environ.get("LLM_API_KEY"), client.me()
    chat = Endpoint(endpoint, model, key, fields=fields, per_minute=per_minute or math.inf)
    name = annotator or (caller.name if caller.role == "annotator" else f"llm/{model}")
    register(client, client.queue(queue), name, price)
    own = f"{queue}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.db"
    with closing(Journal(journal or Path(click.get_app_dir("stopwise"), "replies", own))) as replies:
        machine, stop = Annotator(client.queue(queue), name, chat, replies, limit), None
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            stop = machine.run(concurrency)
        finally:
            signal.signal(signal.SIGTERM, before)
            now, ever = replies.spent_now, replies.spent
            show(
                {"annotator": name, **machine.counts, "stop": stop}
                | {"spent": now.figures(token_prices), "spent_in_all": ever.figures(token_prices)},
                f"{name} gave {machine.counts['answers']:,} answers and {machine.counts['skips']:,} skips.",
                f"This run: {now.words(token_prices)}. All runs: {ever.words(token_prices)}.",
                *[stop.detail] if stop else [],
            )


COMMANDS = [connect]
