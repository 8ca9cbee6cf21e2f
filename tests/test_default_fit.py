"""`minilee fit` as a user first runs it: with a file, a target, and no other flag."""

import csv

import numpy as np

import minilee
from minilee.commands.cli import main


def test_fit_with_its_defaults_checks_itself_and_predicts_new_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    shop, size = rng.integers(0, 12, 1000), rng.normal(size=1000)
    truth = 10 * np.sin(shop) + 3 * size
    sales = truth + rng.normal(size=1000)
    lines = [f"shop {h},{x:.4f},{y:.4f}" for h, x, y in zip(shop, size, sales, strict=True)]
    for name, rows in (("old.csv", lines[:500]), ("new.csv", lines[500:])):
        (tmp_path / name).write_text("\n".join(["shop,size,sales", *rows]))

    assert main(["fit", "old.csv", "--target", "sales"]) == 0
    assert main(["predict", "results", "new.csv", "--out", "predicted.csv"]) == 0

    assert minilee.load("results/model.minilee").held_out_ is not None
    assert "shop 11" in (tmp_path / "results" / "report.html").read_text("utf-8")
    rows = list(csv.DictReader((tmp_path / "predicted.csv").read_text().splitlines()))
    predicted, low, high = np.array([[r["prediction"], r["low"], r["high"]] for r in rows], float).T
    assert np.mean((predicted - truth[500:]) ** 2) < 0.5  # the noise has variance 1
    assert 0.83 < np.mean((low <= sales[500:]) & (sales[500:] <= high)) < 0.97
