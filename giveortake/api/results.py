"""What `evaluate` returns."""

from collections.abc import Iterator, Mapping
from typing import Any

from giveortake.api.summaries.evaluation import evaluation_blocks
from giveortake.api.summaries.layout import Summary


class Evaluation(Mapping[str, Any]):
    """The figures of `giveortake evaluate --json`, as keys and attributes, such as `coverage` and `lost`."""

    def __init__(self, figures: dict[str, Any]) -> None:
        vars(self).update(figures)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return repr(Summary(evaluation_blocks(vars(self))))

    def _repr_html_(self) -> str:
        return Summary(evaluation_blocks(vars(self)))._repr_html_()
