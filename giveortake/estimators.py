"""A scikit-learn estimator with prediction intervals."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from giveortake.api.data.sources import ReadOptions, open_data
from giveortake.api.problems import public, warn
from giveortake.api.table import TablePredictor, train
from giveortake.errors import Refusal
from giveortake.formats.frames import to_frame
from giveortake.formats.names import fold
from giveortake.formats.table import Table
from giveortake.models.arrays import Floats
from giveortake.models.query import Query
from giveortake.models.table.model import TableModel

FOLDS = 5


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor that also gives calibrated prediction intervals.

    X is an array of numbers or a frame. A frame may hold categories, dates and text. Either may have gaps.

    Args:
        estimator: Your own regressor. It is cross-fitted to measure its errors, then fitted on all rows, and
            only the intervals are ours. The default is giveortake's own committee.
        level, effort, floor, cap, seed, jobs: As in `giveortake.train`.
        categorical: Columns to read as categories: names in a frame, or positions in an array.

    Attributes:
        model_: The `TablePredictor`, which can be saved and served. Its target has y's name, or "target".
        estimator_: Your regressor fitted on all rows, or None.

    Examples:
        >>> import numpy as np
        >>> from sklearn.linear_model import Ridge
        >>> from giveortake import Regressor
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(500, 2))
        >>> y = X @ [3, -2] + rng.normal(size=500)
        >>> Regressor(estimator=Ridge()).fit(X, y).predict_interval(X[:3], level=0.8).shape
        (3, 2)
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        level: float = 0.9,
        effort: str = "standard",
        categorical: Sequence[str | int] = (),
        floor: float | str | None = None,
        cap: float | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.level = level
        self.effort = effort
        self.categorical = categorical
        self.floor = floor
        self.cap = cap
        self.seed = seed
        self.jobs = jobs

    @public
    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit, and calibrate the intervals on held-out rows. With `groups`, coverage is for new groups."""
        X = self._checked(X, reset=True)
        target = getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        truth = check_array(y, ensure_2d=False, dtype=np.float64, ensure_min_samples=2, input_name="y")
        check_consistent_length(X, truth, sample_weight, groups)
        columns = self._features(X)
        self._feature_names = list(columns)
        categorical = [self._name_of(column) for column in self.categorical]
        numeric = [] if _is_frame(X) else [name for name in columns if name not in categorical]

        added: dict[str, Any] = {"target": truth}
        if sample_weight is not None:
            added["weight"] = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
        if groups is not None:
            added["group"] = np.unique(groups, return_inverse=True)[1]
        self.estimator_ = None
        if self.estimator is not None:
            added["prediction"] = self._cross_fit(X, truth, added.get("weight"), groups)
        roles: dict[str, Any] = {role: _unused_name(role, columns) for role in added}
        if target and isinstance(target, str):
            roles["target"] = _unused_name(target, columns | dict.fromkeys(added.keys() - {"target"}))
        self._prediction_name = roles.get("prediction")
        self.model_: TablePredictor = train(
            pl.DataFrame(columns | {roles[role]: values for role, values in added.items()}),
            **roles,
            level=self.level,
            effort=self.effort,
            categorical=categorical,
            numeric=numeric,
            floor=self.floor,
            cap=self.cap,
            seed=self.seed,
            jobs=self.jobs,
            progress=False,
        )
        return self

    @public
    def predict(self, X: Any) -> Floats:
        """Each row's estimate, which is a mean. With `estimator`, it is that regressor's own prediction."""
        check_is_fitted(self)
        if self.estimator_ is not None:
            return np.ravel(self.estimator_.predict(self._checked(X, reset=False)))
        return np.asarray(self._answer(X, None)["estimate"])

    @public
    def predict_interval(self, X: Any, level: float | None = None) -> Floats:
        """Each row's lower and upper bound, with the shape (rows, 2). The default level is the fitted one."""
        check_is_fitted(self)
        answer = self._answer(X, level)
        return np.column_stack([answer["lower"], answer["upper"]])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.estimator is None or get_tags(self.estimator).input_tags.allow_nan
        tags.input_tags.sparse = self.estimator is not None and get_tags(self.estimator).input_tags.sparse
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        """A frame stays as it is, and so does whatever the user's estimator is to read."""
        if _is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if self.estimator is None:
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        X = X if issparse(X) else np.asarray(X)
        return X if X.ndim == 1 else validate_data(self, X, reset=reset, skip_check_array=True)

    def _features(self, X: Any) -> dict[str, Any]:
        """Sparse or raw inputs are for the user's estimator alone. The width then follows its prediction."""
        if _is_frame(X):
            return to_frame(open_data(X, (), ReadOptions()).table()).to_dict()
        if issparse(X) or X.ndim != 2 or X.dtype.kind not in "biuf":
            return {}
        return {f"x{at}": column for at, column in enumerate(X.T.astype(np.float64, order="C"))}

    def _name_of(self, column: str | int) -> str:
        if isinstance(column, str):
            return column
        if not 0 <= column < len(self._feature_names):
            width = len(self._feature_names)
            raise Refusal("bad_option", f"`categorical` names column {column}, and X has {width} columns.")
        return self._feature_names[column]

    def _cross_fit(self, X: Any, y: Floats, weights: Floats | None, groups: ArrayLike | None) -> Floats:
        """Each row's prediction by a copy of the estimator that was not fitted on it."""
        fit_options = {} if weights is None else {"sample_weight": weights}
        folds = (KFold if groups is None else GroupKFold)(FOLDS, shuffle=True, random_state=self.seed)
        self.estimator_ = clone(self.estimator).fit(X, y, **fit_options)
        splits = list(folds.split(y, groups=groups))
        return np.ravel(cross_val_predict(self.estimator, X, y, cv=splits, params=fit_options))

    def _answer(self, X: Any, level: float | None) -> dict[str, Any]:
        X = self._checked(X, reset=False)
        given = (
            open_data(X, (), ReadOptions()).table()
            if _is_frame(X)
            else Table(self._features(X), unit="index")
        )
        columns = dict(zip(self._feature_names, given.columns.values(), strict=False))
        if self.estimator_ is not None:
            columns[str(self._prediction_name)] = np.ravel(self.estimator_.predict(X)).astype(np.float64)
        model = self.model_.bundle.model_as(TableModel)
        answer = model.predict(replace(given, columns=columns), Query(level, methods=(model.recommended,)))
        warn(*answer.warnings)
        return answer.columns


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _unused_name(name: str, columns: dict[str, Any]) -> str:
    taken = set(map(fold, columns))
    candidates = chain([name], (f"{name} {number}" for number in count(2)))
    return next(candidate for candidate in candidates if fold(candidate) not in taken)
