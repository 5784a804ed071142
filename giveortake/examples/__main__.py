"""`python -m giveortake.examples FOLDER` writes the made-up files that the walk-throughs use."""

from datetime import timedelta
from pathlib import Path

import click
import polars as pl

from giveortake.examples import made_up

PAST_DAYS, NEW_DAYS, ROADWORKS_MINUTES = 80, 15, 8
PAST_WEEKS, PLANNED_WEEKS = 156, 13


def _delivery_files() -> dict[str, str]:
    past = made_up.deliveries(0, PAST_DAYS)
    export = past.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")
    new = made_up.deliveries(PAST_DAYS, NEW_DAYS, ROADWORKS_MINUTES)
    return {
        "deliveries.csv": f"Deliveries, all shops\n\n{export}",
        "orders.csv": new.drop("minutes").write_csv(datetime_format="%Y-%m-%d %H:%M"),
        "delivered.csv": new.select("order", "minutes").write_csv(),
    }


def _sales_files() -> dict[str, str]:
    sales = made_up.sales(PAST_WEEKS + PLANNED_WEEKS)
    week, next_week = pl.col("week"), made_up.FIRST_WEEK + timedelta(weeks=PAST_WEEKS)
    return {
        "sales.csv": sales.with_columns(units=pl.when(week < next_week).then("units")).write_csv(),
        "last_week.csv": sales.filter(week == next_week).write_csv(),
    }


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def main(folder: Path) -> None:
    """Write the walk-throughs' made-up files into FOLDER, which must be new."""
    if folder.exists():
        raise click.UsageError(f'"{folder}" exists already. Name a new folder.')
    (folder / "models").mkdir(parents=True)
    for name, text in (_delivery_files() | _sales_files()).items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
