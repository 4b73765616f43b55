"""What the commands that replay a labelled file share. Their options are the fields of its settings."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput


class Study(Protocol):
    def json(self) -> str: ...

    def html(self) -> str: ...


def study_command(
    settings: type[BaseModel], lists: Collection[str]
) -> Callable[[Callable[..., Study]], click.Command]:
    """`lists` names the settings that take several values, repeated or with commas."""
    fields = {"label_column": FieldInfo()} | settings.model_fields | ReadOptions.model_fields
    options = [_option(name, field, name in lists) for name, field in fields.items()]

    def decorate(run: Callable[..., Study]) -> click.Command:
        @click.command(run.__name__, help=run.__doc__, params=options)
        @click.argument("file", type=click.Path(path_type=Path))
        @click.option(
            "--workers", type=click.IntRange(1), help="Processes to use.  [default: one for each core]"
        )
        @click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
        @click.option("--report", type=click.Path(path_type=Path), help="Also write this HTML report.")
        def command(file: Path, as_json: bool, report: Path | None, **given: Any) -> None:
            chosen = {name: value for name, value in given.items() if value not in (None, ())}
            for name in chosen.keys() & set(lists):
                chosen[name] = [part.strip() for part in ",".join(chosen[name]).split(",")]
            if report:
                _check_target(report, inputs=[file, Path(chosen.get("junk", file))])
            study = run(file, **chosen)
            click.echo(study.json() if as_json else study)
            if report:
                _write(report, study)

        return command

    return decorate


def _option(name: str, field: FieldInfo, is_list: bool) -> click.Parameter:
    """Values stay text here, and the models convert and check them."""
    flag, text, default = f"--{name.replace('_', '-')}", field.description or "", field.default
    if isinstance(default, bool):
        return click.Option([flag], is_flag=True, help=text)
    if name == "label_column":
        text = "Holds the true labels. Rows with a blank are left out."
    if is_list:
        text, default = f"{text} Repeat it, or use commas, to compare several.", ",".join(map(str, default))
    text += f"  [default: {default}]" if default not in (None, []) else ""
    return click.Option([flag], multiple=isinstance(field.default, list), help=text, metavar="VALUE")


def _check_target(report: Path, inputs: list[Path]) -> None:
    """A long study should not be lost to a mistyped path, nor the data to its own report."""
    if report.is_dir() or not report.parent.is_dir() or report.resolve() in map(Path.resolve, inputs):
        raise InvalidInput(
            "invalid_setting", f"report: {str(report)!r} must be a new file in an existing folder."
        )


def _write(report: Path, study: Study) -> None:
    try:
        report.write_text(study.html(), encoding="utf-8")
    except OSError as error:
        raise InvalidInput("invalid_setting", f"report: {error}.") from None
    click.echo(f"Wrote {report}", err=True)
