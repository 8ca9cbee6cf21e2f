"""The page: what was found, and then how."""

from pathlib import Path

import numpy as np

from ... import __version__
from ...util.names import counted, display, figure
from ..roles.description import classes_read, columns_read
from . import pictures
from .assessment import ADDITIVE, CONSTANT, LEVEL, Assessment
from .columns import Section
from .conclusions import on_each_band, percent, rarer_name
from .findings import Findings
from .markup import Markup, bullets, captioned, document, join, links, pair, table, tag

MOST_COLUMNS = 40  # with a section of their own


def page(found: Findings) -> bytes:
    read, test = found.table, found.test
    target, notes = display(read.roles.target), read.notes + found.notes
    sections = {
        "How good the model is": _quality(found),
        f"Whether its {'probabilities' if test.of_classes else 'intervals'} hold": _bands(found),
        "Which columns matter": _importance(found),
        "The tariff" if read.roles.exposure else "What each column does": _effects(found),
        "How the table was read": _reading(found),
        "How the model was fitted": _fitting(found),
    }
    if notes:
        sentences = bullets(f"{note[0].upper()}{note[1:]}." for note in notes)
        sections = {"Warnings": tag("div", sentences, class_="warnings"), **sections}
    file = display(Path(read.file.path).name)
    lead = f"What a model learned from the {len(read.rows):,} rows of {file}."
    lead += "" if notes or found.doubts else " There were no warnings."
    return document(
        f"Predicting {target}",
        tag("h1", "Predicting ", tag("bdi", target)),
        tag("p", lead, class_="aside"),
        _box(found.doubts, "warnings") if found.doubts else "",
        _box(found.conclusions(), "summary"),
        links(sections, "part"),
        *(
            tag("section", tag("h2", title), body, id=f"part{i}")
            for i, (title, body) in enumerate(sections.items())
        ),
    ).encode("utf-8", "backslashreplace")


def _box(statements: list[tuple[str, str]], look: str) -> Markup:
    items = (join(tag("b", statement), " ", reason) for statement, reason in statements)
    return tag("div", bullets(items), class_=look)


def _quality(found: Findings) -> Markup:
    test, names = found.test, list(found.test.losses)
    which = f"The test is on {counted(len(test.y), 'held-out row')}: {found.tested_on}. "
    which += f"The models learned from {test.trained_on:,} other rows. "
    if test.model is not found.model:
        which += "The saved model then learned from all the rows. "
    which += "The figures hold for future rows as far as those resemble these."
    if test.of_classes:
        constant = "gives each class its share of the table"
        plain = ["rows put in the wrong class", *(f"{test.miss(name):.1%}" for name in names)]
    else:
        constant = "always predicts the average"
        constant += " rate, times the row's exposure" if found.table.roles.exposure else ""
        plain = ["average distance from the true value", *(figure(test.miss(a)) for a in names)]
    rivals = "The network can also learn how columns act together. "
    if ADDITIVE in names:
        rivals = f"The additive model gives each column an effect of its own. {rivals}"
    else:
        rivals = "There is no additive model. "
    losses = [test.kind.loss_name, *(figure(test.loss(name)) for name in names)]
    meaning = (
        f"Lower is better. A constant ignores every column, and {constant}. {rivals}The "
        f"{test.kind.loss_name} is what a fit makes small. It punishes large mistakes most."
    )
    figures = tag("section", table([["", *names], plain, losses]), tag("p", meaning))
    return join(tag("p", which), pair(figures, _agreement(test)))


def _agreement(test: Assessment) -> Markup:
    if not len(groups := test.agreement()):
        return join()
    across, up = "the network's mean prediction", "the mean true value"
    if test.of_classes:
        across, up = "how sure the network was", "how often it was right, in %"
        groups = 100 * groups
    if test.rarer is not None:
        across, up = f"the network's probability of {rarer_name(test)}", "its true share, in %"
    return captioned(
        pictures.agreement(groups, f"For groups of test rows, {up}, against {across}"),
        f"Across, {across}; upwards, {up}. A dot is a group of test rows, and its bar is how far "
        "luck may move it. On the line, predictions came true.",
    )


def _bands(found: Findings) -> Markup:
    test, header = found.test, ["", "rows", "expected", "found", "verdict"]
    if test.rarer is not None:
        meaning = f"Of the rows that give {rarer_name(test)} a probability of 20%, a fifth should "
        meaning += "be in it."
    elif test.of_classes:
        meaning = "Of the rows for which the model is 80% sure of a class, 80% should be in it. "
        meaning += "The first lines are on each row's likeliest class."
    else:
        header[2:4] = "aim", "covered"
        meaning = "Each prediction comes with an interval, from low to high, which should cover "
        meaning += f"the true value in {LEVEL:.0%} of rows."
        if found.model.loss == "poisson":
            meaning += " Counts are whole numbers, so for small ones it covers more."
    rows = [
        [band.name, f"{band.rows:,}", percent(band.promised), percent(band.hits), words]
        for band, words in zip(found.bands, on_each_band(test, found.bands), strict=True)
    ]
    meaning += " They hold unless they are off by more than luck explains, and by enough to matter."
    return join(tag("p", meaning), table([header, *rows], text=(0, 4)))


def _importance(found: Findings) -> Markup:
    test, shown = found.test, list(found.importance.items())[:MOST_COLUMNS]
    if (name := test.best_model()) is None or not shown:
        return tag("p", "No single column clearly helps on the test rows, so none is ranked.")
    rises = np.array([rise for _, rise in shown])
    texts = [f"+{figure(rise)}" for rise in rises]
    drawn = pictures.bars(np.outer(rises, [0, 1, 1, 1]), [f"A rise of {each}" for each in texts])
    rows = zip((display(name) for name, _ in shown), texts, drawn, strict=True)
    meaning = (
        f"Each column in turn was shuffled among the test rows, which destroys what it says. For "
        f"those listed, the {name}'s {test.kind.loss_name} then rose clearly, from "
        f"{figure(test.loss(name))}. Two columns that say the same thing share the credit, and one "
        "whose labels are all new in the test rows may get none."
    )
    return pair(table([["column", "rise", ""], *rows]), tag("p", meaning))


def _effects(found: Findings) -> Markup:
    roles, rank = found.table.roles, {name: i for i, name in enumerate(found.importance)}
    columns = sorted(found.columns, key=lambda each: rank.get(str(each.network.name), len(rank)))
    sections = [Section(each, display(roles.target), found.test.rarer) for each in columns]
    tests = sum(each.numbers[..., 0].size for each in sections)
    # A small test may leave a real gain in doubt. The additive model's bounds rest on all rows.
    confirmed, test = found.test.best_model() is not None, found.test
    likely = confirmed or (ADDITIVE in test.losses and test.loss(ADDITIVE) < test.loss(CONSTANT))
    wide: list[Markup] = []  # a table beside a map
    narrow: list[Markup] = []  # a number's curve, two to a line
    lines = []
    for section in sections:
        name, file = section.column.network.name, section.column.file
        matters = likely and (name in rank or section.clearly_differs(tests))
        if matters and len(wide) + len(narrow) < MOST_COLUMNS:
            q = found.model.quantifications_.get(name) if confirmed else None
            place = narrow if section.column.kind == "number" else wide
            place.append(tag("section", section.markup(q)))
        else:
            why = "matters less than those above" if matters else "shows no clear effect"
            factors = section.folded_table() if roles.exposure else ""
            lines.append(join(tag("bdi", section.name), f" {why}: see {file}.", factors))
    parts = [_base_rate(found)] if roles.exposure else []
    if wide or narrow:
        parts.append(_how_to_read(found, sections[0], bool(wide) and confirmed))
        if not confirmed:
            parts.append(tag("p", "The test is too small to confirm these. They rest on all rows."))
    elif not confirmed:
        parts.append(tag("p", "The test found no pattern, so no effect is shown as a finding."))
    numbers_first = bool(columns) and columns[0].kind == "number"
    parts += [pair(*narrow), *wide] if numbers_first else [*wide, pair(*narrow)]
    parts.append(bullets(lines) if lines else join())
    return tag("div", *parts, class_="tariff" if roles.exposure else "effects")


def _base_rate(found: Findings) -> Markup:
    roles, additive = found.table.roles, found.model.additive_
    if additive is None:
        return tag("p", "There is no additive model, so these factors do not multiply to a rate.")
    if len(found.columns) < len(found.table.rows.X):
        why = "The model uses an id, which has no factors here. Fit again without it."
        return tag("p", tag("b", "These factors do not multiply to the model's rate."), f" {why}")
    rate = f"{additive.base_:.5g} {display(roles.target)} per unit of {display(roles.exposure)}"
    return tag(
        "p",
        tag("b", f"The base rate is {rate}."),
        " Multiply it by one factor of the additive model from each column, and by the exposure. "
        "Between two listed values of a number, interpolate the factor's logarithm, and beyond "
        "the last, keep its factor. Each column's factors have a geometric mean of 1, weighted by "
        "exposure. The network's have an arithmetic mean of 1, so they lie a little lower.",
    )


def _how_to_read(found: Findings, first: Section, maps: bool) -> Markup:
    effect = f"how far {first.subjects[0]} moves from the average, in its own units"
    if first.is_factor:
        effect = f"the factor by which {first.subjects[0]} changes: ×1.20 is 20% above average"
    elif first.classes:
        effect = "how far the probability of a class moves from the average, in percentage points"
    whose = (
        "The additive model's effects come first, with 90% bounds, as a dot or a solid line. The "
        "network's stand beside them, as a ring or a dashed line: where the two disagree, the "
        "column acts together with others, or says what another says."
    )
    if found.model.additive_ is None:
        whose = "There is no additive model, so these are the network's effects, with 90% bounds."
    on_maps = (
        " On a map each dot is a category, larger if it has more rows. The network placed them so "
        "that those which act alike lie close together. Directions mean nothing."
    )
    return tag(
        "p",
        "Give a row another value in one column, keep all else as it is, and the prediction "
        "changes. That value's ",
        tag("b", "effect"),
        f" is {effect}. It is a pattern in this table, and no proof of a cause. {whose}",
        on_maps * maps,
    )


def _reading(found: Findings) -> Markup:
    read, roles = found.table, found.table.roles
    kind = {"poisson": "a count", "gamma": "an amount above 0"}.get(roles.loss or "", "a number")
    kind = f"one of {classes_read(read)}" if found.test.of_classes else kind
    lines = [f"{display(Path(path).name)}: {size}." for path, size in read.sizes]
    lines.append(f"The target, {display(roles.target)}, is {kind}.")
    if name := roles.weights:
        lines.append(f"Each row counts as much as its {display(name)}, in the fit and in the test.")
    if name := roles.exposure:
        lines.append(f"A row's prediction is in proportion to its exposure, {display(name)}.")
    if roles.ignore:
        lines.append(f"Left out: {', '.join(map(display, roles.ignore))}.")
    if read.file.missing:
        lines.append(f"Taken as a missing number: {', '.join(map(display, read.file.missing))}.")
    lines.append(
        "A label, such as a postcode, names a category, and has no size or order. A date is a "
        "label that also has a place in the week, in the year and in time."
    )
    rows = [
        [name, join(kind, tag("small", hint)), *counts]
        for name, kind, *counts, hint in columns_read(read)
    ]
    return pair(tag("section", bullets(lines)), tag("section", table(rows, text=(0, 1))))


def _fitting(found: Findings) -> Markup:
    length = "No rows were set aside to choose its length of training."
    if (held_out := found.test.model.held_out_) is not None:
        length = (
            "Training for too long learns accidents of the table, so some of the training rows "
            f"chose its length: {held_out.chosen:,} steps."
        )
    return tag(
        "p",
        f"The model is a small neural network, fitted by minilee {__version__}. It learns a few "
        f"numbers for each category, and combines them with the other columns. {length} "
        "To predict other rows: ",
        tag("code", "minilee predict model.minilee ROWS.csv --out PREDICTED.csv"),
    )
