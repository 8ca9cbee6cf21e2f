import csv
import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from minilee import datasets
from minilee.commands.cli import main

QUICK = ["--methods", "constant,morals", "--splits", "2"]


@pytest.fixture(autouse=True)
def houses(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    zips, areas = rng.choice(["00185", "185", "10115"], 80), rng.integers(300, 999, 80) / 10
    rows = [
        f"{i},{z},{a},{int(z) / 100 + a:.1f}"
        for i, (z, a) in enumerate(zip(zips, areas, strict=True))
    ]
    text = "\n".join(["id,zip,area,price", *rows, "80,185,50.5,", "81,185,,NA"])
    (tmp_path / "houses.csv").write_text(text)
    (tmp_path / "german.csv").write_text(
        "Häuser\r\n\r\n" + text.replace(",", ";").replace(".", ","), "utf-16"
    )
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04" + bytes(60))
    monkeypatch.chdir(tmp_path)


def results(folder):
    with open(f"{folder}/results.csv", newline="") as file:
        return list(csv.reader(file))


def test_reproduce_prints_the_paper_beside_ours_and_writes_its_files(
    capsys, short_ladder, monkeypatch
):
    """On a small draw. A slow test checks the figures of the whole one."""
    monkeypatch.setattr(datasets, "simulation", partial(datasets.simulation, n=400, k=10))
    assert main(["reproduce", "--seeds", "1", "--out", "paper"]) == 0
    printed = capsys.readouterr()
    assert all(text in printed.out for text in ("61.48", "4.82", "noise floor", "constant"))
    assert "100%" in printed.err
    assert sorted(os.listdir("paper")) == [
        "figure1.png",
        "figure2.png",
        "learned_c.png",
        "results.csv",
    ]
    assert results("paper")[0] == ["method", "run", "train_loss", "test_loss", "parameters"]


def test_compare_says_how_it_read_the_file_and_any_form_gives_the_same(capsys):
    for name in ("houses", "german"):
        assert main(["compare", f"{name}.csv", "--target", "price", "--out", name, *QUICK]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "80 rows; 2 more left out" in printed and "Task: regression" in printed
    assert "zip label 3 0 area number 0 Left out: id, which only" in printed
    assert results("houses") == results("german")
    with open("houses/quantifications_zip.csv") as file:
        assert [row[0] for row in csv.reader(file)] == ["label", "00185", "185", "10115"]


def test_a_test_file_is_read_with_the_training_files_kinds(tmp_path):
    (tmp_path / "new.csv").write_text("price;note;area;zip\n51.85;x;50;185\n151.15;y;50;10115\n")
    flags = ["--target", "price", "--ignore", "id", "--test", "new.csv", *QUICK]
    assert main(["compare", "houses.csv", *flags]) == 0
    assert float(results("results")[-1][3]) < 0.01


def test_a_group_column_may_be_ignored_as_a_predictor(capsys):
    flags = ["--target", "price", "--ignore", "id,zip", "--split-by", "zip", *QUICK]
    assert main(["compare", "houses.csv", *flags]) == 0
    assert "splits by group" in capsys.readouterr().out
    assert sorted(os.listdir("results")) == ["comparison.png", "results.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("reproduce --seeds 0", "whole number from 1"),
        ("reproduce --out houses.csv/x", "change --out"),
        ("compare houses.csv", "--target"),
        ("compare nowhere.csv --target price", "nowhere.csv: No such file"),
        ("compare . --target price", "minilee: ."),
        ("compare book.xlsx --target price", "save it as CSV"),
        ("compare houses.csv --target prise", "did you mean 'price'"),
        ("compare houses.csv --target price --categorical zipp", "did you mean 'zip'"),
        ("compare houses.csv --target price --split-by aera", "did you mean 'area'"),
        ("compare houses.csv --target price --ignore price", "also in --ignore"),
        ("compare houses.csv --target price --ignore id,zip,area", "no column to predict"),
        ("compare houses.csv --target price --task classification", "too many to compare"),
        ("compare houses.csv --target price --methods forest", "each method must be one of"),
        ("compare houses.csv --target price --split-by zip --test houses.csv", "not allowed"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(line, message, capsys):
    with pytest.raises(SystemExit) as stopped:
        sys.exit(main(line.split()))
    error = capsys.readouterr().err
    assert stopped.value.code == 2 and message in error and error.count("\n") == 1
    assert not os.path.exists("results")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_the_command_and_leaves_no_file():
    with subprocess.Popen(
        [sys.executable, "-m", "minilee", "reproduce", "--seeds", "200"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert "fitting" in command.stderr.readline()
        command.send_signal(signal.SIGINT)
        rest = command.stderr.read()
    assert command.returncode == 130 and rest.endswith("stopped\n") and "Traceback" not in rest
    assert not os.path.exists("results")


def test_classes_are_listed_and_missing_words_apply_to_them(tmp_path, capsys):
    rows = ["Rome,1.5,yes", "rome,-999,no", "Bari,?,yes", "Bari,2.5,NA"] * 8
    (tmp_path / "sold.csv").write_text("\n".join(["city,area,sold", *rows]))
    flags = ["--target", "sold", "--methods", "constant", "--missing", "?,-999,NA"]
    assert main(["compare", "sold.csv", *flags]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "24 rows; 8 more left out" in printed and "2 classes: no (8), yes (16)" in printed
    assert "area number 16" in printed and "'Rome' and 'rome' are two labels" in printed


def test_a_file_without_a_header_is_read_with_header_line_0(tmp_path):
    (tmp_path / "bare.csv").write_text((tmp_path / "houses.csv").read_text().partition("\n")[2])
    assert main(["compare", "houses.csv", "--target", "price", "--out", "named", *QUICK]) == 0
    assert main(["compare", "bare.csv", "--target", "column_4", "--header-line", "0", *QUICK]) == 0
    assert results("results") == results("named")


@pytest.mark.parametrize(
    ("line", "blocked"),
    [
        ("compare houses.csv --target price", "results.csv"),
        ("compare houses.csv --target price", "map_zip.png"),
        ("reproduce", "learned_c.png"),
    ],
)
def test_an_output_that_cannot_be_written_is_found_before_any_fit(line, blocked, capsys):
    os.makedirs(f"results/{blocked}")
    assert main(line.split()) == 2
    error = capsys.readouterr().err
    assert f"{blocked}: cannot write it: it is a folder" in error and error.count("\n") == 1
    assert os.listdir("results") == [blocked]


def test_compare_never_overwrites_its_input(capsys):
    os.rename("houses.csv", "results.csv")
    assert main(["compare", "results.csv", "--target", "price", "--out", "."]) == 2
    assert "would overwrite the input results.csv" in capsys.readouterr().err
