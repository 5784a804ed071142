import numpy as np
import pytest
from scipy.special import boxcox1p

from giveortake.models.table.target import Warp
from giveortake.training.table.target import POWERS


@pytest.mark.parametrize("power", [1.0, *POWERS])
def test_a_warp_is_box_cox_with_a_sign_and_can_be_undone(power):
    values, warp = np.array([-5e4, -3, -1e-3, 0, 1e-3, 0.7, 12, 9e6]), Warp(power, 2.0, 0.5, 3.0)
    expected = (np.sign(values) * boxcox1p(np.abs(values) / 2, power) - 0.5) / 3
    np.testing.assert_allclose(warp.apply(values), expected, rtol=1e-12)
    np.testing.assert_allclose(warp.undo(expected), values, rtol=1e-9, atol=1e-15)
    assert np.isfinite(warp.undo(np.array([1e100])))
