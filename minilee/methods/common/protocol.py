"""The scikit-learn protocol, without importing scikit-learn (which takes over a second)."""

import copy
import inspect
import numbers
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ... import storage
from ...core.arrays import Array
from ...tables.columns import library_of
from ...tables.containers import Key
from ...tables.schema import Schema

Self = TypeVar("Self", bound="Method")


class NotFittedError(ValueError, AttributeError):
    """Raised where scikit-learn is not loaded; its own is raised where it is."""


class Method:
    """Options in, through keyword arguments; results out, in attributes that end with `_`."""

    _role = "transformer"
    _needs_target = True
    _schema: Schema
    _metadata_request: Any
    n_features_in_: int
    feature_names_in_: Array
    categorical_: list[Key]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options, by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: Self, **options: Any) -> Self:
        """Change options. They take effect at the next fit."""
        known = self.get_params()
        for name in options:
            if name not in known:
                raise ValueError(f"{type(self).__name__} has no option {name!r}: use {list(known)}")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Learn from the table X and the target y. A fit that fails changes nothing."""
        with self._refitting() as draft:
            draft._fit(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """The table as numbers; `get_feature_names_out` names the columns."""
        self._require_fit()
        return self._in_container(self._transform(X), X)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the training rows as numbers. If either step fails, nothing changes."""
        before = self.__dict__
        try:
            return self.fit(X, y).transform(X)
        except BaseException:
            self.__dict__ = before
            raise

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of `transform`."""
        self._require_fit()
        names = [key if isinstance(key, str) else f"x{key}" for key in self._schema.keys]
        if input_features is not None:
            given = [str(name) for name in input_features]
            if len(given) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}")
            if hasattr(self, "feature_names_in_") and given != names:
                raise ValueError(f"input_features is not equal to feature_names_in_, {names}")
            names = given
        distinct: dict[str, None] = {}
        for name in self._names_out(names):
            while name in distinct:
                name += "_"
            distinct[name] = None
        return np.array(list(distinct), dtype=object)

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """Have `transform` return a "pandas" or "polars" frame, or an array ("default")."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f'transform must be "default", "pandas" or "polars", not {transform!r}'
            )
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name
        return self

    def get_metadata_routing(self) -> Any:
        """What each method takes beside X and y, for scikit-learn's `enable_metadata_routing`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):  # `clone` copies this name
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (name for name in ("fit", "predict", "score") if hasattr(self, name)):
            taken = set(inspect.signature(getattr(self, method)).parameters) - {"X", "y"}
            for name in taken:
                # Groups are often meant for a splitter alone, and are then no cause for an error.
                alias = False if name == "groups" else None
                getattr(request, method).add_request(param=name, alias=alias)
            if method == "score" and not taken:  # a Pipeline always offers it
                request.score.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self: Self, **wanted: Any) -> Self:
        """As in scikit-learn: `sample_weight=True` asks for the weights to be routed here."""
        return self._request("fit", wanted)

    def set_predict_request(self: Self, **wanted: Any) -> Self:
        return self._request("predict", wanted)

    def set_score_request(self: Self, **wanted: Any) -> Self:
        return self._request("score", wanted)

    def _request(self: Self, method: str, wanted: dict[str, Any]) -> Self:
        from sklearn.utils.metadata_routing import UNCHANGED

        request = self.get_metadata_routing()
        for name, alias in wanted.items():
            if name not in getattr(request, method).requests:
                raise TypeError(f"{type(self).__name__}.{method} does not take {name!r}")
            if alias != UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self

    def _require_requested_exposure(self, exposure: Any) -> None:
        """For `predict`. Some of scikit-learn's functions drop an exposure that was asked for."""
        request = vars(self).get("_metadata_request")
        if exposure is None and request and request.predict.requests.get("exposure"):
            raise ValueError(
                "set_predict_request asked for an exposure, but predict was given none, and would "
                "return rates and not counts. cross_val_predict and scorers pass no exposure to "
                "predict: leave the request out, and multiply the predicted rates by the exposure"
            )

    def __getstate__(self) -> dict[str, Any]:
        return storage.stamped(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(storage.upgraded_attributes(type(self), state))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_schema")

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        return utils.Tags(
            estimator_type=None if self._role == "transformer" else self._role,
            target_tags=utils.TargetTags(required=self._needs_target),
            transformer_tags=utils.TransformerTags(),
            regressor_tags=utils.RegressorTags() if self._role == "regressor" else None,
            classifier_tags=utils.ClassifierTags() if self._role == "classifier" else None,
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )

    def _fit(self, X: Any, y: Any) -> None:
        """Set the fitted attributes, `_schema` among them. `self` is a draft: see `_refitting`."""
        raise NotImplementedError

    def _transform(self, X: Any) -> Array:
        raise NotImplementedError

    def _names_out(self, names: list[str]) -> list[str]:
        raise NotImplementedError

    @contextmanager
    def _refitting(self: Self) -> Iterator[Self]:
        """A draft to fit. It replaces the last fit in one assignment, which nothing interrupts."""
        draft = object.__new__(type(self))
        vars(draft).update(
            (key, value) for key, value in vars(self).items() if not key.endswith("_")
        )
        yield draft
        keys = draft._schema.keys
        draft.n_features_in_, draft.categorical_ = len(keys), draft._schema.label_keys
        if all(isinstance(key, str) for key in keys):
            draft.feature_names_in_ = np.array(keys, dtype=object)
        self.__dict__ = vars(draft)

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            theirs = sys.modules.get("sklearn.exceptions")
            error = theirs.NotFittedError if theirs else NotFittedError
            raise error(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _in_container(self, values: Array, X: Any) -> Any:
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        if wanted is None and "sklearn" in sys.modules:
            wanted = sys.modules["sklearn"].get_config()["transform_output"]
        if wanted == "pandas":
            import pandas

            index = X.index if library_of(X) == "pandas" else None
            return pandas.DataFrame(values, index=index, columns=self.get_feature_names_out())
        if wanted == "polars":
            import polars

            return polars.DataFrame(values, list(self.get_feature_names_out()), orient="row")
        return values


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """An option that must be an integer."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def positive_number(name: str, value: Any) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 < float(value) < np.inf
    ):
        raise ValueError(f"{name} must be a positive number, got {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if not (value is None or np.isscalar(value)) or value not in choices:
        raise ValueError(f"{name} must be one of {choices}, got {value!r}")


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        random_state = whole_number("random_state", random_state, least=0)
    return np.random.default_rng(random_state)


def r_squared(y: Array, predicted: Array, weights: Array | None = None) -> float:
    centre = np.average(y, weights=weights)
    error, spread = (np.average((y - each) ** 2, weights=weights) for each in (predicted, centre))
    return float(1 - error / spread) if spread > 0 else float(error == 0)
