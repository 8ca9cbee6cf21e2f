"""What LEERegressor and LEEClassifier share: the options, the fit, and what can be asked of it."""

import json
import os
from contextlib import nullcontext
from typing import Any, TypeVar

import numpy as np

from ...core import Likelihood, Mixed, Network, NoisyEmbedding
from ...core.arrays import Array
from ...core.target import Target
from ...core.training import History
from ...storage import archive
from ...tables.containers import Key, as_table
from ...tables.warning import collected
from ...tables.weights import read_weights
from ...util.parallel import cores
from ...util.progress import Progress, Work, announcing_compilation
from ..additive.estimators import Additive
from ..common.columnwise import by_name
from ..common.domain import TrainingDomain
from ..common.effects import Effects, read_rows
from ..common.protocol import Method, generator, one_of, positive_number, whole_number
from ..common.quantifications import Quantifications
from ..common.supervised import position_in, read_offset, read_sample
from . import saving
from .canonical import quantifications
from .checking import HeldOut
from .cross_fitting import cross_fitted
from .effects import effect_shown, effects, importance
from .fit import FEWEST_ROWS, fit
from .interactions import interactions
from .joint_effects import JointEffects, joint_effects
from .model import Model
from .network import Options
from .plain_fit import fit_like, plain_fit
from .rough_bounds import evidence

Self = TypeVar("Self", bound="LEE")

# Attributes that follow from `_model`. A pickle leaves them out.
_DERIVED = (
    *("_model", "_schema", "network_", "n_parameters_", "history_"),
    *("held_out_", "quantifications_", "classes_", "additive_"),
)


def hidden_layers(hidden: Any) -> tuple[int, ...]:
    sizes = hidden if isinstance(hidden, list | tuple | np.ndarray) else [hidden]
    return tuple(whole_number("each size in hidden", size) for size in sizes)


class LEE(Method):
    p: int
    hidden: Any
    prior: bool
    categorical: Any
    epochs: int | None
    batch_size: int
    learning_rate: float | None
    engine: str
    verbose: bool | str
    random_state: Any
    members: int | None
    dates: Any
    n_jobs: int | None

    _model: Model
    network_: Network
    n_parameters_: int
    history_: History
    held_out_: HeldOut | None
    additive_: Additive | None
    quantifications_: dict[Key, Quantifications]

    def _keep_options(self, given: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in given.items() if name != "self")

    def _likelihood(self) -> type[Likelihood]:
        raise NotImplementedError

    def _known_target(self, y: Any, n: int) -> Array:
        """New rows' target, as the fitted network has it."""
        raise NotImplementedError

    def _options(self) -> Options:
        one_of("prior", self.prior, (True, False))
        one_of("engine", self.engine, ("auto", "fused", "numpy"))
        one_of("verbose", self.verbose, ("auto", True, False))
        rate = self.learning_rate
        return Options(
            p=whole_number("p", self.p),
            hidden=hidden_layers(self.hidden),
            prior=bool(self.prior),
            epochs=None if self.epochs is None else whole_number("epochs", self.epochs),
            members=None if self.members is None else whole_number("members", self.members),
            batch_size=whole_number("batch_size", self.batch_size),
            learning_rate=None if rate is None else positive_number("learning_rate", rate),
            fused=self.engine != "numpy",
        )

    def _work(self, what: str) -> Work:
        n_jobs = -1 if self.n_jobs is None else self.n_jobs
        if isinstance(n_jobs, int | np.integer) and n_jobs < 0:  # -2 is all cores but one
            n_jobs = max(cores() + 1 + n_jobs, 1)
        bar = Progress(f"{what} {type(self).__name__}", quiet=5 if self.verbose == "auto" else 0)
        return Work(bar if self.verbose else None, whole_number("n_jobs", n_jobs))

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn from the table X and the target y. A fit that fails changes nothing.

        A row's weight multiplies its loss, and a row of weight 0 is absent. Its exposure, such as
        the years that a policy ran, multiplies its mean. `groups` has a label for each row, such
        as its patient, and says that the model is for new groups.
        """
        self._learn(X, y, (sample_weight, exposure, groups))
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        groups: Any = None,
    ) -> Any:
        """Fit, and give each training row the C of a fit that did not see it.

        This is not `fit(X, y).transform(X)`, in which a row of C has seen its own rows' targets.
        """
        return self._learn(X, y, (sample_weight, exposure, groups), cross_fit=True)

    def _learn(
        self, X: Any, y: Any, beside: tuple, cross_fit: bool = False, like: Model | None = None
    ) -> Any:
        """Fit. With `cross_fit`, return the training rows as numbers that do not leak."""
        options, work, rng = self._options(), self._work("fitting"), generator(self.random_state)
        table = as_table(X)
        given, present = read_sample(self, self._likelihood(), table, y, *beside)
        rows = given if options.epochs else given.without_copies()
        with announcing_compilation() if self.verbose else nullcontext():
            if like is not None and like.held_out and options.prior:
                model = fit_like(like, rows, options, rng, work)
            elif options.prior and not options.epochs and len(rows) >= FEWEST_ROWS:
                model = fit(rows, options, rng, work)
            else:
                model = plain_fit(rows, options, rng, work)
        work.finish()
        schema, x, columns = rows.schema, rows.x, range(len(rows.schema.labels))
        model.domain = TrainingDomain.of(rows, model.held_out.unseen if model.held_out else None)
        model.evidence = [] if model.additive else evidence(rows)
        model.effect_shown = [effect_shown(schema, model.predictor, x, c) for c in columns]

        with self._refitting() as draft:
            draft._take(model)
            if not cross_fit:
                return None
            with collected():
                out = draft._transform(table)
            if schema.labels:
                tables, work = list(draft.quantifications_.values()), self._work("cross-fitting")
                found = cross_fitted(given, options, model, tables, rng, work)
                out[present, : found.shape[1]] = found
                work.finish()
            return draft._in_container(out, X)

    def _take(self, model: Model) -> None:
        """Set the attributes that follow from a model, whether fitted, loaded or unpickled."""
        first = model.predictor.members[0]
        noisy = [each for each in first.lookups if isinstance(each, NoisyEmbedding)]
        self._model, self._schema, self.network_ = model, model.schema, first.network
        self.n_parameters_ = self.network_.n_parameters - sum(each.rho.value.size for each in noisy)
        self.history_, self.held_out_, tables = model.history, model.held_out, []
        for c, shown in enumerate(model.effect_shown):
            tables.append(quantifications(model.predictor, model.schema, c))
            tables[c].effect_shown = shown
        self.quantifications_ = by_name(tables)
        self.additive_ = None
        if model.additive is not None:
            self.additive_ = Additive.of(model.additive, model.schema, model.classes, model.domain)
        if model.classes is not None:
            self.classes_ = model.classes

    def _read(self, X: Any) -> Mixed:
        self._require_fit()
        return self._model.domain.read(self._schema, X)

    def _offset(self, exposure: Any, n: int, weights: Array | None = None) -> Array | None:
        return read_offset(type(self._model.predictor.loss), exposure, n, weights)

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        pairs = zip(self.quantifications_.values(), x.codes.T, strict=True)
        return np.hstack([*(q.rows(codes) for q, codes in pairs), x.numbers])

    def _names_out(self, names: list[str]) -> list[str]:
        pairs = zip(self._schema.labels, self.quantifications_.values(), strict=True)
        blocks = [f"{names[j]}_{r + 1}" for j, q in pairs for r in range(q.values.shape[1])]
        return blocks + self._schema.number_names(names)

    def unseen(self, X: Any) -> dict[Key, Array]:
        """For each label column, which rows of X hold a label that training did not."""
        self._require_fit()
        with collected():
            return dict(zip(self.categorical_, self._schema.read(X).codes.T < 0, strict=True))

    def effects(self, X: Any, column: Key, sample_weight: Any = None) -> Effects:
        """What each category of a column, or each value of a number, is worth, with 90% bounds.

        An effect is the mean prediction over a sample of X's rows with the column set to that
        value, against the mean of those in training. It describes the model, and not a cause.
        """
        self._require_fit()
        x, weights = read_rows(self._schema, X, sample_weight)
        return effects(self._model, x, weights, position_in(self._schema, column))

    def interactions(self, X: Any, sample_weight: Any = None) -> dict[tuple[Key, Key], float]:
        """How strongly each pair of columns interacts, from the strongest pair.

        A strength is the share of the prediction's variance, on the link's scale, that is lost if
        the two columns may only be added. A sum gives 0. Of a wide table, only the 15 columns that
        interact most are paired.
        """
        self._require_fit()
        return interactions(self._model, *read_rows(self._schema, X, sample_weight))

    def joint_effects(self, X: Any, a: Key, b: Key, sample_weight: Any = None) -> JointEffects:
        """What each pair of values of two columns is worth, as `effects` gives it for one."""
        self._require_fit()
        x, weights = read_rows(self._schema, X, sample_weight)
        columns = position_in(self._schema, a), position_in(self._schema, b)
        return joint_effects(self._model, x, weights, *columns)

    def importance(
        self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None
    ) -> dict[Key, float]:
        """The rise in the mean loss when each column is shuffled, from the largest.

        Use rows that the fit has not seen. Columns that say the same thing share their importance.
        """
        x, model = self._read(X), self._model
        if not len(x):
            raise ValueError("X has no rows to shuffle: pass at least one")
        weights = read_weights(sample_weight, len(x))
        target = Target(
            self._known_target(y, len(x)), weights, self._offset(exposure, len(x), weights)
        )
        rows = slice(None) if weights is None else weights > 0
        unit = float(model.y_scale.deviation) ** (2 - model.predictor.loss.power)
        return {key: unit * rise for key, rise in importance(model, x[rows], target[rows]).items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `minilee.load` reads. No pickle is used."""
        self._require_fit()
        beside = {
            "options": {
                name: archive.plain_option(each) for name, each in self.get_params().items()
            },
            "output": getattr(self, "_sklearn_output_config", None),
            "source": json.dumps(getattr(self, "source_", None)),
        }
        archive.write(saving.describe(self._model) | beside, path)

    @classmethod
    def from_content(cls, stored: archive.Content) -> "LEE":
        """The estimator that `save` wrote."""
        return cls(**stored["options"])._restored(stored)

    def _restored(self, stored: archive.Content) -> "LEE":
        with self._refitting() as draft:
            draft._take(saving.rebuild(stored))
        if (source := json.loads(stored.get("source", "null"))) is not None:
            self.source_ = source
        return self.set_output(**stored["output"] or {})

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what a saved file does, so it too outlives changes to the code."""
        state = {
            name: each for name, each in super().__getstate__().items() if name not in _DERIVED
        }
        if hasattr(self, "_model"):
            state["_content"] = saving.describe(self._model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_content" in vars(self):
            self._take(saving.rebuild(vars(self).pop("_content")))


def refitted(
    tested: Self,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
) -> Self:
    """A new model of these rows, with the length, features and calibration that `tested` found.

    That spares a second ladder, where `tested` was fitted to most of the same rows.
    """
    model = type(tested)(**tested.get_params())
    model._learn(X, y, (sample_weight, exposure, groups), like=tested._model)
    return model
