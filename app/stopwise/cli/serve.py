from pathlib import Path

import click

from stopwise.cli._options import data_dir_option


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65_535), help="0 picks a free one."
)
@data_dir_option
@click.option("--demo", is_flag=True, help="Add a ready sample queue.")
@click.option(
    "--processes", default=1, show_default=True, type=click.IntRange(1, 64), help="API processes on the port."
)
def serve(host: str, port: int, data_dir: Path | None, demo: bool, processes: int) -> None:
    """Run the API and the web pages and, if no broker is set, a worker."""
    from stopwise.server.serve import serve as run
    from stopwise.server.settings import Settings

    run(Settings.load(data_dir), host, port, demo=demo, processes=processes)


COMMANDS = [serve]
