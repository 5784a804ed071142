"""Notice inputs that know the target too well: copies of it, and predictions that were made in sample."""

from dataclasses import replace

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import quote
from giveortake.models.arrays import Floats
from giveortake.training.settings import TableSettings
from giveortake.training.table.committee import fit_committee
from giveortake.training.table.data import Data
from giveortake.training.table.folds import make_folds

COMPARED_ROWS, FEWEST_ROWS = 20_000, 100
# A forest's errors on its own rows are about 0.4 of its true ones. An honest model of the same columns
# seldom beats ours by much, so errors under this share of ours are suspect.
SUSPECT_SHARE = 0.75
# If ours explains nothing, these are not the columns that the user's model had, and nothing can be told.
LEAST_SKILL = 0.03


def in_sample_notices(data: Data, settings: TableSettings) -> list[Notice]:
    """Compare feature 0, the user's prediction, with a fast cross-fitted model of the other columns."""
    data, name = data.head(COMPARED_ROWS), data.schema.features[0].column
    if len(data.kept) < 2 or len(data.target) < FEWEST_ROWS:
        return []
    # Rows are held out at random even under --group or --time, so that our errors are at their smallest.
    others = replace(data, kept=data.kept[1:], groups=None, times=None, time_feature=-1)
    folds = make_folds(len(data.target), None, None, fast=True)
    crossed = fit_committee(others, folds, replace(settings, effort="fast"), lambda stage, done: None)
    truth = crossed.warp.apply(data.target[crossed.rows])
    theirs = _size(truth - crossed.warp.apply(data.features[crossed.rows, 0]))
    ours, blind = _size(truth - crossed.centre), _size(truth - truth.mean())
    if theirs >= SUSPECT_SHARE * ours or ours > (1 - LEAST_SKILL) * blind:
        return []
    found = (
        f"The errors of {quote(name)} are only {theirs / ours:.0%} of those of a model of the other columns"
    )
    advice = (
        "If your model was fitted on these rows, the intervals are too narrow: give out-of-sample values."
    )
    return [Notice("in_sample", f"{found}. {advice}", name)]


def _size(errors: Floats) -> float:
    return float(np.mean(np.abs(errors)))
