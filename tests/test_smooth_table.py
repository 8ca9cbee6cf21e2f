"""The smooth table is what its formula and its floors say."""

import numpy as np
import pytest

from minilee.datasets.smooth import smooth_floors, smooth_mean, smooth_table


@pytest.mark.parametrize("interaction", [0, 0.3, 1])
def test_the_floors_are_the_errors_of_the_truth_and_of_least_squares_on_dummies(interaction):
    X, y = smooth_table(k=8, rows=5000, interaction=interaction)
    dummies = np.hstack([np.eye(8)[column - 1] for column in X.T])
    best_sum = dummies @ np.linalg.lstsq(dummies, y, rcond=None)[0]
    truth = smooth_mean(X, k=8, interaction=interaction)
    errors = np.mean((y - truth) ** 2), np.mean((y - best_sum) ** 2)
    assert errors == pytest.approx(smooth_floors(interaction), rel=0.03)
    assert truth.var() == pytest.approx(2, rel=0.03)


def test_every_category_has_the_same_number_of_rows():
    X, _ = smooth_table(k=30, rows=3)
    assert [np.bincount(column)[1:].tolist() for column in X.T] == [[3] * 30] * 2


@pytest.mark.parametrize("options", [{"interaction": 80}, {"k": 1}, {"rows": 0}])
def test_an_option_out_of_range_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        smooth_table(**options)
