"""Weighing fresh rows against a table model's own."""

from functools import cache

import numpy as np
import pytest

import giveortake as got
from giveortake.formats.table import Table
from giveortake.models.bundle.file import from_bytes, save, to_bytes
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from giveortake.training.recalibration import recalibrate
from tests.sales import by_team, fit, sales, team_sales, trained, write_csv

ROWS_A_DAY = 50


def days(first, count, seed, noise=1.0):
    """Each day has its own noise, and so has each week."""
    rng, day = np.random.default_rng([seed, 3]), np.repeat(np.arange(count), ROWS_A_DAY)
    factor = np.exp(0.3 * rng.normal(size=count)[day] + 0.2 * rng.normal(size=count)[day // 7])
    dates = np.datetime_as_string(np.datetime64("2024-01-04") + first + day).tolist()
    return Table(sales(len(day), seed, noise * factor).columns | {"day": dates})


@cache
def daily():
    return fit(days(0, 140, 0), time="day").bundle


def coverage(bundle, table):
    return evaluate(bundle, table).coverage


def by_segment(bundle, table):
    return {each.value: each.coverage for each in evaluate(bundle, table, by=["team"]).segments}


def test_rows_like_the_old_ones_count_by_their_number():
    old, _ = recalibrate(trained().bundle, sales(3000, 9), replace=True)
    new, _ = recalibrate(old, sales(1000, 1))
    record = new.evaluation["recalibration"]
    assert record["weight"] == pytest.approx(1000 / 4000, abs=0.02) and not record["changed"]
    assert new.model.calibration_rows == pytest.approx(4000, rel=0.01)


@pytest.mark.parametrize("change", [{"noise": 3}, {"noise": 0.3}, {"shift": 3}])
def test_a_real_change_is_followed_at_once_by_every_method(change):
    old, later = trained().bundle, sales(10_000, 2, **change)
    new = from_bytes(to_bytes(recalibrate(old, sales(3000, 1, **change))[0]))
    estimates = [each.model.predict(later, Query()).columns["estimate"] for each in (old, new)]
    assert np.array_equal(*estimates)
    for method in evaluate(new, later).methods.values():
        assert method.coverage == pytest.approx(0.9, abs=0.025)


def test_a_calm_week_moves_the_intervals_little():
    calm, later = days(140, 7, 1, noise=0.65), days(147, 200, 2)
    new, _ = recalibrate(daily(), calm)
    assert new.evaluation["recalibration"]["worth"] < len(calm) / 3
    assert coverage(new, later) == pytest.approx(coverage(daily(), later), abs=0.015)
    assert coverage(recalibrate(daily(), calm, replace=True)[0], later) < coverage(daily(), later) - 0.04


@pytest.mark.parametrize(("noise", "most"), [(1, 1.02), (2, 0.92)])
def test_a_weekly_routine_costs_nothing_and_follows_a_lasting_change(noise, most):
    bundle, scores = daily(), np.zeros(2)
    for week in range(14):
        rows = days(140 + 7 * week, 7, 10 + week, noise)
        scores += [evaluate(each, rows).interval_score for each in (daily(), bundle)]
        bundle, _ = recalibrate(bundle, rows)
    assert scores[1] < most * scores[0]


def test_one_wild_week_is_followed_only_once_others_confirm_it():
    bundle, _ = recalibrate(daily(), days(140, 7, 1, noise=3))
    assert not bundle.evaluation["recalibration"]["changed"]
    for week in (1, 2, 3):
        bundle, _ = recalibrate(bundle, days(140 + 7 * week, 7, 1 + week, noise=3))
    assert coverage(bundle, days(168, 200, 9, noise=3)) == pytest.approx(0.9, abs=0.06)


def test_rows_that_are_given_twice_count_once():
    once, _ = recalibrate(trained().bundle, sales(1000, 1))
    twice, notices = recalibrate(once, sales(1000, 1))
    assert twice.calibration_worth == pytest.approx(once.calibration_worth, rel=0.01)
    assert "rows_repeated" in [notice.code for notice in notices]


def noisy_cluster(count, seed):
    def noise(columns):
        cluster = trained().bundle.model.predict(Table(columns), Query()).columns["cluster"]
        return np.where(cluster == 1, 1.7, 1)

    return sales(count, seed, noise)


def test_a_lost_cluster_is_mended_and_the_others_stay():
    old, later = trained().bundle, noisy_cluster(20_000, 2)
    new, _ = recalibrate(old, noisy_cluster(20_000, 1))
    before, after = evaluate(old, later), evaluate(new, later)
    assert before.clusters[1].coverage < 0.75 and before.lost and not after.lost
    assert new.evaluation["recalibration"]["own_clusters"] == [1]
    assert after.clusters[1].coverage == pytest.approx(0.9, abs=0.045)
    assert after.clusters[0].width == pytest.approx(before.clusters[0].width, rel=0.05)
    # Once the noise has gone, so has the width.
    calm = evaluate(recalibrate(new, sales(20_000, 3))[0], sales(20_000, 4))
    assert calm.clusters[1].coverage == pytest.approx(0.9, abs=0.045)


def test_the_alarm_stays_where_replacing_has_not_mended_a_cluster():
    new, notices = recalibrate(trained().bundle, noisy_cluster(20_000, 1), replace=True)
    assert "clusters_lost" in [notice.code for notice in notices]
    assert evaluate(new, noisy_cluster(20_000, 2)).finding == "Coverage is lost in cluster 1."


@pytest.mark.parametrize("replace", [False, True])
def test_segments_are_kept_and_one_that_changed_is_followed(replace):
    new, _ = recalibrate(by_team().bundle, team_sales(5000, 1, wild=6), replace=replace)
    found = by_segment(new, team_sales(20_000, 2, wild=6))
    assert [found[team] for team in ("calm", "usual", "wild")] == pytest.approx([0.9] * 3, abs=0.03)


def test_the_command_prints_before_and_after(giveortake, tmp_path):
    bundle = tmp_path / "model.joblib"
    save(trained().bundle, bundle)
    before = coverage(trained().bundle, noisy := sales(1000, 1, noise=2))
    printed = giveortake("recalibrate", bundle, write_csv(noisy, tmp_path / "a.csv"), "-o", bundle).stdout
    after = coverage(got.load(bundle).bundle, noisy)
    lines = [line.split()[:2] for line in printed.splitlines()]
    assert ["Before", f"{before:.1%}"] in lines and ["After", f"{after:.1%}"] in lines
