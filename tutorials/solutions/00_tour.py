# %% [markdown]
# # Lesson 0. What is this course about?
#
# *A tour of optimal scaling and embeddings*
#
# A model calculates with numbers, but many columns of a table hold names: a postcode, a product, a
# customer. **Which numbers should stand for a category?**
#
# Statisticians answered this question many decades ago, and call their answer **optimal scaling**.
# Researchers in neural networks answered it again, and call theirs an **embedding**. This tour
# shows what the two answers share, and where they differ.
#
# It takes 20 minutes. There is no exercise, and you do not need to read the code that draws the
# pictures.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import MORALS, AdditiveRegressor, LEERegressor, TargetEncoder, datasets, plots
from minilee.core import Adam, Mixed, Vocabulary, lee_network, one_hot_network, train
from minilee.datasets.smooth import smooth_mean, smooth_table
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True, "font.size": 12})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)
warnings.filterwarnings("ignore", "the fit is no better than a constant")  # we show such fits

# %% [markdown]
# ## The problem: many categories, few rows for each
#
# A hotel in Portugal recorded 15,402 stays, and wants to predict the price of a night. One column
# names the guest's country, and another the travel agent. Each different value is a **category**.
# A column with many categories has **high cardinality**.

# %%
hotel, price = datasets.hotel_rates()
stays = {}
fig, axes = plt.subplots(1, 2, figsize=(10, 3), sharey=True)
for ax, column, plural in zip(axes, ["country", "agent"], ["countries", "agents"], strict=True):
    counts = Vocabulary(hotel[column]).counts
    stays[column] = np.sort(counts)[::-1]
    colours = np.where(stays[column] < 10, "C1", "C0")
    ax.bar(range(len(counts)), stays[column], width=1, color=colours)
    ax.text(len(counts), 20, f"{np.sum(counts < 10)} have fewer\nthan 10 stays", ha="right")
    ax.set(xlabel=f"{len(counts)} {plural}, from common to rare", xticks=[])
axes[0].set(ylabel="stays (log scale)", yscale="log", ylim=(0.5, 10_000))
axes[0].set_yticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
# Picture: The number of stays of each country and of each agent, on a log scale. A few have
# thousands of stays, and about half have fewer than ten.
plt.show()

# %% [markdown]
# We cannot multiply "France" by a coefficient, so every category needs numbers. And about half of
# the categories have very few rows from which to learn them.

# %% [markdown]
# ## The lookup: a row of numbers for each category
#
# Keep a small matrix $C$, with one row for each of the $k$ categories and $p$ numbers in each row.
# To turn a column of names into numbers, **look up** each name's row in $C$.


# %%
def draw_matrix(ax, left, top, rows, categories, title):
    """Each row has the colour of its category."""
    for (i, r), value in np.ndenumerate(rows):
        colour = (plots.PALETTE[categories[i]], 0.3)
        ax.add_patch(plt.Rectangle((left + r, top + i - 0.45), 1, 0.9, fc=colour, ec="0.4"))
        ax.text(left + r + 0.5, top + i, f"{value:.1f}", ha="center", va="center")
    ax.text(left + 1, -1, title, ha="center", weight="bold")


countries = ["France", "Italy", "Spain"]
C = np.array([[0.5, 1.2], [-1.0, 0.3], [2.0, -0.7]])
codes = np.array([2, 0, 2, 1, 0])

fig, ax = plt.subplots(figsize=(10, 2.7))
draw_matrix(ax, 5, 1, C, range(3), "the matrix C (k × p)")
draw_matrix(ax, 10, 0, C[codes], codes, "the numbers X (n × p)")
ax.text(0.5, -1, "a column of n names", ha="center", weight="bold")
for h, country in enumerate(countries):
    ax.text(4.9, h + 1, country, ha="right", va="center")
for i, h in enumerate(codes):
    arrow = {"arrowstyle": "->", "color": plots.PALETTE[h], "linewidth": 1.6}
    ax.text(0.9, i, countries[h], ha="right", va="center")
    ax.annotate("", (3.8, h + 1), (1, i), arrowprops=arrow)
    ax.annotate("", (10, i), (7, h + 1), arrowprops=arrow)
ax.set(xlim=(-1.2, 12.8), ylim=(4.6, -1.6))
ax.axis("off")
# Picture: Five names of countries point to the three rows of a matrix C. Each row of C is copied to
# the rows of X that have its name.
plt.show()

# %% [markdown]
# Statisticians call a row of $C$ the category's **quantification**. In machine learning it is the
# category's **embedding**. The numbers above are invented. We want to *learn* them, so that the
# model predicts well, and there are two ways to do that.

# %% [markdown]
# ## The first way to learn C: optimal scaling
#
# Take two columns, with one number for each category: $c$ for the first column, and $d$ for the
# second. For a row with the categories $a$ and $b$, predict $y$, the **target**, by a **sum**:
# $\hat y = c_a + d_b$.
#
# If we knew $d$, the best $c$ would be easy to find: subtract $d$ from $y$, and take the mean in
# each category. The same is true for $d$. So we update them in turn, until nothing changes.

# %%
X, y = smooth_table(k=20, rows=10, interaction=0, seed=0)
a, b = (X - 1).T


def category_means(codes, values):
    return np.bincount(codes, values) / np.bincount(codes)


# %% tags=["show"]
def take_turns(c, d):
    c = category_means(a, y - d[b])  # the best c, while d stays fixed
    d = category_means(b, y - c[a])  # the best d, while c stays fixed
    return c, d


# %% [markdown]
# This is **alternating least squares**, and the method is **MORALS**: multiple optimal regression
# by alternating least squares. Each update is exact, because for a sum there is a formula.

# %% [markdown]
# ## The second way to learn C: gradient descent
#
# Start from any numbers, and measure each row's error. If the predictions for a category are too
# high, lower its number a little. If they are too low, raise it. Repeat this many times.


# %% tags=["show"]
def take_a_step(c, d, rate=0.03):
    error = c[a] + d[b] - y  # look up, predict, compare with the target
    c = c - rate * np.bincount(a, error)  # add up the errors of each category
    d = d - rate * np.bincount(b, error)
    return c, d


# %% [markdown]
# This is **gradient descent**, and it is how a neural network learns an embedding. It does not need
# a formula for the best $C$. It needs only the slope of the error, which is called the
# **gradient**. So it still works when something more complicated than a sum follows the lookup.

# %% [markdown]
# ## Do the two ways agree?
#
# **Predict.** We fit the same sum to the same 200 simulated rows, once in each way. Which way ends
# with the lower error?

# %%
errors, numbers = {}, {}
for name, improve in [("optimal scaling", take_turns), ("gradient descent", take_a_step)]:
    c = np.zeros(20)
    d = np.zeros(20)
    errors[name] = []
    for _ in range(200):
        errors[name].append(np.mean((c[a] + d[b] - y) ** 2))
        c, d = improve(c, d)
    numbers[name] = np.concatenate([c - c.mean(), d - d.mean()])

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3), width_ratios=[1.6, 1])
for name, style in zip(errors, ["o-", "s--"], strict=True):
    left.plot(errors[name][:16], style, label=name)
left.set(xlabel="passes over the rows", ylabel="mean squared error", xticks=[0, 5, 10, 15])
left.legend()
right.axline((0, 0), slope=1, color="0.6", linewidth=1)
right.plot(*numbers.values(), "o", color="0.2", markersize=4)
right.set(title="the 40 numbers, centred", xlabel="by optimal scaling", ylabel="by descent")
# Picture: On the left, the error of optimal scaling falls in one pass, and that of gradient descent
# comes down slowly to the same level. On the right, the 40 numbers of one way against those of the
# other lie exactly on the diagonal.
plt.show()

# %% [markdown]
# **Answer.** Neither. They reach the same error with the same numbers, and only their speed
# differs. So the way of learning is not the real difference. There are two real differences.

# %% [markdown]
# ## The first difference: a sum or a hidden layer
#
# Suppose that a sea view adds 60 euros to the price in summer, and nothing in winter. That is an
# **interaction**: the effect of one column depends on another. A sum cannot express it, because it
# adds the same amount for the view in every season.


# %%
def draw_model(ax, title, layers):
    """`layers` lists the names of each layer's nodes. Every node feeds all of the next layer."""
    heights = [1.4 * (np.arange(len(names)) - (len(names) - 1) / 2) for names in layers]
    for i, names in enumerate(layers):
        for height, name in zip(heights[i], names, strict=True):
            box = {"boxstyle": "round,pad=0.35", "fc": "0.93", "ec": "0.4"}
            ax.text(i, -height, name, ha="center", va="center", bbox=box)
            for following in heights[i + 1] if i + 1 < len(layers) else []:
                ax.plot([i, i + 1], [height, following], color="0.6", linewidth=1)
    ax.set(title=title, xlim=(-0.4, len(layers) - 0.6), ylim=(-2, 2))
    ax.axis("off")


fig, (left, right) = plt.subplots(1, 2, figsize=(10, 2.5))
lookups = ["look up\nthe view", "look up\nthe season"]
draw_model(left, "a sum", [lookups, ["add"], ["price"]])
draw_model(right, "a hidden layer", [lookups, ["add, bend"] * 3, ["price"]])
# Picture: Two models start with the same two lookups. In the first they are added to give the
# price. In the second they go to three hidden units, which each add and then bend, and the price is
# made from those.
plt.show()

# %% [markdown]
# A neural network puts a **hidden layer** after the lookups. Each of its units takes a weighted
# sum, and passes it through a curved function. Together the units can learn an interaction.

# %% [markdown]
# ## The second difference: no prior or a prior
#
# An agent with one stay has a mean price, but that mean is mostly luck. A **prior** is an
# assumption that the categories are alike until their rows show otherwise. It pulls a rare category
# towards the average, and leaves a common one almost where it is. This is called **shrinkage**.

# %%
agents = Vocabulary(hotel["agent"])
counts = agents.counts
own_means = category_means(agents.encode(hotel["agent"]), price) - price.mean()
shrunk = own_means * counts / (counts + 5)  # as if each agent had five more stays, all average

fig, axes = plt.subplots(1, 2, figsize=(10, 3), sharex=True, sharey=True)
for ax, title, values in zip(axes, ["no prior", "a prior"], [own_means, shrunk], strict=True):
    ax.axhline(0, color="0.6", linewidth=1)
    ax.scatter(counts, values, s=18, color=np.where(counts < 10, "C1", "C0"))
    ax.set(title=title, xscale="log", xlabel="stays of the agent (log scale)")
axes[0].set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
axes[0].set_ylabel("euros above the average")
# Picture: Each agent's price against its number of stays. With no prior, the agents with few stays
# are spread widely. With a prior they lie close to the average, and the agents with many stays have
# not moved.
plt.show()

# %% [markdown]
# A prior can be used with a sum, and also with a hidden layer. So the two differences are two
# separate choices.

# %% [markdown]
# ## The square
#
# Two choices give four models. We call this table **the square**, and the models its corners.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | the additive model | LEE with a prior |
#
# **In the square.** Optimal scaling is the left column, and embeddings in a network are the right
# column. Every lesson begins by saying where it stands.
#
# **LEE** is the Low Embedding Encoder: lookups with a small $p$, and then hidden layers. It comes
# from the paper that this course follows, Agostino Di Ciaccio's *Neural networks for high
# cardinality categorical data*.
#
# To compare fairly, change one choice at a time. If LEE with a prior beats MORALS, we do not yet
# know whether the hidden layer or the prior did it.

# %%
K = 100
all_pairs = np.indices((K, K)).reshape(2, -1).T + 1
CORNERS = ["MORALS", "the paper's LEE", "the additive model", "LEE with a prior"]


def four_corners(rows, interaction, seed):
    """The true mean of y for every pair of categories, and what each corner predicts for it."""
    X, y = smooth_table(k=K, rows=rows, interaction=interaction, seed=seed)
    network = {"p": 2, "hidden": (16,), "verbose": False, "random_state": seed}
    models = [
        MORALS(categorical=[0, 1]),
        LEERegressor(categorical=[0, 1], prior=False, **network),
        AdditiveRegressor(categorical=[0, 1]),
        LEERegressor(categorical=[0, 1], prior=True, epochs=300, **network),
    ]
    predictions = np.array([model.fit(X, y).predict(all_pairs) for model in models])
    return smooth_mean(all_pairs, k=K, interaction=interaction), predictions


def errors_on_new_rows(truth, predictions):
    return 1 + np.mean((predictions - truth) ** 2, axis=1)  # the noise has variance 1


# %% [markdown]
# ## The four corners on one table
#
# **Predict.** Two simulated columns have 100 categories each, whose order no model knows, and 10
# rows per category. Most of the pattern is an interaction. Which corners will find it?

# %%
truth, predictions = four_corners(rows=10, interaction=0.8, seed=0)
on_one_table = errors_on_new_rows(truth, predictions)

layout = [["the truth", *CORNERS[:2]], ["the truth", *CORNERS[2:]]]
fig, axes = plt.subplot_mosaic(layout, figsize=(10, 3.1), width_ratios=[1.3, 1, 1])
for name, values in zip(["the truth", *CORNERS], [truth, *predictions], strict=True):
    grid = values.reshape(K, K).T
    image = axes[name].imshow(grid, cmap="RdBu_r", vmin=-4, vmax=4, origin="lower", aspect="auto")
    axes[name].set(xticks=[], yticks=[])
for name, error in zip(CORNERS, on_one_table, strict=True):
    axes[name].set_title(f"{name}: error {error:.1f}", size=12)
axes["the truth"].set_title("the truth: error 1.0, from noise", size=12)
axes["the truth"].set(xlabel="first column's category", ylabel="second column's category")
fig.colorbar(image, ax=list(axes.values()), label="mean of y", extend="both")
# Picture: The true mean for every pair of categories is a smooth pattern with large red and blue
# regions. MORALS and the additive model draw only stripes, and the paper's LEE is almost
# blank. LEE with a prior draws the red and blue regions.
plt.show()

# %% [markdown]
# **Answer.** Only LEE with a prior finds it well. A sum can draw only stripes. The paper's LEE has
# no prior and a large random start, so it learns the noise before it finds the pattern.

# %% [markdown]
# ## No corner is always the best
#
# Here are three kinds of table. Each bar is the **mean squared error** (MSE) on new rows, averaged
# over three tables. The noise alone gives an error of 1.

# %%
kinds = {
    "3 rows per category,\nno interaction": (3, 0),
    "100 rows per category,\nstrong interaction": (100, 0.8),
    "10 rows per category,\nstrong interaction": (10, 0.8),
}
by_kind = []
fig, axes = plt.subplots(1, 3, figsize=(10, 2.7), sharex=True, sharey=True)
for ax, (title, (rows, interaction)) in zip(axes, kinds.items(), strict=True):
    runs = [errors_on_new_rows(*four_corners(rows, interaction, seed)) for seed in range(3)]
    by_kind.append(np.mean(runs, axis=0))
    bars = ax.barh(CORNERS, by_kind[-1], color=plots.PALETTE[:4])
    ax.bar_label(bars, fmt="%.2f", padding=3)
    ax.axvline(1, color="0.2", linestyle=":")
    ax.set_title(title, size=12)
    ax.set(xlabel="MSE on new rows", xlim=(0, 4.3))
axes[0].invert_yaxis()
# Picture: The errors of the four corners on three kinds of table. With 3 rows and no interaction,
# the additive model is best. With 100 rows and an interaction, the two networks are far better than
# the two sums. With 10 rows and an interaction, LEE with a prior is clearly best.
plt.show()

# %% [markdown]
# **A prior helps where rows are few. A hidden layer helps where columns interact.** Where they do
# not interact, a sum is enough, and it is easier to read. You can watch the four corners learn in
# [the playground](playground.html#preset=both).

# %% [markdown]
# ## The paper's experiment
#
# The paper simulates three columns, $X_1$, $X_2$ and $X_3$, each with the categories 1 to 200. The
# models are not told that the categories have an order. The target is one of three means, plus
# noise. The columns interact:
#
# | mean of $y$ | $X_3 < 100$ | $X_3 \ge 100$ |
# |---|---|---|
# | $X_1 \le X_2$ | 10 | 1 |
# | $X_1 > X_2$ | 20 | 1 |
#
# It trains three networks on 10,000 rows. They get their input from three kinds of $C$:
#
# - **One-hot encoding.** $C$ is the identity matrix, so each category is an input of its own.
# - **Target encoding.** $C$ holds each category's mean of $y$, and is fixed before training.
# - **LEE.** $C$ has two numbers for each category, and is learned together with the network.

# %%
FIT, VALIDATION, TEST = slice(0, 9000), slice(9000, 10_000), slice(10_000, None)


def error_of_network(net, x, y, seed):
    """Train until the validation rows stop improving, and return the MSE on the test rows."""
    z = (y - y[FIT].mean()) / y[FIT].std()
    stopping = {"validation": (x[VALIDATION], z[VALIDATION]), "patience": 20, "epochs": 200}
    steps = {"optimizer": Adam(0.01), "batch_size": 256, "engine": fused_engine}
    train(net, x[FIT], z[FIT], seed=seed, **stopping, **steps)
    return np.mean((net.predict(x[TEST]) - z[TEST]) ** 2) * y[FIT].var()


ours = {"one-hot encoding": [], "target encoding": [], "LEE": []}
weights = {}
for seed in range(5):
    labels, target = datasets.simulation(seed=seed)
    encoder = TargetEncoder(smoothing=0, cv=None, categorical=[0, 1, 2])
    means = encoder.fit(labels[FIT], target[FIT]).transform(labels)
    means = (means - means[FIT].mean(axis=0)) / means[FIT].std(axis=0)
    networks = [
        (one_hot_network([200] * 3, hidden=(8, 3), seed=seed), labels - 1),
        (lee_network([], n_numbers=3, hidden=(32, 32), seed=seed), Mixed(labels[:, :0], means)),
        (lee_network([200] * 3, hidden=(8, 3), seed=seed), labels - 1),
    ]
    for name, (net, x) in zip(ours, networks, strict=True):
        ours[name].append(error_of_network(net, x, target, seed))
        weights[name] = net.n_parameters

# %% [markdown]
# ## The paper's table, and ours
#
# These are the errors on 10,000 new rows. Ours is the median of five runs. No model can go below
# 2.25, the noise. No sum can go below 10.5, and always predicting the mean gives 63.4.

# %%
paper = {"one-hot encoding": 6.18, "target encoding": 61.48, "LEE": 4.82}
print("                    weights   the paper's MSE   our MSE")
for name, runs in ours.items():
    print(f"{name:<18} {weights[name]:8,} {paper[name]:17.2f} {np.median(runs):9.2f}")

# %% [markdown]
# **LEE has the lowest error, with about a quarter of the weights of one-hot encoding.** Both are
# far below 10.5, so their hidden layers have found the interaction.
#
# One result differs from the paper's. Target encoding is last for us too, but it is far better than
# the paper reports. Lesson 9 shows how to investigate such a disagreement.

# %% [markdown]
# ## What comes next
#
# The core path of the course visits every corner of the square.
#
# | Lessons | You will | Corner |
# |---|---|---|
# | 1, 2 | write the lookup, and shrink a category's mean | all four |
# | 3 | write optimal scaling | MORALS |
# | 5, 6 | derive the gradient, and check it | the paper's LEE |
# | 7, 9 | show when the two agree, and what a hidden layer adds | left and right |
# | 10 | put a prior on $C$, and map which corner wins where | the lower two |
# | 12 | write the whole network yourself | the paper's LEE |
#
# The paper's model, with its training, fits in one short file: [lee.py](lee.py). After lesson 12
# you will understand every line of it.

# %% [markdown]
# ## Read next
#
# - Young, de Leeuw and Takane (1976), *Regression with qualitative and quantitative variables: an
#   alternating least squares method with optimal scaling features*, Psychometrika 41. MORALS, and
#   the left side of the square.
# - Guo and Berkhahn (2016), *Entity embeddings of categorical variables*, arXiv:1604.06737. The
#   right side of the square, used to predict the sales of shops.
#
# Next: [Lesson 1. What number is a postcode?](01_postcodes.ipynb)

# %% tags=["solution"]
assert len(price) == 15_402 and all(0.4 < np.mean(each < 10) < 0.62 for each in stays.values())
assert len(y) == 200 and np.allclose(*numbers.values(), atol=1e-3)
by_turns, by_steps = errors.values()
assert np.isclose(by_turns[-1], by_steps[-1]) and by_turns[2] < by_steps[2]
assert shrunk[counts < 10].std() < own_means[counts < 10].std() / 2
assert on_one_table[3] < 0.75 * on_one_table[:3].min()
rare, many_rows, both = by_kind
assert rare.argmin() == 2 and rare[2] < rare[0] and rare[3] < rare[1]
assert many_rows[[1, 3]].max() < 0.5 * many_rows[[0, 2]].min()
assert both[3] < 0.8 * both[:3].min()
assert list(weights.values()) == [4839, 1217, 1287]
one_hot, target_encoding, lee = (np.median(runs) for runs in ours.values())
assert 2.25 < lee < one_hot < 7 < target_encoding < 12
cube = datasets.simulation_mean(np.indices((200, 200, 200), np.int16).reshape(3, -1).T + 1)
cube = cube.reshape(200, 200, 200)
by_sums = sum(cube.mean(axis=others).var() for others in [(1, 2), (0, 2), (0, 1)])
assert np.allclose([cube.var() + 2.25, cube.var() - by_sums + 2.25], [63.4, 10.5], atol=0.05)
