"""Which ordinal effects rise, and which fall. A wrong guess is a local optimum of the sweeps."""

from collections.abc import Callable
from itertools import product

from .sweeps import SumOfEffects, Variable, share_settled

FEW = 6  # up to this many ordinal predictors, every pattern of directions is tried
ROUGH = 1e-6  # moves this small change the loss by too little to decide a direction

# `sweep_until_still` with the table filled in: run(directions, tol=, start=, stop=).
Run = Callable[..., SumOfEffects]


def best_fit(
    variables: list[Variable], run: Run, tol: float, progress: Callable[[float], None]
) -> SumOfEffects:
    """The fit with the best directions found. `progress` is told the share done."""
    choices = [(0,) if each.order is None else (1, -1) for each in variables]
    ordinal = [j for j, choice in enumerate(choices) if len(choice) > 1]
    if len(ordinal) > FEW:
        return _flip_one_at_a_time(variables, ordinal, run, tol, progress)

    def attempt(i: int, directions: list[int]) -> SumOfEffects:
        def show(fit: SumOfEffects) -> None:
            progress((i + share_settled(fit.move, tol)) / 2 ** len(ordinal))

        return run(directions, tol=tol, stop=show)

    fits = (attempt(i, list(each)) for i, each in enumerate(product(*choices)))
    return min(fits, key=lambda fit: fit.losses[-1])


def _flip_one_at_a_time(
    variables: list[Variable],
    ordinal: list[int],
    run: Run,
    tol: float,
    progress: Callable[[float], None],
) -> SumOfEffects:
    """Let each sweep choose the directions, then turn one at a time until no turn helps.

    The weakest go first. A turn starts from the best fit so far, and most are seen to be hopeless
    within a few sweeps.
    """
    rough = max(tol, ROUGH)

    def show(fit: SumOfEffects) -> None:
        progress(0.1 * share_settled(fit.move, rough))

    best = run([0] * len(variables), tol=rough, stop=show)
    signs = [each.direction_of(e) for each, e in zip(variables, best.effects, strict=True)]
    ordinal = sorted(ordinal, key=lambda j: variables[j].counts @ best.effects[j] ** 2)
    patience = max(5, len(best.losses) / 3)

    def hopeless(fit: SumOfEffects) -> bool:
        """Gains shrink, and even at its present pace it would be long in catching up."""
        if len(fit.losses) < 2:
            return False
        before, now = fit.losses[-2:]
        return now - best.losses[-1] > patience * (before - now) + 1e-14

    tried = 0
    left = len(ordinal)
    while left:
        j = ordinal[tried % len(ordinal)]
        turned = [*signs[:j], -signs[j], *signs[j + 1 :]]
        fit = run(turned, tol=rough, start=best, stop=hopeless)
        if fit.losses[-1] < best.losses[-1] - 1e-10:
            best = fit
            signs = turned
            left = len(ordinal)
        tried += 1
        left -= 1
        progress(0.1 + 0.85 * tried / (tried + len(ordinal)))
    # From the beginning again, so that `losses_` is the story of one fit. Only an ordinal response
    # can lead that astray.
    fit = run(signs, tol=tol)
    return fit if fit.losses[-1] < best.losses[-1] + 1e-9 else run(signs, tol=tol, start=best)
