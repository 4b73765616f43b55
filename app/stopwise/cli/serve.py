from pathlib import Path

import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65_535), help="0 picks a free one."
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the database, the files and the token.  [default: ./stopwise-data]",
)
@click.option("--demo", is_flag=True, help="Add a ready sample queue.")
def serve(host: str, port: int, data_dir: Path | None, demo: bool) -> None:
    """Run the API and the web pages and, if no broker is set, a worker."""
    from stopwise import server
    from stopwise.settings import Settings

    server.serve(Settings(data_dir=data_dir) if data_dir else Settings(), host, port, demo=demo)


COMMANDS = [serve]
