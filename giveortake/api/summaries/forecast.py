"""Summaries of a forecaster: its series, and its backtest."""

from giveortake.api.summaries.layout import Block, Grid, evenly_spaced, figure
from giveortake.models.description import ForecastDescription
from giveortake.models.evaluation.stored import Backtest, BacktestFigures


def inputs(described: ForecastDescription) -> list[Block]:
    history, seasons = described["history"], [f"{season:.4g}" for season in described["seasons"]]
    noun = "seasons" if len(seasons) > 1 else "season"
    season = f"{noun} of {' and '.join(seasons)} steps" if seasons else "no season"
    lines = [
        f"{history['series']:,} series, {described['frequency']}, up to {history['last']}; {season}; "
        f"{described['recipe']} recipe."
    ]
    schema = described["schema"]
    for role, names in (
        ("Known in advance", [column["name"] for column in schema["known"]]),
        ("Known up to the origin", [column["name"] for column in schema["past"]]),
        ("Static", schema["static"]),
        ("Stock-outs", [schema["stockout"] or ""]),
        ("Holidays", [described["holidays"] or ""]),
    ):
        if any(names):
            lines.append(f"{role}: {', '.join(names)}.")
    return ["\n".join(lines)]


def scores(evaluation: Backtest) -> list[Block]:
    blocks = [_backtest(evaluation)]
    if evaluation.get("paper"):
        blocks.append(_paper(evaluation["paper"]))
    return blocks


def _backtest(evaluation: Backtest) -> Block:
    if not evaluation["rows"]:
        return "No backtest: the history is too short, or constant."
    steps = evaluation["by_step"]
    rows = [[str(steps[at]["step"]), *_figures(steps[at])] for at in evenly_spaced(len(steps))]
    rows.append(["All", *_figures(evaluation)])
    source = ", on the values that recalibrated it" if "recalibrated_on" in evaluation else ""
    return Grid(
        ["Step", "sMAPE", "Naive sMAPE", "MASE", "Naive MASE", "WAPE", "Bias", "Coverage", "Mean width"],
        rows,
        above=f"Backtest at level {evaluation['level']:g} from {evaluation['origins']:,} origins{source}. "
        f"{_against_naive(evaluation)}:",
    )


def _figures(step: BacktestFigures) -> list[str]:
    return [
        *map(figure, (step["smape"], step["naive_smape"], step["mase"], step["naive_mase"])),
        _percent(step.get("wape"), ".1f", 1),
        _percent(step.get("bias"), "+.1f", 100),
        f"{step['coverage']:.1%}",
        figure(step["width"]),
    ]


def _percent(value: float | None, style: str, factor: int) -> str:
    return figure(None) if value is None else f"{factor * value:{style}}%"


def _against_naive(evaluation: Backtest) -> str:
    own, naive = evaluation["mae"], evaluation["naive_mae"]
    if not naive or abs(own / naive - 1) < 0.005:
        return f"The mean error is {figure(own)}, and the seasonal naive forecast's {figure(naive)}"
    side = "lower" if own < naive else "higher"
    return f"The mean error is {abs(own / naive - 1):.0%} {side} than the seasonal naive forecast's"


def _paper(table: dict[str, dict[str, dict[str, float | None]]]) -> Grid:
    rows = [
        [part.capitalize(), name.upper(), *(figure(member[name]) for member in members.values())]
        for part, members in table.items()
        for name in ("rmse", "nrmse", "pers")
    ]
    return Grid(["Rows", "", "Network", "Tree", "Ensemble"], rows, 2, "One step ahead, mean over series:")
