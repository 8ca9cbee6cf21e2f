import ast
import errno
import graphlib
import importlib.util
import os
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import numba
import numpy as np
import pytest

import minilee
from minilee.core.jit import compiled

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "core": set(),
    "util": {"core"},
    "fused": {"core"},
    "storage": {"core", "util"},
    "tables": {"core", "util"},
    "evaluation": {"core", "tables"},
    "methods": {"core", "util", "fused", "storage", "tables", "evaluation"},
    "datasets": {"core", "tables", "evaluation", "methods"},
    "plots": {"core", "util", "tables", "methods"},
    "exercises": {"core", "methods"},
    "course": {"core", "util", "tables", "evaluation", "methods", "datasets", "exercises"},
}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {module_name(path): path for path in (ROOT / "minilee").rglob("*.py")}


@cache
def nodes(module):
    return list(ast.walk(ast.parse(SOURCES[module].read_text(encoding="utf-8"))))


@cache
def imported_by(module):
    """The package's own modules, wherever in the file the import stands."""
    package = ".".join(SOURCES[module].parent.relative_to(ROOT).parts)
    found = set()
    for node in nodes(module):
        if isinstance(node, ast.ImportFrom):
            home = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found |= {
                f"{home}.{a.name}" if f"{home}.{a.name}" in SOURCES else home for a in node.names
            }
    return found & set(SOURCES)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    for module in (name for name in SOURCES if name.startswith(f"minilee.{package}")):
        used = {name.split(".")[1] for name in imported_by(module) - {"minilee"}}
        assert used <= MAY_IMPORT[package] | {package}, module


def test_every_package_has_its_place_and_is_installed():
    packages = {name for name, path in SOURCES.items() if path.name == "__init__.py"}
    top = {name.split(".")[1] for name in packages - {"minilee"}}
    assert top == {*MAY_IMPORT, "commands"}  # the commands may import any of the others
    assert packages <= set((ROOT / "setup.cfg").read_text().split())


def test_what_the_methods_share_imports_none_of_them():
    for module in (name for name in SOURCES if name.startswith("minilee.methods.common")):
        methods = {name for name in imported_by(module) if name.startswith("minilee.methods.")}
        assert all(name.startswith("minilee.methods.common") for name in methods), module


def test_there_is_no_import_circle():
    order = graphlib.TopologicalSorter({name: imported_by(name) for name in SOURCES})
    assert len(list(order.static_order())) == len(SOURCES)


def test_the_loop_and_the_network_know_nothing_of_the_prior():
    for module in ("training", "network", "batches", "parts", "gradcheck"):
        assert "minilee.core.prior" not in imported_by(f"minilee.core.{module}")


def test_no_private_name_is_used_across_files():
    """A subclass may use what it inherits, on itself or on its draft."""
    for module in SOURCES:
        tree = nodes(module)
        own = {node.name for node in tree if isinstance(node, ast.FunctionDef)}
        own |= {getattr(n, "attr", "") for n in tree if isinstance(getattr(n, "ctx", 0), ast.Store)}
        names = [a.name for node in tree if isinstance(node, ast.ImportFrom) for a in node.names]
        for node in (node for node in tree if isinstance(node, ast.Attribute)):
            if ast.unparse(node.value) not in ("self", "draft", "super()", "os", "sys"):
                names.append(node.attr)
        private = {name for name in names if re.fullmatch(r"_[a-z]\w*", name)}
        assert private - own <= {"_replace", "_asdict"}, module  # a NamedTuple's public methods


@pytest.mark.parametrize(
    "without", ["sys.modules['numba'] = None", "os.environ['NUMBA_DISABLE_JIT'] = '1'"]
)
def test_without_numba_a_fit_works_and_says_once_that_it_is_slow(without):
    code = (
        f"import os, sys; {without}; import minilee;"
        "X, y = [['a'], ['b']] * 20, [0.0, 1.0] * 20;"
        "fits = [minilee.LEERegressor(epochs=150).fit(X, y) for _ in range(2)];"
        "print(fits[1].score(X, y) > 0.99, minilee.MORALS().fit(X, y).score(X, y) > 0.99)"
    )
    run = subprocess.run(
        [sys.executable, "-W", "always", "-c", code], capture_output=True, text=True
    )
    assert run.stdout == "True True\n" and run.stderr.count("will be slow") == 1, run.stderr


def test_every_public_name_is_in_the_api_page():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    modules = (minilee, minilee.core, minilee.datasets, minilee.plots, minilee.exercises)
    names = [name for module in modules for name in module.__all__ if getattr(module, name)]
    assert [name for name in names if not re.search(rf"\b{name}\b", page)] == []


def readme_examples():
    return re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)


def test_the_readme_builds_checks_and_trains_equation_3():
    printed = []
    exec(readme_examples()[0], {"print": lambda *values: printed.append(values)})
    counts, (verdict,), (error,) = printed
    assert counts == (4697, 154625) and verdict and error == pytest.approx(3.4, abs=0.3)


@pytest.mark.slow
def test_the_readme_example_predicts_held_out_hotel_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    exec(readme_examples()[1], names := {})
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.94
    low, high = names["bounds"].T
    assert 0.86 <= np.mean((low <= names["y_test"]) & (names["y_test"] <= high)) <= 0.94


@pytest.mark.parametrize("name", ["architecture", "gradients", "maths"])
def test_the_examples_of_a_page_run(name):
    page = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        assert "assert " in example
        exec(example, {})


def test_the_kernel_example_of_the_architecture_page_compiles_and_is_log_cosh():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    branch = textwrap.indent(re.search(r"```text\n(elif.*?)```", page, re.S)[1], " " * 8)
    source = SOURCES["minilee.fused.likelihoods"].read_text(encoding="utf-8")
    names = {"__package__": "minilee.fused", "__name__": "example", "LOG_COSH": 9}
    exec(source.replace("        else:\n", branch + "        else:\n"), names)
    helper, error = names["loss_and_slopes"], np.linspace(-2, 2, 8)
    units, targets = error[None] + 1, np.array([[1.0], [3.0], [0.0], [0.0]]).repeat(8, axis=1)
    total = numba.njit(lambda units, targets: helper(9, units, 0, 1, targets, 8))(units, targets)
    assert total == pytest.approx(3 * np.log(np.cosh(error)).sum())
    assert units[0] == pytest.approx(3 * np.tanh(error))


def test_the_docs_link_to_files_and_tests_that_exist():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py"))
    for page in [*ROOT.glob("*.md"), ROOT / "tutorials/README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page.name, target)
        for name in re.findall(r"`(test_\w+_\w+)`", text):
            assert f"def {name}(" in tests, (page.name, name)


def test_compiling_works_where_no_cache_can_be_written():
    exec(compile("def twice(x): return 2 * x", "/nowhere/twice.py", "exec"), names := {})
    with pytest.raises(RuntimeError):
        numba.njit(cache=True)(names["twice"])
    assert compiled(names["twice"])(2) == 4


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_truncated_file_in_numbas_cache_is_an_error_that_names_the_folder(ending, tmp_path):
    (tmp_path / "twice.py").write_text("def twice(x): return 2 * x")
    twice = runpy.run_path(str(tmp_path / "twice.py"), run_name="__main__")["twice"]
    assert compiled(twice)(2) == 4
    (cached,) = tmp_path.rglob(f"*.{ending}")
    cached.write_bytes(cached.read_bytes()[:40])
    with pytest.raises(OSError, match=re.escape(str(cached.parent))):
        compiled(twice)(2)


def test_an_installed_copy_keeps_numbas_cache_out_of_its_own_folder(tmp_path):
    """pip removes only the files that it installed, and what is left would import as minilee."""
    package = tmp_path / "site-packages" / "minilee"
    (package / "core").mkdir(parents=True)
    shutil.copy(ROOT / "minilee" / "core" / "jit.py", package / "core")
    (package / "twice.py").write_text("def twice(x): return 2 * x")
    (package / "__init__.py").touch()
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    code = "from minilee import twice; from minilee.core import jit; "
    code += "kernel = jit.compiled(twice.twice); kernel(2); print(kernel.stats.cache_path)"
    environment = os.environ | home | {"NUMBA_CACHE_DIR": ""}
    cache = subprocess.check_output(
        [sys.executable, "-c", code], cwd=package.parent, env=environment, text=True
    )
    assert list(Path(cache.strip()).glob("*.nbi")) and not list(package.rglob("*.nbi"))


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_kernel_runs_where_its_cache_cannot_be_saved(number, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(number, os.strerror(number))

    (tmp_path / "twice.py").write_text("def twice(x): return 2 * x")
    twice = runpy.run_path(str(tmp_path / "twice.py"), run_name="__main__")["twice"]
    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._open_for_write", refuse)
    kernel = compiled(twice)
    assert (kernel(2), kernel(0.5)) == (4, 1) and not list(tmp_path.rglob("*.nbi"))
