"""Whose pieces are in use, and what the checks of all the pieces share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from types import FunctionType
from typing import Any

import numpy as np

from ...core.arrays import Array
from ..checker import EXERCISES, PASSED, Answer, results
from ..describing import attempt
from ..feedback import Missing
from . import pieces


class Kit:
    """The student's pieces that have passed, and stand-ins for the others. Print it for a list."""

    def __init__(self) -> None:
        self.parts = {name: self._stand_in(part) for name, part in pieces.PARTS.items()}

    def take(self, name: str, answer: Answer) -> Answer:
        """The answer if its last check passed, and otherwise a stand-in."""
        if results()[name] != PASSED:
            print("Until yours passes, minilee's own piece is used in its place.")
            answer = self._stand_in(EXERCISES[name].solution)
        self.parts[name] = answer
        return answer

    def _stand_in(self, solution: Any) -> Answer:
        if isinstance(solution, type):
            return type(solution.__name__, (solution,), {"stands_in": True})
        copy: Any = FunctionType(solution.__code__, solution.__globals__)  # Numba can compile it
        if solution is pieces.lee:
            copy = partial(solution, parts=self.parts)
        copy.stands_in = True
        return copy

    def __repr__(self) -> str:
        yours = {name for name, part in self.parts.items() if not hasattr(part, "stands_in")}
        whose = {name: "yours" if name in yours else "minilee's" for name in results(12)}
        return "\n".join(f"{name:<14} {owner}" for name, owner in whose.items())


def own(run: Callable[..., Any]) -> Callable[..., Any]:
    """A stand-in takes the name of the student's piece. Checking it again must not pass it."""

    @wraps(run)
    def run_own(answer: Answer, *arguments: Any) -> Any:
        if hasattr(answer, "stands_in"):
            raise NotImplementedError
        with _among_right_pieces(answer):
            return run(answer, *arguments)

    return run_own


@contextmanager
def _among_right_pieces(answer: Answer) -> Iterator[None]:
    """While a function is checked, lend it minilee's class for each one that has not passed.

    `Kit.take` does that too, but a cell with an error in it never gets as far as that line.
    """
    names = getattr(answer, "__globals__", {})
    verdicts = results(12)
    lent = {part.__name__: part for name, part in pieces.PARTS.items() if verdicts[name] != PASSED}
    before = {name: names[name] for name in lent if name in names}
    names.update(lent)
    try:
        yield
    finally:
        for name in lent:
            names.pop(name, None)
        names.update(before)


def two_passes(layer: Any, names: list[str], x: Array, d_out: Array) -> dict[str, Any]:
    """The output and the gradients; then the same batch again, which must change nothing."""

    def gradients(d_out: Array) -> dict[str, Any]:
        d_x = layer.backward(d_out)
        found = {f"{name}.grad": np.array(getattr(layer, name).grad) for name in names}
        return found | ({"d_x": d_x} if x.dtype.kind == "f" else {})

    x_again = x.copy()
    d_again = d_out.copy()
    out = attempt(lambda: layer.forward(x))
    if out is None:
        raise TypeError("forward returned nothing. Is a `return` missing?")
    facts: dict[str, Any] = {"forward": out if isinstance(out, Missing) else np.array(out)}
    keys = [f"{name}.grad" for name in names]
    if x.dtype.kind == "f":  # codes have no gradient
        keys.append("d_x")
    first = attempt(lambda: gradients(d_out)) if isinstance(facts["forward"], np.ndarray) else None
    steady = True
    if isinstance(first, dict):
        layer.forward(x_again)
        second = gradients(d_again)
        steady = all(np.array_equal(first[key], second[key]) for key in keys[: len(names)])
    else:
        first = dict.fromkeys(keys, first or facts["forward"])
    return facts | first | {"a second pass leaves the same gradients": steady}


def listed(parameters: Any, names: dict[str, Any]) -> str:
    """What a list of parameters holds, in any order."""
    if not isinstance(parameters, list):
        return f"{type(parameters).__name__}, not a list"
    name_of = {id(parameter): name for name, parameter in names.items()}
    found = (name_of.get(id(each), type(each).__name__) for each in parameters)
    return f"[{', '.join(sorted(found))}]"
