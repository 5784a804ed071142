"""What holds under --replace, and what is refused either way."""

import json
from functools import partial

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.stored import to_plain
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from giveortake.training import recalibration
from tests.sales import fit, sales, trained

recalibrate = partial(recalibration.recalibrate, replace=True)


@pytest.fixture
def old():
    return trained().bundle


def predict(bundle, table):
    return bundle.model.predict(table, Query()).columns


@pytest.mark.parametrize("change", [{"noise": 3}, {"noise": 0.3}, {"shift": 6}])
def test_every_method_covers_the_level_again_around_the_same_estimates(old, change):
    new, _ = recalibrate(old, sales(4000, 1, **change))
    later = sales(10_000, 2, **change)
    assert np.array_equal(predict(new, later)["estimate"], predict(old, later)["estimate"])
    assert new.parent == old.id != new.id
    for name, method in evaluate(new, later)["methods"].items():
        # Bounds widen to hold the estimate, so after a shift they may cover more.
        assert 0.88 < method["coverage"] < (1 if "shift" in change and name == "adaptive" else 0.92)


def test_the_fresh_rows_are_covered_up_to_the_conformal_rank(old):
    fresh = sales(199, 1, noise=2)
    methods = evaluate(recalibrate(old, fresh)[0], fresh)["methods"]
    assert [methods[name]["covered"] for name in ("baseline", "variance", "cluster")] == [180] * 3


def test_the_evaluation_describes_the_new_bundle(old):
    new, _ = recalibrate(old, sales(5000, 1, noise=3))
    stated, found = new.evaluation, evaluate(new, sales(20_000, 2, noise=3))
    assert new.describe()["calibration_rows"] == stated["recalibrated_on"] == 5000
    assert stated["rmse"] == pytest.approx(found["rmse"], rel=0.1)
    baseline = new.describe()["methods"]["baseline"]
    assert (1 + baseline["slack"]) * found["mae"] == pytest.approx(baseline["mean_half_width"], rel=0.1)
    for name, method in found["methods"].items():
        assert stated["methods"][name]["width"] == pytest.approx(method["width"], rel=0.03)
        assert stated["methods"][name] | {"level": 0.9} in stated["by_level"][name]
    assert sum(cluster["rows"] for cluster in stated["clusters"]) == 5000
    assert not found["lost"]


def test_a_cluster_with_no_fresh_rows_claims_no_coverage(old):
    fresh = sales(400, 1)
    new, notices = recalibrate(old, fresh.take(np.flatnonzero(fresh.columns["mean"] < 70)))
    last = new.evaluation["clusters"][-1]
    assert (last["rows"], last["covered"], last["width"]) == (0, 0, None)
    assert evaluate(new, sales(500, 2))["clusters"][-1]["p_value"] is None
    assert "few_rows" in [notice.code for notice in notices]
    json.dumps(to_plain(new.evaluation), allow_nan=False)


def test_an_automatic_floor_gives_way_to_negative_values(old):
    assert old.describe()["floor"] == 0
    new, notices = recalibrate(old, sales(3000, 1, noise=40))
    assert new.describe()["floor"] is None and "floor_removed" in [notice.code for notice in notices]
    for method in evaluate(new, sales(10_000, 2, noise=40))["methods"].values():
        assert method["coverage"] == pytest.approx(0.9, abs=0.02)


def test_the_users_own_floor_stays():
    new, notices = recalibrate(fit(sales(300, 0), floor=0.0).bundle, sales(500, 1, noise=40))
    assert predict(new, sales(100, 2))["lower"].min() == 0
    assert "outside_limits" in [notice.code for notice in notices]


def test_intervals_around_the_users_own_model_recalibrate():
    old = fit(sales(1000, 0), prediction="mean").bundle
    later = sales(8000, 2, noise=2)
    new, _ = recalibrate(old, sales(4000, 1, noise=2))
    before, after = evaluate(old, later), evaluate(new, later)
    assert before["lost"] and not after["lost"] and "variance" not in after["methods"]
    assert after["coverage"] == pytest.approx(0.9, abs=0.02)
    assert np.array_equal(predict(new, later)["estimate"], later.columns["mean"])


def test_rows_that_were_trained_on_are_refused_unless_allowed(old):
    past, fresh = sales(3000, 0).columns, sales(1000, 1).columns
    appended = Table({name: [*past[name], *fresh[name]] for name in past})
    with pytest.raises(Refusal, match=r"About 7\d% of these rows were trained on"):
        recalibrate(old, appended)
    assert recalibrate(old, appended, allow_seen=True)[0].model.calibration_rows == 4000
    assert evaluate(old, appended)["finding"] == "Rows that were trained on cannot show that coverage holds."


def test_the_fewest_rows_work_and_one_fewer_is_refused(old):
    assert recalibrate(old, sales(12, 1))[0].model.calibration_rows == 12
    with pytest.raises(Refusal, match="needs 12 rows with true values, and there are 11"):
        recalibrate(old, sales(11, 1))
