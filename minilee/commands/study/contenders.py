"""Every method, behind one signature: learn from some rows, and return a way to predict others."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...core import SSE, CrossEntropy, Mixed, Network, lee_network, one_hot_network
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import constant_mean
from ...evaluation.splitting import Splitter
from ...methods.additive.estimators import Additive, AdditiveRegressor
from ...methods.additive.tariff import fit_tariff
from ...methods.common.domain import TrainingDomain
from ...methods.common.quantifications import Quantifications, rows_of
from ...methods.common.supervised import read_sample
from ...methods.encoders.target import CatBoostEncoder, LeaveOneOutEncoder, TargetEncoder
from ...methods.encoders.unsupervised import HashingEncoder, LabelEncoder
from ...methods.lee import LEEClassifier, LEERegressor
from ...methods.lee.features import Features
from ...methods.lee.network import Options, rows_to_stop_on, train_plain
from ...methods.lee.predictor import CHUNK
from ...methods.scaling.morals import MORALS
from ...methods.scaling.sweeps import Variable, sweep_until_still
from ...tables.containers import Key, Table
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...util.parallel import checkpoint
from .designs import groups_for_fit

# A test loss needs fewer digits than MORALS gives.
SWEEPS: Any = {"tol": 1e-6, "max_iter": 1000, "verbose": False}


@dataclass
class Setup:
    """What a contender is told. y is numbers, or class codes if `n_classes` is set."""

    X: Table
    y: Array
    n_classes: int | None
    categorical: list[Key]
    p: int
    hidden: tuple[int, ...]
    seed: int
    options: dict[str, Any] = field(default_factory=dict)  # for the method's encoder
    dates: dict[Key, str | None] = field(default_factory=dict)  # with each one's order
    groups: Codes | None = None  # the user's
    units: Codes | None = None  # those, or else any copies of a row

    def held_out(self) -> tuple[Array, np.random.Generator]:
        """Every method that stops early does so on the same rows, which LEE also draws first."""
        rng = np.random.default_rng(self.seed)
        return rows_to_stop_on(Splitter(self.y, self.units), rng), rng


@dataclass
class Fitted:
    predict: Callable[[Table], Array]  # numbers, or probabilities of shape (n, n_classes)
    parameters: int
    quantifications: dict[Key, Quantifications] = field(default_factory=dict)


def constant(setup: Setup) -> Fitted:
    if setup.n_classes:
        shares = constant_mean(CrossEntropy, Target(setup.y), setup.n_classes)
        return Fitted(lambda X: np.tile(shares, (len(X), 1)), setup.n_classes - 1)
    return Fitted(lambda X: np.full(len(X), setup.y.mean()), 1)


def _trained(
    setup: Setup, net: Network, x: Mixed, held_out: Array, rng: np.random.Generator
) -> Callable[[Mixed], Array]:
    """Train by the recipe of the paper's LEE, and return the network's predictions."""
    features = Features.plain(x)
    scale = Scale.of(setup.y)
    y = setup.y if setup.n_classes else scale.apply(setup.y)
    train_plain(net, features.apply(x), y, held_out, Options(), rng)

    def predict(x: Mixed) -> Array:
        chunks = (features.apply(x[start : start + CHUNK]) for start in range(0, len(x), CHUNK))
        out = np.concatenate([net.forward(chunk) for chunk in chunks])
        return net.loss.mean(out) if setup.n_classes else scale.undo(out[:, 0])

    return predict


def encoded(kind: type, setup: Setup) -> Fitted:
    """An encoder, then a network on its numbers. The encoder never sees the rows to stop on."""
    held_out, rng = setup.held_out()
    task = "classification" if setup.n_classes else "regression"
    offered = {"categorical": setup.categorical, "task": task, "random_state": setup.seed}
    options = {name: offered[name] for name in kind().get_params() if name in offered}
    encoder = kind(**options, **setup.options).set_output(transform="default")
    fitted_on = encoder.fit_transform(setup.X[~held_out], setup.y[~held_out])
    numbers = np.empty((len(held_out), fitted_on.shape[1]))
    numbers[~held_out], numbers[held_out] = fitted_on, encoder.transform(setup.X[held_out])

    def rows(numbers: Array) -> Mixed:
        return Mixed(np.empty((len(numbers), 0), np.int32), numbers)

    net = lee_network(
        [], hidden=setup.hidden, n_numbers=numbers.shape[1], n_classes=setup.n_classes, seed=rng
    )
    predict = _trained(setup, net, rows(numbers), held_out, rng)
    return Fitted(lambda X: predict(rows(encoder.transform(X))), net.n_parameters)


def one_hot(setup: Setup) -> Fitted:
    """Equation (4)."""
    held_out, rng = setup.held_out()
    schema, x = Schema.learn(setup.X, setup.categorical)
    sizes = [len(each) for each in schema.categories]
    net = one_hot_network(
        sizes,
        hidden=setup.hidden,
        n_numbers=x.numbers.shape[1],
        n_classes=setup.n_classes,
        seed=rng,
    )
    predict, parameters = _trained(setup, net, x, held_out, rng), net.n_parameters
    for lookup in net.layers[0].columns:  # type: ignore[attr-defined]
        lookup.C.value = np.pad(lookup.C.value, [(0, 1), (0, 0)])  # unseen: all dummies are 0

    def predict_table(X: Table) -> Array:
        x = schema.read(X)
        return predict(Mixed(np.where(x.codes < 0, np.array(sizes, int), x.codes), x.numbers))

    return Fitted(predict_table, parameters)


def _additive_parameters(tables: Iterable[Sized], columns: int) -> int:
    """A constant and each of the columns, where a label column has k - 1 free numbers."""
    return 1 + columns + sum(len(each) - 2 for each in tables)


def morals(setup: Setup) -> Fitted:
    model = MORALS(categorical=setup.categorical, **SWEEPS).fit(setup.X, setup.y)
    parameters = _additive_parameters(model.quantifications_.values(), len(model.coef_))
    return Fitted(model.predict, parameters, model.quantifications_)


def _ridge_on(X: Table, y: Array, setup: Setup) -> Callable[[float], Fitted]:
    """Read these rows once, to fit them with any shrinkage."""
    schema, x = Schema.learn(X, setup.categorical)
    scale, y_scale = Scale.of(x.numbers), Scale.of(y)
    numbers, t = scale.apply(x.numbers), y_scale.apply(y)

    def fit(shrinkage: float) -> Fitted:
        checkpoint()
        variables = [
            Variable(codes.astype(np.intp), each.counts, shrinkage=shrinkage)
            for codes, each in zip(x.codes.T, schema.categories, strict=True)
        ]
        found = sweep_until_still(
            variables, [0] * len(variables), numbers, t, tol=1e-4, max_iter=200
        )

        def predict(X: Table) -> Array:
            x = schema.read(X)
            t = scale.apply(x.numbers) @ found.slopes
            for codes, effect in zip(x.codes.T, found.effects, strict=True):
                t += rows_of(effect, codes, effect.mean())  # ridge effects sum to 0 about it
            return y_scale.undo(t)

        return Fitted(
            predict, _additive_parameters(schema.categories, len(variables) + numbers.shape[1])
        )

    return fit


def ridge(setup: Setup) -> Fitted:
    """The MORALS sweep with shrunken means; the held-out rows choose how much to shrink."""
    X, y, shrinkage = setup.X, setup.y, 3.0
    held_out, _ = setup.held_out()
    if held_out.any():
        fit, X_held, y_held = _ridge_on(X[~held_out], y[~held_out], setup), X[held_out], y[held_out]
        shrinkage = min(
            (0.1, 0.3, 1, 3, 10, 30, 100, 1000),
            key=lambda each: np.mean((fit(each).predict(X_held) - y_held) ** 2),
        )
    return _ridge_on(X, y, setup)(shrinkage)


def lee(prior: bool, setup: Setup) -> Fitted:
    model = (LEEClassifier if setup.n_classes else LEERegressor)(
        p=setup.p,
        hidden=setup.hidden,
        prior=prior,
        categorical=setup.categorical,
        verbose=False,
        dates=setup.dates or None,
        n_jobs=1,  # the runs are in threads already
        random_state=setup.seed,
    )
    model.fit(setup.X, setup.y, groups=groups_for_fit(setup.groups))
    return Fitted(_predictions(model, setup), model.n_parameters_, model.quantifications_)


def additive(setup: Setup) -> Fitted:
    """As `AdditiveRegressor.fit` and the classifier's, without a progress bar of its own."""
    options = AdditiveRegressor(categorical=setup.categorical, dates=setup.dates or None)
    kind, groups = CrossEntropy if setup.n_classes else SSE, groups_for_fit(setup.groups)
    rows, _ = read_sample(options, kind, setup.X, setup.y, None, None, groups)
    tariff = fit_tariff(rows.without_copies(), checkpoint)
    free = sum(table[2:].size for column in tariff.columns for table in column.tables)
    model = Additive.of(tariff, rows.schema, rows.classes, TrainingDomain.of(rows))
    return Fitted(_predictions(model, setup), len(tariff.intercept) + free)


def _predictions(model: Any, setup: Setup) -> Callable[[Table], Array]:
    def probabilities(X: Table) -> Array:
        found = np.zeros((len(X), setup.n_classes or 0))  # a class that training lacks gets 0
        found[:, model.classes_] = model.predict_proba(X)
        return found

    return probabilities if setup.n_classes else model.predict


CONTENDERS: dict[str, Callable[[Setup], Fitted]] = {
    "constant": constant,
    "label": partial(encoded, LabelEncoder),
    "hashing": partial(encoded, HashingEncoder),
    "target": partial(encoded, TargetEncoder),
    "leave-one-out": partial(encoded, LeaveOneOutEncoder),
    "catboost": partial(encoded, CatBoostEncoder),
    "one-hot": one_hot,
    "morals": morals,
    "ridge": ridge,
    "additive": additive,
    "lee": partial(lee, False),
    "lee-prior": partial(lee, True),
}


def reason_to_skip(method: str, n_classes: int | None, n_labels: int) -> str | None:
    if method in ("morals", "ridge") and n_classes:
        return "least squares gives no class probabilities"
    if method not in ("constant", "morals", "additive", "lee", "lee-prior") and not n_labels:
        return "there is no label column to encode"
    return None
