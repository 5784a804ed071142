"""Give each part of the rows its own conformal scores, and decide how far it leans on those of all rows."""

from collections.abc import Mapping

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.names import bind, find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.conformal.mixing import Misses
from giveortake.models.conformal.segments import UNSEEN, SegmentRule, rows_by_code
from giveortake.models.table.intervals import Adaptive
from giveortake.models.table.intervals.local import PartScores
from giveortake.training.settings import TableSettings

# Smaller parts use the scores of all rows. Each part costs time in scoring, so only the largest are kept.
FEWEST_ROWS, MOST_PARTS = 10, 500

Scores = dict[str, Floats]  # by method


def read_segments(table: Table, settings: TableSettings) -> tuple[SegmentRule | None, Ints]:
    """The rule of --calibrate-by, and each row's segment."""
    if settings.calibrate_by is None:
        return None, np.full(len(table), UNSEEN)
    name = find_column(table, settings.calibrate_by)
    for option in ("target", "group", "time"):
        if (other := getattr(settings, option)) and bind(table, [other]).get(other) == name:
            found = (
                f"--calibrate-by needs values that are known and come again, and {quote(name)} is --{option}"
            )
            raise Refusal("bad_option", f"{found}. Give another column.", name)
    rule = SegmentRule.of(table, name)
    return rule, rule.read(table, name)


def scores_by_part(scores: Scores, parts: Ints) -> dict[int, Scores]:
    """Each part's sorted scores. `scores` and `parts` are row by row."""
    return {
        int(parts[rows[0]]): {name: np.sort(values[rows]) for name, values in scores.items()}
        for rows in rows_by_code(parts)
        if parts[rows[0]] != UNSEEN
    }


def weigh_parts(own: Mapping[int, Scores], pooled: Scores, level: float) -> dict[int, PartScores]:
    """`own` and `pooled` are sorted."""
    sizes = {part: len(next(iter(scores.values()))) for part, scores in own.items()}
    # Clusters come first, since they are there because their coverage was lost.
    ranked = sorted(sizes, key=lambda part: (part > UNSEEN, -sizes[part]))
    kept = [part for part in ranked if sizes[part] >= FEWEST_ROWS][:MOST_PARTS]
    weights: dict[int, dict[str, float]] = {part: {} for part in kept}
    for name, reference in pooled.items():
        for alike in ([part for part in kept if part > UNSEEN], *([part] for part in kept if part < UNSEEN)):
            found = own_weights([own[part][name] for part in alike], reference, level, name == Adaptive.name)
            for part, weight in zip(alike, found.tolist(), strict=True):
                weights[part][name] = weight
    return {part: PartScores(own[part], weights[part]) for part in sorted(kept)}


def own_weights(parts: list[Floats], pooled: Floats, level: float, signed: bool) -> Floats:
    """How far each part follows its own scores.

    The more the parts differ beyond chance, and the more rows one has, the further it goes (empirical Bayes).
    However alike the rest are, it ends within about a standard error of its own scores (Efron and Morris).
    """
    if not parts:
        return np.empty(0)
    misses, rows = Misses.each(parts, pooled, level, signed), np.array([len(scores) for scores in parts])
    surprise = np.array(
        [each.distance(count) / each.degrees for each, count in zip(misses, rows, strict=True)]
    )
    between = max(float(np.sum(surprise - 1)), 0) / rows.sum()
    weights: Floats = np.maximum(
        between * rows / (1 + between * rows), 1 - 1 / np.sqrt(np.maximum(surprise, 1))
    )
    return weights
