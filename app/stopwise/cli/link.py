from pathlib import Path

import click

from stopwise.cli._options import data_dir_option
from stopwise.errors import NotFound


@click.command()
@click.option(
    "--url",
    envvar="STOPWISE_URL",
    default="http://127.0.0.1:8000",
    help="Where browsers reach the service.  [default: STOPWISE_URL, else http://127.0.0.1:8000]",
)
@data_dir_option
def link(url: str, data_dir: Path | None) -> None:
    """Print the link that signs an admin in to the web pages. Run it where the service runs."""
    from stopwise.server.service.tokens import admin_token
    from stopwise.server.settings import Settings

    settings = Settings.load(data_dir)
    # A token that was made here, in the wrong folder, would sign nobody in.
    if not settings.token and not (settings.data_dir / "token").is_file():
        detail = f"There is no token in {settings.data_dir}. Give the service's --data-dir or STOPWISE_TOKEN."
        raise NotFound("no_token", detail)
    click.echo(f"{url.rstrip('/')}/#token={admin_token(settings)}")


COMMANDS = [link]
