"""Bringing the plain data of an older bundle up to today's format. Nothing else looks at a bundle's format.

A migrated bundle gives the answers that it gave. A new field whose default does that needs no migration.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from giveortake.models.bundle.stored import TAG, to_plain

Plain = dict[str, Any]

FORMAT = 2


def migrate(bundle: Plain) -> None:
    """Change the unpickled contents of a bundle in place, one format at a time."""
    for version in range(bundle["format"], FORMAT):
        for part in list(_parts(bundle, set())):
            if step := STEPS[version].get(part[TAG]):
                step(part, bundle)


def _parts(value: Any, seen: set[int]) -> Iterator[Plain]:
    """Every stored object in `value`, the inner ones first."""
    if type(value) not in (dict, list, tuple) or id(value) in seen:
        return
    seen.add(id(value))
    for item in value.values() if type(value) is dict else value:
        yield from _parts(item, seen)
    if type(value) is dict and TAG in value:
        yield value


def _explain_from_cluster_centres(model: Plain, bundle: Plain) -> None:
    """Format 1 has no reference rows, but its evaluation has a typical row of each cluster."""
    from giveortake.models.table.explanation.explainer import Explainer

    columns, evaluation = model["schema"]["columns"], bundle["evaluation"]
    labels = {column["name"]: column["labels"] for column in columns if "labels" in column}
    centres = [
        [
            labels[name].index(value) if isinstance(value, str) else value
            for name, value in zip(evaluation["features"], cluster["centre"], strict=True)
        ]
        for cluster in evaluation["clusters"]
    ]
    sizes = [cluster["size"] for cluster in evaluation["clusters"]]
    model["explainer"] = to_plain(
        Explainer.of_centres(np.array(centres, float), np.array(sizes), len(columns))
    )


# By format and stored kind: a function that changes one such part, given the part and the whole bundle.
STEPS: dict[int, dict[str, Callable[[Plain, Plain], None]]] = {
    1: {"table_model": _explain_from_cluster_centres},
}
