"""The two promises: a release's programs keep working, and what it stored still opens."""

import json
import pickle
import pkgutil
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import minilee
from minilee import core
from minilee.commands import cli
from minilee.exercises.checker import EXERCISES
from minilee.storage.moved import MOVED

HERE = Path(__file__).parent
# Helpers, and class attributes that were only defaults for older pickles.
UNDOCUMENTED = (".of", ".from_content", ".verbose", ".missing", ".rotation", ".members")
UNDOCUMENTED += (".dates", ".n_jobs", "Regressor.loss")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Release:
    """What a release wrote into its folder, and the script that it ran to do so."""

    def __init__(self, folder, script):
        self.folder = HERE / folder
        self.record = SimpleNamespace(**runpy.run_path(str(HERE / script)))
        self.surface = json.loads((self.folder / "surface.json").read_text())
        self.expected = dict(np.load(self.folder / "expected.npz"))

    def assert_recorded(self, found, prefix, tolerance, only=""):
        keys = [key for key in self.expected if key.startswith(prefix + only)]
        assert keys
        for key in keys:
            numbers = found[key.removeprefix(prefix)]
            assert_allclose(numbers, self.expected[key], atol=tolerance, err_msg=key)

    def assert_as_released(self, name, model, tolerance):
        prefix = f"{name}/" if self is V1 else f"{name}/outputs/"
        self.assert_recorded(self.record.outputs(model), prefix, tolerance)
        assert [each for each in self.surface["fitted"][name] if not hasattr(model, each)] == []


V1, V2 = Release("v1", "record.py"), Release("v2", "record_v2.py")
V3 = Release("v3", "record_v3.py")
each_release = pytest.mark.parametrize("release", [V1, V2, V3], ids=["v1", "v2", "v3"])
STORED = [
    pytest.param(release, path, id=f"{release.folder.name}/{path.name}")
    for release in (V1, V2, V3)
    for path in sorted(release.folder.iterdir())
    if path.suffix in (".pickle", ".minilee")
]


def opened(path):
    return minilee.load(path) if path.suffix == ".minilee" else pickle.loads(path.read_bytes())


def stored_again(model, folder):
    """The model, and what comes back from each way of storing it today."""
    yield model
    yield pickle.loads(pickle.dumps(model))
    if hasattr(model, "save"):
        model.save(folder / "again.minilee")
        yield minilee.load(folder / "again.minilee")


@each_release
def test_every_public_name_takes_its_arguments_with_their_defaults(release):
    """The record also holds members that no page showed, and those were never promised."""
    for path, released in release.surface["names"].items():
        if path.endswith(UNDOCUMENTED):
            continue
        thing = pkgutil.resolve_name(path)
        if released is not None:
            now = V1.record.arguments(thing)
            # No caller can see the name of *args or **options.
            released, now = (
                [["*", *a[1:]] if a[1].startswith("VAR") else a for a in each]
                for each in (released, now)
            )
            if path.endswith(("HOMALS", "PRINCALS")):  # the changelog gives their new defaults
                released, now = ([a for a in each if a[0] != "missing"] for each in (released, now))
            assert [each for each in released if each not in now] == [], path
            by_position = [each for each in released if each[1] == "POSITIONAL_OR_KEYWORD"]
            assert now[: len(by_position)] == by_position or not by_position, path
            added = [each for each in now if each not in released]
            assert all(default or kind.startswith("VAR") for _, kind, default in added), path


@each_release
def test_every_flag_is_still_there(release, capsys):
    for command, flags in release.surface["flags"].items():
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
        assert set(flags) <= set(capsys.readouterr().out.replace(",", " ").split()), command


@pytest.mark.parametrize(("release", "path"), STORED)
def test_a_stored_model_opens_whole_and_can_be_stored_again(release, path, tmp_path):
    for model in stored_again(opened(path), tmp_path):
        release.assert_as_released(path.stem, model, 1e-9)
        assert repr(model) and model.get_params()


@pytest.mark.parametrize(
    ("release", "name", "kind"),
    [
        pytest.param(release, name, kind, id=f"{release.folder.name}/{name}/{kind}")
        for release in (V2, V3)
        for name, kind in sorted({tuple(key.split("/")[:2]) for key in release.expected})
        if kind != "outputs"
    ],
)
def test_a_stored_model_keeps_its_intervals_and_effects(release, name, kind, tmp_path):
    for model in stored_again(opened(release.folder / f"{name}.pickle"), tmp_path):
        found, prefix = getattr(release.record, kind)(model), f"{name}/{kind}/"
        if kind == "intervals" or not hasattr(model, "network_"):
            release.assert_recorded(found, prefix, 1e-4)
            continue
        # LEE's values stay. Its recorded bounds were wrong: off centre, or else too narrow.
        release.assert_recorded(found, prefix, 1e-4, only="values")
        low, values, high = (found[f"{end} of town"] for end in ("low", "values", "high"))
        if model.additive_ is None:
            assert np.isnan([low, high]).all()
        else:
            assert np.all((low < values) & (values < high))


@pytest.mark.parametrize("path", ["v1/regressor.pickle", "v2/morals.pickle", "v3/others.pkl"])
def test_a_pickle_opens_where_minilee_has_not_been_imported(path):
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')))"
    assert subprocess.check_output([sys.executable, "-c", code, HERE / path])


def test_every_moved_class_is_found_under_its_old_name():
    for old, new in MOVED.items():
        module, name = f"minilee.{old}".split(":")
        found = pickle.loads(f"c{module}\n{name}\n.".encode())
        assert found is pkgutil.resolve_name(f"minilee.{new}")


def test_a_pickle_of_a_newer_version_is_refused():
    with pytest.raises(ValueError, match="newer minilee"):
        minilee.MORALS().__setstate__({"_version": 99})


def test_the_third_releases_results_open_whole(tmp_path):
    others = opened(V3.folder / "others.pkl")
    for name, printed in json.loads((V3.folder / "printed.json").read_text()).items():
        assert str(others[name]) == printed
    others["comparison"].save(tmp_path)
    assert (tmp_path / "results.csv").exists()
    V3.assert_recorded(
        V3.record.outputs(others["additive_of_lee"]), "counts/outputs/additive ", 1e-9
    )
    X, targets, _ = V3.record.table(60, 0)
    assert others["unfitted"].fit(X, targets["count"]).predict(X).min() > 0
    assert others["unfitted_princals"].missing == "category"


def test_other_pickles_open_and_go_on_working():
    others = opened(V1.folder / "others.pkl")
    net, optimizer, history, predicted = others["training"]
    codes, (X, y) = np.arange(60)[:, None] % 3, V1.record.table(60, 0)
    assert_allclose(net.predict(codes), predicted)
    later = core.train(net, codes, y, optimizer=optimizer, epochs=20, seed=0)
    assert later.train_loss[-1] < history.train_loss[-1]
    fitted = others["unfitted"].set_params(epochs=2).fit(X, y > 3)
    assert fitted.quantifications_["town"].values.shape == (5, 3)
    for model in (others["own_layer"], pickle.loads(pickle.dumps(others["own_layer"]))):
        assert_allclose(model.predict(V1.record.table(25, 1)[0]), others["own_layer_predicts"])


def test_pickled_results_open_and_still_print():
    others = opened(V2.folder / "others.pkl")
    assert others["effects"].to_dict()["effect_high"].shape == (5,)
    assert others["quantifications"]["Bari"].shape == (2,)
    assert others["held_out"].loss < others["held_out"].constant_loss
    assert "constant" in str(others["held_out"]) and "constant" in str(others["comparison"])
    assert "grade" in str(others["summary"]) and "Bari" in str(others["effects"])
    X, targets, _ = V2.record.table(60, 0)
    assert others["unfitted"].set_params(epochs=2).fit(X, targets["count"]).predict(X).min() > 0


@pytest.mark.parametrize("release", [V2, V3], ids=["v2", "v3"])
def test_a_folder_that_fit_wrote_predicts_as_it_did(release, tmp_path, monkeypatch):
    shutil.copytree(release.folder / "fitted", tmp_path / "fitted")
    monkeypatch.chdir(tmp_path)
    V2.record.write_tables()
    assert cli.main(V2.record.PREDICT.split()) == 0
    now, then = (
        np.array(V2.record.read_rows(at / "predicted.csv")) for at in (tmp_path, release.folder)
    )
    assert now[0].tolist() == then[0].tolist() and now[:, :-3].tolist() == then[:, :-3].tolist()
    assert_allclose(now[1:, -3:].astype(float), then[1:, -3:].astype(float), atol=1e-4)


def test_the_commands_write_the_files_and_columns_that_they_wrote(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    V2.record.write_tables()
    assert cli.main([*V2.record.FIT.split(), "--epochs", "2"]) == 0
    assert cli.main(V2.record.COMPARE.split()) == 0
    for folder, files in V2.surface["files"].items():
        now = V2.record.headers(folder)
        for name, columns in files.items():
            assert now[name][: len(columns)] == columns, name


@each_release
def test_released_exercises_keep_their_names(release):
    assert set(release.surface["notebooks"]["exercises"]) <= set(EXERCISES)
