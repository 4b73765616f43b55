"""What the commands that talk to a running service share."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stopwise import errors

if TYPE_CHECKING:
    from pydantic import BaseModel

_EXIT_CODES: dict[type[errors.StopwiseError], int] = {
    errors.InvalidInput: 2,
    errors.NotFound: 3,
    errors.Conflict: 4,
    errors.Unauthenticated: 5,
    errors.Forbidden: 5,
    errors.Unavailable: 6,
}
Command = Callable[..., None]


def remote(command: Command) -> Command:
    """Give a command a client as its first argument, and turn its errors into exit codes."""

    @click.option("--url", help="The service.  [default: STOPWISE_URL, else http://127.0.0.1:8000]")
    @click.option("--token", help="[default: STOPWISE_TOKEN, else the one in a local service's data folder]")
    @click.option("--data-dir", type=Path, help="Where that local service keeps its data.")
    @click.option("--json", "as_json", is_flag=True, help="Write JSON, also for errors.")
    @wraps(command)
    def run(url: str | None, token: str | None, data_dir: Path | None, as_json: bool, **options: Any) -> None:
        from stopwise.client import Client
        from stopwise.contract.base import Fault

        click.get_current_context().meta["json"] = as_json
        try:
            with Client(url, token, data_dir=data_dir) as client:
                command(client, **options)
        except errors.StopwiseError as error:
            show(Fault(code=error.code, detail=error.detail), f"Error: {error}", err=True)
            sys.exit(next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1))

    return run


def show(reply: "BaseModel | dict[str, Any]", *lines: str, err: bool = False) -> None:
    """The reply as one line of JSON, or else the lines for people."""
    from pydantic_core import to_json

    if click.get_current_context().meta["json"]:
        click.echo(to_json(reply).decode(), err=err)
    else:
        # A name in users' data must not be able to steer the terminal.
        click.echo("\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines), err=err)
