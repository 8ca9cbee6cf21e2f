"""Short notebooks for lesson 1, and a way to mark them: shared by the tests of marking."""

import csv
import json
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace

from minilee.commands.cli import main
from minilee.exercises.checker import EXERCISES

START = "import numpy as np\nfrom minilee.exercises import check"
ANSWERS = {
    "count_categories": "(labels): return len(set(labels))",
    "encode": "(vocabulary, labels): return [vocabulary.index(each) for each in labels]",
    "indicator_matrix": "(codes, k): return np.eye(k)[codes]",
    "look_up": "(C, codes): return C[codes]",
    "look_up_unseen": "(C, codes, default): return np.vstack([C, default])[codes]",
}
RIGHT = dict.fromkeys(ANSWERS, "passed")


def cell(name, answer=None):
    return f'def {name}{answer or ANSWERS[name]}\ncheck("{name}", {name})'


def hand_in(path, *sources, encoding="utf-8-sig"):
    """Every cell claims, in its stored output, that everything passed."""
    said = {"output_type": "stream", "name": "stdout", "text": [f"{n}: passed.\n" for n in ANSWERS]}
    code = {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [said]}
    cells = [code | {"source": each} for each in sources]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding=encoding)


def mark(folder, *flags):
    out, printed, progress = folder.parent / "marks.csv", StringIO(), StringIO()
    before = dict(EXERCISES)
    with redirect_stdout(printed), redirect_stderr(progress):
        code = main(["mark", str(folder), "--out", str(out), *flags])
    EXERCISES.clear()
    EXERCISES.update(before)
    rows = list(csv.DictReader(StringIO(out.read_text("utf-8-sig")))) if out.exists() else []

    def of(student, column="verdict"):
        return {row["exercise"]: row[column] for row in rows if row["student"] == student}

    texts = {"printed": printed.getvalue(), "errors": progress.getvalue()}
    return SimpleNamespace(code=code, rows=rows, of=of, **texts)
