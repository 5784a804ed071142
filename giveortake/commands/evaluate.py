"""giveortake evaluate"""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options

LOST = 3
MOST_LINES = 24  # of steps or clusters; --json has all


@click.command(epilog=f"Exits with status {LOST} if coverage is lost.")
@options.bundle
@options.data
@options.level
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.report
@options.reading
def command(
    bundle: Path,
    data: Path,
    level: float | None,
    as_json: bool,
    report: Path | None,
    sheet: str | None,
    day_first: bool | None,
) -> None:
    """Check a bundle's coverage against rows with their true values."""
    import json

    from giveortake.commands.shared.console import say, warn
    from giveortake.errors import Notice
    from giveortake.formats import read_table
    from giveortake.formats.atomic import check_output
    from giveortake.models.bundle.file import load
    from giveortake.models.evaluation.table import judge

    check_output(report, bundle, data)
    loaded = load(bundle)
    judged = judge(loaded, read_table(data, sheet=sheet, day_first=day_first), level)
    result = {"model": {"name": bundle.stem, "id": loaded.id}, **judged.result}
    warn(Notice(**warning) for warning in result["warnings"])
    if report:
        import_module(f"giveortake.training.report.{loaded.kind}").write_evaluation_report(
            report, loaded, judged
        )
        say(f"Wrote {report}.")
    try:
        click.echo(json.dumps(result, indent=2, allow_nan=False) if as_json else _summary(result))
    finally:
        # A gate must close even when its output is piped to a reader that has gone.
        if result["lost"]:
            raise click.exceptions.Exit(LOST)


def _summary(result: dict[str, Any]) -> str:
    from giveortake.commands.shared.summaries import aligned, figure

    def line(label: str, part: dict[str, Any], *more: str) -> list[str]:
        return [label, f"{part['rows']:,}", f"{part['coverage']:.1%}", figure(part["width"]), *more]

    header, blocks = ["Rows", "Coverage", "Mean width"], [result["verdict"]]
    part, parts = ("step", result["by_step"]) if "by_step" in result else ("cluster", result["clusters"])
    if part == "step":
        shown = [*parts[: -1 : -(-len(parts) // MOST_LINES)], parts[-1]]
        lines = [
            line(str(each["step"]), each, figure(each["mae"]), figure(each["naive_mae"])) for each in shown
        ]
        blocks.append(aligned(["Step", *header, "Mean error", "Naive error"], lines))
    else:
        lines = [
            line(name + " *" * (name == result["method"]), each, figure(each["interval_score"]))
            for name, each in result["methods"].items()
        ]
        blocks.append(
            aligned(["Method", *header, "Interval score"], lines) + "\n* Recommended, and the one tested."
        )
    if lost := [each for each in parts if each["lost"]][:MOST_LINES]:
        lines = [line(str(each[part]), each, f"{each['held_out_coverage']:.1%}") for each in lost]
        blocks.append(aligned([f"Lost in {part}", *header, "Coverage before"], lines))
    if result["lost"]:
        blocks.append(
            f"{result['above']:,} true values lie above their interval, and {result['below']:,} below. "
            "`giveortake recalibrate` restores the level; training again may also narrow the intervals."
        )
    return "\n\n".join(blocks)
