"""The splitter and the verdict, against counts by hand and SciPy."""

import numpy as np
import pytest
from scipy import stats

import minilee
from minilee.commands.report.calibration import Band
from minilee.commands.study import results
from minilee.evaluation.splitting import Splitter, read_groups
from minilee.evaluation.verdicts import SURE, clearly_better, standard_error, student_t, sure_among

pytestmark = pytest.mark.filterwarnings("error")


def test_every_fold_gets_its_share_of_each_class():
    classes = np.repeat([0, 1, 2], [1000, 52, 10])
    fold = Splitter(classes).folds(5, np.random.default_rng(0))
    for c in range(3):
        assert np.ptp(np.bincount(fold[classes == c], minlength=5)) <= 2


@pytest.mark.parametrize("k", [2, 7, 40])
def test_a_group_is_never_split(k):
    rng = np.random.default_rng(0)
    groups = rng.permutation(400) % k
    splitter = Splitter(rng.normal(size=400), groups, times=np.arange(400))
    held = splitter.at_random(0.5, rng), splitter.whole_units(np.arange(400) == 3)
    for each in (splitter.folds(5, rng), *held):
        assert len(set(zip(groups, each, strict=True))) == k and np.ptp(each * 1) > 0
    assert splitter[groups > 0].n_units == k - 1


def test_the_latest_rows_are_later_than_all_others():
    times = np.random.default_rng(0).integers(0, 50, 1000)
    latest = Splitter(np.zeros(1000), times=times).latest(0.2)
    assert times[latest].min() > times[~latest].max() and 0.18 < latest.mean() < 0.22
    assert not Splitter(np.zeros(9), times=np.ones(9)).latest(0.2).any()


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 999, 10**6])
@pytest.mark.parametrize("confidence", [0.84, SURE])
def test_students_t_is_scipys(freedom, confidence):
    expected = stats.t.ppf(confidence, freedom)
    assert student_t(freedom, confidence) == pytest.approx(expected, rel=2e-3)


def test_the_verdict_is_the_paired_t_test_of_the_units_means():
    rng, units, said = np.random.default_rng(0), np.arange(240) // 40, []
    for _ in range(200):
        gains = rng.normal(0.8, 1, 6)[units] + rng.normal(size=240)
        means = gains.reshape(6, 40).mean(axis=1)
        assert standard_error(gains, units) == pytest.approx(stats.sem(means))
        said.append(clearly_better(0 * gains, gains, units))
        assert said[-1] == (stats.ttest_1samp(means, 0, alternative="greater").pvalue < 0.025)
    assert 0 < sum(said) < 200


def test_overlapping_splits_get_the_corrected_t_test_of_nadeau_and_bengio():
    rng, corrected, naive = np.random.default_rng(0), [], []
    for gains in rng.normal(1, 1, (200, 10)):
        t = gains.mean() / np.sqrt((1 / 10 + 1 / 4) * gains.var(ddof=1))
        corrected.append(clearly_better(0 * gains, gains, overlap=1 / 4))
        naive.append(clearly_better(0 * gains, gains))
        assert corrected[-1] == (stats.t.sf(t, 9) < 0.025)
    assert 0 < sum(corrected) < sum(naive) / 2


def test_compare_asks_for_that_correction(monkeypatch):
    overlaps = []
    monkeypatch.setattr(results, "clearly_better", lambda a, b, overlap=0: overlaps.append(overlap))
    X, y = {"x": list("ab") * 50}, np.random.default_rng(0).normal(size=100)
    minilee.compare(X, y, methods=["constant", "morals"], verbose=False)
    assert set(overlaps) == {20 / 80}


def test_twenty_claims_together_are_as_sure_as_one():
    noise = np.random.default_rng(0).normal(size=(400, 20, 30))

    def false_alarms(confidence):
        claims = [[clearly_better(0 * a, a, None, confidence) for a in table] for table in noise]
        return np.any(claims, axis=1).mean()

    assert false_alarms(SURE) > 0.3 and 0.005 < false_alarms(sure_among(20)) < 0.05


def test_the_report_allows_for_the_luck_of_many_bands():
    band = Band("some rows", 100, promised=0.9, hits=0.83, error=0.03)
    assert (band.strays(among=1), band.strays(among=10)) == (-1, 0)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("school", "not the name 'school'"),
        (["a", "b"], "3 rows but groups has 2"),
        (["a", None, "b"], "missing in row 1"),
        ([7, 7, 7], "one value"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        read_groups(groups, 3)
