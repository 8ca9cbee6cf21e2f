"""The rules that leave a column out or warn of it, where they must fire and where they must not."""

import csv

import numpy as np
import pytest

from minilee.commands.report.leaks import how_it_leaks
from minilee.commands.roles.file import CsvFile
from minilee.commands.roles.ids import is_id, never_repeats
from minilee.commands.roles.training import Roles, read_table

N = 220
ROWS = np.arange(N)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(tmp_path, rng):
    def read(name, column, y, other=True, **roles):
        columns = {name: column, "y": y} | ({"other": rng.integers(0, 3, len(y))} if other else {})
        with open(tmp_path / "table.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        file = CsvFile(str(tmp_path / "table.csv"), None, None, 1, None, [])
        return read_table(file, Roles("y", **roles))

    return read


IDS = [
    ("row", ROWS + 1),
    ("", ROWS),
    ("Unnamed: 0", ROWS),
    ("#", ROWS + 1801),
    ("InvoiceNo", ROWS + 1801),
    ("customer", ROWS[::-1] + 1001),
    ("Kunde", np.cumsum(1 + ROWS % 2)),
    ("order_id", 70_000 + 13 * ROWS),
    ("policy", np.maximum(ROWS, 2)),
    ("name", [f"person {i}" for i in ROWS]),
    ("ref", [f"R{i:04}" if i % 5 else "" for i in ROWS]),
]


@pytest.mark.parametrize(("name", "column"), IDS)
def test_a_column_that_only_numbers_or_names_the_rows_is_left_out(name, column, table, rng):
    noise = rng.normal(size=N).round(1)
    by_region = np.concatenate([np.sort(each) for each in np.split(noise, 4)])
    for y in (noise, np.sort(noise), -np.sort(noise), by_region, np.where(ROWS < 50, "a", "b")):
        assert list(table(name, column, y).rows.X) == ["other"]


def test_a_flag_keeps_an_id_and_a_table_of_nothing_else_is_refused(table):
    y = np.sqrt(ROWS)
    for flag in ({"numeric": ["row"]}, {"categorical": ["row"]}, {"test_latest": "row"}):
        assert "row" in table("row", ROWS, y, **flag).rows.X
    with pytest.raises(ValueError, match=r"'row' only tells the rows apart.*--numeric"):
        table("row", ROWS, y, other=False)


TIMES = [
    ("year", ROWS + 1801, "number"),
    ("vuosi", ROWS + 1801, "number"),
    ("t", ROWS, "number"),
    ("DayOfStudy", ROWS + 1, "number"),
    ("week_no", ROWS + 1, "number"),
    ("timestamp", ROWS + 1_700_000_000, "number"),
    ("when", np.datetime64("2025-01-01") + ROWS, "date"),
    ("seen", np.datetime64("2025-01-01T00:00") + 90 * ROWS, "date"),
]


@pytest.mark.parametrize(("name", "column", "kind"), TIMES)
def test_years_and_times_stay_and_are_no_leak(name, column, kind, table, rng):
    for y in (rng.normal(size=N), 3 * ROWS, ROWS + rng.normal(size=N)):
        read = table(name, column, y)
        assert read.kind_of(name) == kind and not read.ids
        assert not how_it_leaks(name, read.rows.X[name], read.rows.y, False)


def test_measurements_and_labels_that_repeat_are_no_ids(table, rng):
    assert not table("dose", ROWS, np.sin(ROWS / 40) + rng.normal(size=N) / 2).ids
    assert not table("product", [f"p{i % 100}" for i in ROWS], ROWS % 100).ids  # a price list
    assert not table("remark", [f"r{i}" if i % 3 == 0 else "" for i in ROWS], ROWS % 7).ids
    assert not table("weight", rng.normal(size=N), ROWS % 7).ids
    fired = 0
    for n in rng.integers(20, 120, 3000):
        column = rng.integers(0, rng.integers(n, 5 * n), n) * 1.0
        fired += never_repeats(column) and is_id("area", column, rng.normal(size=n))
    assert fired <= 3


def leaks(column, y, of_classes=True, name="x"):
    return how_it_leaks(
        name, column.astype(object) if column.dtype.kind == "U" else column, y, of_classes
    )


def test_a_column_that_is_nearly_the_target_gives_it_away(rng):
    y = rng.lognormal(size=300)
    bands = (np.argsort(np.argsort(y)) // 20).astype(str)
    for column in (1.2 * y, np.log(y).round(2), -y, bands):
        assert "almost exactly" in leaks(column, y, False, name="delivery_time")


@pytest.mark.parametrize("mistakes", [0, 6, 15])
@pytest.mark.parametrize("leavers", [233, 1500, 2500])
def test_a_reason_that_is_filled_for_those_who_left_gives_it_away(leavers, mistakes, rng):
    left = np.arange(3000) < leavers
    filled = np.arange(3000) < leavers + mistakes
    reasons = rng.choice(["price", "moved", "service"], 3000)
    for column in (
        np.where(filled, reasons, None),
        np.where(filled, None, reasons),
        np.where(filled, rng.random(3000), np.nan),
    ):
        assert "only where the target is" in leaks(column, left)
    if leavers < 1500:
        for column in (np.where(filled, reasons, "none"), filled * rng.random(3000), filled * 1.0):
            assert "only where the target is True" in leaks(column, left)


def test_a_cost_gives_away_whether_there_was_a_claim(rng):
    claims = rng.poisson(0.5, 300) * 1.0
    for blank in (0, np.nan):
        cost = np.where(claims > 0, rng.lognormal(size=300), blank)
        assert "only where the target is not 0" in leaks(cost, claims, False)
        assert not leaks(rng.permutation(cost), claims, False)


def test_an_honest_column_does_not(rng):
    """Columns of every form, with nothing to say or with an odds ratio of up to 10 either way."""
    fired = 0
    for _ in range(300):
        n = rng.choice([30, 300, 3000])
        marked = rng.random(n) < rng.choice([0.02, 0.1, 0.5, 0.9])
        odds = rng.choice([0.02, 0.1, 0.3, 1]) * rng.choice([0.1, 0.5, 1, 1, 3, 10]) ** marked
        y = rng.random(n) < odds / (1 + odds)
        values = rng.normal(size=n)
        for column in (
            np.where(marked, values, np.nan),
            marked * values,
            marked * 1.0,
            np.where(marked, rng.choice(["a", "b"], n), "none"),
        ):
            fired += bool(leaks(column, y) or leaks(column, y * (1.0 + rng.poisson(1, n)), False))
    assert fired <= 2
    y = rng.lognormal(size=300)
    for column in (np.log(y) + rng.normal(size=300) / 3, np.ones(300), np.full(300, np.nan)):
        assert not leaks(column, y, False)
