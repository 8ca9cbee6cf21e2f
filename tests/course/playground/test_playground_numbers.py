"""The playground's numbers are the package's, and its presets say what happens."""

import base64
import math
import re
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest

from minilee import MORALS, AdditiveRegressor
from minilee.core import Adam, Concatenate, Network, NoisyEmbedding, lee_network, train
from minilee.core.network import dense_layers
from minilee.course.playground import learners, live, tables
from minilee.course.playground.learners import EPOCHS, METHODS
from minilee.course.playground.settings import PRESETS, Settings
from minilee.datasets import simulation_mean
from minilee.datasets.smooth import smooth_floors, smooth_table

ROOT = Path(__file__).parents[3]


def last_frame(texts):
    """The scene, and what the page shows of each corner at the end."""
    run = live.start(texts)
    shown = run["frames"][0]
    for _ in range(EPOCHS):
        shown = [old | (new or {}) for old, new in zip(shown, live.step(), strict=True)]
    return run["scene"], shown


def test_each_corner_ends_where_the_package_does_with_the_same_seed():
    X, y = smooth_table(k=20, rows=10, interaction=0.5, seed=6)
    X_test, y_test = smooth_table(k=20, rows=100, interaction=0.5, seed=7)
    z = (y - y.mean()) / y.std()

    def network(with_prior):
        rng = np.random.default_rng([3, 1])
        held = rng.permutation(200) < (0 if with_prior else 20)
        if with_prior:
            lookups = Concatenate([NoisyEmbedding([10] * 20, 2, seed=rng) for _ in range(2)])
            net = Network([lookups, *dense_layers([4, 16, 1], rng)])
            stopping = {}
        else:
            net = lee_network([20, 20], p=2, hidden=[16], seed=rng)
            stopping = {"validation": (X[held] - 1, z[held]), "patience": EPOCHS}
        train(
            net,
            X[~held] - 1,
            z[~held],
            optimizer=Adam(learners.RATE, table_rate=learners.TABLE_RATE),
            epochs=EPOCHS,
            batch_size=math.ceil(np.sum(~held) / learners.BATCHES),
            cosine=True,
            warm_up=learners.WARM_UP,
            seed=rng,
            **stopping,
        )
        return y.mean() + y.std() * net.predict(X_test - 1)

    predictions = [
        MORALS(categorical=[0, 1]).fit(X, y).predict(X_test),
        network(with_prior=False),
        AdditiveRegressor(categorical=[0, 1]).fit(X, y).predict(X_test),
        network(with_prior=True),
    ]
    scene, shown = last_frame({"categories": "20", "interaction": "0.5", "seed": "3"})
    low, high = scene["range"]
    for corner, predicted in zip(shown, predictions, strict=True):
        assert corner["error"] == pytest.approx(np.mean((predicted - y_test) ** 2), rel=1e-6)
        shades = np.frombuffer(base64.b64decode(corner["map"]), np.uint8).reshape(20, 20)
        drawn = low + (shades[tuple(X_test.T - 1)] - 1) / 254 * (high - low)
        assert drawn == pytest.approx(np.clip(predicted, low, high), abs=(high - low) / 500)


@pytest.mark.parametrize("name", ["morals", "additive"])
def test_the_sweeps_on_view_lead_to_the_estimators_solution(name):
    learner = live.new_contest({"corners": name}).learners[0]
    rows = learner.table.test.codes
    *_, last_sweep = [learner.predict(rows) for _ in learner.learn()]
    assert last_sweep == pytest.approx(learner.predict(rows), abs=0.02)


def test_no_learner_looks_at_the_test_rows():
    def predictions(name, with_test_rows):
        settings = Settings.read({"categories": "10", "rows": "3"})
        table = tables.smooth(settings)
        if not with_test_rows:
            table.test = table.truth = table.floors = None
        learner = METHODS[name].learner(table, settings)
        list(learner.learn())
        return learner.predict(table.grid).tolist()

    for name in ("morals", "additive", "target", "prior"):
        assert predictions(name, True) == predictions(name, False)


def test_the_papers_preset_has_the_papers_counts_of_parameters():
    corners = live.start(PRESETS["paper"].changes)["scene"]["corners"]
    counts = {corner["name"]: corner["parameters"] for corner in corners}
    assert (counts["lee"], counts["onehot"]) == (1287, 4839)


def test_the_best_sum_for_the_papers_rule_is_least_squares_on_every_cell():
    X = np.indices([10] * 3).reshape(3, -1).T + 1
    dummies = np.hstack([np.eye(10)[column - 1] for column in X.T])
    fitted = dummies @ np.linalg.lstsq(dummies, simulation_mean(X, k=10), rcond=None)[0]
    assert tables._best_sum_for_paper(X, 10) == pytest.approx(fitted)


@pytest.mark.parametrize("share", ["0", "0.4", "1"])
def test_the_smooth_floors_are_near_their_expected_values(share):
    floors = tables.smooth(Settings.read({"interaction": share})).floors
    assert list(floors.values()) == pytest.approx(smooth_floors(float(share)), rel=0.08)


def test_a_cell_of_the_training_map_is_the_mean_of_its_rows():
    table = tables.smooth(Settings.read({"categories": "100", "rows": "50"}))
    expected = [table.train.y[(table.train.codes == cell).all(axis=1)] for cell in table.grid[:300]]
    expected = [y.mean() if len(y) else np.nan for y in expected]
    assert table.cell_means(table.train)[:300] == pytest.approx(expected, nan_ok=True)


def test_a_run_that_diverges_says_when_and_the_other_corners_go_on():
    _, shown = last_frame({"rate": "1000"})
    assert [corner.get("diverged") for corner in shown] == [None, 1, None, 1]


def test_a_wide_c_is_drawn_by_its_two_principal_components():
    contest = live.new_contest({"p": "8", "corners": "lee"})
    dots = np.array(contest.step()[0]["dots"][0])
    C = contest.learners[0].quantifications(0)
    largest = np.linalg.svd(C - C.mean(axis=0), compute_uv=False)[:2]
    assert np.linalg.svd(dots, compute_uv=False) == pytest.approx(largest, rel=1e-3)


def test_every_link_to_the_playground_asks_for_what_it_offers():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("tutorials/**/*.md")]
    pages += ROOT.glob("tutorials/solutions/*.py")
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    links = re.findall(r"playground\.html#([\w=&,.]*\w)", text)
    assert links
    for link in links:
        texts = dict(parse_qsl(link, strict_parsing=True))
        changes = PRESETS[texts.pop("preset", "both")].changes
        for name in ("column", "mark", "epoch"):
            assert texts.pop(name, "1").isdecimal()
        corners = Settings.read(changes | texts).corners
        assert len(corners) == 4 and set(corners) <= set(METHODS)


def errors_of(preset, seeds):
    """The test errors of the four corners, and the two floors: each an array over the seeds."""
    found = []
    for seed in seeds:
        contest = live.new_contest(PRESETS[preset].changes | {"seed": str(seed)})
        test = contest.table.test
        errors = []
        for learner in contest.learners:
            list(learner.learn())
            errors.append(np.mean((learner.predict(test.codes) - test.y) ** 2))
        found.append([*errors, *contest.table.floors.values()])
    return np.array(found).T


@pytest.mark.slow
class TestWhatToLookFor:
    def test_both(self):
        morals, lee, additive, prior, _, best_sum = errors_of("both", range(5))
        assert np.all(np.minimum(morals, additive) > best_sum)
        assert np.all(prior < 0.9 * lee) and np.all(prior < 0.6 * best_sum)

    def test_rare(self):
        morals, lee, additive, prior, _, _ = errors_of("rare", range(5))
        assert np.all(additive < 0.9 * morals) and np.all(prior < 0.9 * lee)

    def test_interaction(self):
        morals, lee, additive, prior, noise, best_sum = errors_of("interaction", [2, 3, 4])
        assert np.array([morals, additive]) / best_sum == pytest.approx(1, abs=0.05)
        assert np.array([lee, prior]) / noise == pytest.approx(1, abs=0.1)

    def test_sum(self):
        *corners, noise, _ = errors_of("sum", [2, 3, 4])
        assert np.array(corners) / noise == pytest.approx(1, abs=0.06)

    def test_paper(self):
        morals, lee, target, one_hot, _, best_sum = errors_of("paper", range(3))
        assert np.all(morals > best_sum) and np.all(target > 1.4 * one_hot)
        assert np.all(lee < one_hot)
