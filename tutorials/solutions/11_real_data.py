# %% [markdown]
# # Lesson 11. What would you use on real data?
#
# *Model selection: a custom layer, distribution shift and a test split in time*
#
# This lesson gives you two tasks. In the first, you know how the target is produced, and you build
# that knowledge into a layer of your own. In the second, you know only what the model will be used
# for. You must choose a method, and also a test that can be trusted to judge it.
#
# **In the square.** The first task leaves the square: what follows the lookup is neither a sum nor
# a hidden layer, but a formula that we know. The second compares three corners on a real table, and
# finds that the choice of test rows and columns can matter more than the choice of corner.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | the paper's LEE |
# | a prior | **the additive model (this lesson)** | **LEE with a prior (this lesson)** |

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import LEERegressor, compare, datasets, plots
from minilee.core import SGD, Embedding, Layer, Network, Vocabulary, check_gradients, train
from minilee.exercises import check, results, summary
from minilee.exercises.lesson_11 import Distance as ReadyDistance

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A map from a table of miles
#
# Take three imaginary airports. P is 300 miles from Q and 400 miles from R, and Q is 500 miles from
# R. Put P at $(0,0)$ and Q at $(300,0)$, and find where R can be. There are two places, $(0,400)$
# and $(0,-400)$, which are mirror images of each other. So distances determine a map, except that
# the map may be rotated, reflected or shifted. Finding a map from distances is called
# **multidimensional scaling**.
#
# Here are 40,000 random pairs of real airports in the USA, which is one in forty of all the pairs.
# The model gets the codes of two airports, and must predict the miles between them. It gets no
# coordinates.

# %%
pairs, miles = datasets.airport_miles()
known, new, y_known, y_new = datasets.split(pairs, miles, test_size=0.1)
airports = datasets.airports()
for i in range(3):
    print(f"{pairs['origin'][i]} to {pairs['destination'][i]}: {miles[i]:5.0f} miles")
print(f"{len(airports['code']):,} airports; a constant's typical error is {y_new.std():.0f} miles")


def typical_error(predicted):
    """The root mean squared error on the test pairs."""
    return np.sqrt(np.mean((predicted - y_new) ** 2))


# %% [markdown]
# **Predict.** Would target encoding do well here? It would replace each airport by its mean
# distance to the others. Think of Seattle and Miami, which lie in opposite corners of the country.
# What must an airport's row of $C$ contain, if LEE is to do better?

# %%
options = {"epochs": 120, "categorical": ["origin", "destination"], "verbose": False}
lee = LEERegressor(**options, random_state=0).fit(known, y_known)
general = typical_error(lee.predict(new))
print(f"LEE's typical error is {general:.0f} miles")

q = lee.quantifications_["origin"]
place = dict(zip(airports["code"], airports["city"] + ", " + airports["state"], strict=True))
neighbours = [code for code, _ in q.nearest("SEA", 4)]
print("nearest to Seattle in C:", "; ".join(place[code] for code in neighbours))

# %% [markdown]
# **Answer.** No. A mean says how far an airport is from the middle of the country, but not in which
# direction. Seattle and Miami both have a high mean, so target encoding cannot tell them apart. A
# row of $C$ must contain the airport's position, and LEE has learned that: the rows nearest to
# Seattle's are those of its real neighbours.

# %% [markdown]
# We set `epochs` only to save time. Each row of $C$ has $p=4$ numbers, and the next picture shows
# the first two. It uses the true coordinates for two things only: to colour the points, and to
# rotate or reflect the picture so that it is as close as possible to the real map.

# %%
truth = np.column_stack([0.78 * airports["longitude"], airports["latitude"]])
cities = {"SEA": "Seattle", "LAX": "Los Angeles", "DEN": "Denver", "BRO": "Brownsville"}
cities |= {"ORD": "Chicago", "MIA": "Miami", "BOS": "Boston"}


def upright(points):
    """The rotation or reflection that brings them closest to the truth."""
    U, _, Vt = np.linalg.svd((points - points.mean(axis=0)).T @ (truth - truth.mean(axis=0)))
    return U @ Vt


def draw_map(ax, points, turn, title, unit):
    """points has a row for each airport, in the order of `airports`."""
    points = (points - points.mean(axis=0)) @ turn
    dots = ax.scatter(*points.T, c=airports["latitude"], s=7)
    for code, city in cities.items():
        point = points[list(airports["code"]).index(code)]
        box = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1}
        ax.plot(*point, "o", color="black", markersize=4)
        ax.annotate(city, point, (0, 6), textcoords="offset points", ha="center", bbox=box)
    ax.set(title=title, xlabel=f"across ({unit})", ylabel=f"up ({unit})", aspect="equal")
    ax.margins(0.08)
    return dots


learned = np.array([q[code][:2] for code in airports["code"]])
fig, ax = plt.subplots(figsize=(8.5, 4.8))
dots = draw_map(ax, learned, upright(learned), "Learned by LEE", "units of C")
fig.colorbar(dots, label="true latitude", shrink=0.7)
# Picture: The airports as LEE places them, coloured by true latitude, with seven cities named.
# Neighbours stay together, but the country is bent out of shape.
plt.show()

# %% [markdown]
# Real neighbours stay close together, but the country is bent. Some parts seem to lie on top of
# others, because the picture leaves out two of the four dimensions. Nothing in the loss asks for a
# straight map, since the hidden layers can undo any bend.
#
# The network also did unnecessary work. Its hidden layers had to discover Pythagoras' theorem from
# examples. And it learned each airport twice, once as an origin and once as a destination. We know
# the theorem, and we know that an airport has only one position. Knowledge that is built into the
# form of a model is called an **inductive bias**.
#
# ## A layer of your own
#
# First, one table for both columns. If one `Embedding` gets codes of shape $(n,2)$, it looks up
# both airports of each pair in the same $C$, and returns an array of shape $(n,2,p)$. In the
# backward pass, the scatter adds the gradients from both columns into that $C$.
#
# Second, a layer that takes the two points $\mathbf{a}$ and $\mathbf{b}$ of each row, and returns
# their Euclidean distance:
#
# $$d = \sqrt{\textstyle\sum_r (a_r - b_r)^2} .$$
#
# To train $C$ through this layer, we need to know how $d$ changes when a point moves. Use the chain
# rule. The derivative of the square root is $1/(2d)$, and the derivative of the sum under it is
# $2(a_r-b_r)$:
#
# $$\frac{\partial d}{\partial a_r} = \frac{1}{2d} \cdot 2 (a_r - b_r) = \frac{a_r - b_r}{d} .$$
#
# So the gradient for $\mathbf{a}$ is the vector of length 1 that points away from $\mathbf{b}$.
# That is the direction in which the distance grows fastest. For $\mathbf{a}=(4,5)$ and
# $\mathbf{b}=(1,1)$, the difference is $(3,4)$, $d$ is 5, and the gradient is $(0.6,0.8)$. Find the
# gradient for $\mathbf{b}$ yourself.
#
# ### Exercise: distance_layer
#
# A layer is a class with two methods. Anything that `forward` stores as `self.name` is still there
# when `backward` is called. `np.stack([u, v], axis=1)` joins two arrays of shape $(n,p)$ into one
# of shape $(n,2,p)$. The two points of a row are never equal, so $d$ is never 0.


# %%
class Distance(Layer):
    def forward(self, x):
        """x is (n, 2, p): x[:, 0] and x[:, 1] are the points. Return the distances, (n, 1)."""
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
# The next cell trains a network of two layers: the lookup and the distance. In the notebook it uses
# your layer once that has passed, and until then a finished copy. When you design a layer yourself
# there will be no checker, so the cell also shows `check_gradients`, which compares any backward
# pass with finite differences.
#
# The learning rate, 200, looks very large. But each gradient is divided by the batch size, 512, and
# an airport occurs in a batch about once at most. So an airport moves by less than its own error.
#
# **Predict.** This network has no hidden layer, and $p=2$. Will its error be lower than LEE's?

# %%
MyDistance = Distance if results()["distance_layer"] == "passed" else ReadyDistance
verdict = check_gradients(MyDistance(), np.random.default_rng(0).normal(size=(5, 2, 3)))
print("agrees with finite differences:", bool(verdict))

v = Vocabulary(airports["code"])
ends = np.column_stack([v.encode(known["origin"]), v.encode(known["destination"])])
new_ends = np.column_stack([v.encode(new["origin"]), v.encode(new["destination"])])

net = Network([Embedding(len(v), 2, seed=0), MyDistance()])
order = v.encode(airports["code"])
film = [net.layers[0].C.value[order]]  # C at the start, and after each epoch
steps = {"epochs": 30, "batch_size": 512, "cosine": True, "seed": 0}
steps["progress"] = lambda done: film.append(net.layers[0].C.value[order])
train(net, ends, y_known, optimizer=SGD(200), **steps)

special = typical_error(net.predict(new_ends))
print(f"the typical error is {special:.1f} miles")
print(f"{net.n_parameters:,} parameters, where LEE has {lee.n_parameters_:,}")

# %% [markdown]
# **Answer.** Yes. The error is a small fraction of LEE's, with about a fifth of the parameters.
# **When you know the structure of a problem, build it into the model.** Hidden layers are for the
# problems whose structure you do not know.

# %% [markdown]
# **Predict.** At the start, all the airports lie within a few miles of one point. Which direction
# will the map get right first: east to west, or north to south?

# %%
fig, ax = plt.subplots(figsize=(7, 4.6))
turn = upright(film[-1])


def agreement(epoch):
    """The map's correlation with the truth, from west to east and from south to north."""
    return np.diag(np.corrcoef((film[epoch] @ turn).T, truth.T), 2)


def draw(epoch):
    ax.clear()
    title = "Correlation with longitude {:.2f}, with latitude {:.2f}".format(*agreement(epoch))
    draw_map(ax, film[epoch], turn, title, "miles")
    ax.set(xlim=(-1800, 1800), ylim=(-1100, 1100))


# Picture: The map of the distance layer, epoch by epoch. It grows from one spot, sorts itself from
# west to east and then from south to north, and ends as the outline of the USA.
plots.slider(fig, draw, [0, 2, 3, 4, 5, 6, 8, 30], label="epoch")

# %% [markdown]
# **Answer.** East to west. The country is longer in that direction, so the largest errors are
# there, and so are the largest gradients. The colours, which show latitude, come into order later.
# $C$ is now measured in miles. An error of about two miles remains, because the Earth is round and
# our map is flat.

# %% [markdown]
# ## Choosing for the hotel
#
# A hotel wants to forecast the prices of its stays in *the next two months*. Which method should it
# use? `compare` runs several methods on the same splits into training rows and test rows, and gives
# all networks the same hidden layers. We ask it for these:
#
# - `constant` always predicts the mean.
# - `label`, `target` and `one-hot` are encoders, each followed by a network. `target` is lesson 2's
#   encoder, with shrinkage and cross-fitting. As in the paper, the count of parameters leaves out
#   an encoder's own table.
# - `morals` and `additive` are the two sums of the square. Lesson 3 introduced both.
#
# `compare` can also run LEE with a prior, under the name `lee-prior`. That is by far the slowest
# method, so we fit a small one ourselves, once, on a random split of the same size.

# %%
hotel, price = datasets.hotel_rates()
labels = [name for name, column in hotel.items() if column.dtype == object]
methods = ["constant", "label", "target", "one-hot", "morals"]
common = {"hidden": (16,), "verbose": False}
rivals = [*methods, "additive"]
at_random = compare(hotel, price, categorical=labels, methods=rivals, splits=3, **common)
print(at_random)

small = {"categorical": labels, "members": 1, "batch_size": 100, "random_state": 0, **common}
stays, other_stays, paid, other_paid = datasets.split(hotel, price, test_size=0.2)
random_fit = LEERegressor(epochs=150, **small).fit(stays, paid)
promised = np.mean((random_fit.predict(other_stays) - other_paid) ** 2)
print(f"\nLEE: test MSE {promised:.0f}")

# %% [markdown]
# The additive model is better than MORALS. Do not credit all of that to its prior: it also fits a
# curve to each number column, where MORALS fits a straight line. With the label columns alone,
# lesson 3 found a difference of only 1%. But both sums have about twice LEE's error, so some
# columns interact.
#
# It is tempting to stop here, and to promise the hotel that error. But for each of those test
# stays, the training rows held other stays *on the same day*. For next month's stays they will not.
# When the rows that a model meets differ from those that it learned from, that is called
# **distribution shift**. A test must contain the same shift as the real task. To test a forecast,
# train on the past and test on the future. This is a **temporal split**, or split in time.
#
# ### Exercise: future_rows
#
# A model must forecast the next `horizon` days. Its test rows should be those in the last `horizon`
# calendar days of the table, the final day included. For example, if the final day is 10 and
# `horizon` is 3, they are the rows of days 8, 9 and 10.


# %%
def future_rows(days, horizon):
    """days: (n,), each row's day as a whole number. Return n booleans, True for a test row."""
    # BEGIN ANSWER
    return days.max() - days < horizon
    # END ANSWER


check("future_rows", future_rows)

# %% [markdown]
# We take July and August 2017 as test rows, and train on the twelve months before. There is only
# one such split, so the three runs of `compare` differ only in their random seeds.
#
# This time we give LEE no `epochs`. It then sets some of the training rows aside as validation
# rows, and uses them to choose how long to train (lesson 15 shows how). It reports their error in
# `held_out_`.
#
# **Predict.** What does each method do with an arrival date that it has never seen? Will the error
# in `held_out_` warn us of the problem?

# %%
late = hotel["arrival_date"] >= "2017-07-01"


def past_and_future(table):
    return [{name: column[rows] for name, column in table.items()} for rows in (~late, late)]


def on_the_future(table, categorical):
    past, future = past_and_future(table)
    options = {"categorical": categorical, "methods": methods, "splits": 3, **common}
    return compare(past, price[~late], test=(future, price[late]), **options)


def forecast(**options):
    past, future = past_and_future(hotel)
    model = LEERegressor(**small, **options).fit(past, price[~late])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the dates are unseen, as compare's note says
        predicted = model.predict(future)
        low, high = model.predict_interval(future).T
    mse = np.mean((predicted - price[late]) ** 2)
    inside = np.mean((low <= price[late]) & (price[late] <= high))
    print(f"LEE: MSE {model.held_out_.loss:,.0f} on its held-out rows, {mse:,.0f} on the future.")
    print(f"Its 90% intervals contain {inside:.0%} of the future prices.")
    return {"model": model, "curves": (predicted, low, high), "mse": mse, "inside": inside}


by_date = on_the_future(hotel, labels)
print(by_date, end="\n\n")
as_label = forecast()

# %% [markdown]
# **Answer.** LEE's error is dozens of times as large as on the random split, and its 90% intervals
# contain far fewer than 90% of the prices. `held_out_` gave no warning, because its validation rows
# were also chosen at random. The date was the most useful column, and every test date is new, as
# the note says. A lookup learns about a label only from the training rows that have it, so it knows
# nothing about a new one.

# %% [markdown]
# The label encoder won this comparison, but only by luck. It gives a new date the code $-1$. That
# lies next to code 0, which is 2 July 2016. So it treats every new date as a day in summer, and our
# test rows happen to be in summer. It would treat a stay in November in the same way.
#
# ## A date is more than a label
#
# No encoder can repair this, but better columns can. Making such columns is called **feature
# engineering**. A date never comes again, but its place in the year and its weekday do.
#
# If you name a column in `dates`, LEE makes those columns for you. Each date keeps its row of $C$,
# for whatever was special about that day. The network also gets the place in the year, the weekday,
# and a trend. With only one year of rows, the trend stays level after the last training day. And
# the validation rows now include the latest training rows, so that they test a forecast too.
#
# **Predict.** The model has seen one July and one August. What will it get right about the next
# July and August, and what can it not know?

# %%
as_date = forecast(dates=["arrival_date"])
print("", as_date["model"].held_out_, sep="\n")

dates = hotel["arrival_date"].astype("datetime64[D]")


def daily(values, rows):
    """The days of these rows, and the mean of the values on each."""
    days, day = np.unique(dates[rows], return_inverse=True)
    return days, np.bincount(day, values) / np.bincount(day)


fig, ax = plt.subplots(figsize=(9.5, 4))
ax.plot(*daily(price[~late], ~late), ".", color="0.6", ms=4, label="training days")
ax.plot(*daily(price[late], late), ".", color="black", ms=4, label="future days")
for name, run, style in (("the date as a label", as_label, "--"), ("with dates=", as_date, "-")):
    (days, middle), (_, low), (_, high) = (daily(curve, late) for curve in run["curves"])
    (line,) = ax.plot(days, middle, style, label=f"forecast, {name}")
    ax.fill_between(days, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
ax.set(title="Two forecasts, with their 90% intervals for one stay", ylim=(0, None))
ax.set(xlabel="arrival date", ylabel="euros a night, mean of the day")
ax.legend(loc="upper center")
# Picture: Mean price by day over fourteen months, high in summer and low in winter, with two
# forecasts of the last two. With the date as a label the forecast is flat and far too low. With
# dates, it follows the summer's rise, a little below the true prices.
plt.show()

# %% [markdown]
# **Answer.** This one argument removes over four fifths of the error, and the intervals again
# contain most prices. As a label, a new date could be any of the 364 dates in training, so the
# forecast was that of an average day. As a date, it rises to the peak in August.
#
# The forecast is still too low, because this summer was more expensive than the last. One year of
# rows cannot separate a trend from a season: that needs the same month twice. The last line of
# `held_out_`, on the latest rows, is a more honest estimate than its first line. It is still too
# optimistic, because those rows were mostly from June, a cheaper month.

# %% [markdown]
# To be fair to the other methods, we give them a better column too. We replace the date by the week
# of the year, as a label. The test weeks have all occurred in training, one year earlier.

# %%
weekly = {name: column for name, column in hotel.items() if name != "arrival_date"}
weekly["week"] = (dates - dates.astype("datetime64[Y]")).astype(int) // 7
by_week = on_the_future(weekly, [name for name in labels if name in weekly] + ["week"])


def losses_of(comparison):
    """Each method's test loss in each run."""
    losses = {}
    for row in comparison.results:
        losses.setdefault(row["method"], []).append(row["test_loss"])
    return losses


# %%
tests = {
    "random split": losses_of(at_random) | {"LEE": [promised]},
    "future, date as a label": losses_of(by_date) | {"LEE": [as_label["mse"]]},
    "future, by week": losses_of(by_week),
    "future, with dates=": {"LEE": [as_date["mse"]]},
}
shown = [*rivals, "LEE"]
fig, ax = plt.subplots(figsize=(8.5, 3.8))
for (name, losses), marker, shift in zip(tests.items(), "oxsD", (-0.25, 0, 0.25, 0), strict=True):
    points = [(loss, shown.index(m) + shift) for m in losses for loss in losses[m]]
    ax.plot(*np.transpose(points), marker, fillstyle="none", label=name)
ticks = [200, 500, 1000, 2000, 5000, 10_000]
ax.set(xscale="log", xlabel="test MSE of each run (log scale)", ylim=(6.5, -0.5))
ax.set(xticks=ticks, xticklabels=[f"{t:,}" for t in ticks], yticks=range(7), yticklabels=shown)
ax.set_yticks(np.arange(6) + 0.5, minor=True)
ax.grid(axis="y", which="minor", color="0.85")
fig.legend(loc="outside upper center", ncols=4)
# Picture: Each method's test error under four tests, on a log scale. All do best on the random
# split. On the future with the date as a label, most are little better than a constant. By week
# they gather near 1,000, and so does LEE with dates.
plt.show()

# %% [markdown]
# With the week as a column, the worst of the four methods has less than 1.5 times the error of the
# best. LEE with `dates` does about as well as the best of them, or better. **The split and the
# columns mattered far more than the method.**
#
# Two cautions remain. Every forecast has a much larger error than the random split suggested. And
# we have now looked at July and August to choose our columns, so those rows have become validation
# rows. An unbiased estimate of the final model's error needs months that we have not yet looked at.
#
# ### Exercise: choose_method
#
# When the test cannot tell two methods apart, it is sensible to take the simpler one. Here is a
# rule for that. It is a paired form of the **one-standard-error rule**, with two standard errors in
# place of one.
#
# - The **leader** is the method with the lowest mean loss.
# - In each run, a method's **gap** is its loss minus the leader's. As in lesson 9, this pairing
#   removes the luck that both methods share in that run.
# - A method is **close** if its mean gap is at most two standard errors of that mean. The leader is
#   close to itself. (Two is only a convention. With so few runs, a $t$ test would allow more.)
#
# Return the index of the close method that has the fewest parameters.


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
# The next cell prints the comparison by week. In the notebook, it also applies your rule once that
# has passed. Do not trust the choice too far: three seeds on one summer say nothing about how the
# methods would rank in another summer.

# %%
print(by_week)
table_of_losses = np.array(list(losses_of(by_week).values()))
size_of = {row["method"]: row["parameters"] for row in by_week.results}
if results()["choose_method"] == "passed":
    chosen = choose_method(table_of_losses, np.array([size_of[name] for name in methods]))
    print("\nYour rule chooses", methods[chosen])
else:
    print("\nIn the notebook, run this cell again when choose_method passes.")

# %% [markdown]
# ## What is each category worth?
#
# The manager will also want a price list. MORALS has one, since it is a sum of one number for each
# category. A network has none, but we can compute one from its predictions. Set the room type to
# `a` in many rows, keep all their other columns, and average the predictions. Then do the same for
# each other type. This is called **partial dependence**. A category's **effect** is its average
# minus the overall average, and `effects` computes it.

# %%
room_effects = as_date["model"].effects(past_and_future(hotel)[0], "reserved_room_type")
plots.effects(room_effects)
# Picture: The effects of eight room types on the price, with their bounds. Type a is below the
# average and types g and h far above it. The rare type b has much the widest bounds.
plt.show()

# %% [markdown]
# Each bar is a 90% credible interval, and the rarer a room is, the wider its interval. The
# intervals come from the additive model, as lesson 14 explains, and are widened where the network
# disagrees with it.
#
# An effect is an average over all the rows, so it hides any interaction. `joint_effects` sets two
# columns at once. The left picture shows their effect together. The right one shows what is left
# after subtracting each column's own effect, which is the part that a sum would miss.
#
# **Predict.** Is the difference between an expensive room and a cheap one the same all year?

# %%
past = past_and_future(hotel)[0]
room_by_date = as_date["model"].joint_effects(past, "reserved_room_type", "arrival_date")
plots.joint_effects(room_by_date)
# Picture: Two heat maps of room type against arrival date. On the left, prices rise in summer and
# with the room type. On the right, the expensive rooms are orange in summer and blue in winter.
plt.show()

# %% [markdown]
# **Answer.** No. The expensive rooms cost more in every season, but the difference is larger in
# summer. One number for each room type would be too low in August and too high in January.

# %% [markdown]
# ## What to keep
#
# | When | Start with | Lesson |
# |---|---|---|
# | The categories have a known order | that order, as a number or in ordinal MORALS | 3, 9 |
# | Effects add up, or the model must be read | the additive model, or MORALS | 3, 14 |
# | The model is made of trees | a target encoder, with shrinkage and cross-fitting | 2 |
# | There is no target | HOMALS | 4 |
# | Columns interact, and many categories are rare | LEE with a prior | 9, 10 |
# | You must forecast | the season and the weekday as columns; in LEE, `dates` | 11 |
# | You know how the target is produced | a lookup and a layer of your own | 11 |
#
# Before you try any of them, decide how to split the rows. The test rows should differ from the
# training rows as the real ones will. In particular, ask whether the labels that the model will
# meet have occurred in training. For a table of your own, one command runs the comparison, either
# on new agents or on the latest fifth of the rows:
#
#     minilee compare houses.csv --target price --split-by agent
#     minilee compare houses.csv --target price --dates sold --test-latest sold

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 11.1 (prove).** Show that plain SGD, with the distance layer, never changes the mean of
# the rows of $C$. Which changes of $C$ leave all its predictions the same, and why are they fewer
# than the changes of basis in lesson 7? What would go wrong if $C$ started at 0?
#
# **Question 11.2 (derive).** A price is its agent's effect plus noise. The effects have a standard
# deviation of $\tau=30$, and the noise has $s=20$. Both are normal, and every agent has many rows.
# What test MSE does the best model get on a random split, and what does it get on new agents? A 90%
# interval is calibrated on the random split. What share of the new agents' prices does it contain?
# How should the rows have been split?
#
# **Question 11.3 (find the flaw).** A manager says: "In the model, the effect of a sea view is 10
# euros above that of no view. So we can charge 10 euros more for it on any night, and lose no
# guests." In fact the view adds 40 euros in summer, which has a quarter of the stays, and nothing
# in the other seasons. Is the model wrong? Name two things that the manager has assumed.

# %% [markdown]
# ## An open problem
#
# A new airport opens. You know which state it is in, but none of its distances. To the model, it
# could be any airport in the country. How could each airport's prior be centred on a row that is
# learned for its state? Write the layer, check its gradients, and design a split that tests it.
#
# ## Read next
#
# - Kruskal (1964), *Multidimensional scaling by optimizing goodness of fit to a nonmetric
#   hypothesis*, Psychometrika 29. It finds a map like that of the airports from the order of the
#   distances alone.
# - Roberts and others (2017), *Cross-validation strategies for data with temporal, spatial,
#   hierarchical, or phylogenetic structure*, Ecography 40. How to split rows that are not
#   independent.
#
# Next: [Lesson 12. Can you build it yourself?](12_your_own_lee.ipynb)

# %%
summary(11)

# %% tags=["solution"]
k = len(airports["code"])
assert abs(k * (k - 1) / 2 / len(miles) - 40) < 1
assert all(place[code].endswith("WA") for code in neighbours)
assert verdict and check_gradients(Distance(), np.random.default_rng(1).normal(size=(4, 2, 2)))
assert special < 2.5 and general / special > 5
assert abs(net.n_parameters / lee.n_parameters_ - 0.2) < 0.05
assert agreement(4)[0] > 0.8 and agreement(4)[1] < 0.3 and agreement(30).min() > 0.98
first, dated, weeks, _ = ({m: np.mean(each[m]) for m in each} for each in tests.values())
assert min(first, key=first.get) == "LEE" and first["additive"] < 0.97 * first["morals"]
assert all(1.6 < first[name] / promised < 2.8 for name in ("morals", "additive"))
assert np.array_equal(late, future_rows(dates.astype(int), 62)) and str(dates[0]) == "2016-07-02"
assert as_label["mse"] / promised > 24 and min(dated, key=dated.get) == "label"
assert as_label["inside"] < 0.6 and as_label["model"].held_out_.loss < 1.5 * promised
some = {name: column[::7] for name, column in past.items()}
assert next(iter(as_label["model"].importance(some, price[~late][::7]))) == "arrival_date"
assert as_label["mse"] / as_date["mse"] > 5 and as_date["inside"] > 0.7
held_out = as_date["model"].held_out_
assert held_out.loss < held_out.latest_loss < as_date["mse"]
latest = past["arrival_date"][-len(past["arrival_date"]) // 10 :]
assert (
    np.mean(latest >= "2017-06") > 0.7 and price[~late][-len(latest) :].mean() < price[late].mean()
)
assert len(set(past["arrival_date"])) == 364 and as_date["curves"][0].mean() < price[late].mean()
days, middle = daily(as_date["curves"][0], late)
assert str(days[middle.argmax()]).startswith("2017-08")
assert max(weeks[name] for name in methods[1:]) < 1.5 * min(weeks.values())
assert 1.4 * promised < as_date["mse"] < 1.1 * min(weeks.values())
assert all(weeks[name] > 1.4 * first[name] for name in weeks)
widths = room_effects.high - room_effects.low
assert np.corrcoef(np.log(room_effects.counts), np.log(widths))[0, 1] < -0.7
assert price[late].mean() > price[hotel["arrival_date"] < "2016-09-01"].mean() + 10
months = np.array([label[5:7] for label in room_by_date.column_labels])
extra = room_by_date.values[-3:].mean(axis=0) - room_by_date.values[:2].mean(axis=0)
assert extra.min() > 0 and extra[months == "08"].mean() > 1.2 * extra[months == "01"].mean()
