"""New conformal scores from fresh rows with their true values. Nothing is refitted."""

from importlib import import_module

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.scores import wilson
from giveortake.models.evaluation.verdict import SHORTFALL, percent
from giveortake.training.recalibration.contract import Options, Recalibrator


def recalibrate(
    bundle: Bundle, table: Table, allow_seen: bool = False, replace: bool = False
) -> tuple[Bundle, list[Notice]]:
    """The new rows are weighed against the old ones, unless they `replace` them."""
    # Each kind has a module of its name, and loads much that the other never needs.
    of_kind: Recalibrator = import_module(f"{__name__}.{bundle.kind}").recalibrate
    new, notices = of_kind(bundle, table, Options(allow_seen, replace))
    level, worth = new.model.level, max(new.calibration_worth, 1)
    low, high = wilson(level * worth, worth)
    if level - low > SHORTFALL:
        found = f"On so few rows, the true coverage may lie from {low:.0%} to {high:.0%}"
        notices.append(Notice("few_rows", f"{found}. More rows would bring it nearer {percent(level)}."))
    return new, notices
