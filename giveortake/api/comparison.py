"""Testing a new model against an old one."""

from giveortake.api.data.sources import Data, FilePath, ReadOptions, open_data, path_of
from giveortake.api.keywords import from_keywords
from giveortake.api.loading import load
from giveortake.api.model import TrainedModel
from giveortake.api.problems import public, warn
from giveortake.api.results import Comparison
from giveortake.errors import Refusal
from giveortake.models.evaluation.results import worded_fields
from giveortake.models.query import Query


@public
def compare(
    old: TrainedModel | FilePath,
    new: TrainedModel | FilePath,
    data: Data,
    *,
    level: float | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Test whether a new model is worse than an old one, in interval score, error or coverage.

    Args:
        old, new: Two table models or two forecasters of one target, or the paths of their bundles.
        data: Rows with their true values, that neither model was trained on.
        level: The level to compare them at. The default is the old model's.
        sheet, dates, encoding: How to read the data, as in `train`.

    Returns:
        The figures, as attributes and as keys. `worse` is the one to gate a deployment on.

    Examples:
        >>> import giveortake as got
        >>> import polars as pl
        >>> from giveortake.examples import PENGUINS
        >>> rows = pl.read_csv(PENGUINS).sample(fraction=1, shuffle=True, seed=0)
        >>> old = got.train(rows[:200], target="body_mass_g", effort="fast")
        >>> new = got.train(rows[:200], target="body_mass_g", effort="fast", seed=1)
        >>> got.compare(old, new, rows[200:]).worse
        False
    """
    from giveortake.models.evaluation import comparison

    query = from_keywords(Query, locals())
    first, second = _model(old), _model(new)
    needed = (*first.named_columns, *second.named_columns)
    table = open_data(data, needed, ReadOptions(sheet, dates, encoding)).table()
    result = comparison.compare(first.bundle, second.bundle, table, query.level)
    warn(*result.warnings)
    return Comparison(**worded_fields(result))


def _model(model: TrainedModel | FilePath) -> TrainedModel:
    if isinstance(model, TrainedModel):
        return model
    if (path := path_of(model)) is None:
        found = (
            f"A model to compare is a trained model or the path of a bundle, but got {type(model).__name__}"
        )
        raise Refusal("bad_option", f"{found}.")
    loaded: TrainedModel = load(path)
    return loaded
