import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stopwise.cli._remote import remote, show

if TYPE_CHECKING:
    from stopwise.client import Client
    from stopwise.contract.datasets import Dataset


@click.command()
@click.argument("name")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--id-column", help="Holds each item's id.")
@click.option("--label-column", help="Holds labels that are known already.")
@click.option("--suggestion-column", help="Holds a machine's answers.")
@click.option("--confidence-column", help="Holds that machine's confidence, from 0 to 1.")
@click.option("--text-column", help="Holds each item's text.")
@click.option("--ignore-columns", multiple=True, help="Shown to annotators but not learned from.")
@click.option("--features", help="auto, tfidf (texts) or classic (images).")
@click.option(
    "--set", "more", multiple=True, metavar="OPTION=VALUE", help="Any other option, as in sheet=Data."
)
@remote
def upload(client: "Client", name: str, file: Path, more: tuple[str, ...], **options: Any) -> None:
    """Make the data set NAME of a table, an archive or a folder, and wait until it is ready."""
    from tqdm import tqdm

    for option, _, value in (setting.partition("=") for setting in more):
        option = option.replace("-", "_")
        earlier = options.get(option) or ()
        options[option] = [*([earlier] if isinstance(earlier, str) else earlier), value]
    with tqdm(total=1, disable=None, leave=False, bar_format="{l_bar}{bar}|") as bar:

        def progress(stage: str, done: float) -> None:
            bar.set_description(stage, refresh=False)
            bar.update(done - bar.n)

        dataset = client.upload(
            name, file, progress=progress, warn=partial(bar.write, file=sys.stderr), **options
        )
    show(dataset, *_describe(dataset))


def _describe(dataset: "Dataset") -> list[str]:
    lines = [f"{dataset.name} is ready: {dataset.items:,} items ({dataset.kind})."]
    if report := dataset.report:
        lines += report.notes
        lines += [f"Not learned from: {c.name} ({c.read_as})." for c in report.columns if not c.learned][:20]
        lines += [
            f"{c.name} is mostly blank. If it holds answers, use --label-column."
            for c in report.columns
            if c.answers
        ][:5]
        lines += [f"Left out {file.name}: {file.reason}" for file in report.skipped[:20]]
        if report.duplicates:
            lines.append(f"{report.duplicates:,} items repeat an earlier one, and will share its label.")
    return lines


COMMANDS = [upload]
