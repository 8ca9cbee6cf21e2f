# %% [markdown]
# # Lesson 11. What would you use on real data?
#
# This lesson has two jobs for you. In the first you know how the target arises, and you build that
# knowledge into a layer of your own. In the second you know only what the model will be used for,
# and must choose a method. You will find that how you split the rows matters more than which method
# you choose.

# %%
import matplotlib.pyplot as plt
import numpy as np

from minilee import LEERegressor, compare, datasets, plots
from minilee.core import SGD, Embedding, Layer, Network, Vocabulary, check_gradients, train
from minilee.exercises import check, summary
from minilee.exercises.lesson_11 import Distance as ReadyDistance

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A map from a table of miles
#
# Three made-up airports are 300, 400 and 500 miles apart: P to Q, P to R, and Q to R. Put P at $(0,
# 0)$ and Q at $(300, 0)$, and work out where R can be. There are two places, mirror images of each
# other. Distances fix a map, except for turning, mirroring and shifting it.
#
# Here are 40,000 random pairs of real airports in the USA, which is one pair in forty. The model
# gets two codes and the miles between them, and no coordinates.

# %%
pairs, miles = datasets.airport_miles()
known, new, y_known, y_new = datasets.split(pairs, miles, test_size=0.1)
airports = datasets.airports()
for origin, destination, distance in zip(*(c[:3] for c in (*pairs.values(), miles)), strict=True):
    print(f"{origin} to {destination}: {distance:5.0f} miles")
print(f"{len(airports['code']):,} airports; a constant is out by {y_new.std():.0f} miles")


def typical_error(predicted):
    """The root mean squared error on the test pairs."""
    return np.sqrt(np.mean((predicted - y_new) ** 2))


# %% [markdown]
# **Predict.** Would target encoding do well here? Think of what an airport's mean distance to the
# others says, and of Seattle and Miami, whose means are both high. What must LEE's rows hold?

# %%
options = {"epochs": 120, "categorical": ["origin", "destination"], "verbose": False}
fits = [LEERegressor(**options, random_state=seed).fit(known, y_known) for seed in range(2)]
general = [typical_error(fit.predict(new)) for fit in fits]
print("LEE is out by", np.round(general), "miles")

q = fits[0].quantifications_["origin"]
place = dict(zip(airports["code"], airports["city"] + ", " + airports["state"], strict=True))
neighbours = [code for code, _ in q.nearest("SEA", 4)]
print("nearest to Seattle in C:", "; ".join(place[code] for code in neighbours))

# %% [markdown]
# A mean says only how far an airport is from the middle of the country, not in which direction. LEE
# has learned where each one is. (This table has no noise, and repays more epochs than the default.)
# To draw the first two of its $p = 4$ dimensions, we use the true coordinates for two things only:
# to colour the points, and to turn or mirror the picture so that north is up.

# %%
truth = np.column_stack([0.78 * airports["longitude"], airports["latitude"]])
cities = {"SEA": "Seattle", "LAX": "Los Angeles", "DEN": "Denver", "BRO": "Brownsville"}
cities |= {"ORD": "Chicago", "MIA": "Miami", "BOS": "Boston"}


def draw_map(points, title, unit):
    """points has a row for each airport, in the order of `airports`."""
    points = points - points.mean(axis=0)
    U, _, Vt = np.linalg.svd(points.T @ (truth - truth.mean(axis=0)))
    points = points @ U @ Vt  # the closest rotation or reflection; it stretches nothing
    fig, ax = plt.subplots(figsize=(8.5, 4.8))
    dots = ax.scatter(*points.T, c=airports["latitude"], s=7)
    for code, city in cities.items():
        point = points[list(airports["code"]).index(code)]
        box = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1}
        ax.plot(*point, "o", color="black", markersize=4)
        ax.annotate(city, point, (0, 6), textcoords="offset points", ha="center", bbox=box)
    ax.set(title=title, xlabel=f"across ({unit})", ylabel=f"up ({unit})", aspect="equal")
    ax.margins(0.08)
    fig.colorbar(dots, label="true latitude", shrink=0.7)
    plt.show()


draw_map(np.array([q[code][:2] for code in airports["code"]]), "Learned by LEE", "units of C")

# %% [markdown]
# Neighbours are neighbours, but the country is bent, and the west coast is folded over: two of
# the four dimensions are out of sight. Nothing asked for a straight map, since the hidden layers
# can unbend it. They also had to discover Pythagoras' theorem from examples, and each
# airport was learned twice, once as an origin and once as a destination. We know better on both
# counts.
#
# ## A layer of your own
#
# Give one `Embedding` codes of shape $(n, 2)$, and it returns both ends' rows from a single table,
# with shape $(n, 2, p)$. The scatter adds up the gradients from both. What remains is a layer that
# takes the two points $\mathbf a$ and $\mathbf b$ of each row, and returns their distance:
#
# $$d = \sqrt{\textstyle\sum_r (a_r - b_r)^2}, \qquad
# \frac{\partial d}{\partial a_r} = \frac{1}{2d} \cdot 2 (a_r - b_r) = \frac{a_r - b_r}{d} .$$
#
# So the gradient for $\mathbf a$ is the vector of length 1 that points away from $\mathbf b$. For
# $\mathbf a = (4, 5)$ and $\mathbf b = (1, 1)$, $d$ is 5 and that vector is $(0.6, 0.8)$. Find the
# gradient for $\mathbf b$ yourself.
#
# ### Exercise: distance_layer
#
# A layer is a class with two methods. Anything that `forward` stores as `self.name` is still there
# when `backward` is called. `np.stack([u, v], axis=1)` joins two arrays of shape $(n, p)$ into one
# of $(n, 2, p)$. The checker shows both results, the forward one first. No row has two equal ends.


# %%
class Distance(Layer):
    def forward(self, x):
        """x is (n, 2, p): x[:, 0] and x[:, 1] are the two ends. Return the distances, (n, 1)."""
        # BEGIN ANSWER
        self.gap = x[:, 0] - x[:, 1]
        self.d = np.sqrt(np.sum(self.gap**2, axis=1, keepdims=True))
        return self.d
        # END ANSWER

    def backward(self, d_out):
        """d_out is (n, 1). Return d_x, of shape (n, 2, p)."""
        # BEGIN ANSWER
        d_a = d_out * self.gap / self.d
        return np.stack([d_a, -d_a], axis=1)
        # END ANSWER


check("distance_layer", Distance)

# %% [markdown]
# The next cell uses a ready-made copy of the layer. Once yours passes, put `Distance` in its first
# line. For a layer of your own design there will be no checker, and `check_gradients` takes its
# place. The rate looks huge because steps are divided by the batch size, 512, and an airport occurs
# in a batch about once if at all.
#
# **Predict.** This network has no hidden layer and $p = 2$. Will it beat LEE?

# %%
MyDistance = ReadyDistance
verdict = check_gradients(MyDistance(), np.random.default_rng(0).normal(size=(5, 2, 3)))
print("agrees with finite differences:", bool(verdict))

v = Vocabulary(airports["code"])
ends, new_ends = (np.column_stack([v.encode(c) for c in t.values()]) for t in (known, new))
nets = [Network([Embedding(len(v), 2, seed=seed), MyDistance()]) for seed in range(3)]
for seed, net in enumerate(nets):
    steps = {"epochs": 30, "batch_size": 512, "cosine": True, "seed": seed}
    train(net, ends, y_known, optimizer=SGD(200), **steps)
special = [typical_error(net.predict(new_ends)) for net in nets]
print("out by", np.round(special, 1), "miles")
print(f"{nets[0].n_parameters:,} parameters, where LEE has {fits[0].n_parameters_:,}")
draw_map(nets[0].layers[0].C.value[v.encode(airports["code"])], "Learned with Distance", "miles")

# %% [markdown]
# The error is under a tenth of LEE's, with a fifth of the parameters, and $C$ is now in miles. The
# two miles that remain are the price of drawing a round Earth flat. **When you know the structure,
# build it in.** Hidden layers are for when you do not.
#
# ## Choosing for the hotel
#
# The hotel wants to forecast the prices of *the next two months'* stays. `compare` runs several
# methods on the same splits and gives them the same hidden layers. Among them, `target` is lesson
# 2's smoothed out-of-fold encoder, and `lee-prior` is lesson 10's model. As in the
# paper, the count of parameters leaves out an encoder's own table.

# %%
hotel, price = datasets.hotel_rates()
labels = [name for name, column in hotel.items() if column.dtype == object]
methods = ["constant", "label", "target", "one-hot", "morals", "lee-prior"]
common = {"methods": methods, "hidden": (16,), "verbose": False}
at_random = compare(hotel, price, categorical=labels, splits=3, **common)
print(at_random)

# %% [markdown]
# LEE with a prior leads, and the additive MORALS has twice its error, so there are interactions to
# be found. It is tempting to stop here. But each of those test stays had training stays *on the
# same day*, and next month's stays will not. A test should be to the training rows what the real
# task will be to your data.
#
# ### Exercise: future_rows
#
# A model must forecast the next `horizon` days. Mark as its test rows those in the last `horizon`
# calendar days of the table, the final day included.


# %%
def future_rows(days, horizon):
    """days: (n,), each row's day as a whole number. Return n booleans, True for a test row."""
    # BEGIN ANSWER
    return days.max() - days < horizon
    # END ANSWER


check("future_rows", future_rows)

# %% [markdown]
# We hold out July and August 2017, and train on the twelve months before. There is only one such
# split, so the runs differ in their seeds alone, and `compare` pairs the methods' errors test row
# by test row.
#
# **Predict.** What does each method do with an arrival date that it has never seen?

# %%
late = hotel["arrival_date"] >= "2017-07-01"


def on_the_future(table, categorical, runs):
    before, after = ({name: c[rows] for name, c in table.items()} for rows in (~late, late))
    test = (after, price[late])
    return compare(before, price[~late], test=test, categorical=categorical, splits=runs, **common)


by_date = on_the_future(hotel, labels, runs=2)
print(by_date)

# %% [markdown]
# LEE's error is some forty times what the random split promised. The date was the most useful
# column, and every test date is unseen, as the note says. A lookup knows nothing of a label but its
# training rows.
#
# Do not believe the winner either. The label encoder gives an unseen date the code $-1$. That
# happens to lie next to code 0, which is 2 July 2016: high summer, like our test rows. It would
# give a stay in November the same neighbour.
#
# No encoder can mend this, but a better column can. A date never comes back, whereas the week of
# the year does.

# %%
dates = hotel["arrival_date"].astype("datetime64[D]")
weekly = {name: column for name, column in hotel.items() if name != "arrival_date"}
weekly["week"] = (dates - dates.astype("datetime64[Y]")).astype(int) // 7
by_week = on_the_future(weekly, [name for name in labels if name in weekly] + ["week"], runs=3)


def losses_of(comparison):
    """The test losses, with a row for each method and a column for each run."""
    rows = comparison.results
    return np.array([[r["test_loss"] for r in rows if r["method"] == name] for name in methods])


tests = {"random split": at_random, "future, by date": by_date, "future, by week": by_week}
fig, ax = plt.subplots(figsize=(8.5, 3.8))
for (name, comparison), marker, shift in zip(tests.items(), "oxs", (-0.2, 0, 0.2), strict=True):
    losses = losses_of(comparison)
    heights = np.repeat(np.arange(6) + shift, losses.shape[1])
    ax.plot(losses.ravel(), heights, marker, fillstyle="none", label=name)
ticks = [200, 500, 1000, 2000, 5000, 10_000]
ax.set(xscale="log", xlabel="test MSE of each run (log scale)", ylim=(5.5, -0.5))
ax.set(xticks=ticks, xticklabels=[f"{t:,}" for t in ticks], yticks=range(6), yticklabels=methods)
ax.set_yticks(np.arange(5) + 0.5, minor=True)
ax.grid(axis="y", which="minor", color="0.85")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# Changing one column cut LEE's error about ninefold. After it, the five methods are within a factor
# of 1.5 of each other. They all stay well above the random split's figures, partly because this
# summer was dearer than the last, which no training row could show. And we have now used these
# rows to choose a column, so they have become validation rows. An honest figure for the final model
# needs months that we have not yet looked at.
#
# ### Exercise: choose_method
#
# When two methods cannot be told apart, take the smaller. The **leader** has the lowest mean loss.
# Call a method **close** if its mean gap to the leader is at most two standard errors of that gap,
# paired as in lesson 9. (Two is a rule of thumb. A $t$ test on few runs would allow a wider gap.)
# The leader is close to itself. Return the close method of least size.


# %%
def choose_method(losses, sizes):
    """losses: (methods, runs). sizes: (methods,), their parameters. Return a method's index."""
    # BEGIN ANSWER
    gaps = losses - losses[np.argmin(losses.mean(axis=1))]
    standard_errors = gaps.std(axis=1, ddof=1) / np.sqrt(gaps.shape[1])
    close = np.flatnonzero(gaps.mean(axis=1) <= 2 * standard_errors)
    return close[np.argmin(sizes[close])]
    # END ANSWER


check("choose_method", choose_method)

# %% [markdown]
# Now choose for the hotel. The next cell applies your rule to the split by week. Then argue
# with it: three seeds on one summer say nothing of how the methods would rank in another. Would you
# give up the lead for a model that the manager can read as a price list?

# %%
print(by_week)
size_of = {row["method"]: row["parameters"] for row in by_week.results}
try:
    chosen = choose_method(losses_of(by_week), np.array([size_of[name] for name in methods]))
    print("\nYour rule chooses", methods[chosen])
except NotImplementedError:
    print("\nWrite choose_method, then run this cell again.")

# %% [markdown]
# ## What to keep
#
# | When | Start with | Lesson |
# |---|---|---|
# | The categories have a known order | that order, as a number or in ordinal MORALS | 3, 9 |
# | Effects add up, or the model must be read | MORALS; smoothed, if categories are rare | 3, 7 |
# | The model is made of trees | a smoothed, out-of-fold target encoder | 2 |
# | There is no target | HOMALS | 4 |
# | There are interactions, and many rare categories | LEE with a prior | 9, 10 |
# | You know how the target arises | a lookup and a layer of your own | 11 |
#
# Before any of them, split the rows as the future will split them, and check that the labels you
# will meet are labels that you have seen. For a table of your own, one command runs the comparison:
#
#     minilee compare houses.csv --target price --split-by agent
#
# ## An open problem
#
# A new airport opens, and you know its state but none of its distances. Its row is the prior, the
# middle of nowhere in particular. How would you let each airport's prior be centred on a row
# learned for its state? Write the layer, check its gradients, and design a split that tests it.

# %%
summary(11)

# %% tags=["solution"]
k = len(airports["code"])
assert abs(k * (k - 1) / 2 / len(miles) - 40) < 1
assert all(place[code].endswith("WA") for code in neighbours)
assert verdict and check_gradients(Distance(), np.random.default_rng(1).normal(size=(4, 2, 2)))
assert max(special) < 2.5 and np.median(general) > 10 * np.median(special)
assert abs(nets[0].n_parameters / fits[0].n_parameters_ - 0.2) < 0.03
first, dated, weeks = (
    dict(zip(methods, losses_of(each).mean(axis=1), strict=True)) for each in tests.values()
)
assert at_random.ranking[0] == "lee-prior" and 1.8 < first["morals"] / first["lee-prior"] < 2.3
assert np.array_equal(late, future_rows(dates.astype(int), 62)) and str(dates[0]) == "2016-07-02"
assert 35 < dated["lee-prior"] / first["lee-prior"] < 50 and by_date.ranking[0] == "label"
assert 8 < dated["lee-prior"] / weeks["lee-prior"] < 10.5
assert max(weeks[name] for name in methods[1:]) < 1.5 * min(weeks.values())
assert all(weeks[name] > 1.4 * first[name] for name in methods)
assert price[late].mean() > price[hotel["arrival_date"] < "2016-09-01"].mean() + 10
