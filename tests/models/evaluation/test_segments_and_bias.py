import datetime

import numpy as np
import pytest
from scipy import stats

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import save
from giveortake.models.evaluation.alarm import FALSE_ALARM
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.query import Query
from tests.sales import fit, forecaster, sales, trained, walks, write_csv


def with_column(table, **columns):
    return Table(table.columns | columns)


def test_each_segment_has_the_figures_of_its_own_rows():
    bundle, who = trained().bundle, np.array(["a", "b", None] * 200)
    table = with_column(sales(600, 1), who=who.tolist())
    answer, truth = bundle.model.predict(table, Query()).columns, table.columns["sales"]
    segments = evaluate(bundle, table, by=["who"]).segments
    assert [each.value for each in segments] == ["a", "b", None]
    for each in segments:
        own = who == each.value
        lower, upper, estimate = (answer[name][own] for name in ("lower", "upper", "estimate"))
        assert each.covered == np.sum((lower <= truth[own]) & (truth[own] <= upper))
        assert each.width == pytest.approx(np.mean(upper - lower))
        assert each.bias == pytest.approx(estimate.sum() / truth[own].sum() - 1)


@pytest.mark.parametrize(
    ("hour", "expected"),
    [(0, ["2025-03-01", "2025-03-02"]), (12, ["2025-03-01 00:00:00", "2025-03-02 12:00:00"])],
)
def test_dates_are_shown_without_a_time_of_day(hour, expected):
    days = [datetime.datetime(2025, 3, 1), datetime.datetime(2025, 3, 2, hour)] * 50
    segments = evaluate(trained().bundle, with_column(sales(100, 1), day=days), by=["day"]).segments
    assert [each.value for each in segments] == expected


def test_a_measurement_is_cut_into_ranges():
    segments = evaluate(trained().bundle, sales(1000, 1), by=["luck"]).segments
    assert [each.rows for each in segments] == pytest.approx([100] * 10, abs=1)


def test_one_weak_segment_among_many_is_named_and_chance_names_none():
    bundle, shop = trained().bundle, np.arange(3000) % 30
    weak = with_column(sales(3000, 1, noise=np.where(shop == 7, 2.5, 1)), shop=shop)
    assert [each.value for each in evaluate(bundle, weak, by=["shop"]).segments if each.lost] == ["7"]
    results = [
        evaluate(bundle, with_column(sales(3000, seed), shop=shop), by=["shop"]) for seed in range(2, 42)
    ]
    assert sum(each.lost for each in results) <= stats.binom.ppf(0.999, len(results), FALSE_ALARM)
    # Tested one by one, some segment would look weak most of the time.
    assert np.mean([min(segment.p_value for segment in each.segments) < 0.05 for each in results]) > 0.3


def test_a_forecast_is_in_the_segment_of_its_true_value():
    later = walks(later=6)
    table = with_column(later, half=np.where(later.columns["week"] < 83, "early", "late").tolist())
    result = evaluate(forecaster().bundle, table, by=["half"])
    assert {each.value: each.rows for each in result.segments} == {"early": 12 * 6, "late": 12 * 12}
    assert not result.warnings


def test_a_column_that_is_not_there_is_refused():
    for bundle, table in (trained().bundle, sales(50, 1)), (forecaster().bundle, walks(later=4)):
        with pytest.raises(Refusal, match="nowhere"):
            evaluate(bundle, table, by=["nowhere"])


def claims(count, seed, factor=1.0):
    """97% zeros, so the intervals hold whatever the size of a claim."""
    table, rng = sales(count, seed), np.random.default_rng([seed, 1])
    amounts = (rng.random(count) < 0.03) / 0.03 * rng.lognormal(-0.5, 1, count)
    return with_column(table, sales=factor * table.columns["mean"] * amounts)


def test_a_bias_that_coverage_cannot_show_raises_the_alarm_and_chance_does_not():
    bundle = fit(claims(10_000, 0)).bundle
    result = evaluate(bundle, claims(20_000, 1, factor=2))
    assert result.biased and result.lost and not result.undercovered
    assert result.bias_low < result.bias < result.bias_high < 0
    alarms = [evaluate(bundle, claims(count, seed)).biased for seed in range(2, 42) for count in (100, 2000)]
    assert sum(alarms) <= stats.binom.ppf(0.999, len(alarms), FALSE_ALARM)


def test_a_model_that_goes_on_from_an_odd_last_day_raises_no_bias_alarm():
    def days(first, seed):
        table, day = sales(3000, seed), np.arange(3000) // 50
        shared = 1.5 * np.random.default_rng([seed, 2]).normal(size=60)[day]
        return with_column(table, sales=table.columns["sales"] + shared, day=first + day)

    bundles = [fit(days(0, seed), time="day").bundle for seed in range(6)]
    assert not any(evaluate(bundle, days(60, seed)).biased for bundle in bundles for seed in range(10, 14))


def test_the_command_prints_the_segments_and_its_report_shows_them(giveortake, tmp_path):
    bundle, report, shop = tmp_path / "model.joblib", tmp_path / "report.html", np.arange(900) % 3
    save(trained().bundle, bundle)
    table = with_column(
        sales(900, 1, np.where(shop, 1, 2)), shop=np.array(["Ash", "Elm", "Oak"])[shop].tolist()
    )
    rows = write_csv(table, tmp_path / "rows.csv")
    printed = giveortake("evaluate", bundle, rows, "--by", "shop", "--report", report, status=3).stdout
    section = report.read_text(encoding="utf-8").partition('id="segments"')[2].partition("</section>")[0]
    assert all(name in printed and name in section for name in ("Ash", "Elm", "Oak"))


def test_a_column_to_split_by_is_not_called_ignored():
    table = with_column(sales(100, 1), who=["a", "b"] * 50, other=[1] * 100)
    (warning,) = evaluate(trained().bundle, table, by=["WHO"]).warnings
    assert warning.code == "extra_column" and "other" in warning.message and "who" not in warning.message


@pytest.mark.parametrize(
    ("truth", "bias"),
    [([10, 20, -5], 3 / 25), ([-10, -20, 0], 3 / 30), ([10, 20, -29], None), ([0] * 3, None)],
)
def test_the_bias_is_a_share_of_the_true_total_unless_that_cancels(truth, bias):
    truth = np.array(truth, float)
    figures = Outcomes(truth, truth + 1, truth, truth + 2).measure(0.9)
    assert figures.bias == pytest.approx(bias) and figures.mean_signed_error == -1
