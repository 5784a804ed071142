"""giveortake inspect"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options

# A wide table's centres would not fit a terminal. --json has them all.
CENTRE_FEATURES = 8


@click.command()
@options.bundle
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
def command(bundle: Path, as_json: bool) -> None:
    """Show a bundle's schema, settings, evaluation and what its intervals are made of."""
    from giveortake.commands.shared.console import printable
    from giveortake.models.bundle.file import load

    described = load(bundle).describe()
    if as_json:
        click.echo(json.dumps(described, indent=2))
        return
    sections = _table(described) if described["kind"] == "table" else _forecast(described)
    click.echo(printable("\n\n".join([_heading(described), *sections])))


def _heading(described: dict[str, Any]) -> str:
    origin = f", recalibrated from {described['parent']}" if described["parent"] else ""
    settings = ", ".join(
        f"{name} {json.dumps(value, ensure_ascii=False)}"
        for name, value in described["settings"].items()
        if value not in (None, [], ())
    )
    name = f"A {described['kind']} bundle, id {described['id']}, format {described['format']}{origin}."
    return f"{name}\nSettings: {settings}"


def _table(described: dict[str, Any]) -> Iterator[str]:
    from giveortake.commands.shared.summaries import aligned, columns_table, figure, methods_table

    evaluation, methods = described["evaluation"], described["methods"]
    yield columns_table(described["schema"])
    limits = [f"{end} {figure(described[end])}" for end in ("floor", "cap") if described[end] is not None]
    errors = [f"RMSE {figure(evaluation['rmse'])}", f"mean error {figure(evaluation['mae'])}"]
    weights = ", ".join(f"{name} {weight:.2f}" for name, weight in described["committee"].items())
    yield "\n".join(
        [
            f"Trained on {evaluation['rows']:,} rows, calibrated on {described['calibration_rows']:,}.",
            f"Estimate: {', '.join(errors + limits)}",
            *[f"Committee, by weight: {weights}"] * bool(weights),
            *described["notes"],
        ]
    )
    yield methods_table(evaluation, described["method"])

    keys = ("bias", "slack", "mean_half_width", "variance_scale")
    bands = [[name, *(figure(m.get(key)) for key in keys)] for name, m in methods.items() if "slack" in m]
    yield (
        f"The paper's parameters that level {described['level']:g} amounts to:\n"
        f"{aligned(['Method', 'Bias', 'Slack', 'Mean half-width', 'Variance scale'], bands)}\n"
        "Half-widths sum to (1 + slack) x the total error. The bias is the share spread evenly."
    )

    features = evaluation["features"][:CENTRE_FEATURES]
    rows = [
        [str(cluster["cluster"]), f"{cluster['size']:,}"]
        + [figure(value) for value in (cluster["estimate"], cluster["mean_error"], half_width)]
        + [value if isinstance(value, str) else figure(value) for value in cluster["centre"][: len(features)]]
        for cluster, half_width in zip(evaluation["clusters"], methods["cluster"]["half_widths"], strict=True)
    ]
    hidden = len(evaluation["features"]) - len(features)
    yield (
        "Clusters, with their scaled mean errors (half-widths) and their centres:\n"
        + aligned(["Cluster", "Rows", "Estimate", "Mean error", "Half-width", *features], rows, 0)
        + f"\n--json has {hidden:,} more features." * (hidden > 0)
    )


def _forecast(described: dict[str, Any]) -> Iterator[str]:
    from giveortake.commands.shared.forecast_summaries import backtest_tables, series_summary

    yield series_summary(described)
    yield backtest_tables(described["evaluation"])
