"""giveortake predict"""

from pathlib import Path

import click

from giveortake.commands.shared import options


@click.command()
@options.bundle
@options.data
@options.output
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column into the output. Repeatable.")
@click.option(
    "--on-error",
    type=click.Choice(["refuse", "flag"]),
    default="refuse",
    show_default=True,
    help="Whether a bad row stops the job, or gets empty results and an error column.",
)
@options.query
@options.parallel
@options.reading
def command(
    bundle: Path,
    data: Path,
    output: Path | None,
    keep: tuple[str, ...],
    on_error: str,
    level: float | None,
    quantiles: tuple[float, ...],
    thresholds: tuple[float, ...],
    jobs: int | None,
    dask: str | None,
    sheet: str | None,
    day_first: bool | None,
) -> None:
    """Give each row of DATA an estimate and an interval.

    DATA is a file, a folder of Parquet files, or - for standard input.
    """
    from giveortake.batch import score
    from giveortake.formats import read_batches, save_tables
    from giveortake.formats.atomic import check_output
    from giveortake.formats.writing import output_format
    from giveortake.models.bundle.file import load
    from giveortake.models.query import Query

    check_output(output, bundle, data)
    as_text = output_format(output).module == "delimited"
    model = load(bundle, kind="table").model
    query = Query(level, quantiles, thresholds, keep=keep, on_error=on_error)
    batches = read_batches(data, sheet=sheet, day_first=day_first)
    save_tables(score(model, batches, query, jobs, dask, as_text), output)
