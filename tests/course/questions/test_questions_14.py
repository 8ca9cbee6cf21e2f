"""The model answers of tutorials/teacher/lesson_14.md, by computation."""

import numpy as np
import pytest
from pytest import approx

from minilee import AdditiveRegressor
from minilee.exercises import check
from minilee.exercises.checker import EXERCISES


def test_1_the_marginal_variance_keeps_half_the_prior_and_the_sweeps_are_slow():
    n, penalty, s = 1200, 4.0, 2.0
    codes, y, penalties = np.zeros((n, 2), int), np.full(n, 3.0), [penalty] * 2
    marginal = EXERCISES["joint_deviations"].solution(codes, [1, 1], penalties, s)[0] ** 2
    assert marginal == approx(s**2 * (n + penalty) / (penalty * (2 * n + penalty)))
    assert marginal == approx(0.5, abs=0.001)
    final, effects, distances = 3 * n / (2 * n + penalty), [np.zeros(1), np.zeros(1)], []
    for _ in range(700):
        effects = EXERCISES["sweep_with_prior"].solution(codes, y, effects, penalties)
        distances.append(1 - effects[1][0] / final)
    assert distances[0] == approx(0.9934, abs=1e-4)
    assert np.argmax(np.array(distances) < 0.01) == approx(690, abs=2)


@pytest.mark.parametrize("n", [7, 19, 30, 45])
def test_2_coverage_over_every_rank_of_the_new_row(n):
    scores, alpha, inside = np.arange(n + 1.0) ** 2, 0.125, []
    for new in range(n + 1):
        held = np.delete(scores, new)
        low, high = EXERCISES["conformal_interval"].solution(held, np.zeros(1), np.ones(1), alpha)
        inside.append(low[0] <= scores[new] <= high[0])
    assert 1 - 2 * alpha <= np.mean(inside) < 1 - 2 * alpha + 2 / (n + 1)


def test_3_an_expensive_agent_can_have_cheap_stays_and_few_inside_its_bounds():
    rng = np.random.default_rng(0)
    agent = rng.integers(0, 10, 12_000)
    summer = rng.random(12_000) < np.where(agent == 7, 0.1, 0.6)
    y = rng.gamma(25, 4 * np.where(agent == 7, 1.22, 1) * np.where(summer, 2, 1))
    model = AdditiveRegressor("gamma", categorical=[0, 1]).fit(np.c_[agent, summer], y)
    worth = model.effects(0)
    ratios = y[agent == 7] / y.mean()
    assert worth.low[7] > 1.15 and ratios.mean() < 1
    assert np.mean((worth.low[7] < ratios) & (ratios < worth.high[7])) < 0.1


def test_adding_a_shrunken_correction_to_the_old_effects_gets_a_hint(capsys):
    def sweep_with_prior(codes, y, effects, penalties):
        effects = [each.copy() for each in effects]
        for j, column in enumerate(codes.T):
            residual = y - sum(each[codes[:, i]] for i, each in enumerate(effects))
            effects[j] += np.bincount(column, residual) / (np.bincount(column) + penalties[j])
        return effects

    check("sweep_with_prior", sweep_with_prior)
    assert "You added a correction" in capsys.readouterr().out
