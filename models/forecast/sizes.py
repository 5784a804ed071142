"""How large a forecaster's jobs are. The costs are rounded up from those of the stress benchmark."""

from giveortake.models.sizing import JobSize

# A series' key is held in several forms, and looked up several times.
SERIES_BYTES, SERIES_VALUES = 1000, 200
# How many arrays of one size are alive at once: of a history's steps, and of judged forecasts.
HISTORY_ARRAYS, JUDGED_ARRAYS = 6, 30
# How often text is copied on its way into an answer.
TEXT_COPIES = 4


def history_size(series: int, steps: int, terms: int) -> JobSize:
    """Of laying out `steps` in all, gaps included, each with this many terms of drivers."""
    memory = series * SERIES_BYTES + 8 * steps * (HISTORY_ARRAYS + 2 * terms)
    subject = f"{series:,} series with {steps:,} steps of history"
    return JobSize(subject, series * SERIES_VALUES + steps * (1 + terms), memory)


def forecast_size(
    series: int, window: int, steps: int, columns: int, rows: int, text: int = 0, longest_text: int = 0
) -> JobSize:
    """A model reads `window` values and works out all of its `steps`, however few are asked for.

    `text` is that of all the keys in the answer, and `longest_text` that of one series.
    """
    values = series * (SERIES_VALUES + window + steps * columns)
    memory = series * SERIES_BYTES + TEXT_COPIES * longest_text
    return JobSize(f"{series:,} series of {steps:,} steps", values, memory, rows, text)


def evaluation_size(origins: int, window: int, steps: int, judged: int) -> JobSize:
    """`judged` counts the steps that may have a true value."""
    values = origins * (window + steps * JUDGED_ARRAYS)
    return JobSize(f"{judged:,} forecasts to judge", values, 8 * JUDGED_ARRAYS * judged)
