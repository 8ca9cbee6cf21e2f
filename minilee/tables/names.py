"""The message for a column name that a table does not have."""

from collections.abc import Iterable
from difflib import get_close_matches

NAMES_LISTED = 8


def no_such_column(name: object, names: Iterable[object]) -> str:
    """One line that offers the nearest name, or the first few when none is near.

    >>> no_such_column("Prise", ["zip", "price"])
    "there is no column 'Prise'; did you mean 'price'?"
    >>> no_such_column("y", ["zip", "price"])
    "there is no column 'y'; the columns are 'zip', 'price'"
    """
    known = [str(each) for each in names]
    by_folded = {each.casefold(): each for each in reversed(known)}
    nearest = get_close_matches(str(name).strip().casefold(), list(by_folded), n=1)
    problem = f"there is no column {quoted(str(name))}"
    if nearest:
        return f"{problem}; did you mean {quoted(by_folded[nearest[0]])}?"
    if not known:
        return f"{problem}; the table has no named columns"
    listed = ", ".join(quoted(each) for each in known[:NAMES_LISTED])
    more = f" and {len(known) - NAMES_LISTED} more" if len(known) > NAMES_LISTED else ""
    return f"{problem}; the columns are {listed}{more}"


def quoted(text: str, width: int = 60) -> str:
    """A user's text, made fit for a one-line message: escaped, and cut if it is long."""
    return repr(text if len(text) <= width else text[: width - 3] + "...")
