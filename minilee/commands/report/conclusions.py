"""An assessment in a few plain sentences: each conclusion, and what it rests on."""

import numpy as np

from ...util.names import counted
from .assessment import ADDITIVE, CONSTANT, NETWORK, Assessment
from .calibration import LEVEL, Band
from .wording import Statement, amount, percent

FAR_WORSE = 1.25  # times a constant's loss. A few wild predictions do that, and pass for luck
TOO_UNSURE = 0.05  # a standard error. With more, a share of 90% could not be told from 80%


def _gap(test: Assessment, name: str, rival: str) -> str:
    """One model's loss against another's."""
    ratio = test.loss(name) / max(test.loss(rival), 1e-300)
    if ratio > 2:
        return f"{ratio:,.1f} times as high" if ratio < 1000 else "over 1,000 times as high"
    if ratio < 0.01:
        return "over 99% lower"
    gap = abs(ratio - 1)
    size = "under 0.1%" if gap < 0.001 else f"{gap:.{0 if gap > 0.02 else 1}%}"
    return f"{size} {'lower' if ratio < 1 else 'higher'}"


def on_quality(test: Assessment) -> Statement:
    if not test.varies:
        return "The model cannot be judged.", "Every held-out row has the same target."
    name = test.best_model() or NETWORK
    seen = f"On {counted(len(test.y), 'held-out row')}, which it had never seen, the {name} "
    is_rarer = test.y == test.rarer
    if test.rarer is not None and 0 < is_rarer.mean() < 1:
        given = test.predictions[name][:, test.rarer]
        yes = np.average(given[is_rarer], weights=test.weights[is_rarer])
        no = np.average(given[~is_rarer], weights=test.weights[~is_rarer])
        seen += f"gave {test.class_name(test.rarer)} a mean probability of {percent(yes)} where "
        seen += f"that was the class, and of {percent(no)} where it was not."
    elif test.of_classes:
        seen += f"named the right class in {1 - test.miss(name):.1%}. Always naming the commonest "
        seen += f"was right in {1 - test.miss(CONSTANT):.1%}."
    else:
        seen += f"missed by {amount(test.miss(name))} on average. Always guessing the average "
        seen += f"missed by {amount(test.miss(CONSTANT))}."
    if len(test.known) < len(test.y):
        seen += f" Training lacks the class of {counted(len(test.y) - len(test.known), 'row')}."
    seen += f" The {name}'s {test.kind.loss_name} is {_gap(test, name, CONSTANT)}"
    if test.beats(name, CONSTANT):
        return "The model beats a constant guess.", f"{seen}."
    if test.beats(CONSTANT, name) or test.loss(name) > FAR_WORSE * test.loss(CONSTANT):
        return "The model is worse than a constant guess.", f"{seen}."
    if test.loss(name) >= test.loss(CONSTANT):
        return "The model is no better than a constant guess.", f"{seen}."
    return "The model may be no better than a constant guess.", f"{seen}, which could be luck."


def on_network(test: Assessment) -> Statement:
    """The course's question: is a network worth it on this table?"""
    if ADDITIVE not in test.losses:
        why = "None is fitted with --epochs, on very few rows, or for more than ten classes."
        return "There is no additive model to compare the network with.", why
    seen = "Against the additive model, in which each column acts on its own, its "
    seen += f"{test.kind.loss_name} is {_gap(test, NETWORK, ADDITIVE)}"
    if test.network_pays():
        return "The network buys something on this table.", f"{seen}."
    verdict = "The network buys nothing on this table."
    if test.loss(NETWORK) < test.loss(ADDITIVE):
        verdict = "The network buys nothing that this test can show."
        seen += ": that could be luck"
    if test.best_model() == ADDITIVE:
        seen += ". The additive model has found a real pattern: go by its effects, and give "
        seen += "minilee predict the flag --additive"
    return verdict, f"{seen}."


def on_each_band(test: Assessment, bands: list[Band]) -> list[str]:
    """Of several parts one will stray by chance, so they are judged more leniently."""
    words = {1: "are on the safe side", -1: "are too narrow"}
    if test.of_classes:
        words = {1: "are too low", -1: "are too high"}
    verdicts = []
    for i, band in enumerate(bands):
        way = band.strays(among=len(bands) if i else 1)
        if way:
            verdicts.append(words[way])
        else:
            verdicts.append("cannot be judged" if band.error > TOO_UNSURE else "hold")
    return verdicts


def on_promise(test: Assessment, bands: list[Band]) -> Statement:
    """Whether the intervals cover, or the probabilities come true."""
    whole, *parts = bands
    verdict, *verdicts = on_each_band(test, bands)
    promised = percent(whole.promised)
    hits = percent(whole.hits)
    if not test.of_classes:
        subject = f"The network's {LEVEL:.0%} intervals"
        seen = f"They covered the true value in {hits} of those rows."
    elif test.rarer is None:
        subject = "The network's probabilities"
        about = "the likeliest class of each row"
        seen = f"It was {promised} sure of the likeliest class on average, and right in {hits}."
    else:
        subject = "The network's probabilities"
        about = test.class_name(test.rarer)
        seen = f"It expected {promised} of those rows to be of {about}, and {hits} were."

    failing = [
        (part, words)
        for part, words in zip(parts, verdicts, strict=True)
        if part.strays(among=len(bands)) and (test.of_classes or part.hits < part.promised)
    ]
    classes = [each for each in failing if each[0].is_class]
    if classes:
        worst, words = max(classes, key=lambda each: abs(each[0].hits - each[0].promised))
        seen = f"It expected {percent(worst.promised)} of those rows to be of {worst.name}, and "
        seen += f"{percent(worst.hits)} were. No class is further off."
        return f"{subject} do not hold: they {words} for {worst.name}.", seen
    if whole.strays() and test.of_classes:
        return f"{subject} do not hold: they {verdict} for {about}.", seen
    if whole.strays() < 0:
        return f"{subject} {verdict}.", seen

    for part, words in failing:
        seen += f" But they {words} for {part.name} ({percent(part.hits)}, not "
        seen += f"{percent(part.promised)})."
    if failing:
        verdict = "do not hold everywhere"
    elif verdict == "cannot be judged":
        verdict += " on so few rows"
    elif verdict == "hold" and 2 * whole.error > whole.tolerance:
        verdict += ", as far as these rows can tell"
    return f"{subject} {verdict}.", seen
