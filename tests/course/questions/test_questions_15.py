"""The model answers of tutorials/teacher/lesson_15.md, and the settings that the lesson quotes."""

import re
from pathlib import Path

import numpy as np
from pytest import approx

from minilee import LEERegressor, TargetEncoder
from minilee.methods.lee import ensemble, features, length, network

LESSON = Path(__file__).parents[3] / "tutorials" / "solutions" / "15_the_default.py"


def test_1_descent_escapes_from_above_lambda_over_n_or_with_a_warm_up():
    def end(c, warm_up=1, n=100, penalty=5):
        for step in range(4000):
            c -= 6e-4 * c * (penalty * min(1, step / warm_up) - n * c * (1 - c**3))
        return c

    assert [end(0.045), end(0.055)] == approx([0, 1], abs=0.02)
    assert end(0.045, warm_up=1000) == approx(end(0.055))


def test_2_three_members_get_two_thirds_of_the_gain():
    v, r = 2.0, 0.7
    covariance = v * (r + (1 - r) * np.eye(3))
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 200_000)
    ensemble, average = np.mean(errors.mean(axis=1) ** 2), np.mean(errors**2)
    assert ensemble == approx(average - errors.var(axis=1).mean())
    assert (average - ensemble) / ((1 - r) * v) == approx(2 / 3, abs=0.01)


def test_3_known_patients_and_leaked_means_flatter_the_held_out_loss(short_ladder):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 10)
    y = rng.normal(rng.normal(size=100)[patient], 0.5)
    model = LEERegressor(hidden=(), categorical=[0], verbose=False, random_state=0)
    known = model.fit(patient[:, None], y).held_out_.loss
    assert known < 0.5 * y.var()

    ward, noise = rng.integers(0, 300, (1000, 1)), rng.normal(size=1000)
    leaked = TargetEncoder(smoothing=0, cv=None).fit(ward, noise).transform(ward)
    model.set_params(categorical=[]).fit(leaked, noise)
    assert model.held_out_.loss < 0.8 * noise.var()


def test_the_experiment_and_the_prose_have_the_defaults_settings():
    lesson = re.sub(r"\n# ", " ", LESSON.read_text(encoding="utf-8"))
    rate = network.PRIOR_RATE
    options = network.Options()
    settings = [
        f"({options.p}, {options.hidden}) if",
        f'"batch_size": {options.batch_size}',
        f"Adam({rate}, table_rate={rate * network.TABLE_SPEED:g})",
        f'{network.WARM_UP} if "warm-up"',
        f"np.linspace(0, 1, {features.RAMPS + 1})",
        f"rungs = {list(length.STEPS[:-2])}",
        f"can go on to {length.STEPS[-1]:,} steps",
        f"a long run, of about {length.START:,} steps",
        f'"members": {ensemble.MEMBERS}',
    ]
    assert [each for each in settings if each not in lesson] == []
