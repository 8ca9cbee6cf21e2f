"""What a reader can set. The page's controls and its address hold the same names and texts."""

from dataclasses import dataclass
from typing import NamedTuple

CHOICES = {
    "table": ("smooth", "paper", "own"),
    "interaction": ("0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "1"),
    "categories": ("10", "20", "50", "100", "200"),
    "rows": ("2", "3", "5", "10", "20", "50", "100"),
    "p": ("1", "2", "3", "4", "8"),
    "hidden": ("2", "4", "8,3", "16", "32,16", "64"),
    "rate": ("0.1", "0.3", "1", "3", "10", "1000"),
}
LARGEST_SEED = 9999
SQUARE = "morals,lee,additive,prior"  # row by row
DEFAULTS = {
    "table": "smooth",
    "interaction": "0.8",
    "categories": "50",
    "rows": "10",
    "p": "2",
    "hidden": "16",
    "rate": "1",
    "seed": "4",  # a middling one: the paper's LEE does much better or worse with some others
    "corners": SQUARE,
}


@dataclass(frozen=True)
class Settings:
    table: str
    interaction: float  # the share of the smooth table's signal that a sum cannot express
    categories: int  # in each column
    rows: int  # training rows for each category
    p: int
    hidden: tuple[int, ...]
    rate: float  # times the usual learning rates
    seed: int
    corners: tuple[str, ...]

    @staticmethod
    def read(texts: dict[str, str]) -> "Settings":
        """From the texts of an address. What they leave out has its default."""
        texts = DEFAULTS | texts
        for name, text in texts.items():
            if name not in DEFAULTS:
                raise ValueError(f"there is no setting {name!r}")
            if name in CHOICES and text not in CHOICES[name]:
                raise ValueError(f"{name} must be one of {' '.join(CHOICES[name])}, got {text!r}")
        return Settings(
            table=texts["table"],
            interaction=float(texts["interaction"]),
            categories=int(texts["categories"]),
            rows=int(texts["rows"]),
            p=int(texts["p"]),
            hidden=tuple(int(units) for units in texts["hidden"].split(",")),
            rate=float(texts["rate"]),
            seed=int(texts["seed"]),
            corners=tuple(texts["corners"].split(",")),
        )


class Preset(NamedTuple):
    question: str
    look_for: str  # the tests hold each of these claims to runs with several seeds
    changes: dict[str, str]  # from the defaults


PRESETS = {
    "both": Preset(
        "Who finds the pattern?",
        "Here the two columns interact, and each category has only 10 rows. A sum cannot draw the "
        "pattern, and a network without a prior learns the noise too. LEE with a prior comes "
        "closest: watch its dots sort themselves by colour, an order that it was never told.",
        {},
    ),
    "rare": Preset(
        "What if categories are rare?",
        "With 3 rows a category, much of what a model sees is noise. Compare the two left "
        "corners: the prior pulls the dots towards the middle (shrinkage). So each lower corner "
        "beats the one above it.",
        {"rows": "3", "interaction": "0"},
    ),
    "interaction": Preset(
        "Do more rows help a sum?",
        "Even with 100 rows a category, the left corners stop at the line of the best sum. Both "
        "networks go on down to the noise, and the prior hardly matters.",
        {"rows": "100"},
    ),
    "sum": Preset(
        "When is a sum enough?",
        "With many rows and no interaction, all four end near the noise. MORALS is there after a "
        "few steps, with the fewest parameters: here an embedding adds nothing.",
        {"rows": "100", "interaction": "0"},
    ),
    "paper": Preset(
        "Why not one-hot?",
        "This is the table of Di Ciaccio's paper. No sum can draw its sharp triangle. One-hot "
        "needs almost four times as many parameters as LEE, and with most seeds its error is "
        "higher. Target encoding never finds the edge.",
        {
            "table": "paper",
            "categories": "200",
            "rows": "50",
            "hidden": "8,3",
            "seed": "0",
            "corners": "morals,lee,target,onehot",
        },
    ),
}
