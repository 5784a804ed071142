"""Keeping text as text when a spreadsheet opens a CSV or TSV file."""

import polars as pl

# What a spreadsheet would run, also in the full-width forms that some of them accept.
_FORMULA = r"^\s*[-+=@\uff0d\uff0b\uff1d\uff20]"
# Signed numbers and amounts, and dashes that stand for no value.
_HARMLESS = (
    r"^\s*(-+|[-+](?i:inf|infinity|nan)"
    r"|[-+] ?[$€£¥]?[.,]?[0-9]([0-9.,']|[ \xa0\u202f][0-9]{3})*([eE][-+]?[0-9]+)?\s?[%$€£¥]?)\s*$"
)


def escape_cells(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before each text that would be run as a formula."""
    runs = texts.str.contains(_FORMULA)
    if not runs.any():
        return texts
    runs &= ~texts.str.contains(_HARMLESS)
    return ("'" + texts).zip_with(runs.fill_null(False), texts)


def escape_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """Escape the text cells and the column names."""
    names = escape_cells(pl.Series(frame.columns, dtype=pl.String))
    columns = {}
    for name, column in zip(names, frame, strict=True):
        # "=a" and "'=a" are two columns, and must stay two.
        while name != column.name and (name in frame.columns or name in columns):
            name = f"'{name}"
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        columns[name] = escape_cells(column.alias("").cast(pl.String)) if is_text else column
    return pl.DataFrame(columns)
