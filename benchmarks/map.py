"""Which corner of the square wins where, and where boosted trees beat all four.

    python benchmarks/map.py [--redraw] [--seeds 8] [--rows 3 10 30 100 300] [--out docs]

It fits every method, stores each test error in map.json, and draws map.png and square.png from
that file, all in the folder --out. With --redraw it fits nothing but the four models of square.png.
It takes about five minutes of one core, and needs LightGBM.

Each table has two label columns of 100 categories, a signal of variance 2, and noise of variance 1.
A share of the signal is an interaction, which no sum can express. The interaction is of two kinds:

    smooth   the product of two hidden numbers, one for each category (`smooth_table`)
    rough    an independent number for each of the 10,000 pairs of categories

Both networks have p = 2 and 16 hidden units, and neither is tuned. The trees are the best of four
settings on validation rows. Every method reads the labels as unordered categories.

The paper's LEE draws its starting C from N(0, 1), and LEE with a prior starts near 0. So that the
prior is not credited with what the start does, the printed table also has a control: the paper's
LEE, started near 0. It is not in the picture.
"""

import argparse
import json
import warnings
from itertools import product
from pathlib import Path

import lightgbm
import matplotlib.pyplot as plt
import numpy as np
from measuring import print_header, print_row
from scipy import stats

from minilee import MORALS, AdditiveRegressor, LEERegressor, plots
from minilee.core import Adam, lee_network, train
from minilee.datasets.smooth import smooth_floors, smooth_mean, smooth_table
from minilee.fused import fused_engine

K = 100
ALL_PAIRS = np.array(list(product(range(1, K + 1), repeat=2)))
NOISE = smooth_floors(0).noise
INTERACTIONS = [
    ("smooth", 0.0),
    ("smooth", 0.2),
    ("smooth", 0.5),
    ("smooth", 0.8),
    ("rough", 0.2),
    ("rough", 0.8),
]
CORNERS = ["MORALS", "the paper's LEE", "the additive model", "LEE with a prior"]
TREES = "boosted trees"
CONTROL = "no prior, small start"
COLOURS = dict(zip([*CORNERS, TREES], plots.PALETTE, strict=False))

SMALL_LEAVES = {"min_data_per_group": 5, "min_data_in_leaf": 5, "cat_smooth": 1}
TREE_SETTINGS = [{}, *(SMALL_LEAVES | {"num_leaves": leaves} for leaves in (2, 7, 31))]

# With exact test errors, a t test can detect gaps too small to matter. So a method loses only if
# both hold: it is worse by this share of the best error, and at this level of a paired test.
SMALLEST_GAP = 0.02
LEVEL = 0.05


def table(kind, share, rows, seed):
    """Training rows X and y, and the true mean of y for each of ALL_PAIRS."""
    X, y = smooth_table(k=K, rows=rows, interaction=share, seed=seed)
    if kind == "smooth":
        return X, y, smooth_mean(ALL_PAIRS, k=K, interaction=share)
    rng = np.random.default_rng([seed, 1])
    pairs = rng.normal(size=(K, K))
    pairs -= pairs.mean(axis=0)  # no row or column effect is left, so the floor for a sum holds
    pairs -= pairs.mean(axis=1, keepdims=True)
    sums = smooth_mean(ALL_PAIRS, k=K, interaction=0).reshape(K, K)
    means = np.sqrt(1 - share) * sums + np.sqrt(2 * share) * pairs / pairs.std()
    return X, rng.normal(means[X[:, 0] - 1, X[:, 1] - 1], np.sqrt(NOISE)), means.ravel()


def corner_predictions(X, y, seed):
    labels = {"categorical": [0, 1]}
    network = {"p": 2, "hidden": (16,), "verbose": False, "random_state": seed, **labels}
    models = [
        MORALS(**labels),
        LEERegressor(prior=False, **network),  # stops early, on a tenth of the rows
        AdditiveRegressor(**labels),
        LEERegressor(prior=True, epochs=300, **network),
    ]
    predictions = [model.fit(X, y).predict(ALL_PAIRS) for model in models]
    return dict(zip(CORNERS, predictions, strict=True))


def control_predictions(X, y, seed):
    """The paper's LEE, with the starting values of LEE with a prior."""
    net = lee_network([K, K], p=2, hidden=(16,), seed=seed)
    for lookup in net.layers[0].columns:
        lookup.C.value *= 0.02
    codes = X - 1
    standard = (y - y.mean()) / y.std()
    cut = len(y) * 9 // 10  # the rows are in random order
    stopping = {"validation": (codes[cut:], standard[cut:]), "patience": 200, "epochs": 1000}
    steps = {"optimizer": Adam(0.01), "batch_size": 256, "engine": fused_engine}
    train(net, codes[:cut], standard[:cut], seed=seed, **stopping, **steps)
    return y.mean() + y.std() * net.predict(ALL_PAIRS - 1)


def tree_predictions(X, y, seed):
    """LightGBM's own splits on categories. A tenth of the rows stops it and chooses a setting."""
    cut = len(y) * 9 // 10
    fits = []
    for setting in TREE_SETTINGS:
        options = {"verbose": -1, "num_threads": 1, "min_data_in_bin": 1, "seed": seed, **setting}
        training = lightgbm.Dataset(X[:cut], y[:cut], categorical_feature=[0, 1], params=options)
        validation = training.create_valid(X[cut:], y[cut:])
        stopping = lightgbm.early_stopping(30, verbose=False)
        fits.append(lightgbm.train(options, training, 1000, [validation], callbacks=[stopping]))
    best = min(fits, key=lambda trees: trees.best_score["valid_0"]["l2"])
    return best.predict(ALL_PAIRS, num_threads=1)


def expected_error(predicted, means):
    """The MSE on unlimited new rows, in which every pair of categories is equally likely."""
    return float(NOISE + np.mean((predicted - means) ** 2))


def measure(sizes, seeds):
    """For each cell of the map, each method's test error under each seed."""
    cells = []
    for (kind, share), rows in product(INTERACTIONS, sizes):
        errors = {name: [] for name in [*COLOURS, CONTROL]}
        for seed in range(seeds):
            X, y, means = table(kind, share, rows, seed)
            predictions = corner_predictions(X, y, seed)
            predictions[TREES] = tree_predictions(X, y, seed)
            predictions[CONTROL] = control_predictions(X, y, seed)
            for name, predicted in predictions.items():
                errors[name].append(round(expected_error(predicted, means), 4))
        cells.append({"kind": kind, "share": share, "rows": rows, "errors": errors})
    return cells


def winners(errors):
    """The method with the lowest mean error, and those that tie with it."""
    best = min((errors[name] for name in COLOURS), key=np.mean)

    def loses(own):
        # Rounded as they are shown, so that equal figures are judged alike.
        is_large = round(np.mean(own), 2) > (1 + SMALLEST_GAP) * round(np.mean(best), 2)
        return is_large and stats.ttest_rel(own, best).pvalue < LEVEL

    return [name for name in COLOURS if not loses(errors[name])]


def print_table(cells):
    print_header("Interaction", "Rows a category", "Floor for a sum", *COLOURS, CONTROL)
    for cell in cells:
        best = winners(cell["errors"])
        figures = [
            f"**{np.mean(own):.2f}**" if name in best else f"{np.mean(own):.2f}"
            for name, own in cell["errors"].items()
        ]
        floor = smooth_floors(cell["share"]).best_sum
        print_row(f"{cell['share']:.0%} {cell['kind']}", cell["rows"], f"{floor:.2f}", *figures)

    print()
    for title, is_alone in (("win alone", True), ("tie for the best", False)):
        places = [
            f"{cell['share']:.0%} {cell['kind']} at {cell['rows']} rows"
            for cell in cells
            if TREES in winners(cell["errors"]) and (len(winners(cell["errors"])) == 1) == is_alone
        ]
        print(f"Boosted trees {title}: {'; '.join(places) or 'nowhere'}.")


def draw_square(ax, left, top, texts, filled, size):
    """The four corners, and under them a strip for the trees, in a box of side 0.9."""
    boxes = [
        (0, 0, 0.45, 0.33),
        (0.45, 0, 0.45, 0.33),
        (0, 0.33, 0.45, 0.33),
        (0.45, 0.33, 0.45, 0.33),
        (0, 0.66, 0.9, 0.22),
    ]
    for (name, colour), (x, y, width, height) in zip(COLOURS.items(), boxes, strict=True):
        wins = name in filled
        face = (colour, 0.6) if wins else "0.95"
        ax.add_patch(plt.Rectangle((left + x, top + y), width, height, fc=face, ec="white"))
        ink = {"color": "black", "weight": "bold"} if wins else {"color": "0.4"}
        middle = (left + x + width / 2, top + y + height / 2)
        ax.text(*middle, texts[name], ha="center", va="center_baseline", size=size, **ink)


def draw_key(ax, seeds):
    names = [name.replace(" LEE", "\nLEE").replace(" with", "\nwith") for name in COLOURS]
    names = [name.replace(" model", "\nmodel") for name in names]
    draw_square(ax, 0, 0, dict(zip(COLOURS, names, strict=True)), COLOURS, size=9.5)
    ax.text(0.225, -0.04, "a sum", ha="center")
    ax.text(0.675, -0.04, "a hidden layer", ha="center")
    ax.text(-0.03, 0.165, "no prior", ha="right", va="center", rotation=90)
    ax.text(-0.03, 0.495, "a prior", ha="right", va="center", rotation=90)
    notes = (
        f"Each number is a test MSE,\nthe mean of {seeds} tables.\n"
        f"No model can go below\nthe noise, {NOISE:.2f}.\n\n"
        "The winner is coloured. Several\ncolours are a tie: less than "
        f"{SMALLEST_GAP:.0%}\napart, or not told apart by a\npaired t test at {LEVEL:.0%}.\n\n"
        "Smooth: the interaction is a\nproduct of two hidden numbers.\n"
        "Rough: each pair of categories\nhas an effect of its own."
    )
    ax.text(0, 1.0, notes, va="top", linespacing=1.4)
    ax.set(xlim=(-0.12, 0.92), ylim=(2.6, -0.14))
    ax.axis("off")


def draw_map(cells, path):
    sizes = sorted({cell["rows"] for cell in cells})
    fig, (ax, key) = plt.subplots(1, 2, figsize=(11, 6.6), width_ratios=[2.5, 1])
    for cell in cells:
        left = sizes.index(cell["rows"])
        top = INTERACTIONS.index((cell["kind"], cell["share"]))
        texts = {name: f"{np.mean(own):.2f}" for name, own in cell["errors"].items()}
        draw_square(ax, left, top, texts, winners(cell["errors"]), size=10)
    names = []
    for kind, share in INTERACTIONS:
        name = f"{share:.0%}, {kind}" if share else "none"
        names.append(f"{name}\nfloor for a sum {smooth_floors(share).best_sum:.2f}")
    ax.axhline([kind for kind, _ in INTERACTIONS].index("rough") - 0.06, color="0.3", lw=0.8)
    ax.set_xticks(np.arange(len(sizes)) + 0.45, sizes)
    ax.set_yticks(np.arange(len(names)) + 0.44, names)
    ax.set(xlim=(-0.05, len(sizes) - 0.05), ylim=(len(names) - 0.08, -0.05))
    ax.set(xlabel="training rows for each category")
    ax.set(ylabel="share of the signal that is interaction")
    ax.set_title("Which method wins? Two columns of 100 categories")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    draw_key(key, len(cells[0]["errors"][TREES]))
    fig.savefig(path)


def draw_corners(path, share=0.8, rows=10, seed=0):
    """What each corner predicts for every pair of categories, after the same training rows."""
    X, y, means = table("smooth", share, rows, seed)
    layout = [["truth", *CORNERS[:2]], ["rows", *CORNERS[2:]]]
    fig, axes = plt.subplot_mosaic(layout, figsize=(10, 6.4))
    look = {"cmap": "RdBu_r", "vmin": -4, "vmax": 4}
    frame = {"origin": "lower", "extent": (0.5, K + 0.5, 0.5, K + 0.5)}
    floors = smooth_floors(share)
    image = axes["truth"].imshow(means.reshape(K, K).T, **look, **frame)
    axes["truth"].set_title(
        f"The truth\nnoise {floors.noise:.2f}, floor for a sum {floors.best_sum:.2f}", size=11
    )
    axes["rows"].scatter(*X.T, c=y, s=9, marker="s", linewidths=0, **look)
    axes["rows"].set(xlim=(0.5, K + 0.5), ylim=(0.5, K + 0.5), aspect="equal")
    axes["rows"].set_title(f"The {len(y):,} training rows\n{rows} for each category", size=11)
    axes["rows"].set(xlabel="category of the first column", ylabel="category of the second")
    choices = product(("no prior", "a prior"), ("a sum", "a hidden layer"))
    predictions = corner_predictions(X, y, seed)
    for name, (prior, after) in zip(CORNERS, choices, strict=True):
        axes[name].imshow(predictions[name].reshape(K, K).T, **look, **frame)
        error = expected_error(predictions[name], means)
        axes[name].set_title(f"{name}: test MSE {error:.2f}\n{after}, {prior}", size=11)
        axes[name].spines[:].set(color=COLOURS[name], linewidth=4)
    for ax in axes.values():
        ax.set(xticks=[], yticks=[])
    fig.colorbar(image, ax=list(axes.values()), shrink=0.6, label="y", extend="both")
    fig.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--redraw", action="store_true", help="read the errors from map.json")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--rows", type=int, nargs="+", default=[3, 10, 30, 100, 300])
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs")
    given = parser.parse_args()
    if given.seeds < 2:
        parser.error("a paired test needs at least 2 seeds")
    warnings.simplefilter("ignore", UserWarning)  # in some cells nothing beats a constant
    plt.rcParams.update({"figure.dpi": 110, "figure.constrained_layout.use": True})

    stored = given.out / "map.json"
    if not given.redraw:
        lines = [json.dumps(cell) for cell in measure(given.rows, given.seeds)]
        stored.write_text("[\n" + ",\n".join(lines) + "\n]\n")
    cells = json.loads(stored.read_text())
    print_table(cells)
    draw_map(cells, given.out / "map.png")
    draw_corners(given.out / "square.png")
