"""The model answers of tutorials/teacher/lesson_10.md, from the library's noisy lookup."""

import numpy as np
from pytest import approx
from scipy import integrate, optimize, stats

from minilee import MORALS, AdditiveRegressor
from minilee.core import Dense, Network, NoisyEmbedding
from minilee.datasets.smooth import smooth_table


def one_category(rows, mu, sigma):
    lookup = NoisyEmbedding([rows], p=1)
    lookup.C.value[...] = mu
    lookup.rho.value[...] = np.log(sigma)
    return lookup


def test_1_the_penalty_of_all_of_comos_rows_is_the_integral_2_85():
    como = stats.norm(2.25, 0.5)
    c = np.linspace(-3, 8, 2001)
    divergence = integrate.trapezoid(como.pdf(c) * (como.logpdf(c) - stats.norm.logpdf(c)), c)
    lookup = one_category(12, 2.25, 0.5)
    lookup.forward(np.zeros(12, int))
    assert lookup.penalty() == approx(divergence) and round(divergence, 2) == 2.85


def test_2_the_output_weight_is_tau():
    y, s, w = np.array([1.0, 4, 2]), 1.0, 0.5
    unit = Dense(1, 1, bias=False)
    unit.W.value[...] = w

    def mean_gradient(at):
        """The loss is quadratic in the noise, so the draws -1 and +1 give its exact mean."""
        lookup = one_category(3, at[0], np.exp(at[1]))
        lookup.start_epoch(2 * s**2)
        gradients = []
        for noise in (-1.0, 1.0):
            lookup.start_batch(np.full((3, 1), noise), None)
            Network([lookup, unit]).loss_and_backward(np.zeros(3, int), y)
            gradients.append([lookup.C.dense_grad().item(), lookup.rho.dense_grad().item()])
        return np.mean(gradients, axis=0)

    mu, rho = optimize.root(mean_gradient, [0, 0]).x
    assert w * mu == approx(y.mean() * 3 / (3 + 4))
    assert (w * np.exp(rho)) ** 2 == approx(s**2 / (3 + 4))


def test_3_the_mean_over_draws_is_not_the_prediction_from_mu():
    prior, codes = one_category(1, 0, 1), np.zeros(2000, int)
    assert np.maximum(prior.forward(codes), 0).mean() == 0
    prior.start_batch(stats.norm.ppf((np.arange(2000) + 0.5) / 2000)[:, None], None)
    assert np.maximum(prior.forward(codes), 0).mean() == approx(0.40, abs=0.002)


def test_4_more_rows_help_morals_only_where_the_prior_does():
    def error(kind, rows, interaction):
        X, y = smooth_table(rows=rows, interaction=interaction, seed=0)
        new_X, new_y = smooth_table(rows=200, interaction=interaction, seed=1)
        return np.mean((kind(categorical=[0, 1]).fit(X, y).predict(new_X) - new_y) ** 2)

    table_a = [error(MORALS, 3, 0), error(AdditiveRegressor, 3, 0), error(MORALS, 30, 0)]
    assert table_a == approx([2.3, 1.7, 1.1], abs=0.3)
    table_b = [
        error(MORALS, 100, 0.5),
        error(AdditiveRegressor, 100, 0.5),
        error(MORALS, 1000, 0.5),
    ]
    assert table_b == approx([2, 2, 2], abs=0.1)


def test_the_open_problems_posterior_is_a_step():
    c, prior = np.array([0, 10]), np.array([0.95, 0.05])

    def posterior_mean(rent):
        return np.average(c, weights=prior * stats.norm.pdf(rent, c, 2**0.5))

    assert [posterior_mean(rent) for rent in (4, 5.59, 7)] == approx([0, 5, 10], abs=0.02)
    variance = prior @ c**2 - 0.5**2
    kept = 2 / (2 + 4 / variance)
    assert [variance, kept, 0.5 + kept * 9.5] == approx([4.75, 0.70, 7.2], abs=0.02)
