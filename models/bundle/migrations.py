"""Bringing the plain data of an older bundle up to today's format. Nothing else looks at a bundle's format.

A migrated bundle gives the answers that it gave. A new field whose default does that needs no migration.
"""

from collections.abc import Callable, Iterator
from typing import Any

from giveortake.models.bundle.stored import TAG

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


# By format and stored kind: a function that changes one such part, given the part and the whole bundle.
STEPS: dict[int, dict[str, Callable[[Plain, Plain], None]]] = {
    1: {},
}
