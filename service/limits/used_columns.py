"""Which columns of a Parquet or Arrow body a table model needs, so that the others are never decoded."""

import difflib

from giveortake.errors import Notice
from giveortake.formats.names import fold, listing
from giveortake.models.bundle.file import Bundle
from giveortake.models.query import Query
from giveortake.models.table.model import TableModel


class UsedColumns:
    """Called with a file's column names, it returns those to read, and remembers the others."""

    def __init__(self, bundle: Bundle, query: Query) -> None:
        self._schema = schema = bundle.model_as(TableModel).schema
        # Such as the group and time columns, which an evaluation reads.
        roles = (value for value in bundle.settings.values() if isinstance(value, str))
        features = (column.name for column in schema.columns)
        self._required = list(map(fold, (*features, *query.keep, *query.by)))
        self._wanted = {*self._required, *map(fold, (schema.target, *roles))}
        self._ignored: list[str] = []

    def __call__(self, names: list[str]) -> list[str]:
        # pandas stores an unnamed index under a name such as __index_level_0__, which the reader deals with.
        folded = {name: fold(name) for name in names if not name.startswith("__")}
        wanted, present = set(self._wanted), set(folded.values())
        if missing := next((name for name in self._required if name not in present), None):
            # The refusal will want to offer a likely misspelling.
            wanted.update(difflib.get_close_matches(missing[:100], [text[:100] for text in present - wanted]))
        known = {*wanted, *map(fold, self._schema.unused)}
        self._ignored = self._ignored or [name for name, text in folded.items() if text not in known]
        return [name for name in names if name not in folded or folded[name] in wanted]

    def notices(self) -> list[Notice]:
        """What the model would have said of the columns that were left out."""
        if not self._ignored:
            return []
        message = f"Ignored {listing(self._ignored)}, which the model does not use."
        return [Notice("extra_column", message, self._ignored[0])]
