"""`minilee course`, and the packaging that it rests on."""

import configparser
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

from minilee.commands.cli import main
from minilee.course import handout
from minilee.course.wheel import NAME as WHEEL

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "tutorials").glob("*.ipynb"))


def contents(paths):
    return {path.name: path.read_bytes() for path in paths}


def test_handing_out_again_restores_what_is_missing_and_overwrites_nothing(tmp_path, capsys):
    folder = tmp_path / "new" / "course"
    assert main(["course", str(folder)]) == 0
    assert contents(folder.iterdir()) == handout.files()
    first, second = (folder / path.name for path in NOTEBOOKS[:2])
    first.write_text("my work")
    second.unlink()
    capsys.readouterr()
    assert main(["course", str(folder)]) == 0
    assert contents(folder.iterdir()) == handout.files() | {first.name: b"my work"}
    assert first.name in capsys.readouterr().out


@pytest.mark.parametrize(
    ("package", "words"),
    [
        ("latex2mathml", ["course", "c", "--html"]),
        ("ipykernel", ["mark", "c", "--out", "marks.csv"]),
    ],
)
def test_a_missing_extra_is_named_in_one_line(package, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, package, None)
    assert main(words) == 2 and not list(tmp_path.iterdir())
    assert re.fullmatch(
        rf'.*{package}: pip install "minilee\[teaching\]"\n', capsys.readouterr().err
    )


def test_a_notebook_keeps_its_code_and_every_output_but_those_that_answer_a_prediction():
    files, hidden = handout.files(), 0
    for path in NOTEBOOKS:
        given, stored = nbformat.reads(files[path.name].decode(), 4), nbformat.read(path, 4)
        nbformat.validate(given)
        waiting = False
        for ours, theirs in zip(given.cells, stored.cells, strict=True):
            if ours.cell_type == "code":
                assert ours.source == theirs.source
                assert ours.outputs == ([] if waiting else theirs.outputs), ours.source
                hidden += waiting
            else:
                waiting = (
                    "**Predict.**" in ours.source or waiting and "<details>" not in ours.source
                )
    assert hidden > len(NOTEBOOKS)


def test_the_guides_are_handed_out_with_no_dead_link():
    files = handout.files()
    others = {"README.md", "notation.md", "lee.py", "lee_torch.py"}
    assert set(files) == {path.name for path in NOTEBOOKS} | others
    for name, content in files.items():
        targets = re.findall(r"\]\((?!http)([\w./-]+[./]\w*)[#)]", content.decode())
        assert set(targets) <= set(files), name
    assert b"(01_postcodes.ipynb)" in files["README.md"]


def test_a_link_to_the_playground_stays_for_the_site_and_becomes_words_for_jupyter(
    tmp_path, monkeypatch
):
    links = "[Try it](playground.html#rows=3&share=0.8,a%20b) and read [the code](lee.py)."
    page = tmp_path / "README.md"
    page.write_text(f"{links}\n\n## In a clone of the repository\n\nInstall it.\n")
    assert handout.guide(page) == f"{links}\n"
    monkeypatch.setattr(handout, "guides", lambda: [page])
    assert handout.files()["README.md"].decode() == (
        "Try it (on the course's site: `playground.html#rows=3&share=0.8,a%20b`) "
        "and read [the code](lee.py).\n"
    )


@pytest.mark.parametrize(
    ("folder", "windows", "typed"),
    [
        ("week1", False, "week1"),
        ("week 1", False, '"week 1"'),
        ("it's $5", False, """'it'"'"'s $5'"""),
        (r"C:\course\week1", True, r"C:\course\week1"),
        (r"C:\My course\it's $5", True, '"C:\\My course\\it\'s $5"'),
        ("R&D", True, '"R&D"'),
    ],
)
def test_the_jupyter_command_is_quoted_for_the_users_shell(folder, windows, typed):
    assert handout.jupyter_command(folder, windows=windows) == f"jupyter lab {typed}"


def test_setup_lists_every_package():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    folders = [path.parent.relative_to(ROOT) for path in ROOT.glob("minilee/**/__init__.py")]
    wanted = {".".join(folder.parts) for folder in folders} | {"minilee.tutorials"}
    assert set(setup["options"]["packages"].split()) == wanted


@pytest.mark.slow
def test_a_wheel_made_from_the_sdist_hands_out_the_notebooks_and_no_answers(tmp_path):
    def python(folder, code):
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True, capture_output=True)

    build = "from setuptools import build_meta; build_meta.build_{}('..')".format
    source = tmp_path / "source"
    for name in ("minilee", "tutorials"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python(source, build("sdist"))
    python(tmp_path, f"import shutil; shutil.unpack_archive({next(tmp_path.glob('*.gz')).name!r})")
    python(next(tmp_path.glob("minilee-*/setup.cfg")).parent, build("wheel"))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        built = set(wheel.namelist())
        assert not [name for name in built if re.search("solutions|teacher/", name)]
        wheel.extractall(tmp_path / "installed")
    python(
        tmp_path / "installed",
        "import os, sys; sys.modules.update(dict.fromkeys(['nbformat', 'jupyter_client']))\n"
        "from minilee.commands import cli; assert cli.__file__.startswith(os.getcwd())\n"
        "sys.exit(cli.main(['course', '../course']))",
    )
    assert contents((tmp_path / "course").iterdir()) == handout.files()

    # The site's wheel, made by that installed copy, is the same package, and pip accepts it.
    python(
        tmp_path / "installed",
        "from minilee.course import wheel; open('../' + wheel.NAME, 'wb').write(wheel.wheel())",
    )
    pip = ["install", "--no-index", "--no-deps", "--no-compile", "--target", "again", WHEEL]
    subprocess.run([sys.executable, "-m", "pip", *pip], cwd=tmp_path, check=True)
    first, again = tmp_path / "installed", tmp_path / "again"
    for name in built - {"minilee/tutorials/build.py"}:
        if name.startswith("minilee/") or name.endswith(("METADATA", "entry_points.txt")):
            assert (again / name).read_bytes() == (first / name).read_bytes()
    assert {path.name for path in (again / "minilee/tutorials").iterdir()} == set(handout.files())
    assert list(again.glob("*.dist-info/licenses/LICENSE"))
