"""The page: what was found, and then how."""

from itertools import groupby
from pathlib import Path

import numpy as np

from ... import __version__
from ...util.names import counted, display
from ..roles.description import classes_read, columns_read
from . import pictures
from .assessment import ADDITIVE, CONSTANT, NETWORK, Assessment
from .calibration import LEVEL, agreement
from .conclusions import on_each_band
from .findings import Findings
from .markup import Markup, bullets, captioned, document, join, links, name, pair, table, tag
from .section import Section
from .wording import Statement, amount, as_typed, named, percent

MOST_COLUMNS = 40  # with a section of their own
MOST_CLASSES = 10  # with a line of their own on whether their probabilities hold
PREDICT = "minilee predict model.minilee ROWS.csv --out PREDICTED.csv"


def page(found: Findings) -> bytes:
    read = found.table
    notes = [*map(as_typed, read.notes), *found.notes]
    promises = "probabilities" if found.test.of_classes else "intervals"
    sections = {}
    if notes:
        sentences = bullets(f"{note[0].upper()}{note[1:]}." for note in notes)
        sections["Warnings"] = tag("div", sentences, class_="warnings")
    sections["How good the model is"] = _quality(found)
    sections[f"Whether its {promises} hold"] = _bands(found)
    sections["Which columns matter"] = _importance(found)
    if found.pairs:
        sections["Which columns act together"] = _pairs(found)
    sections["The tariff" if read.roles.exposure else "What each column does"] = _effects(found)
    sections["How the table was read"] = _reading(found)
    sections["How the model was fitted"] = _fitting(found)

    target = display(read.roles.target)
    file = named(Path(read.file.path).name)
    lead = f"What a model learned from the {len(read.rows):,} rows of {file}."
    if not notes and not found.suspects:
        lead += " There were no warnings."
    return document(
        f"Predicting {target}",
        tag("h1", "Predicting ", name(target)),
        tag("p", lead, class_="aside"),
        _box(found.suspects, "warnings") if found.suspects else "",
        _box(found.conclusions(), "summary"),
        links(sections, "part"),
        *(
            tag("section", tag("h2", title), body, id=f"part{i}")
            for i, (title, body) in enumerate(sections.items())
        ),
    ).encode("utf-8", "backslashreplace")


def _box(statements: list[Statement], look: str) -> Markup:
    items = (join(tag("b", statement), " ", reason) for statement, reason in statements)
    return tag("div", bullets(items), class_=look)


def _quality(found: Findings) -> Markup:
    test = found.test
    names = list(test.losses)
    which = f"The test is on {counted(len(test.y), 'held-out row')}: {found.tested_on}. "
    which += f"The models learned from {test.trained_on:,} other rows. "
    if test.model is not found.model:
        which += "The saved model then learned from all the rows. "
    which += "The figures hold for future rows as far as those resemble these."
    if test.of_classes:
        constant = "gives each class its share of the table"
        plain = ["rows put in the wrong class", *(f"{test.miss(a):.1%}" for a in names)]
    else:
        constant = "always predicts the average"
        constant += " rate, times the row's exposure" if found.table.roles.exposure else ""
        plain = ["average distance from the true value", *(amount(test.miss(a)) for a in names)]
    rivals = "The network can also learn how columns act together. "
    if ADDITIVE in names:
        rivals = f"The additive model gives each column an effect of its own. {rivals}"
    else:
        rivals = "There is no additive model. "
    losses = [test.kind.loss_name, *(amount(test.loss(a)) for a in names)]
    meaning = (
        f"Lower is better. A constant ignores every column, and {constant}. {rivals}The "
        f"{test.kind.loss_name} is what a fit makes small. It punishes large mistakes most."
    )
    figures = tag("section", table([["", *names], plain, losses]), tag("p", meaning))
    return join(tag("p", which), pair(figures, _agreement(test)))


def _agreement(test: Assessment) -> Markup:
    groups = agreement(test)
    if not len(groups):
        return join()
    across, up = "the network's mean prediction", "the mean true value"
    if test.of_classes:
        across, up = "how sure the network was", "how often it was right, in %"
        groups = 100 * groups
    if test.rarer is not None:
        across = f"the network's probability of {test.class_name(test.rarer)}"
        up = "its true share, in %"
    return captioned(
        pictures.agreement(groups, f"For groups of test rows, {up}, against {across}"),
        f"Across, {across}; upwards, {up}. A dot is a group of test rows, and its bar is how far "
        "luck may move it. On the line, predictions came true.",
    )


def _bands(found: Findings) -> Markup:
    test = found.test
    header = ["", "rows", "expected", "found", "verdict"]
    if test.rarer is not None:
        meaning = f"Of the rows for which the network gives {test.class_name(test.rarer)} a "
        meaning += "probability of 20%, a fifth should be in it."
    elif test.of_classes:
        meaning = "Of the rows for which the network is 80% sure of a class, 80% should be in it. "
        meaning += "The first lines are on each row's likeliest class."
    else:
        header[2:4] = "aim", "covered"
        meaning = "The network gives each row an interval, from low to high, which should cover "
        meaning += f"the true value in {LEVEL:.0%} of rows."
        if found.model.loss == "poisson":
            meaning += " Counts are whole numbers, so for small ones it covers more."
    meaning += " They hold unless they are off by more than luck explains, and by enough to matter."
    classes = [band for band in found.bands if band.is_class]
    classes.sort(key=lambda band: -abs(band.hits - band.promised))
    if len(classes) > MOST_CLASSES:
        meaning += f" Of the {len(classes):,} classes, these {MOST_CLASSES} are furthest off."
    rows = [
        [name(band.name), f"{band.rows:,}", percent(band.promised), percent(band.hits), words]
        for band, words in zip(found.bands, on_each_band(test, found.bands), strict=True)
        if band not in classes[MOST_CLASSES:]
    ]
    return join(tag("p", meaning), table([header, *rows], text=(0, 4)))


def _importance(found: Findings) -> Markup:
    test = found.test
    model = test.best_model()
    shown = found.important[:MOST_COLUMNS]
    if model is None or not shown:
        return tag("p", "No single column clearly helps on the test rows, so none is ranked.")
    rises = np.array([found.rises[column] for column in shown])
    texts = [amount(rise, sign="+") for rise in rises]
    drawn = pictures.bars(np.outer(rises, [0, 1, 1, 1]), [f"A rise of {each}" for each in texts])
    rows = zip((name(display(column)) for column in shown), texts, drawn, strict=True)
    meaning = (
        f"Each column in turn was shuffled among the test rows, which destroys what it says. For "
        f"those listed, the {model}'s {test.kind.loss_name} then rose clearly, from "
        f"{amount(test.loss(model))}. Two columns that say the same thing share the credit, and "
        "one whose labels are all new in the test rows may get none."
    )
    return pair(table([["column", "rise", ""], *rows]), tag("p", meaning))


def _pairs(found: Findings) -> Markup:
    meaning = (
        "Two columns interact if the effect of one depends on the other. The additive model cannot "
        "learn that, and the network can. In each picture, orange raises the network's prediction "
        "and blue lowers it. Categories are sorted by their effects, and at most the 50 commonest "
        "are shown. A dot marks a pair of values that no row has: its colour is only a guess."
    )
    return tag("div", tag("p", meaning), *(each.markup() for each in found.pairs), class_="pairs")


def _effects(found: Findings) -> Markup:
    test = found.test
    is_tariff = found.table.roles.exposure is not None
    confirmed = test.best_model() is not None
    # A small test may fail to confirm a real gain. The additive model's bounds rest on all rows.
    likely = confirmed or (ADDITIVE in test.losses and test.loss(ADDITIVE) < test.loss(CONSTANT))
    leader = test.best_model() or (ADDITIVE if ADDITIVE in test.losses else NETWORK)
    sections = [Section(column, found.units, leader) for column in found.columns]
    sections.sort(
        key=lambda each: (
            each.column.name not in found.important,
            -found.rises.get(each.column.name, each.spread()),
        )
    )

    tests = sum(len(each.labels) for each in sections) * len(found.units.outputs)
    shown: list[Section] = []
    lines = []
    for section in sections:
        column = section.column
        matters = likely and (column.name in found.important or section.clearly_differs(tests))
        if matters and len(shown) < MOST_COLUMNS:
            shown.append(section)
            continue
        why = "matters less than those above" if matters else "shows no clear effect"
        line = join(name(display(column.name)), f" {why}: see {column.file}.")
        if is_tariff:
            line = join(line, section.for_new_values(), section.long_table())
        lines.append(line)

    parts = [_base_rate(found)] if is_tariff else []
    maps = found.model.quantifications_ if confirmed else {}
    if shown:
        parts.append(_how_to_read(shown[0], any(each.column.name in maps for each in shown)))
        if not confirmed:
            parts.append(tag("p", "The test is too small to confirm these. They rest on all rows."))
    elif not confirmed:
        parts.append(tag("p", "The test found no pattern, so no effect is shown as a finding."))
    for are_numbers, run in groupby(shown, lambda each: each.column.kind == "number"):
        markups = [each.markup(maps.get(each.column.name)) for each in run]
        parts += [pair(*markups)] if are_numbers else markups  # curves stand two to a line
    parts.append(bullets(lines) if lines else join())
    return tag("div", *parts, class_="tariff" if is_tariff else "effects")


def _base_rate(found: Findings) -> Markup:
    roles = found.table.roles
    additive = found.model.additive_
    if additive is None:
        return tag("p", "There is no additive model, so these factors do not multiply to a rate.")
    rate = f"{amount(additive.base_, 5)} {named(roles.target)} per unit of {named(roles.exposure)}"
    return tag(
        "p",
        tag("b", f"The base rate is {rate}."),
        " Multiply it by one factor of the additive model from each column, and by the exposure. "
        "Between two listed values of a number, interpolate the factor's logarithm. Each column's "
        "factors have a geometric mean of 1, weighted by exposure. The network's have an "
        "arithmetic mean of 1, so they lie a little lower. The page has no factor for a new date, "
        "or for a number that lies beyond the listed values or is missing where none was. This "
        "command prices any policy by the tariff: ",
        tag("code", f"{PREDICT} --additive"),
    )


def _how_to_read(section: Section, maps: bool) -> Markup:
    units = section.units
    effect = f"how far {units.subject(0)} moves from the average, in its own units"
    if units.is_factor:
        effect = f"the factor by which {units.subject(0)} changes: ×1.20 is 20% above average"
    elif units.classes:
        effect = "how far the probability of a class moves from the average, in percentage points"
    whose = "There is no additive model, so these are the network's effects"
    whose += ", with 90% bounds." if section.has_bounds else ", which have no bounds."
    if section.second:
        whose = (
            f"The {section.first}'s effects come first, with 90% bounds, as a dot or a solid line. "
            f"The {section.second}'s stand beside them, as a ring or a dashed line: where the two "
            "disagree, the column acts together with others, or says what another says. In the "
            "files, effect is the network's, and additive_effect is the additive model's."
        )
    if maps:
        whose += (
            " On a map each dot is a category, larger if it has more rows. The network placed them "
            "so that those which act alike lie close together. Directions mean nothing."
        )
    return tag(
        "p",
        "Give a row another value in one column, keep all else as it is, and the prediction "
        "changes. That value's ",
        tag("b", "effect"),
        f" is {effect}. It is a pattern in this table, and no proof of a cause. {whose}",
    )


def _reading(found: Findings) -> Markup:
    read = found.table
    roles = read.roles
    kind = {"poisson": "a count", "gamma": "an amount above 0"}.get(roles.loss or "", "a number")
    kind = f"one of {classes_read(read, named)}" if found.test.of_classes else kind
    lines = [f"{named(Path(path).name)}: {size}." for path, size in read.sizes]
    lines.append(f"The target, {named(roles.target)}, is {kind}.")
    if roles.weights:
        lines.append(
            f"A row counts as much as its {named(roles.weights)}, in the fit and the test."
        )
    if roles.exposure:
        lines.append(f"A prediction is in proportion to the exposure, {named(roles.exposure)}.")
    if roles.ignore or read.ids:
        lines.append(f"Left out: {', '.join(map(named, [*roles.ignore, *read.ids]))}.")
    if read.file.missing:
        lines.append(f"Taken as a missing number: {', '.join(map(named, read.file.missing))}.")
    lines.append(
        "A label, such as a postcode, names a category, and has no size or order. A date is a "
        "label that also has a place in the week, in the year and in time."
    )
    rows = [
        [name(column), join(kind, tag("small", name(hint))), *counts]
        for column, kind, *counts, hint in columns_read(read)
    ]
    return pair(tag("section", bullets(lines)), tag("section", table(rows, text=(0, 1))))


def _fitting(found: Findings) -> Markup:
    length = "No rows were set aside to choose its length of training."
    held_out = found.test.model.held_out_
    if held_out is not None:
        length = (
            "Training for too long learns accidents of the table, so some of the training rows "
            f"chose its length: {held_out.chosen:,} steps."
        )
    which = "the network"
    command = PREDICT
    if found.test.best_model() == ADDITIVE:
        which = "the additive model, which did better here"
        command += " --additive"
    return tag(
        "p",
        f"The model is a small neural network, fitted by minilee {__version__}. It learns a few "
        f"numbers for each category, and combines them with the other columns. {length} "
        f"To predict other rows by {which}: ",
        tag("code", command),
    )
