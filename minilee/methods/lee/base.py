"""What LEERegressor and LEEClassifier share: the options, the fit, and what can be asked of it."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...core import Likelihood, Mixed, Network, NoisyEmbedding
from ...core.arrays import Array
from ...core.training import History
from ...storage.archive import Content
from ...tables.containers import Key, as_table
from ...tables.warning import collected
from ...util.parallel import cores
from ...util.progress import Progress, Work, announcing_compilation
from ..additive.estimators import Additive
from ..additive.tariff import fit_tariff
from ..common.columnwise import by_name
from ..common.domain import TrainingDomain
from ..common.effects import Effects, read_rows
from ..common.importance import rises_by_row
from ..common.predicting import Predicting
from ..common.protocol import generator, one_of, positive_number, whole_number
from ..common.quantifications import Quantifications
from ..common.stored import Saveable
from ..common.supervised import position_in, read_sample
from . import saving
from .canonical import quantifications
from .checking import HeldOut
from .cross_fitting import cross_fitted
from .effects import effect_shown, effects
from .ensemble import has_additive_model
from .fit import FEWEST_ROWS, fit
from .interactions import interactions
from .joint_effects import JointEffects, joint_effects
from .model import Model
from .network import Options
from .plain_fit import fit_like, plain_fit
from .transforming import date_effect_names, date_effects
from .trends import may_have_a_trend

Self = TypeVar("Self", bound="LEE")


def hidden_layers(hidden: Any) -> tuple[int, ...]:
    sizes = hidden if isinstance(hidden, list | tuple | np.ndarray) else [hidden]
    return tuple(whole_number("each size in hidden", size) for size in sizes)


class LEE(Saveable, Predicting):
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

    _derived = (
        *("_model", "_schema", "_domain", "network_", "n_parameters_", "history_"),
        *("held_out_", "quantifications_", "classes_", "additive_"),
    )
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
        as its patient, and says that the model is for new groups. Weights only compare rows, unless
        they are tallies: whole counts, on a row for each class of each cell.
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
        self, X: Any, y: Any, per_row: tuple, cross_fit: bool = False, like: Model | None = None
    ) -> Any:
        """Fit. `per_row` holds the weights, exposures and groups.

        With `cross_fit`, return the training rows as numbers that do not leak.
        """
        options = self._options()
        work = self._work("fitting")
        rng = generator(self.random_state)
        table = as_table(X)
        given, in_table = read_sample(self, self._likelihood(), table, y, *per_row)
        rows = given if options.epochs else given.without_copies()
        with announcing_compilation() if self.verbose else nullcontext():
            if may_have_a_trend(rows) and has_additive_model(rows):
                (additive,) = work.run([partial(fit_tariff, rows)], share=0.1)
                options = replace(options, additive=additive)
            if like is not None and like.held_out and options.prior:
                model = fit_like(like, rows, options, rng, work)
            elif options.prior and not options.epochs and len(rows) >= FEWEST_ROWS:
                model = fit(rows, options, rng, work)
            else:
                model = plain_fit(rows, options, rng, work)
        work.finish()
        schema = rows.schema
        model.domain = TrainingDomain.of(rows, model.held_out.unseen if model.held_out else None)
        model.date_effects = list(range(len(schema.dates)))
        for c in range(len(schema.labels)):
            model.effect_shown.append(effect_shown(schema, model.predictor, rows.x, c))

        with self._refitting() as draft:
            draft._take(model)
            if not cross_fit:
                return None
            with collected():
                out = draft._transform(table)
            if schema.labels:
                work = self._work("cross-fitting")
                tables = list(draft.quantifications_.values())
                found = cross_fitted(given, options, model, tables, rng, work)
                C, dates = np.hsplit(found, [len(tables) * options.p])
                out[in_table, : C.shape[1]] = C
                out[in_table, out.shape[1] - dates.shape[1] :] = dates
                work.finish()
            return draft._in_container(out, X)

    def _take(self, model: Model) -> None:
        """Set the attributes that follow from a model, whether fitted, loaded or unpickled."""
        self._model = model
        self._schema = model.schema
        self._domain = model.domain
        first = model.predictor.members[0]
        noisy = [each for each in first.lookups if isinstance(each, NoisyEmbedding)]
        self.network_ = first.network
        self.n_parameters_ = self.network_.n_parameters - sum(each.rho.value.size for each in noisy)
        self.history_ = model.history
        self.held_out_ = model.held_out
        tables = []
        for c, shown in enumerate(model.effect_shown):
            tables.append(quantifications(model.predictor, model.schema, c))
            tables[c].effect_shown = shown
        self.quantifications_ = by_name(tables)
        self.additive_ = None
        if model.additive is not None:
            self.additive_ = Additive.of(model.additive, model.schema, model.classes, model.domain)
        if model.classes is not None:
            self.classes_ = model.classes

    def _describe(self) -> Content:
        return saving.describe(self._model)

    def _rebuild(self, content: Content) -> None:
        self._take(saving.rebuild(content))

    @property
    def _loss(self) -> type[Likelihood]:
        return type(self._model.predictor.loss)

    def _mean(self, x: Mixed) -> Array:
        return self._model.y_scale.undo(self._model.predictor.mean(x))

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        pairs = zip(self.quantifications_.values(), x.codes.T, strict=True)
        blocks = [q.rows(codes) for q, codes in pairs]
        blocks.append(x.numbers)
        if self._model.date_effects:
            with collected():  # it has just warned
                x = self._schema.read(X, keep_gaps=True)
            blocks += date_effects(self._model, self._model.predictor, x)
        return np.hstack(blocks)

    def _names_out(self, names: list[str]) -> list[str]:
        pairs = zip(self._schema.labels, self.quantifications_.values(), strict=True)
        blocks = [f"{names[j]}_{r + 1}" for j, q in pairs for r in range(q.values.shape[1])]
        return blocks + self._schema.number_names(names) + date_effect_names(self._model, names)

    def effects(
        self, X: Any, column: Key, sample_weight: Any = None, level: float = 0.9
    ) -> Effects:
        """What each category of a column, or each value of a number, is worth, with its bounds.

        An effect is the mean prediction over a sample of X's rows with the column set to that
        value, against the mean of those in training. It describes the model, and not a cause.
        `level` is the share of the true effects that their bounds should hold.
        """
        self._require_fit()
        x, weights = read_rows(self._schema, X, sample_weight)
        return effects(self._model, x, weights, position_in(self._schema, column), level)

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
        _, rises = rises_by_row(self, X, y, sample_weight, exposure)
        means = {key: float(each.mean()) for key, each in rises.items()}
        return dict(sorted(means.items(), key=lambda item: -item[1]))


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
