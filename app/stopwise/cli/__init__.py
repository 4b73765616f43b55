"""The `stopwise` command. Each public module adds its `COMMANDS`, and imports heavy parts only when run."""

import pkgutil
import sys
from importlib import import_module

import click

from stopwise.errors import StopwiseError


def main() -> None:
    group = click.Group("stopwise", help="Pick which item to label next, and stop when labels no longer pay.")
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            for command in import_module(f"{__name__}.{module.name}").COMMANDS:
                group.add_command(command)
    try:
        click.version_option(package_name="stopwise")(group)()
    except StopwiseError as error:
        sys.exit(f"Error: {error}")
