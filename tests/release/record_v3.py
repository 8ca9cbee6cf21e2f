"""What release ca01984 stored, written down by that release. The files are never regenerated.

python tests/release/record_v3.py FOLDER      with the release installed, in its checkout
"""

import json
import pickle
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import minilee
from minilee.exercises.checker import EXERCISES

second = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("record_v2.py"))))
first, table, LEVELS = second.first, second.table, second.LEVELS
lesson_objects = second.lesson_objects


def plans():
    """The second release's models, the additive ones, and the new options of optimal scaling."""
    X, targets, years = table(1200, 0)
    y, counts, amounts, classes = targets.values()
    options = {"categorical": ["code"], "dates": ["day"]}
    regressor, classifier = minilee.AdditiveRegressor, minilee.AdditiveClassifier
    lee = {"p": 2, "hidden": (6,), "members": 1, "verbose": False, "random_state": 0}
    clinics = np.arange(len(y)) % 40
    answers = {name: X[name][:300] for name in ("town", "grade", "size")}
    order = {"grade": ["S", "M", "L"]}
    return second.plans() | {
        "grouped": (minilee.LEEClassifier(**lee, **options), X, y > 5, None, None, clinics),
        "additive": (regressor(**options), X, y),
        "additive_counts": (regressor("poisson", **options), X, counts, None, years),
        "additive_amounts": (regressor("gamma", **options), X, amounts, years),
        "additive_two_classes": (classifier(**options), X, y > 5),
        "additive_three_classes": (classifier(**options), X, classes),
        "additive_grouped": (classifier(**options), X, y > 5, None, None, clinics),
        "homals_passive": (minilee.HOMALS(missing="passive"), answers),
        "princals_passive": (minilee.PRINCALS(ordinal=order, missing="passive"), answers),
        "princals_rotated": (minilee.PRINCALS(ordinal=order, rotation="varimax"), answers),
    }


def known_rows(model):
    """Some of the rows that every model was trained on: all their labels and gaps are known."""
    X, _, years = table(1200, 0)
    return {name: X[name][:25] for name in model.feature_names_in_}, years[:25]


def outputs(model):
    """`transform` of any row, predictions for known rows, and what the model has learned."""
    found = {key: each for key, each in second.outputs(model).items() if "predict" not in key}
    X, years = known_rows(model)
    if hasattr(model, "predict_proba"):
        found["predict_proba"] = model.predict_proba(X)
    elif hasattr(model, "predict"):
        found["predict"] = model.predict(X)
    if getattr(model, "loss", "squared") != "squared":
        found["predict with exposure"] = model.predict(X, exposure=years)
    if hasattr(model, "base_"):
        found["base"] = np.array(model.base_)
        found["deviation of code"] = np.array(model.deviations_["code"])
    if getattr(model, "additive_", None) is not None:
        found |= {f"additive {key}": each for key, each in outputs(model.additive_).items()}
    return found


def intervals(model):
    X, years = known_rows(model)
    exposure = years if model.loss == "poisson" else None
    found = {f"at {level}": model.predict_interval(X, level, exposure) for level in LEVELS}
    return found | {"std": model.predict(X, return_std=True, exposure=exposure)[1]}


def effects(model):
    X, found = known_rows(model)[0], {}
    for column in ("town", "code", "day", "size"):
        each = model.effects(column) if hasattr(model, "base_") else model.effects(X, column)
        for end in ("values", "low", "high"):
            found[f"{end} of {column}"] = getattr(each, end)[:10]
    return found


def record_models(folder):
    models = {name: model.fit(*given) for name, (model, *given) in plans().items()}
    expected = {}
    for name, model in models.items():
        kinds = {"outputs": outputs(model)}
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if hasattr(model, "save"):
            model.save(folder / f"{name}.minilee")
        if hasattr(model, "effects"):
            kinds["effects"] = effects(model)
        if hasattr(model, "predict_interval"):
            kinds["intervals"] = intervals(model)
        for kind, found in kinds.items():
            expected |= {f"{name}/{kind}/{key}": numbers for key, numbers in found.items()}
    np.savez_compressed(folder / "expected.npz", **expected)
    record_results(folder, models)
    return {name: sorted(a for a in vars(m) if a.endswith("_")) for name, m in models.items()}


def record_results(folder, models):
    """Whatever else a user may have pickled, and how each of them printed."""
    X, targets, _ = table(200, 0)
    few = {name: X[name] for name in ("town", "grade", "size")}
    methods = ["constant", "morals", "additive", "target", "lee"]
    others = {
        "effects": models["classifier"].effects(X, "town"),
        "tariff": models["additive_counts"].effects("grade", reference="S"),
        "held_out": models["regressor"].held_out_,
        "history": models["regressor"].history_,
        "network": models["regressor"].network_,
        "quantifications": models["regressor"].quantifications_["town"],
        "summary": models["princals"].summary(),
        "comparison": minilee.compare(few, targets["number"], methods=methods, verbose=False),
        "additive_of_lee": models["counts"].additive_,
        "unfitted": minilee.AdditiveRegressor("poisson"),
        "unfitted_princals": minilee.PRINCALS(),
    }
    (folder / "others.pkl").write_bytes(pickle.dumps(others))
    printed = {name: str(others[name]) for name in ("tariff", "quantifications", "comparison")}
    (folder / "printed.json").write_text(json.dumps(printed, indent=1) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    commands = second.cli._parser()._subparsers._group_actions[0].choices
    surface = {
        "names": first.public_names(),
        "flags": {name: sorted(each._option_string_actions) for name, each in commands.items()},
        "notebooks": first.notebook_names(lesson_objects()),
        "lessons": {name: exercise.lesson for name, exercise in EXERCISES.items()},
        "fitted": record_models(folder),
        "files": second.record_commands(folder),
    }
    (folder / "surface.json").write_text(json.dumps(surface, sort_keys=True) + "\n")
