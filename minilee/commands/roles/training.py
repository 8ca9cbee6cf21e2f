"""From a file and its columns' roles to the rows to learn from."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import as_table
from ...tables.csv.numbers import is_number
from ...tables.kinds import label_positions
from ...tables.labels import as_label, factorize
from ...tables.names import no_such_column, quoted
from ...tables.targets import is_classification, target_column
from ...tables.warning import MergedSpellings, collected
from .file import Columns, CsvFile, is_empty
from .ids import is_id, never_repeats, tells_the_time


@dataclass
class Roles:
    """What the user said of the columns. Each field is a flag of the commands."""

    target: str
    task: str = "auto"
    loss: str | None = None
    weights: str | None = None
    exposure: str | None = None
    split_by: str | None = None
    test_latest: str | None = None
    categorical: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    date_order: str | None = None

    def __post_init__(self) -> None:
        self.loss = self.loss or ("poisson" if self.exposure else None)
        if self.loss and self.task == "classification":
            raise ValueError(
                "--loss and --exposure are for a number, not for --task classification"
            )
        if self.loss == "squared" and self.exposure:
            raise ValueError("--exposure needs --loss poisson or --loss gamma")
        if self.loss:
            self.task = "regression"
        others = {"--ignore": self.ignore, "--dates": self.dates}
        for flag, names in (others | {"--weights or --exposure": self.amounts}).items():
            if self.target in names:
                raise ValueError(f"the target {self.target!r} is also in {flag}: take it out")
        both = set(self.dates) & {*self.numeric, *self.amounts}
        if both:
            raise ValueError(f"column {min(both)!r} cannot be read both as dates and as numbers")

    @property
    def amounts(self) -> list[str]:
        """The columns of weights and exposure, which are no predictors."""
        return [name for name in (self.weights, self.exposure) if name is not None]


@dataclass
class Rows:
    """Some rows of a table. Without such a column, each weight and exposure is None."""

    X: Columns
    y: Array
    weights: Array | None = None
    exposure: Array | None = None
    groups: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Rows":
        X = {name: column[rows] for name, column in self.X.items()}
        optional = (self.weights, self.exposure, self.groups)
        return Rows(X, self.y[rows], *(None if each is None else each[rows] for each in optional))


@dataclass
class UserTable:
    file: CsvFile
    roles: Roles
    rows: Rows
    task: str
    categorical: list[str]
    dates: dict[str, str | None]  # the order of day, month and year in each
    sizes: list[tuple[str, str]]  # each file, and words for its number of rows
    times: Array | None = None  # the column of `test_latest`
    test: Rows | None = None
    notes: list[str] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)  # left out; with the flag that would keep it

    def kind_of(self, name: str) -> str:
        if name in self.dates:
            return "date"
        return "label" if name in self.categorical else "number"

    def source(self) -> dict[str, Any]:
        """What `new_rows` needs to read another file as this one was read."""
        form = {name: value for name, value in vars(self.file).items() if name != "path"}
        return form | {
            "columns": self.file.header(),
            "target": self.roles.target,
            "exposure": self.roles.exposure,
            "dates": self.dates,
        }


def chosen_task(task: str, y: Any, n: int) -> str:
    """With "auto", text and a target of only 0 and 1 are classes."""
    if is_classification(task, y, n):
        return "classification"
    binary = task == "auto" and factorize(target_column(y, n).values)[0].labels == ["0", "1"]
    return "classification" if binary else "regression"


def read_table(file: CsvFile, roles: Roles, test: str | None = None) -> UserTable:
    """`test` is the path of a second file, with the rows to test on."""
    with collected() as notes:
        table = _read(file, roles)
        if test:
            _add_test(table, replace(file, path=test))
    if table.rows.y.dtype == object:  # classes that are kept as written were not merged
        about_target = f"column {quoted(roles.target)}"
        notes = [
            a for a in notes if not (isinstance(a, MergedSpellings) and about_target in str(a))
        ]
    table.notes = list(dict.fromkeys(map(str, notes)))
    return table


def _read(file: CsvFile, roles: Roles) -> UserTable:
    target = roles.target
    order_by = roles.split_by or roles.test_latest
    labels = roles.categorical + roles.dates
    numbers = roles.numeric + roles.amounts
    if roles.task == "regression":
        numbers.append(target)
    elif roles.task == "classification" and not file.can_be_reread():
        labels.append(target)
    unused = [name for name in roles.ignore if name not in (order_by, *roles.amounts)]
    columns = file.read(categorical=labels, numeric=numbers, ignore=unused)
    for name in filter(None, (order_by, target or " ")):
        if name not in columns:
            raise ValueError(no_such_column(name, columns))
    names = [name for name in columns if name not in (target, *roles.amounts, *roles.ignore)]
    if not names:
        raise ValueError(f"{file.path} has no column to predict {target!r} from")
    dates = {}
    for name in (name for name in names if name in roles.dates):
        columns[name], dates[name] = file.iso_dates(columns[name], name, roles.date_order)
    kept, size = _usable(file, columns, names, roles)
    task = chosen_task(roles.task, columns[target][kept], kept.sum())
    if task == "classification":
        columns[target] = _classes_as_written(file, target, columns[target])
    rows = _rows(columns, names, roles)[kept]

    with collected():  # the description says it all
        guessed = [names[j] for j in label_positions(as_table(rows.X), None)]
    settled = [name for name in names if name in roles.categorical or rows.X[name].dtype == object]
    categorical = settled if roles.categorical or roles.numeric else guessed
    table = UserTable(file, roles, rows, task, categorical, dates, [(file.path, size)])
    _settle_unique_columns(table)
    if roles.test_latest:
        when = columns[roles.test_latest]  # all of it, so that an error names the right line
        if when.dtype == object and not all(map(is_number, filter(None, set(when[kept])))):
            when = file.iso_dates(when, roles.test_latest, roles.date_order)[0]
        table.times = when[kept]
    return table


def _settle_unique_columns(table: UserTable) -> None:
    """Leave out the ids, and read a time as a time. A column that a flag names stays as it is."""
    roles = table.roles
    X = table.rows.X
    named = {*roles.categorical, *roles.numeric, *roles.dates, roles.split_by}
    for name, column in list(X.items()):
        if name in named or not never_repeats(column):
            continue
        is_text = column.dtype == object
        if name != roles.test_latest and not tells_the_time(name, column):
            if is_id(name, column, table.rows.y):
                table.ids[name] = "--categorical" if is_text else "--numeric"
                del X[name]
        elif is_text:
            with suppress(ValueError):  # it stays a label, such as 2026-Q1
                X[name], table.dates[name] = table.file.iso_dates(column, name, roles.date_order)
        if not is_text or name in table.ids:  # a number that never repeats is no use as a label
            table.categorical = [each for each in table.categorical if each != name]
    if not X:
        name, flag = next(iter(table.ids.items()))
        raise ValueError(
            f"{table.file.path} has no column to predict {roles.target!r} from: {quoted(name)} "
            f"only tells the rows apart. To use it all the same, name it in {flag}"
        )


def _classes_as_written(file: CsvFile, target: str, values: Array) -> Array:
    """As classes, 1.1 and 1.10 are two, and +1 keeps its sign. Plain 1 and 2.0 stay numbers."""
    if values.dtype == object or not file.can_be_reread():
        return values
    others = [name for name in file.header() if name != target]
    texts = np.where(is_empty(values), None, file.read(categorical=target, ignore=others)[target])  # type: ignore
    pairs = dict(zip(texts, values, strict=True)).items()
    plain = all(re.sub(r"\.0$", "", text) == as_label(value) for text, value in pairs if text)
    return values if plain else texts


def _add_test(table: UserTable, file: CsvFile) -> None:
    """Each column is read as the training file's was, whatever it looks like on its own."""
    roles = table.roles
    names = list(table.rows.X)
    training = {**table.rows.X, roles.target: table.rows.y}
    texts = [name for name, column in training.items() if column.dtype == object]
    numbers = [name for name in (*training, *roles.amounts) if name not in texts]
    others = [name for name in file.header() if name not in texts + numbers]
    columns = file.read(categorical=texts, numeric=numbers, ignore=others)
    for name, order in table.dates.items():
        columns[name] = file.iso_dates(columns[name], name, order)[0]
    kept, size = _usable(file, columns, names, roles)
    table.test = _rows(columns, names, roles)[kept]
    table.sizes.append((file.path, size))


def _rows(columns: Columns, names: list[str], roles: Roles) -> Rows:
    weights, exposure = (
        None if name is None else columns[name].astype(float)
        for name in (roles.weights, roles.exposure)
    )
    groups = columns[roles.split_by] if roles.split_by else None
    X = {name: columns[name] for name in names}
    return Rows(X, columns[roles.target], weights, exposure, groups)


def _usable(file: CsvFile, columns: Columns, names: list[str], roles: Roles) -> tuple[Array, str]:
    """The rows that have a target and a weight, and words that count them. Checks their values."""
    y = columns[roles.target]
    kept = ~is_empty(y)
    if y.dtype == object:  # the reader leaves labels as they are
        kept &= np.array([label not in file.missing for label in y], bool)
    if not kept.any():
        raise ValueError(f"{file.path}: the target {roles.target!r} is empty in every row")
    left_out = {"having no target": (~kept).sum()}
    if roles.weights:
        weights = columns[roles.weights]
        wrong = kept & ~(np.isfinite(weights) & (weights >= 0))
        file.refuse(roles.weights, weights, wrong, "a weight must be 0 or more")
        left_out["a weight of 0"] = np.sum(kept & (weights == 0))
        kept &= weights > 0
        if not kept.any():
            raise ValueError(f"{file.path}: the weight {roles.weights!r} is 0 in every row")
    if roles.exposure:
        file.check_exposure(roles.exposure, np.where(kept, columns[roles.exposure], 1))
    if roles.loss == "poisson":
        file.refuse(roles.target, y, kept & (y < 0), "a count must be 0 or more")
    elif roles.loss == "gamma":
        file.refuse(roles.target, y, kept & (y <= 0), "--loss gamma needs amounts above 0")
    file.check_finite({name: np.where(kept, columns[name], 0) for name in (*names, roles.target)})
    gaps = "".join(f"; {n:,} more left out for {why}" for why, n in left_out.items() if n)
    return kept, f"{kept.sum():,} rows{gaps}"
