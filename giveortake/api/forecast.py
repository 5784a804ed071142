"""Training a forecaster on time series, and forecasting with it."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from giveortake.api.answers import gather_answers, write_answers
from giveortake.api.data.contract import Frame
from giveortake.api.data.sources import Data, FilePath, ReadOptions, open_data, path_of, style_named
from giveortake.api.keywords import Names, check_jobs, from_keywords, named_columns
from giveortake.api.model import TrainedModel, check_training_outputs
from giveortake.api.problems import public, warn
from giveortake.api.progress import progress_bar
from giveortake.api.summaries import forecast as summaries
from giveortake.api.summaries.layout import Summary
from giveortake.batch import BatchScoring
from giveortake.formats import result_table, save_tables
from giveortake.formats.atomic import check_output
from giveortake.formats.writing import output_format
from giveortake.models.evaluation.stored import backtest_of
from giveortake.models.query import Query, kept_names
from giveortake.training.forecast.settings import ForecastSettings


class SeriesForecaster(TrainedModel):
    """A forecaster, from `giveortake.train_forecast` or `giveortake.load`."""

    @public
    def forecast(
        self,
        history: Data | None = None,
        *,
        horizon: int | None = None,
        level: float | None = None,
        quantiles: Sequence[float] = (),
        thresholds: Sequence[float] = (),
        total: bool = False,
        explain: bool = False,
        sum: bool = False,
        by: Names = (),
        series: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        output: FilePath | None = None,
        raw_text: bool = False,
        sheet: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> Frame:
        """Forecast the next steps of each series, with intervals.

        Args:
            history: Newer values, and the future of the known drivers. It is laid over the stored history.
            horizon: Steps ahead. The default is the trained horizon, which is also the most.
            level, quantiles, thresholds: As in `TablePredictor.predict`.
            total: Add the running total, with its own interval.
            explain: Add the `why_` parts of the estimate: its level, season, holidays and each driver.
            sum: Give the sum over the series, with an interval that allows for their erring together.
            by: Give one sum for each value of these series or static columns.
            series: The series to forecast, each as a dict of some or all of its keys. The default is all.
            output: Write the answer to this file, and return None.
            raw_text: In a CSV or TSV output, do not escape text that a spreadsheet would run.
            sheet, dates, encoding: How to read the history, as in `train`.

        Returns:
            One row for each series and step: its keys, time, `step`, `estimate` (a mean), `lower`, `upper`
            and `median`. It is the kind of frame that `history` is, or else the kind that was trained on.
            A path gives a polars frame.

        Examples:
            >>> import giveortake as got
            >>> from giveortake.examples import TURNOVER
            >>> model = got.train_forecast(TURNOVER, target="turnover", time="month", horizon=12)
            >>> model.forecast(horizon=2)["month"].to_list()
            [datetime.date(2016, 6, 1), datetime.date(2016, 7, 1)]
        """
        series = [series] if isinstance(series, Mapping) else series
        query = from_keywords(Query, locals())
        source = None if history is None else self._open(history, ReadOptions(sheet, dates, encoding))
        table = None if source is None else source.table()
        scoring = BatchScoring(self.bundle.model, [table], query, on_warning=warn)
        if path := path_of(output):
            check_output(path, path_of(history))
            return write_answers(scoring, path, raw_text)
        answer = gather_answers(scoring)
        style = source.style if source else self._style or style_named("polars")
        labels = [name for name in kept_names(answer.columns) if name != "step"]
        return style.frame(answer, labels, times=labels[-1:])

    def input_summary(self) -> Summary:
        from giveortake.models.forecast.model import Forecaster  # Loading a table's model is quicker without.

        return Summary(summaries.inputs(self.bundle.model_as(Forecaster).describe()))

    def score_summary(self) -> Summary:
        return Summary(summaries.scores(backtest_of(self.bundle)))

    def _write_evaluation_report(self, path: Path, evaluated: Any, source: Path | None) -> None:
        from giveortake.training.report.forecast import write_evaluation_report

        write_evaluation_report(path, self.bundle, evaluated, source)


@public
def train_forecast(
    data: Data,
    target: str,
    *,
    time: Names,
    horizon: int,
    series: Names = (),
    wide: bool = False,
    season: float | Sequence[float] = (),
    known: Names = (),
    past: Names = (),
    static: Names = (),
    holidays: FilePath | None = None,
    stockout: str | None = None,
    gaps: str = "missing",
    recipe: str = "pooled",
    level: float = 0.9,
    floor: float | str | None = None,
    cap: float | None = None,
    seed: int = 0,
    output: FilePath | None = None,
    report: FilePath | None = None,
    backtest: FilePath | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> SeriesForecaster:
    """Train a forecaster on one time series or many.

    Args:
        data: A pandas or polars frame, an Arrow table, or the path of a file.
        target: The column to forecast.
        time: The column of dates, times, years or step numbers. It may be a pandas index, by its name.
            Several columns make a date in parts, such as ["year", "month"].
        horizon: The most steps ahead that will be asked for.
        series: The columns that tell series apart.
        wide: The columns named like times hold the values. `target` and `time` then name new columns.
        season: Steps in each cycle, or 1 for none. Inferred by default.
        known: Drivers whose future is known, such as a price.
        past: Drivers that are known only up to the origin, such as web visits.
        static: Columns that describe a series, such as its category. A new series borrows from its kind.
        holidays: A country or region, such as "US" or "DE-BY", or a file of dates and names.
        stockout: A yes-or-no column that marks the steps when sales did not show demand.
        backtest: Write each forecast of the backtest to this file, beside the actual value.
        gaps: What a time without a row means: "missing" or "zero".
        recipe: "pooled", or "paper" for Corzo and Hong's procedure, which is slower and less accurate.
        level, floor, cap, seed, output, report, jobs, dask, sheet, dates, encoding, progress: As in `train`.

    Examples:
        >>> import giveortake as got
        >>> from giveortake.examples import TURNOVER
        >>> model = got.train_forecast(TURNOVER, target="turnover", time="month", horizon=12)
        >>> len(model.forecast())
        12
    """
    times = list(time) if isinstance(time, list | tuple) else [time]
    parts = {"time": times[0] if times else None, "time_parts": times if len(times) > 1 else ()}
    settings = from_keywords(ForecastSettings, locals() | parts)
    check_jobs(jobs)
    check_training_outputs(data, output, report)
    if rows_path := path_of(backtest):
        check_output(rows_path, *map(path_of, (data, output, report, holidays)))
        output_format(rows_path)
    source = open_data(data, tuple(named_columns(*astuple(settings))), ReadOptions(sheet, dates, encoding))
    with progress_bar("Reading the series", progress) as on_progress:
        from giveortake.parallel.local import workers
        from giveortake.training.forecast.train import fit_forecast

        with workers(jobs, dask):
            trained = fit_forecast(source.table(), settings, on_progress)
    model = SeriesForecaster(trained.bundle, trained.notices, source.style)
    if output is not None:
        model.save(output)
    if rows_path:
        rows = trained.backtest_rows().columns
        save_tables([result_table(rows, None, kept_names(rows))], rows_path)
    if path := path_of(report):
        from giveortake.training.report.forecast import write_training_report

        write_training_report(path, trained, path_of(data))
    warn(*trained.notices)
    return model
