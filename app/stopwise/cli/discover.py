"""`stopwise discover`. Its options are the fields of the study's `Settings` and of `ReadOptions`."""

from pathlib import Path
from typing import Any

import click

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.simulation.discovery.settings import Settings

_HELP = {
    "label_column": "Holds the true labels.",
    "sampling": "How to pick items; repeat it or use commas. The first is tested against each of the others.",
}


def _option(name: str) -> click.Parameter:
    field = (ReadOptions.model_fields | Settings.model_fields)[name]
    text, is_list = _HELP.get(name, field.description or ""), isinstance(field.default, list)
    if field.default not in (None, []):
        text += f"  [default: {','.join(field.default) if is_list else field.default}]"
    flag = f"--{name.replace('_', '-')}"
    if field.annotation is bool:
        return click.Option([flag], is_flag=True, help=field.description)
    return click.Option([flag], multiple=is_list, help=text, metavar="VALUE")


@click.command(params=[*map(_option, [*Settings.model_fields, *ReadOptions.model_fields])])
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: one for each core]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every run, in place of the table.")
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), help="Also write an HTML report.")
def discover(file: Path, as_json: bool, report: Path | None, **given: Any) -> None:
    """Replay a labelled FILE with junk and hidden classes."""
    from stopwise.simulation.discovery import study

    options = {name: value for name, value in given.items() if value not in (None, ())}
    if "sampling" in options:
        options["sampling"] = [name.strip() for name in ",".join(options["sampling"]).split(",")]
    inputs = {file.resolve(), Path(options.get("junk", file)).resolve()}
    if report and (not report.parent.is_dir() or report.resolve() in inputs):
        raise InvalidInput(
            "invalid_setting", f"report: {str(report)!r} is an input, or its folder is missing."
        )

    result = study.discover(file, **options)
    click.echo(result.json() if as_json else result)
    if report:
        try:
            report.write_text(result.html(), encoding="utf-8")
        except OSError as error:
            raise InvalidInput("invalid_setting", f"report: {error}.") from None


COMMANDS = [discover]
