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
    in_users_units: bool = False  # so numbers of any size matter, and must not print as 0.0000

    def __repr__(self) -> str:
        tables = [f"{name}\n{aligned(self._cells(name))}" for name in self.tables]
        return "\n\n".join([self.heading, *tables, *self.notes])

    def _repr_html_(self) -> str:
        tables = "".join(notebook_table(self._cells(name), name) for name in self.tables)
        page = tagged("p", self.heading) + tables + tagged("p", *self.notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'

    def _cells(self, caption: str) -> list[list[str]]:
        """The header, and each row as text."""
        table = self.tables[caption]
        rows = zip(*table.values(), strict=True)
        return [list(table), *([self._text(value) for value in row] for row in rows)]

    def _text(self, value: Any) -> str:
        if not isinstance(value, float):
            return display(str(value))
        if self.in_users_units and value != 0 and not 1e-3 <= abs(value) < 1e7:
            return f"{value:.3e}"
        return f"{round(value, 4) + 0.0:.4f}"
