"""The checker that the notebooks call.

`check(name, answer)` runs a student's function on small seeded cases and says what is wrong.
`summary()` lists what has passed, and `results()` returns that list. `Exercise` adds a task.
"""

import pkgutil
from importlib import import_module

from .checker import Exercise, check, results, summary

for _module in pkgutil.iter_modules(__path__):
    if _module.name.startswith("lesson_"):
        import_module(f".{_module.name}", __name__)  # each registers its exercises

__all__ = ["Exercise", "check", "results", "summary"]
