import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_predict

from giveortake.formats.table import Table
from giveortake.training.table.train import TableSettings, fit_table
from tests.tables import noisy_wave


def noticed(code, columns, **settings):
    notices = fit_table(Table(columns), TableSettings("y", "fast", **settings)).notices
    return {notice.column for notice in notices if notice.code == code}


@pytest.fixture(scope="module")
def wave():
    return noisy_wave(np.random.default_rng(0), 500)


def test_every_copy_of_the_target_is_warned_of(wave):
    copies = {"same": wave["y"], "again": wave["y"], "falling": np.exp(-wave["y"])}
    assert noticed("copies_target", wave | copies) == set(copies)


def test_in_sample_predictions_are_noticed_and_honest_ones_are_not(wave):
    x, forest = np.column_stack([wave["x"], wave["z"]]), RandomForestRegressor(20, random_state=0)
    seen, unseen = forest.fit(x, wave["y"]).predict(x), cross_val_predict(forest, x, wave["y"])
    assert noticed("in_sample", wave | {"guess": seen}, prediction="guess") == {"guess"}
    for honest in unseen, np.sin(5 * wave["x"]):
        assert not noticed("in_sample", wave | {"guess": honest}, prediction="guess")
