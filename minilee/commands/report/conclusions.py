"""An assessment in a few plain sentences: each conclusion, and what it rests on."""

import numpy as np

from ...tables.labels import as_label
from ...util.names import counted, display, figure
from .assessment import ADDITIVE, CONSTANT, LEVEL, NETWORK, Assessment, Band

Conclusion = tuple[str, str]
FAR_WORSE = 1.25  # times a constant's loss. A few wild predictions do that, and pass for luck


def percent(share: float) -> str:
    """With a decimal where the share is small."""
    return f"{share:.{1 if share < 0.1 else 0}%}"


def rarer_name(test: Assessment) -> str:
    return f"class {display(as_label(test.model.classes_[test.rarer]))}"


def _gap(test: Assessment, rival: str) -> str:
    """The network's loss against the rival's."""
    ratio = test.loss(NETWORK) / max(test.loss(rival), 1e-300)
    if ratio > 2:
        return f"{ratio:,.1f} times as high" if ratio < 1000 else "over 1,000 times as high"
    if ratio < 0.01:
        return "over 99% lower"
    gap = abs(ratio - 1)
    size = "under 0.1%" if gap < 0.001 else f"{gap:.{0 if gap > 0.02 else 1}%}"
    return f"{size} {'lower' if ratio < 1 else 'higher'}"


def on_quality(test: Assessment) -> Conclusion:
    if not test.varies:
        return "The model cannot be judged.", "Every held-out row has the same target."
    ours, constant = test.miss(NETWORK), test.miss(CONSTANT)
    seen = f"On {counted(len(test.y), 'held-out row')}, which it had never seen, the network "
    if test.rarer is not None and 0 < np.mean(rare := test.y == test.rarer) < 1:
        given = test.predictions[NETWORK][:, test.rarer]
        yes, no = (np.average(given[rows], weights=test.weights[rows]) for rows in (rare, ~rare))
        seen += f"gave {rarer_name(test)} a mean probability of {percent(yes)} where that was the "
        seen += f"class, and of {percent(no)} where it was not."
    elif test.of_classes:
        seen += f"named the right class in {1 - ours:.1%}. Always naming the commonest was right "
        seen += f"in {1 - constant:.1%}."
    else:
        seen += f"missed by {figure(ours)} on average. Always guessing the average missed by "
        seen += f"{figure(constant)}."
    if strangers := len(test.y) - len(test.known):
        seen += f" Training lacks the class of {counted(strangers, 'row')}."
    seen += f" The network's {test.kind.loss_name} is {_gap(test, CONSTANT)}"
    if test.beats(NETWORK, CONSTANT):
        return "The model beats a constant guess.", f"{seen}."
    if test.beats(CONSTANT, NETWORK) or test.loss(NETWORK) > FAR_WORSE * test.loss(CONSTANT):
        return "The model is worse than a constant guess.", f"{seen}."
    if test.loss(NETWORK) >= test.loss(CONSTANT):
        return "The model is no better than a constant guess.", f"{seen}."
    return "The model may be no better than a constant guess.", f"{seen}, which could be luck."


def on_network(test: Assessment) -> Conclusion:
    """The course's question: is a network worth it on this table?"""
    if ADDITIVE not in test.losses:
        why = "None is fitted with --epochs, on very few rows, or for more than ten classes."
        return "There is no additive model to compare the network with.", why
    seen = "Against the additive model, in which each column acts on its own, its "
    seen += f"{test.kind.loss_name} is {_gap(test, ADDITIVE)}"
    if test.beats(NETWORK, ADDITIVE) and test.beats(NETWORK, CONSTANT):
        return "The network buys something on this table.", f"{seen}."
    if test.loss(NETWORK) < test.loss(ADDITIVE):
        return "The network buys nothing that this test can show.", f"{seen}: that could be luck."
    if test.beats(ADDITIVE, CONSTANT):
        seen += ". The simpler model has found a real pattern: go by its effects"
    return "The network buys nothing on this table.", f"{seen}."


def on_each_band(test: Assessment, bands: list[Band]) -> list[str]:
    """Of several parts one will stray by chance, so they are judged more leniently."""
    if not test.of_classes:
        words = {1: "are on the safe side", -1: "are too narrow"}
    else:
        words = {1: "are too low", -1: "are too high"}
    strays = [bands[0].strays(), *(part.strays(among=len(bands)) for part in bands[1:])]
    return [
        words[way] if way else "cannot be judged" if band.error > 0.05 else "hold"
        for band, way in zip(bands, strays, strict=True)
    ]


def on_promise(test: Assessment, bands: list[Band]) -> Conclusion:
    """Whether the intervals cover, or the probabilities come true."""
    (whole, *parts), (verdict, *others) = bands, on_each_band(test, bands)
    promised, hits = percent(whole.promised), percent(whole.hits)
    subject = "Its probabilities" if test.of_classes else f"Its {LEVEL:.0%} intervals"
    seen = f"They covered the true value in {hits} of those rows."
    if test.rarer is not None:
        seen = f"It expected {promised} of those rows to be of {rarer_name(test)}, and {hits} were."
    elif test.of_classes:
        seen = f"It was {promised} sure of the likeliest class on average, and right in {hits}."
    failing = [
        f" But they {words} for {part.name} ({percent(part.hits)}, not {percent(part.promised)})."
        for part, words in zip(parts, others, strict=True)
        if words.startswith("are") and (test.of_classes or part.hits < part.promised)
    ]
    if whole.strays() < 0 or (whole.strays() and test.of_classes):
        return f"{subject} {'do not hold: they ' * test.of_classes}{verdict}.", seen
    if failing:
        verdict = "do not hold everywhere"
    elif verdict == "cannot be judged":
        verdict += " on so few rows"
    elif verdict == "hold" and 2 * whole.error > whole.tolerance:
        verdict += ", as far as these rows can tell"
    return f"{subject} {verdict}.", seen + "".join(failing)
