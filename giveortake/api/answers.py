"""A job's answers, written to a file or gathered into one table."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from giveortake.batch import BatchScoring
from giveortake.errors import Notice
from giveortake.formats import save_tables
from giveortake.formats.reading import concatenate
from giveortake.formats.table import Table


def write_answers(scoring: BatchScoring, path: Path, raw_text: bool) -> None:
    save_tables(scoring.tables(), path, raw_text)
    _warn_of_flagged_rows(scoring)


def gather_answers(scoring: BatchScoring) -> Table:
    tables = list(scoring.tables())
    _warn_of_flagged_rows(scoring)
    return tables[0] if len(tables) == 1 else _join(tables)


def _join(tables: list[Table]) -> Table:
    from giveortake.formats.frames import to_frame

    return concatenate([replace(t, columns=to_frame(t).to_dict(), numbers=np.arange(len(t))) for t in tables])


def _warn_of_flagged_rows(scoring: BatchScoring) -> None:
    if scoring.flagged:
        found = f"{scoring.flagged:,} of {scoring.row_count:,} rows have no answer"
        scoring.warn(Notice("rows_flagged", f'{found}. The column "error" says why.'))
