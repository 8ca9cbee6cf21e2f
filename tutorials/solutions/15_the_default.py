# %% [markdown]
# # Lesson 15. From your LEE to the default
#
# *An ablation study: learning-rate schedules, KL annealing, tuning and ensembles*
#
# In lesson 12 you wrote the paper's model. `LEERegressor()` is that model with a few parts added.
# You should not simply believe that these parts help. So we start from your model, add one part at
# a time, and measure the result on three tables. Such an experiment is called an **ablation
# study**.
#
# You will see that several parts make the model *worse*, until a later part is added too. At the
# end you will know how these parts depend on each other, and how to test a part of your own.
#
# **In the square.** This lesson goes down the right column, from the paper's LEE to LEE with a
# prior. It shows what else must change before the prior works well.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | **the paper's LEE (this lesson)** |
# | a prior | the additive model | **LEE with a prior (this lesson)** |

# %%
import warnings
from functools import cache
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

from minilee import LEERegressor, datasets, plots
from minilee.core import (
    ELU,
    Adam,
    Concatenate,
    Dense,
    Embedding,
    Mixed,
    Network,
    NoisyEmbedding,
    Vocabulary,
    train,
)
from minilee.exercises import check, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Three tables, and a rule
#
# A default must work on tables that it has never seen. So we choose three tables that need
# different things.
#
# | Table | Training rows | What it is | Variance of the noise |
# |---|---|---|---|
# | hotel | 3,080 | Real prices, with many rare categories | unknown |
# | wide | 1,500 | Simulated: 40 towns, and 30 number columns of which only two matter | 1 |
# | interaction | 2,000 | Simulated: two columns of 100 categories | 0.25 |
#
# In the last table, each category belongs to one of two hidden groups, and $y$ is high exactly when
# the row's two categories are in different groups. No category has any effect on its own, so this
# is a *pure* interaction. A constant has the error 1.25 there.

# %%
rng = np.random.default_rng(0)
apartments = {"town": rng.integers(0, 40, 6000)}
apartments |= {f"x{j}": rng.normal(size=6000) for j in range(30)}
rent = rng.normal(rng.normal(size=40)[apartments["town"]] + apartments["x0"] - apartments["x1"], 1)
a, b = rng.integers(0, 100, (2, 4000))
groups_differ = rng.normal(2 * (a % 2 != b % 2), 0.5)
tables = {  # each is X, X_new, y, y_new
    "hotel": datasets.split(*datasets.hotel_rates(), test_size=0.8),
    "wide": datasets.split(apartments, rent, test_size=0.75),
    "interaction": datasets.split({"a": a, "b": b}, groups_differ, test_size=0.5),
}

# %% [markdown]
# The next three cells are the code of the experiment. They use the library's versions of your
# layers, because those can be compiled. The argument `parts` lists the parts that are switched on.
# Read the code quickly now, and come back to each `if` when we reach its part.


# %%
def inputs(X, X_new, parts):
    """The codes and numbers of the training rows and of the new ones, and each lookup's counts."""
    codes = []
    counts = []
    numbers = []
    for name, known in X.items():
        column = np.concatenate([known, X_new[name]])
        if column.dtype.kind != "f":  # a label column
            vocabulary = Vocabulary(known)
            codes.append(vocabulary.encode(column))
            counts.append(vocabulary.counts)
            continue
        numbers.append(np.clip((column - known.mean()) / known.std(), -6, 6))
        if "ramps" in parts:
            knots = np.unique(np.quantile(known, np.linspace(0, 1, 9)))
            numbers += [np.interp(column, ends, [-0.5, 0.5]) for ends in pairwise(knots)]
    x = Mixed(np.column_stack(codes), np.array(numbers, np.float32).reshape(-1, len(column)).T)
    return x[: len(known)], x[len(known) :], counts


# %%
def new_network(counts, n_numbers, parts, rng):
    p, hidden = (4, (64, 32)) if "size" in parts else (2, (8, 3))
    if "prior" in parts:
        lookups = [NoisyEmbedding(each, p, seed=rng) for each in counts]
    else:
        lookups = [Embedding(len(each), p, seed=rng) for each in counts]
    layers = [Concatenate(lookups)]
    for n_in, n_out in pairwise([len(lookups) * p + n_numbers, *hidden]):
        layers += [Dense(n_in, n_out, seed=rng), ELU()]
    net = Network([*layers, Dense(hidden[-1], 1, seed=rng)])
    for parameter in net.parameters().values():
        parameter.value = parameter.value.astype(np.float32)  # precise enough, and faster
    return net


def predict(net, x):
    """An unseen label has the code -1, so it gets the mean row that we add at the end of C."""
    lookups, *rest = net.layers
    rows = []
    for lookup, codes in zip(lookups.columns, x.codes.T, strict=True):
        C = np.vstack([lookup.C.value, lookup.C.value.mean(axis=0)])
        rows.append(C[codes])
    return Network(rest).predict(np.hstack([*rows, x.numbers]))


# %%
def fit_and_predict(X, X_new, y, parts, steps, seed):
    rng = np.random.default_rng(seed)
    x, x_new, counts = inputs(X, X_new, parts)
    net = new_network(counts, x.numbers.shape[1], parts, rng)
    z = ((y - y.mean()) / y.std()).astype(np.float32)
    common = {"batch_size": 256, "seed": rng, "engine": fused_engine}
    if "schedule" in parts:
        optimizer = Adam(0.003, table_rate=0.06)
        epochs = round(steps / np.ceil(len(y) / 256))
        warm_up = 0.25 if "warm-up" in parts else 0
        train(net, x, z, optimizer=optimizer, epochs=epochs, cosine=True, warm_up=warm_up, **common)
    else:  # as in lesson 12: 50 epochs, and early stopping on the last tenth of the rows
        n = len(y) * 9 // 10
        keep_best = {"epochs": 50, "validation": (x[n:], z[n:]), "patience": 50}
        train(net, x[:n], z[:n], optimizer=Adam(0.02), **keep_best, **common)
    return y.mean() + y.std() * predict(net, x_new)


# %% [markdown]
# A network's error also depends on its random seed. So we train each version with three seeds, and
# report the mean test error, with the lowest and the highest in brackets.
#
# We need a rule for telling a real change from luck. **A change is *clear* if the mean moves by
# more than 5%, and the two ranges do not overlap.** We use this rule for every part, whether we
# like the result or not.

# %%
THREE = list(tables)
steps_of = dict.fromkeys(THREE, 1800)
errors = {}  # errors[version][table] has the test MSE of each seed


@cache
def predictions(table, parts, steps, seed):
    X, X_new, y, _ = tables[table]
    return fit_and_predict(X, X_new, y, parts, steps, seed)


def errors_of(table, parts, steps):
    fits = np.array([predictions(table, parts, steps, seed) for seed in range(3)])
    y_new = tables[table][3]
    return np.mean((fits - y_new) ** 2, axis=1)


def measure(version, parts):
    errors[version] = {table: errors_of(table, parts, steps_of[table]) for table in THREE}


def in_words(each):
    digits = 0 if each.mean() > 100 else 2
    return f"{each.mean():.{digits}f} ({each.min():.{digits}f} to {each.max():.{digits}f})"


def show(*versions):
    print("test MSE  ", *(f"{table:>20}" for table in THREE))
    for version in versions:
        print(f"{version:<10}", *(f"{in_words(each):>20}" for each in errors[version].values()))


# %% [markdown]
# ## A larger network, and a schedule
#
# **Size.** The paper has $p = 2$, and hidden layers of 8 and 3 units. That is enough for its own
# simulation, but a table with many columns may need more. The default has $p = 4$, and layers of 64
# and 32 units.
#
# **Schedule.** Lesson 12 trained with one learning rate, and went back to the best epoch. With a
# constant rate the weights never stop moving, because every batch pulls them in a different
# direction. A **learning-rate schedule** solves this: it lowers the rate to 0 during the run. The
# default does that, and trains on all the rows for a fixed number of steps, for now 1,800. As in
# lesson 6, the rate for $C$ is 20 times that for the dense layers.
#
# **Predict.** Will either change lower the error on all three tables?

# %%
measure("lesson 12", ())
measure("+ size", ("size",))
measure("+ schedule", ("size", "schedule"))
show("lesson 12", "+ size", "+ schedule")

# %% [markdown]
# **Answer.** No. After both changes, the hotel is clearly worse than in lesson 12: its error is
# about a tenth higher. The error on the wide table has doubled. We have given the network more
# weights and more time, and we have removed early stopping, which was its only protection against
# overfitting.

# %% [markdown]
# ## The prior
#
# We need a new protection, and lesson 10's noisy lookup is one.
#
# **Predict.** Which table will it help most? Can it harm a table?

# %%
measure("+ prior", ("size", "schedule", "prior"))
show("+ schedule", "+ prior")

# %% [markdown]
# **Answer.** It helps the hotel most: the error falls by about a quarter. On the wide table the
# gain is only about 6%, because there the dense layers overfit, and the prior protects only $C$.
# And on the interaction it fails completely: the error is that of a constant.

# %% [markdown]
# Be careful with that quarter. We compared the prior with a network that had trained for far too
# long, and almost any protection would look good in that comparison. A fair **baseline** is the
# network with no prior, trained for the length that is best for it.

# %%
baselines = {steps: errors_of("hotel", ("size", "schedule"), steps) for steps in (180, 550, 1800)}
print("the hotel's test MSE")
for steps, each in baselines.items():
    print(f"no prior, {steps:>5,} steps   {in_words(each)}")
print(f"a prior,  1,800 steps   {in_words(errors['+ prior']['hotel'])}")

# %% [markdown]
# Against the best of these, the prior takes about a tenth off the error. That is still a clear
# gain, but it is much less than a quarter. **The gain from a part depends on what you compare it
# with.**
#
# ## A warm-up for the prior
#
# Why did the prior fail on the interaction? A category moves away from the prior only if that
# lowers the squared error by more than it raises the penalty. In a pure interaction, a category of
# the first column gains nothing by moving until those of the second column have moved, and the
# reverse is also true. So no category moves first.
#
# The solution is to start with no penalty, and to raise it slowly. The categories can then find the
# pattern before the prior pulls them back. This is called **KL annealing**, or a **warm-up**. Write
# $d$ for the share of the training that is done, from 0 to 1. The default's learning rate and the
# strength of its prior are
#
# $$\eta \, \frac{1 + \cos \pi d}{2} \qquad \text{and} \qquad 2 s^2 \min(1,\; 4 d) .$$
#
# The first falls smoothly from $\eta$ to 0, and is called a **cosine schedule**. The second rises
# from 0 to lesson 10's full strength during the first quarter of the run, and then stays there.
#
# ### Exercise: training_schedule
#
# Compute both for an array of values of $d$. `np.minimum` compares arrays entry by entry. To check
# your answer: at $d = 0.5$, the rate is $\eta / 2$ and the strength is $2 s^2$.


# %%
def training_schedule(done, eta, s):
    """done: (steps,), from 0 to 1. s: the standard deviation of the noise.

    Return the rates and the strengths.
    """
    # BEGIN ANSWER
    rates = eta * (1 + np.cos(np.pi * done)) / 2
    strengths = 2 * s**2 * np.minimum(1, 4 * done)
    return rates, strengths
    # END ANSWER


check("training_schedule", training_schedule)

# %%
recipe = ("size", "schedule", "prior", "warm-up")
measure("+ warm-up", recipe)
show("+ prior", "+ warm-up")

# %% [markdown]
# The error on the interaction falls almost to the noise. On the other two tables there is no clear
# change.
#
# ## Choosing the length of training
#
# The wide table is still far worse than in lesson 12. Why not use early stopping again? Because the
# middle of a long run is not the same as the end of a short run. In the middle the learning rate is
# still high, and the prior may still be weak. So for each length that we want to judge, we must
# train a new network.
#
# A setting that training itself does not learn, such as this length, is a **hyperparameter**.
# Choosing one on validation rows is called **tuning**. We use a fifth of the training rows for
# validation, and try lengths that are about three times apart. The library calls this list of
# lengths a **ladder**, and each length a **rung**, which is the word for one step of a ladder. (Its
# ladder can go on to 18,000 steps. We stop at 1,800 to save time.)
#
# **Predict.** For each table, sketch the validation error against the length of training.

# %%
rungs = [20, 60, 180, 550, 1800]
curves = {}
for table in THREE:
    X, _, y, _ = tables[table]
    kept, held, y_kept, y_held = datasets.split(X, y, test_size=0.2)
    fits = [fit_and_predict(kept, held, y_kept, recipe, steps, seed=0) for steps in rungs]
    curves[table] = np.mean((np.array(fits) - y_held) ** 2, axis=1)
    steps_of[table] = rungs[curves[table].argmin()]
measure("+ tuning", recipe)
show("+ warm-up", "+ tuning")

# %%
fig, axes = plt.subplots(1, 3, figsize=(10, 3.2))
for ax, table in zip(axes, THREE, strict=True):
    ax.plot(rungs, curves[table], "o-")
    ax.plot(steps_of[table], curves[table].min(), "o", ms=14, mew=2, fillstyle="none")
    ax.set(
        title=table, xscale="log", xlabel="steps (log scale)", ylim=(0, 1.1 * curves[table].max())
    )
    ax.set_xticks(rungs, rungs)
    ax.minorticks_off()
axes[0].set_ylabel("validation MSE")
# Picture: Validation error at five lengths of training, with a ring on the best. The hotel's falls
# all the way. The wide table's is lowest at 180 steps and then rises. The interaction's is level
# for the short runs, and then falls suddenly.
plt.show()

# %% [markdown]
# **Answer.** No single length is good for all three. The wide table is best after 180 steps, and at
# that length the network has not yet found the interaction. With its own length, the wide table is
# as good as in lesson 12 again.

# %% [markdown]
# We tried every rung, and the longest took more time than all the others together. It is cheaper to
# start in the middle, and to move only in the direction where the error falls:
#
# 1. Try the starting rung, and the one below it.
# 2. While the lowest rung that you have tried is the best so far, try the next one down.
# 3. Then, while the highest rung that you have tried is the best so far, try the next one up.
#
# ### Exercise: walk_ladder
#
# Write this search, and stop at the ends of the ladder. `loss_at` remembers its results, so it
# costs nothing to ask for the same rung twice. But the checker records which rungs you asked for.
# No two losses are equal.


# %%
def walk_ladder(loss_at, count, start):
    """The rungs are 0 to count - 1, and start is at least 1. loss_at(rung) gives its loss.

    Return the best of the rungs that you tried.
    """
    # BEGIN ANSWER
    low = start - 1
    high = start

    def best():
        return min(range(low, high + 1), key=loss_at)

    while best() == low and low > 0:
        low -= 1
    while best() == high and high < count - 1:
        high += 1
    return best()
    # END ANSWER


check("walk_ladder", walk_ladder)

# %% [markdown]
# This search can fail. The interaction's curve is flat for the short runs, so a search that starts
# there may stop before it reaches the sudden fall. That is one reason why the library starts at a
# long run, of about 1,800 steps.
#
# ## A part that helps only some tables: ramps
#
# A small network learns smooth curves easily, and sharp bends slowly. We can help it by giving it
# more inputs for each number column. Choose some values of the number, called **knots**. A **ramp**
# is 0 up to one knot, rises in a straight line to 1 at the next knot, and then stays at 1. With the
# knots 0, 10 and 30, there are two ramps:
#
# | number | first ramp | second ramp |
# |---|---|---|
# | 5 | 0.5 | 0 |
# | 15 | 1 | 0.25 |
# | 99 | 1 | 1 |
#
# A weighted sum of the ramps is a line that can bend at every knot. Statisticians call this a
# **linear spline**. In machine learning the ramps are called a **piecewise linear encoding**.
#
# ### Exercise: number_ramps
#
# `np.diff` gives the distances between the knots, and `np.clip` keeps values between two limits.


# %%
def number_ramps(x, knots):
    """x: (n,). knots: (r + 1,), rising. Return the r ramps of each row, shape (n, r)."""
    # BEGIN ANSWER
    lines = (x[:, None] - knots[:-1]) / np.diff(knots)
    return np.clip(lines, 0, 1)
    # END ANSWER


check("number_ramps", number_ramps)

# %% [markdown]
# We give each number column eight ramps. We try them on the wide table, and on a new table of 500
# rows. The new table has one number column, whose effect goes up and down like a wave.
#
# **Predict.** Ramps are ordinary inputs, so the prior does not protect their weights. What will
# they do on each of the two tables?

# %%
rng = np.random.default_rng(0)
one_number = {"town": rng.integers(0, 10, 5000), "x": rng.uniform(-3, 3, 5000)}
wave = rng.normal(2 * np.sin(3 * one_number["x"]), 1)
tables["wave"] = datasets.split(one_number, wave, test_size=0.9)

by_ramps = {}
print(f"{'test MSE, 180 steps':<20}{'without ramps':>20}{'with ramps':>22}")
for table in ("wide", "wave"):
    by_ramps[table] = errors_of(table, recipe, 180), errors_of(table, (*recipe, "ramps"), 180)
    print(f"{table:<18}", *(f"{in_words(each):>21}" for each in by_ramps[table]))

# %% [markdown]
# **Answer.** They clearly help the wave, whose bends the network would otherwise have to learn by
# itself. They clearly harm the wide table, where they are 240 more inputs with which to overfit.

# %% [markdown]
# So ramps cannot be always on or always off. The default tries both, and lets the validation rows
# choose, as they chose the length. We leave the ramps off from here on.
#
# ## An ensemble
#
# Two seeds give two networks, which make different errors. If we average their predictions, part of
# the error cancels. Such a group of models is an **ensemble**, and the models are its **members**.
#
# How much do we gain? Take one row. Let the $M$ members predict $\hat y_1, \dots, \hat y_M$, and
# let $\hat y$ be their mean. You will prove in question 15.2 that
#
# $$(\hat y - y)^2 = \frac1M \sum_l (\hat y_l - y)^2 - \frac1M \sum_l (\hat y_l - \hat y)^2 .$$
#
# In words: the ensemble's error is the average error of its members, minus the variance of their
# predictions. We call that variance their **disagreement**. It is never negative, so an ensemble is
# never worse than its average member. And it does not contain $y$, so we can know the gain without
# any test targets.
#
# ### Exercise: ensemble_errors
#
# Compute each of the three terms directly, as a mean over the rows.


# %%
def ensemble_errors(members, y):
    """members: (M, n), their predictions. y: (n,). Return three numbers, in the formula's order:

    the ensemble's MSE, the average member's MSE, and the disagreement.
    """
    # BEGIN ANSWER
    mean = members.mean(axis=0)
    of_ensemble = np.mean((mean - y) ** 2)
    of_members = np.mean((members - y) ** 2)
    return of_ensemble, of_members, np.mean((members - mean) ** 2)
    # END ANSWER


check("ensemble_errors", ensemble_errors)

# %% [markdown]
# The default has three members, so we average our three seeds. That was the last part, and the
# picture shows all the steps together. The orange versions have no prior, and the pink ones have
# it. The grey bar is the library itself, trained for the same lengths.

# %%
warnings.filterwarnings("ignore", "column 'stays_in")  # a few stays are longer than any fitted
errors["+ ensemble"] = {}
errors["LEERegressor"] = {}
for table in THREE:
    X, X_new, y, y_new = tables[table]
    members = [predictions(table, recipe, steps_of[table], seed) for seed in range(3)]
    errors["+ ensemble"][table] = np.mean((np.mean(members, axis=0) - y_new) ** 2)
    labels = [name for name, column in X.items() if column.dtype.kind != "f"]
    epochs = round(steps_of[table] / np.ceil(len(y) / 256))
    options = {"epochs": epochs, "members": 3, "verbose": False, "random_state": 0}
    model = LEERegressor(categorical=labels, **options).fit(X, y)
    errors["LEERegressor"][table] = np.mean((model.predict(X_new) - y_new) ** 2)

# %%
fig, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True)
for ax, table in zip(axes, THREE, strict=True):
    means = [np.mean(version[table]) for version in errors.values()]
    bars = ax.barh(list(errors), means, color=["C1"] * 3 + ["C3"] * 4 + ["0.6"])
    ax.bar_label(bars, fmt="%.0f" if table == "hotel" else "%.2f", padding=3)
    ax.set(title=table, xlabel="test MSE", xlim=(0, 1.2 * max(means)))
axes[0].invert_yaxis()
# Picture: Each table's test error as the parts are added. The hotel's falls with the prior. The
# wide table's rises with the schedule and comes back with tuning. The interaction's rises with the
# prior and falls with the warm-up. The library's bar is about as long as our last one.
plt.show()

# %% [markdown]
# Each table needed a different part. The hotel needed the prior, and the interaction needed the
# warm-up. The wide table needed tuning, which only recovered what early stopping had given it in
# lesson 12.
#
# One part has not been shown to help: the larger size. When we added it, it made the hotel and the
# wide table worse. To learn whether it helps once the other parts are there, we would have to
# remove it from the last version. A complete ablation study does that for every part.
#
# The ensemble gains about 5% on the wide table, and less on the others. The formula tells us that
# this gain is not luck, but it is small. Networks with a prior disagree little.
#
# Our last version is close to the library, so we have left out nothing large. The library has a few
# more inputs, which matter on other kinds of table. [The manual's page on LEE](../docs/lee.md)
# describes them.
#
# ## The default
#
# Without `epochs`, the library does all of this by itself. It keeps some training rows for
# validation, chooses the length and the extra inputs on them, and then trains the ensemble on all
# the rows. It reports what it found in `held_out_`, and it warns you if the result is no better
# than a constant.
#
# **Predict.** We run the default on the interaction table. Will it choose a short run or a long
# one? How close will its test error come to the noise, 0.25?

# %%
X, X_new, y, y_new = tables["interaction"]
default = LEERegressor(categorical=["a", "b"], verbose=False, random_state=0).fit(X, y)
test_mse = np.mean((default.predict(X_new) - y_new) ** 2)
print(default.held_out_)
print(f"\nOn the test rows the MSE is {test_mse:.2f}.")

# %% [markdown]
# **Answer.** It chooses a run that is long enough to find the interaction, and its test error is
# close to the noise.

# %% [markdown]
# The same validation rows chose the length and gave the loss in this report, so that loss can be a
# little too low. For an honest figure, always keep test rows of your own.
#
# ## What to keep
#
# - The default is lesson 12's model with a larger size, a schedule, a prior with a warm-up, a tuned
#   length and three members.
# - The parts need each other. A long run needs the prior, and the prior needs a warm-up. A schedule
#   cannot stop early, so its length must be tuned.
# - A part that helps some tables and harms others must be chosen on validation rows.
# - To judge a part, change only that part. Use several tables and several seeds, a fair baseline,
#   and one rule for what counts as a change.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 15.1 (derive).** Here is a very simple model of the interaction. A prediction is the
# product of three numbers: one for each of two categories, and one weight. Suppose that all three
# are equal to $c$. There are $n$ rows with $y = 1$, so the loss with a penalty is
# $L = n (1 - c^3)^2 + 3 \lambda c^2$. Show that $c = 0$ is a local minimum for every $\lambda > 0$,
# and that it is not the lowest point if $\lambda < n / 3$. If $\lambda / n$ is small, about how
# large must $c$ be for gradient descent to move away from 0? What does a warm-up change?
#
# **Question 15.2 (prove).** Prove the formula for the ensemble's error. Then suppose that each
# member's error has mean 0 and variance $v$, and that the errors of any two members have the
# correlation $r$. Find the ensemble's MSE. Compare three members with infinitely many: what share
# of the largest possible gain do three get?
#
# **Question 15.3 (find the flaw).** "My rows are visits to a hospital, about ten for each patient,
# and I want to predict for new patients. I added a column with the mean outcome of each department.
# I fitted the default with 40 different choices of columns, and kept the one with the lowest
# `held_out_.loss`. I will report that loss." Give three reasons why this loss is too low, and a
# solution for each.

# %% [markdown]
# ## An open problem
#
# Even with a warm-up, the prior can win too early. In the notebook, make interaction tables with
# more and more categories and the same 2,000 rows. Find the point at which the default gives only a
# constant. Can `held_out_` distinguish that failure from a table of pure noise? Could a method that
# knows the form of the pattern still find it? Add a part of your own to `fit_and_predict` that lets
# it handle more categories, and measure what this part does on the other two tables.
#
# ## Read next
#
# - Bowman and others (2016), *Generating sentences from a continuous space*, CoNLL. A KL term that
#   wins too early, and the warm-up, in a model of language.
# - Gorishniy, Rubachev and Babenko (2022), *On embeddings for numerical features in tabular deep
#   learning*, NeurIPS. Ramps, under the name of piecewise linear encoding.
# - Krogh and Vedelsby (1995), *Neural network ensembles, cross validation, and active learning*,
#   NeurIPS. The ensemble's formula, in which the disagreement is called ambiguity.
#
# Next: [Lesson 16. What does a questionnaire measure?](16_questionnaires.ipynb)

# %%
summary(15)


# %% tags=["solution"]
def ratio(before, after):
    return np.mean(after) / np.mean(before)


def verdict(before, after):
    """By the lesson's rule."""
    if ratio(before, after) < 0.95 and after.max() < before.min():
        return "better"
    if ratio(before, after) > 1.05 and after.min() > before.max():
        return "worse"
    return "unclear"


def change(before, after, judge=verdict):
    return [judge(errors[before][table], errors[after][table]) for table in THREE]


assert [len(y) for _, _, y, _ in tables.values()] == [3080, 1500, 2000, 500]
assert abs(np.var(groups_differ) - 1.25) < 0.05
assert "worse" in change("lesson 12", "+ size") and "worse" in change("+ size", "+ schedule")
assert change("lesson 12", "+ schedule")[:2] == ["worse", "worse"]
assert np.allclose(change("lesson 12", "+ schedule", ratio)[:2], [1.11, 2], rtol=0.07)
on_hotel, on_wide, _ = change("+ schedule", "+ prior", ratio)
assert 0.71 < on_hotel < 0.8 and 0.91 < on_wide < 0.96
assert errors["+ prior"]["interaction"].min() > 1.2
fair = min(baselines.values(), key=np.mean)
assert verdict(fair, errors["+ prior"]["hotel"]) == "better"
assert 0.86 < ratio(fair, errors["+ prior"]["hotel"]) < 0.94
assert change("+ prior", "+ warm-up") == ["unclear", "unclear", "better"]
assert errors["+ warm-up"]["interaction"].max() < 0.3
assert steps_of == {"hotel": 1800, "wide": 180, "interaction": 1800}
assert curves["interaction"][:4].min() > 1.15 and np.all(np.diff(curves["hotel"]) < 0)
assert change("lesson 12", "+ tuning")[1] == "unclear"
assert rungs[walk_ladder(lambda rung: curves["wide"][rung], 5, 4)] == 180
assert verdict(*by_ramps["wave"]) == "better" and verdict(*by_ramps["wide"]) == "worse"
x = inputs(*tables["wave"][:2], ("ramps",))[0]
number = tables["wave"][0]["x"]
ramps = number_ramps(number, np.quantile(number, np.linspace(0, 1, 9)))
assert np.allclose(x.numbers[:, 1:] + 0.5, ramps, atol=1e-6)
on_hotel, on_wide, on_interaction = change("+ tuning", "+ ensemble", ratio)
assert 0.94 < on_wide < 0.96 and on_wide < min(on_hotel, on_interaction) and on_interaction < 1
disagreements = []
for parts in (("size", "schedule"), recipe):
    members = np.array([predictions("hotel", parts, 1800, seed) for seed in range(3)])
    of_ensemble, of_members, disagreement = ensemble_errors(members, tables["hotel"][3])
    assert np.isclose(of_ensemble, of_members - disagreement)
    disagreements.append(disagreement)
assert disagreements[1] < disagreements[0] / 3
assert np.allclose(change("+ ensemble", "LEERegressor", ratio), 1, atol=0.1)
assert default.held_out_.chosen > 1700 and test_mse < 0.3
