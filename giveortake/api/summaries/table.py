"""Summaries of a table model: its columns, its held-out scores, and what its intervals are made of."""

from giveortake.api.summaries.evaluation import bias_line, segment_label
from giveortake.api.summaries.layout import Block, Grid, figure
from giveortake.models.description import ColumnDescription, TableDescription
from giveortake.models.evaluation.stored import HeldOutSegment, HeldOutTable

SHOWN_CATEGORIES, SHOWN_SEGMENTS = 4, 12
# A wide table's centres would not fit a terminal.
CENTRE_FEATURES = 8


def inputs(described: TableDescription) -> list[Block]:
    rows = [[column["name"], column["type"], _values(column)] for column in described["schema"]["columns"]]
    return [Grid(["Column", "Type", "Values"], rows, text_columns=3)]


def _values(column: ColumnDescription) -> str:
    if "categories" in column:
        shown = ", ".join(label[:20] for label in column["categories"][:SHOWN_CATEGORIES])
        more = column["levels"] - SHOWN_CATEGORIES
        return f"{shown} and {more:,} more" if more > 0 else shown
    if "terms" in column:
        return f"{column['terms']:,} words and parts of words"
    ends = [column["min"], column["max"]] if "min" in column else []
    return " to ".join(end if isinstance(end, str) else figure(end) for end in ends)


def scores(evaluation: HeldOutTable, recommended: str) -> list[Block]:
    rows = [
        [
            f"{name} *" if name == recommended else name,
            f"{method['coverage']:.1%} ({method['coverage_low']:.1%} to {method['coverage_high']:.1%})",
            *map(figure, (method["width"], method["interval_score"], method["cost"])),
        ]
        for name, method in evaluation["methods"].items()
    ]
    count, split = evaluation["methods"][recommended]["rows"], " and ".join(evaluation["held_out_by"])
    grid = Grid(
        ["Method", "Coverage (95% range)", "Mean width", "Interval score", "Cost"],
        rows,
        above=f"Level {evaluation['level']:g}, on {count:,} rows held out by {split}:",
        below="* Recommended: in training, no other interval score was lower by more than noise.",
    )
    bias = bias_line(evaluation.get("bias"), evaluation.get("bias_low"), evaluation.get("bias_high"))
    return [block for block in (grid, bias, _segments(evaluation.get("segments", []))) if block]


def _segments(segments: list[HeldOutSegment]) -> Grid | None:
    """The largest of the --calibrate-by segments."""
    if not segments:
        return None
    largest = sorted(range(len(segments)), key=lambda at: -segments[at]["rows"])[:SHOWN_SEGMENTS]
    rows = [
        [segment_label(each["value"]), f"{each['rows']:,}", f"{each['coverage']:.1%}", figure(each["width"])]
        for each in (segments[at] for at in sorted(largest))
    ]
    hidden = len(segments) - len(rows)
    below = f"The full description has {hidden:,} more." if hidden else ""
    return Grid([segments[0]["column"], "Rows", "Coverage", "Mean width"], rows, below=below)


def details(described: TableDescription, evaluation: HeldOutTable) -> list[Block]:
    return [_estimate(described, evaluation), _paper_parameters(described), _clusters(described, evaluation)]


def _estimate(described: TableDescription, evaluation: HeldOutTable) -> str:
    errors = [f"RMSE {figure(evaluation['rmse'])}", f"mean error {figure(evaluation['mae'])}"]
    ends = {"floor": described["floor"], "cap": described["cap"]}
    limits = [f"{end} {figure(value)}" for end, value in ends.items() if isinstance(value, float)]
    lines = [
        f"Trained on {evaluation['rows']:,} rows, calibrated on {described['calibration_rows']:,}.",
        f"Estimate: {', '.join(errors + limits)}",
    ]
    if weights := ", ".join(f"{name} {weight:.2f}" for name, weight in described["committee"].items()):
        lines.append(f"Committee, by weight: {weights}")
    return "\n".join([*lines, *described["notes"]])


def _paper_parameters(described: TableDescription) -> Grid:
    symmetric = {
        name: (method["bias"], method["slack"], method["mean_half_width"], method.get("variance_scale"))
        for name, method in described["methods"].items()
        if "slack" in method
    }
    return Grid(
        ["Method", "Bias", "Slack", "Mean half-width", "Variance scale"],
        [[name, *map(figure, values)] for name, values in symmetric.items()],
        above=f"The paper's parameters that level {described['level']:g} amounts to:",
        below="Half-widths sum to (1 + slack) x the total error. The bias is the share spread evenly.",
    )


def _clusters(described: TableDescription, evaluation: HeldOutTable) -> Grid:
    half_widths = described["methods"]["cluster"]["half_widths"]
    features = evaluation["features"][:CENTRE_FEATURES]
    rows = [
        [str(cluster["cluster"]), f"{cluster['size']:,}"]
        + [figure(value) for value in (cluster["estimate"], cluster["mean_error"], half_width)]
        + [value if isinstance(value, str) else figure(value) for value in cluster["centre"][: len(features)]]
        for cluster, half_width in zip(evaluation["clusters"], half_widths, strict=True)
    ]
    hidden = len(evaluation["features"]) - len(features)
    return Grid(
        ["Cluster", "Rows", "Estimate", "Mean error", "Half-width", *features],
        rows,
        text_columns=0,
        above="Clusters, with their scaled mean errors (half-widths) and their centres:",
        below=f"The full description has {hidden:,} more features." if hidden else "",
    )
