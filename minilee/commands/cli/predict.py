"""`minilee predict`: a CSV file's own rows and columns, with a model's predictions added."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from ... import load
from ...core.arrays import Array
from ...methods.additive.estimators import Additive
from ...tables.labels import as_label
from ...tables.warning import collected
from ...util.csv import check_csv_name, write_csv
from ...util.names import counted, display
from ..roles.new_rows import NewTable, notes_on_gaps, notes_on_labels, read_for
from .flags import add_form_flags, add_table, check_outputs, csv_file


def add_commands(commands: Any) -> None:
    predict = commands.add_parser(
        "predict",
        help="add a model's predictions to a CSV",
        description="Writes the table's own columns, then prediction, low and high (90% bounds), "
        "or the class and each class's probability. The additive model writes no bounds.",
        allow_abbrev=False,
    )
    predict.set_defaults(run=_predict)
    predict.add_argument(
        "model", metavar="MODEL", help="from minilee fit (or its folder), or from model.save"
    )
    add_table(predict)
    predict.add_argument(
        "--out", required=True, metavar="FILE", help="a .csv, .tsv or .csv.gz file"
    )
    predict.add_argument("--exposure", metavar="COLUMN", help="default: the column of the fit")
    predict.add_argument(
        "--additive",
        action="store_true",
        help="price by the tariff: use the additive model that is saved with the network",
    )
    add_form_flags(predict)


def _predict(flags: argparse.Namespace) -> None:
    out = Path(flags.out).expanduser()
    file = csv_file(flags)
    path = Path(flags.model).expanduser()
    path = path / "model.minilee" if path.is_dir() else path
    check_csv_name(out)
    check_outputs([out], [flags.file, str(path)])
    model = load(path)
    predictor = _additive_of(model, path) if flags.additive else model
    with collected() as warnings:
        table = read_for(model, file, flags.exposure, flags.date_order)
        added = _predictions(predictor, table)
    with collected():  # all of it has been said
        notes = [*notes_on_labels(model, table), *notes_on_gaps(table)]
        new = _write(out, table, added)
    for note in dict.fromkeys([*notes, *map(str, warnings)]):
        print(f"Note: {note}.")
    rows = counted(len(added["prediction"]), "row")
    shown = [display(name) for name in new[:4]]
    if len(new) > 4:
        shown.append("...")
    print(f"Wrote {rows} in {out}, with {', '.join(shown)}")


def _additive_of(model: Any, path: Path) -> Additive:
    additive = model if isinstance(model, Additive) else model.additive_
    if additive is None:
        raise ValueError(
            f"{path} holds no additive model. A fit has none with --epochs or prior=False, on very "
            "few rows, for more than ten classes, or from minilee 0.2 or earlier: fit it again, or "
            "leave out --additive"
        )
    return additive


def _predictions(model: Any, table: NewTable) -> dict[str, Array]:
    if hasattr(model, "classes_"):
        classes = np.array([as_label(each) for each in model.classes_], object)
        probabilities = model.predict_proba(table.X)
        by_class = zip((f"probability_{each}" for each in classes), probabilities.T, strict=True)
        return {"prediction": classes[probabilities.argmax(axis=1)], **dict(by_class)}
    prediction = model.predict(table.X, exposure=table.exposure)
    if isinstance(model, Additive):
        return {"prediction": prediction}
    low, high = model.predict_interval(table.X, level=0.9, exposure=table.exposure).T
    return {"prediction": prediction, "low": low, "high": high}


def _write(out: Path, table: NewTable, added: dict[str, Array]) -> list[str]:
    """Copy the file's cells as they are written. Returns the names that the new columns got."""
    with table.file.open() as layout:
        own = [j for j, name in enumerate(layout.names) if name not in table.blank]
        header = layout.names if table.file.header_line == 0 else layout.header
        suffix = ""
        copy = 1
        while any(name + suffix in layout.names for name in added):  # it is an earlier prediction
            copy += 1
            suffix = f"_{copy}"
        new = [name + suffix for name in added]
        values = zip(*(column.tolist() for column in added.values()), strict=True)
        rows = (
            [*(cells[j] for j in own), *more]
            for (_, cells), more in zip(layout.rows, values, strict=True)
        )
        out.parent.mkdir(parents=True, exist_ok=True)
        write_csv(out, [*(header[j] for j in own), *new], rows)
    return new
