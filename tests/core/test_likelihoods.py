import numpy as np
import pytest
from sklearn import linear_model, metrics

from minilee.core import SSE, Adam, Dense, Gamma, Network, NoisyEmbedding, Poisson, train
from minilee.core.parts import deal_noise
from minilee.core.target import Target

rng = np.random.default_rng(0)
X, WEIGHTS, OFFSET = rng.normal(size=(50, 2)), rng.random(50) * 2, rng.normal(0, 0.3, 50)
COUNTS = rng.poisson(np.exp(X @ [0.5, -0.3] + OFFSET)).astype(float)
PEERS = [
    (SSE, COUNTS, metrics.mean_squared_error),
    (Poisson, COUNTS, metrics.mean_poisson_deviance),
    (Gamma, COUNTS + 0.5, metrics.mean_gamma_deviance),
]


@pytest.mark.parametrize(("kind", "y", "metric"), PEERS)
def test_a_loss_is_scikit_learns_and_its_slope_is_a_finite_difference(kind, y, metric):
    loss, out, target = kind(), X[:, :1] / 2, Target(y, WEIGHTS, OFFSET)
    theirs = metric(y, loss.mean(out[:, 0] + OFFSET), sample_weight=WEIGHTS) * WEIGHTS.sum()
    assert loss.forward(out, target) == pytest.approx(theirs)
    claimed, nudges = loss.backward()[:, 0], np.eye(50)[:, :, None] * 1e-6
    measured = [loss.forward(out + e, target) - loss.forward(out - e, target) for e in nudges]
    np.testing.assert_allclose(claimed, np.array(measured) / 2e-6, atol=1e-6)


@pytest.mark.parametrize(("kind", "y", "_"), PEERS)
def test_the_best_constant_has_no_slope(kind, y, _):
    loss = kind()
    target = Target(y, WEIGHTS, OFFSET if loss.multiplies else None)
    loss.forward(np.tile(loss.best_constant(target), (50, 1)), target)
    assert loss.backward().sum() == pytest.approx(0, abs=1e-9)


def test_one_dense_layer_with_an_offset_is_a_poisson_regression():
    net, exposure = Network([Dense(2, 1, seed=0)], Poisson()), np.exp(OFFSET)
    options = {"optimizer": Adam(0.05), "epochs": 600, "batch_size": 50, "cosine": True}
    train(net, X, Target(COUNTS, WEIGHTS, OFFSET), **options)
    peer = linear_model.PoissonRegressor(alpha=0, tol=1e-10)
    peer.fit(X, COUNTS / exposure, sample_weight=WEIGHTS * exposure)
    np.testing.assert_allclose(np.exp(net.predict(X)), peer.predict(X), rtol=1e-4)


def test_with_weights_each_category_still_pays_its_divergence_once():
    codes, weights = np.array([0, 1, 1]), np.array([0.2, 3.0, 0.5])
    layer = NoisyEmbedding(np.bincount(codes, weights), 1)
    layer.C.value[:], layer.rho.value[:] = [[1.0], [0.0]], np.log([[1.0], [2.0]])
    deal_noise([layer], None, weights)
    layer.forward(codes)
    assert layer.penalty() == pytest.approx(0.5 + (1.5 - np.log(2)))
