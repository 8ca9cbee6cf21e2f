"""Read a file of rows to predict, each column as the model read it.

`minilee fit` leaves what it was told in `model.source_`. A model fitted in Python has none.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import product
from typing import Any
from unicodedata import normalize

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key, as_table
from ...tables.dates import date_columns
from ...tables.labels import Label, as_label
from ...tables.names import no_such_column, quoted
from ...tables.warning import GuessedEncoding, collected, warn
from .file import CsvFile, plain

_DECIMAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+|,\d\d?)")  # but 1,000 may be a thousand


@dataclass
class NewTable:
    file: CsvFile
    names: dict[Key, str]  # the file's name for each of the model's columns
    X: dict[Key, Array]
    exposure: Array | None
    blank: set[str]  # the file's columns with no name and no values
    dates: list[Key] = field(default_factory=list)


def read_for(model: Any, file: CsvFile, exposure: str | None, order: str | None) -> NewTable:
    source = getattr(model, "source_", None) or {}
    exposure = (exposure or "").strip() or source.get("exposure")
    loss = getattr(model, "loss", "squared")
    if exposure and loss == "squared":
        raise ValueError("--exposure needs a model that was fitted with the loss poisson or gamma")
    if loss == "poisson" and not (exposure or source):
        warn("the predictions are for an exposure of 1, unless --exposure names a column")
    os.stat(os.path.expanduser(file.path))
    if not file.can_be_reread():
        raise ValueError(f"{file.path} must be a file, and not a folder or a pipe")
    file = replace(file, missing=file.missing + source.get("missing", []))
    table = _in_its_form(model, file, source, exposure)

    table.dates = _date_keys(model, table)
    for key in model.categorical_:
        if key not in table.dates:
            table.X[key] = _respelt(table.X[key], model.quantifications_[key].labels, bool(source))
        elif order or source:  # otherwise the model itself knows the order
            table.X[key] = _dates(table, key, order or source["dates"][key])
    return table


def _in_its_form(model: Any, file: CsvFile, source: dict, exposure: str | None) -> NewTable:
    """The file speaks for itself. The flags of the fit settle only what it leaves open."""
    if source.get("encoding") and not file.encoding and not _is_unicode(file):
        file = replace(file, encoding=source["encoding"])
    open_flags = [
        name
        for name in ("header_line", "delimiter", "decimal")
        if getattr(file, name) is None and source.get(name) is not None
    ]
    errors = []
    for values in product(*([None, source[name]] for name in open_flags)):
        changes: Any = dict(zip(open_flags, values, strict=True))
        attempt = replace(file, **changes)
        try:
            table = _read(model, attempt, source, exposure)
            break
        except ValueError as error:
            errors.append(error)
    else:
        raise errors[0]
    if "decimal" in open_flags and attempt.decimal is None:
        other = table
        with suppress(ValueError):
            other = _read(model, replace(attempt, decimal=source["decimal"]), source, exposure)
        for key in table.X.keys() - set(model.categorical_):
            if not np.array_equal(table.X[key], other.X[key], equal_nan=True):
                raise ValueError(
                    f"{file.path}: column {quoted(table.names[key])} reads differently with "
                    f"--decimal {source['decimal']}, which the fit had: give --decimal here too"
                )
    return table


def _is_unicode(file: CsvFile) -> bool:
    with collected() as notes, suppress(ValueError), file.open():
        return not any(isinstance(note, GuessedEncoding) for note in notes)
    return False


def _read(model: Any, file: CsvFile, source: dict, exposure: str | None) -> NewTable:
    with collected(), file.open() as layout:
        every = layout.names
        unnamed = layout.unnamed
        header = layout.header
    found = _columns(file, source)
    keys = list(getattr(model, "feature_names_in_", []))
    if not keys:
        found = _by_position(model, file, [name for name in found.values() if name != exposure])
        keys = list(found)
        found |= {name: name for name in file.header() if name == exposure}
    for key in [*keys, exposure] if exposure else keys:
        if key not in found:
            role = "exposure" if key == exposure else "column"
            hint = no_such_column(key, found)
            raise ValueError(f"{file.path} lacks the model's {role} {quoted(str(key))}: {hint}")
    trained = source.get("columns", keys)
    for name, written in zip(every, map(str.strip, header), strict=True):
        if name != written and written in (*keys, exposure) and name not in trained:
            raise ValueError(f"{file.path} has two columns named {quoted(written)}: rename one")
    numbers = [found[key] for key in keys if key not in model.categorical_]
    numbers += [found[exposure]] if exposure else []
    texts = [name for name in every if name not in numbers]
    needed = {found[key] for key in keys} | unnamed  # the reader drops an unnamed one that is empty
    columns = file.read(
        numeric=numbers, categorical=texts, ignore=[name for name in texts if name not in needed]
    )
    file.check_finite(columns)
    if exposure:
        file.check_exposure(found[exposure], columns[found[exposure]])
    return NewTable(
        file,
        {key: found[key] for key in keys},
        {key: columns[found[key]] for key in keys},
        columns[found[exposure]] if exposure else None,
        unnamed - set(columns),
    )


def _columns(file: CsvFile, source: dict) -> dict[Any, str]:
    """From the names that the model knows to the file's, which differ only without a header."""
    names, trained = file.header(), source.get("columns")
    if file.header_line != 0 or not trained:
        return dict(zip(names, names, strict=True))
    if len(names) == len(trained) - 1:
        trained = [name for name in trained if name != source["target"]]
    if len(names) != len(trained):
        raise ValueError(
            f"{file.path} has {len(names)} columns. Without a header it needs the {len(trained)} "
            "of the model's table in their order, with or without the target"
        )
    return dict(zip(trained, names, strict=True))


def _by_position(model: Any, file: CsvFile, names: list[str]) -> dict[Any, str]:
    """For a model whose columns have no names, or some numbers for names."""
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"{file.path} has {len(names)} columns. The model does not know its columns by name, "
            f"so it needs just its {model.n_features_in_}, in their order"
        )
    keys = [int(name) if name.isdecimal() else name for name in names]
    named = set(model.categorical_) <= set(keys)
    return dict(zip(keys if named else range(len(names)), names, strict=True))


def _date_keys(model: Any, table: NewTable) -> list[Key]:
    columns = as_table(table.X)
    return [columns.keys[j] for j in date_columns(columns, model.dates)]


def _dates(table: NewTable, key: Key, order: str | None) -> Array:
    try:
        return table.file.iso_dates(table.X[key], table.names[key], order)[0]
    except ValueError as error:
        if order is None:
            raise
        raise ValueError(f"{error}; for another order than {order}, give --date-order") from None


def _respelt(column: Array, known: list[Label], from_text: bool) -> Array:
    """Where every known label is a number, 185.0 is 185, as it would be in Python.

    From a file, 1.10 and 1.1 may be two codes: there this holds only among whole numbers.
    """
    number = r"-?(0|[1-9]\d*)"
    if not from_text:
        number += r"(\.\d*[1-9])?"
    if not all(label is None or re.fullmatch(number, label) for label in known):
        return column
    decimals = (each for each in set(column) if each and _DECIMAL.fullmatch(each))
    spelling = {each: as_label(Decimal(each.replace(",", "."))) for each in decimals}
    return np.array([spelling.get(each, each) for each in column], object)


def notes_on_labels(model: Any, table: NewTable) -> list[str]:
    """For each column, the rows whose label the model never saw."""
    notes = []
    for key, rows in model.unseen(table.X).items():
        labels = list(dict.fromkeys(table.X[key][rows]))
        if not labels:
            continue
        note = f"column {quoted(table.names[key])} has an unseen label in {_count(rows)}: "
        note += ", ".join(quoted(each) if each else "an empty cell" for each in labels[:3])
        if len(labels) > 3:
            note += f" and {len(labels) - 3:,} more"
        if key in table.dates:
            note += ". A new date goes by its season, its weekday and any steady trend"
        else:
            note += _misspelt(labels, model.quantifications_[key].labels)
        notes.append(note)
    return notes


def _misspelt(unseen: list[Label], known: list[Label]) -> str:
    """A spreadsheet drops the zeros of 007, and another system may change case or spacing."""
    alike = {plain(label).lstrip("0"): label for label in filter(None, known)}
    for label in filter(None, unseen):
        if match := alike.get(plain(label).lstrip("0")):
            spell = ascii if normalize("NFC", label) == normalize("NFC", match) else repr
            return f". If {spell(label)} is the model's {spell(match)}, spell it so"
    return ""


def notes_on_gaps(table: NewTable) -> list[str]:
    gaps = {table.names[key]: np.isnan(a) for key, a in table.X.items() if a.dtype != object}
    return [f"column {quoted(a)} has no number in {_count(b)}" for a, b in gaps.items() if b.any()]


def _count(rows: Array) -> str:
    return f"{rows.sum():,} of {len(rows):,} rows"
