"""What release 7633240 promised, written down by that release. The files are never regenerated.

python tests/release/record_v2.py FOLDER      with the release installed, in its checkout
"""

import csv
import json
import os
import pickle
import runpy
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import minilee
from minilee.__main__ import main
from minilee.exercises.checker import EXERCISES

cli = sys.modules[main.__module__]
first = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("record.py"))))

LEVELS = (0.3, 0.5, 0.9, 0.97, 0.999)
FIT = "fit train.csv --target claims --exposure years --categorical code --dates day --out fitted"
FIT += " --p 2 --hidden 6"
PREDICT = "predict fitted new.csv --out predicted.csv"
COMPARE = "compare train.csv --target claims --ignore day --methods constant,target --out compared"


def table(n, seed):
    """The first release's columns and a date; a target of each kind; and an exposure.

    Each pair of a code and a grade has its own effect, and the noise varies with the grade. A later
    seed has unseen codes, and dates that run on for longer.
    """
    (X, y), rng = first.table(n, seed), np.random.default_rng([seed, 2])
    days, large = rng.integers(0, 60 + 20 * seed, n), X["grade"] == "L"
    X["day"] = (np.datetime64("2020-02-01") + days).astype(str).astype(object)
    X["code"] = np.where(rng.random(n) < 0.8, X["code"] % 70, X["code"])
    pair = 3 * X["code"] + np.unique(X["grade"], return_inverse=True)[1]
    y += 4 * np.sin(pair**2) + days / 30 + (days % 7 == 0)
    years = rng.uniform(0.2, 2, n).round(2)
    targets = {
        "number": y + 4 * large * rng.normal(size=n),
        "count": rng.poisson(years * np.exp(y / 6)),
        "amount": rng.gamma(3, np.exp(y / 6)),
        "class": np.array(["low", "mid", "high"])[np.digitize(y, [3, 6])],
    }
    return X, targets, years


def plans():
    """Each model, and the arguments of its `fit`."""
    X, targets, years = table(1200, 0)
    y, counts, amounts, classes = targets.values()
    labels, seed = {"categorical": ["code"]}, {"random_state": 0}
    lee = {"p": 2, "hidden": (6,), "verbose": False, "dates": ["day"], **labels, **seed}
    plain, regressor = lee | {"prior": False}, minilee.LEERegressor
    few = {name: column[:300] for name, column in X.items() if name != "day"}
    answers = {name: column for name, column in few.items() if name != "code"}
    order = {"grade": ["S", "M", "L"]}
    return {
        "regressor": (regressor(**lee), X, y),
        "counts": (regressor(loss="poisson", members=1, **lee), X, counts, None, years),
        "amounts": (regressor(loss="gamma", members=1, **lee), X, amounts, years),
        "classifier": (minilee.LEEClassifier(members=1, **lee), X, classes),
        "regressor_numpy": (regressor(engine="numpy", epochs=5, **lee), X, y),
        "regressor_plain": (regressor(**plain), X, y),
        "counts_plain": (regressor(loss="poisson", epochs=5, **plain), X, counts, None, years),
        "amounts_plain": (regressor(loss="gamma", epochs=5, **plain), X, amounts, years),
        "classifier_plain": (minilee.LEEClassifier(**plain), X, y > 4),
        "pipeline": (make_pipeline(regressor(epochs=30, **lee), Ridge()), X, y),
        "morals": (minilee.MORALS(ordinal=order, **labels), few, y[:300]),
        "morals_of_ranks": (
            minilee.MORALS(response_order=["low", "mid", "high"]),
            answers,
            classes[:300],
        ),
        "homals": (minilee.HOMALS(), answers),
        "princals": (minilee.PRINCALS(ordinal=order), answers),
        "label": (minilee.LabelEncoder(**labels), few),
        "hashing": (minilee.HashingEncoder(**labels), few),
        "one_hot": (minilee.OneHotEncoder(drop="first"), answers),
        "target": (minilee.TargetEncoder(**labels, **seed), few, y[:300]),
        "leave_one_out": (minilee.LeaveOneOutEncoder(**labels), few, classes[:300]),
        "catboost": (minilee.CatBoostEncoder(**labels, **seed), few, y[:300]),
    }


def new_rows(model):
    X, targets, years = table(25, 1)
    X["town"][:3] = "never seen"
    return {name: X[name] for name in model.feature_names_in_}, targets, years


def outputs(model):
    """The numbers that a fitted method gives, by name, but for its doubt and its effects."""
    X, _, years = new_rows(model)
    found = {m: getattr(model, m)(X) for m in ("transform", "predict_proba") if hasattr(model, m)}
    if hasattr(model, "predict") and "predict_proba" not in found:
        found["predict"] = model.predict(X)
    if getattr(model, "loss", "squared") != "squared":
        found["predict with exposure"] = model.predict(X, exposure=years)
    for name, q in getattr(model, "quantifications_", {}).items():
        found[f"C of {name}"] = q.values[:10]
    for name in ("eigenvalues_", "r2_", "n_parameters_"):
        if hasattr(model, name):
            found[name] = np.array(getattr(model, name))
    for name, loadings in getattr(model, "loadings_", {}).items():
        found[f"loadings of {name}"] = loadings
    if hasattr(model, "history_"):
        found["history"] = np.array(model.history_.train_loss[:3])
    return {name: each for name, each in found.items() if each.dtype.kind in "if"}


def intervals(model):
    X, _, years = new_rows(model)
    exposure = years if model.loss == "poisson" else None
    found = {f"at {level}": model.predict_interval(X, level, exposure) for level in LEVELS}
    return found | {"std": model.predict(X, return_std=True, exposure=exposure)[1]}


def effects(model):
    X, found = new_rows(model)[0], {}
    for column in ("town", "code", "day"):
        each = model.effects(X, column)
        found |= {
            f"{end} of {column}": getattr(each, end)[:10] for end in ("values", "low", "high")
        }
    return found


def lesson_objects():
    """One of each kind of thing that a lesson holds."""
    core, (X, y) = minilee.core, first.table(60, 0)
    lee = minilee.LEERegressor(p=1, hidden=(2,), prior=False).fit(X, y)
    homals = minilee.HOMALS().fit(X)
    things = [lee.held_out_, lee.effects(X, "town"), homals.summary(), minilee.PRINCALS().fit(X)]
    things += [minilee.LEEClassifier(epochs=1).fit(X, y > 3), minilee.TargetEncoder().fit(X, y)]
    things += [core.Poisson(), core.CrossEntropy(), core.SGD(0.1), core.OneHot(2)]
    named = {type(thing).__name__: thing for thing in things if thing is not None}
    return first.lesson_objects() | named | {"core": core}


def write_tables():
    """The two CSV files of the commands, in the working folder."""
    for name, (X, targets, years) in {"train": table(400, 0), "new": table(12, 1)}.items():
        X |= {"size": [f"{x:.3f}".replace("nan", "") for x in X["size"]], "years": years}
        X["claims"] = targets["count"]
        with open(f"{name}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(X), *zip(*X.values(), strict=True)])


def headers(folder):
    """Each file's name, with its columns if it is a CSV file."""
    return {
        path.name: read_rows(path)[0] if path.suffix == ".csv" else []
        for path in Path(folder).iterdir()
    }


def read_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def record_models(folder):
    models = {name: model.fit(*given) for name, (model, *given) in plans().items()}
    stored = pickle.loads(pickle.dumps(models["regressor"]))._model
    assert stored.predictor.inputs.summaries and stored.predictor.inputs.pairs
    assert stored.noise.loudness and stored.schema.dates and len(stored.predictor.members) > 1
    expected = {}
    for name, model in models.items():
        expected[name] = {"outputs": outputs(model)}
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if hasattr(model, "save"):
            model.save(folder / f"{name}.minilee")
            expected[name]["effects"] = effects(model)
        if hasattr(model, "predict_interval"):
            expected[name]["intervals"] = intervals(model)
    flat = {
        f"{name}/{kind}/{key}": numbers
        for name, kinds in expected.items()
        for kind, found in kinds.items()
        for key, numbers in found.items()
    }
    np.savez_compressed(folder / "expected.npz", **flat)

    X, targets, _ = table(200, 0)
    others = {
        "effects": models["classifier"].effects(X, "town"),
        "held_out": models["regressor"].held_out_,
        "quantifications": models["regressor"].quantifications_["town"],
        "summary": models["princals"].summary(),
        "comparison": minilee.compare(X, targets["number"], methods=["constant"], verbose=False),
        "unfitted": minilee.LEERegressor(p=3, loss="poisson"),
    }
    (folder / "others.pkl").write_bytes(pickle.dumps(others))
    return {name: sorted(a for a in vars(m) if a.endswith("_")) for name, m in models.items()}


def record_commands(folder):
    os.chdir(folder)
    write_tables()
    with tempfile.TemporaryDirectory() as compared:
        for command in (FIT.split(), PREDICT.split(), [*COMPARE.split()[:-1], compared]):
            assert cli.main(command) == 0
        files = {"fitted": headers("fitted"), "compared": headers(compared)}
    for name in ("train.csv", "new.csv", "fitted/report.html"):
        os.remove(name)  # nothing reads the report, and `write_tables` makes the others again
    return files


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    commands = cli._parser()._subparsers._group_actions[0].choices
    surface = {
        "names": first.public_names(),
        "flags": {name: sorted(each._option_string_actions) for name, each in commands.items()},
        "notebooks": first.notebook_names(lesson_objects()),
        "lessons": {name: exercise.lesson for name, exercise in EXERCISES.items()},
        "fitted": record_models(folder),
        "files": record_commands(folder),
    }
    (folder / "surface.json").write_text(json.dumps(surface, sort_keys=True) + "\n")
