import logging
import os
from typing import TYPE_CHECKING

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client


@click.group()
def connect() -> None:
    """Feed a queue to another labelling tool."""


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
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("stopwise").setLevel(logging.INFO)
    feeder = Feeder(client.queue(queue), Studio(studio_url, key), project, open_tasks=2 * annotators)
    show({"project": feeder.project.id, "url": feeder.project.url}, f"Label at {feeder.project.url}")
    stop = feeder.run(interval, until_stop=until_stop)
    show(stop, stop.detail)


COMMANDS = [connect]
