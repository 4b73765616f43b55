"""`stopwise simulate`. Its options are the fields of `Settings` and `ReadOptions`."""

from pathlib import Path
from typing import Any

import click
import msgspec
from pydantic.fields import FieldInfo

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.simulation.settings import Settings

_FIELDS = {"label_column": FieldInfo()} | Settings.model_fields | ReadOptions.model_fields
_LISTS = ("gamma", "learner", "sampling", "stopping")


def _option(name: str, field: FieldInfo) -> click.Parameter:
    """Values stay text here, and the models convert and check them."""
    flag, text, default = f"--{name.replace('_', '-')}", field.description or "", field.default
    if isinstance(default, bool):
        return click.Option([flag], is_flag=True, help=text)
    if name == "label_column":
        text = "Holds the true labels. Rows with a blank are left out."
    if name in _LISTS:
        text, default = f"{text} Repeat it, or use commas, to compare several.", ",".join(map(str, default))
    text += f"  [default: {default}]" if default not in (None, []) else ""
    return click.Option([flag], multiple=isinstance(field.default, list), help=text, metavar="VALUE")


@click.command(params=[_option(name, field) for name, field in _FIELDS.items()])
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--workers", type=int, help="Processes to use.  [default: one for each core]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("--report", type=click.Path(path_type=Path), help="Also write an HTML report to this file.")
def simulate(file: Path, as_json: bool, report: Path | None, **given: Any) -> None:
    """Replay a labelled FILE to see what each set-up would have cost."""
    from stopwise import simulation

    options = {name: value for name, value in given.items() if value not in (None, ())}
    for name in options.keys() & set(_LISTS):
        options[name] = [part.strip() for value in options[name] for part in value.split(",")]
    if "mistake_weights" in options:
        try:
            options["mistake_weights"] = msgspec.json.decode(options["mistake_weights"])
        except msgspec.DecodeError as error:
            raise InvalidInput("invalid_setting", f"mistake_weights: {error}.") from None
    # A long simulation should not be lost to a mistyped path, nor the data to its own report.
    if report and (report.is_dir() or not report.parent.is_dir() or report.resolve() == file.resolve()):
        raise InvalidInput(
            "invalid_setting", f"report: {str(report)!r} must be a new file in an existing folder."
        )

    result = simulation.simulate(file, **options)
    click.echo(result.json() if as_json else result)
    if report:
        try:
            report.write_text(result.html(), encoding="utf-8")
        except OSError as error:
            raise InvalidInput("invalid_setting", f"report: {error}.") from None
        click.echo(f"Wrote {report}", err=True)


COMMANDS = [simulate]
