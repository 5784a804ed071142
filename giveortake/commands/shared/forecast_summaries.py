"""A forecaster's history and backtest, as plain text for the terminal."""

from typing import Any

from giveortake.commands.shared.summaries import aligned, figure

MOST_STEPS = 24  # shown; `inspect --json` has all


def series_summary(described: dict[str, Any]) -> str:
    history, seasons = described["history"], [f"{season:.4g}" for season in described["seasons"]]
    season = f"season{'s' * (len(seasons) > 1)} of {' and '.join(seasons)} steps" if seasons else "no season"
    known = ", ".join(column["name"] for column in described["schema"]["known"])
    return (
        f"{history['series']:,} series, {described['frequency']}, up to {history['last']}; {season}; "
        f"{described['recipe']} recipe." + f"\nKnown in advance: {known}." * bool(known)
    )


def backtest_tables(evaluation: dict[str, Any]) -> str:
    return "\n\n".join(
        [_backtest(evaluation), *([_paper(evaluation["paper"])] if evaluation.get("paper") else [])]
    )


def _backtest(evaluation: dict[str, Any]) -> str:
    if not evaluation["rows"]:
        return "No backtest: the history is too short, or constant."
    steps = evaluation["by_step"]
    shown: list[dict[str, Any]] = [
        *steps[: -1 : -(-len(steps) // MOST_STEPS)],
        steps[-1],
        evaluation | {"step": "All"},
    ]
    rows = [
        [
            str(step["step"]),
            *(figure(step[key]) for key in ("smape", "naive_smape", "mase", "naive_mase")),
            f"{step['coverage']:.1%}",
            figure(step["width"]),
        ]
        for step in shown
    ]
    header = ["Step", "sMAPE", "Naive sMAPE", "MASE", "Naive MASE", "Coverage", "Mean width"]
    source = ", on the values that recalibrated it" * ("recalibrated_on" in evaluation)
    return (
        f"Backtest at level {evaluation['level']:g} from {evaluation['origins']:,} origins{source}, "
        f"beside the seasonal naive forecast:\n{aligned(header, rows)}"
    )


def _paper(table: dict[str, Any]) -> str:
    rows = [
        [part.capitalize(), name.upper(), *(figure(member[name]) for member in members.values())]
        for part, members in table.items()
        for name in ("rmse", "nrmse", "pers")
    ]
    return (
        f"One step ahead, mean over series:\n{aligned(['Rows', '', 'Network', 'Tree', 'Ensemble'], rows, 2)}"
    )
