"""What a paper reports of a fit, as tables that print in a terminal and in a notebook."""

from dataclasses import dataclass, field
from typing import Any

from ...util.names import display
from ...util.printing import aligned, notebook_table, tagged


@dataclass(repr=False)
class Summary:
    """A heading, tables and notes. Each table is a dict of columns, which a DataFrame accepts."""

    heading: str
    tables: dict[str, dict[str, list[Any]]]  # by caption
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        tables = [f"{caption}\n{aligned(_cells(each))}" for caption, each in self.tables.items()]
        return "\n\n".join([self.heading, *tables, *self.notes])

    def _repr_html_(self) -> str:
        tables = "".join(notebook_table(_cells(each), name) for name, each in self.tables.items())
        page = tagged("p", self.heading) + tables + tagged("p", *self.notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def _cells(table: dict[str, list[Any]]) -> list[list[str]]:
    """The header, and each row as text."""

    def text(value: Any) -> str:
        return f"{round(value, 4) + 0.0:.4f}" if isinstance(value, float) else display(str(value))

    return [list(table), *(list(map(text, row)) for row in zip(*table.values(), strict=True))]
