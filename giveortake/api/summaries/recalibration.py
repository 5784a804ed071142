"""What a recalibration changed."""

from giveortake.api.summaries.layout import Block, Grid, figure
from giveortake.models.evaluation.stored import Recalibration
from giveortake.models.evaluation.verdict import named_parts, rounded


def recalibration_blocks(done: Recalibration) -> list[Block]:
    worths = f"{rounded(done['worth'], 2)} independent ones, beside {rounded(done['old_worth'], 2)} before"
    lines = [f"The {done['rows']:,} new rows are worth about {worths}."]
    if done["replaced"]:
        lines.append("They replace the old rows.")
    else:
        found = (
            "Rows from before a change are set aside"
            if done["changed"]
            else "They show no lasting change yet"
        )
        lines.append(f"{found}, and the new rows get {done['weight']:.1%} of the weight.")
    if clusters := named_parts("cluster", done["own_clusters"]):
        lines.append(f"Calibrated apart from the rest, since coverage was lost there: {clusters}.")
    rows = [
        [
            when.capitalize(),
            f"{found['coverage']:.1%}",
            figure(found["width"]),
            figure(found["interval_score"]),
        ]
        for when, found in (("before", done["before"]), ("after", done["after"]))
    ]
    return ["\n".join(lines), Grid(["On the new rows", "Coverage", "Mean width", "Interval score"], rows)]
