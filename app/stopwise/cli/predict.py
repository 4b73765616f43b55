from pathlib import Path
from typing import IO

import click


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output", "-o", type=click.File("wb", atomic=True), default="-", help="Default: standard output."
)
@click.option(
    "--format", type=click.Choice(["csv", "jsonl"]), help="Default: from the output's name, else csv."
)
@click.option("--json", "as_json", is_flag=True, help="Write what the service's predict route would.")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="Settles 1.234 and 1,234.")
@click.option("--date-order", type=click.Choice(["day_first", "month_first"]), help="Settles 01/02/2024.")
@click.option("--sheet", help="The sheet of a workbook.")
def predict(
    model: Path,
    file: Path,
    output: IO[bytes],
    format: str | None,
    as_json: bool,
    probabilities: bool,
    **options: str | None,
) -> None:
    """Label FILE, or a folder of images, with a downloaded MODEL. Needs no server."""
    import msgspec
    import numpy as np
    import polars as pl

    from stopwise.exports.formats import write_csv
    from stopwise.exports.model import load_model
    from stopwise.exports.probabilities import probability_columns

    suffix = Path(str(output.name)).suffix[1:].lower()
    if not format and suffix in ("xlsx", "parquet"):
        raise click.UsageError(f"Predictions are written as csv or jsonl, not {suffix}.")
    saved = load_model(model)
    records = saved.records(
        file, probabilities=probabilities, **{name: value for name, value in options.items() if value}
    )
    if as_json or (format or suffix) == "json":
        reply = {"predictions": records, "trained_on": sum(saved.card.class_counts.values())}
        output.write(msgspec.json.encode(reply) + b"\n")
    elif (format or suffix) == "jsonl":
        output.write(msgspec.json.Encoder().encode_lines(records))
    else:
        table = np.array([list(record.pop("probabilities", {}).values()) for record in records])
        added = probability_columns(table, saved.classes, "flat") if probabilities else []
        write_csv([pl.DataFrame(records).hstack(added)], output)


COMMANDS = [predict]
