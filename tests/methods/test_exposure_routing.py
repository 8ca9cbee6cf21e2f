"""scikit-learn's helpers drop an exposure in places. That must never give a wrong number."""

import numpy as np
import pytest
import sklearn
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.utils.metadata_routing import UNCHANGED

from minilee import AdditiveRegressor, LEERegressor

rng = np.random.default_rng(0)
X = rng.integers(0, 4, (400, 1))
YEARS = rng.uniform(1, 20, 400)
CLAIMS = rng.poisson(YEARS * (1 + X[:, 0]))
PARAMS = {"exposure": YEARS}


@pytest.fixture(params=["additive", "lee"])
def model(request):
    if request.param == "additive":
        return AdditiveRegressor("poisson")
    return LEERegressor(loss="poisson", epochs=150, members=1, random_state=0)


def test_a_score_without_the_exposure_of_the_fit_says_what_to_pass(model):
    with pytest.raises(ValueError, match="set_score_request"):
        cross_val_score(model, X, CLAIMS, params=PARAMS, cv=2, error_score="raise")


def test_a_routed_exposure_gives_the_score_of_the_true_rates(model):
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(exposure=True).set_score_request(exposure=True)
        scores = cross_val_score(model, X, CLAIMS, params=PARAMS, cv=2)
    truth = YEARS * (1 + X[:, 0])
    best = [r2_score(CLAIMS[rows], truth[rows]) for _, rows in KFold(2).split(X)]
    assert scores == pytest.approx(best, abs=0.02)


def test_rates_are_not_returned_where_counts_were_asked_for(model):
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(exposure=True).set_predict_request(exposure=True)
        with pytest.raises(ValueError, match="multiply the predicted rates by the exposure"):
            cross_val_predict(model, X, CLAIMS, params=PARAMS, cv=2)
        model.set_predict_request(exposure=False)
        rates = cross_val_predict(model, X, CLAIMS, params=PARAMS, cv=2)
    assert rates == pytest.approx(1 + X[:, 0], rel=0.15)


def test_unchanged_leaves_a_request_as_it_was(model):
    model.set_fit_request(exposure=True).set_fit_request(exposure=UNCHANGED, sample_weight=True)
    requests = model.get_metadata_routing().fit.requests
    assert requests["exposure"] is True and requests["sample_weight"] is True
