# %% [markdown]
# # Lesson 3. Which numbers predict best?
#
# *Optimal scaling by alternating least squares: MORALS*
#
# A category mean treats its column as if it were the only one. In this lesson you will choose the
# numbers of several columns together, using only repeated category means. You will then add
# shrinkage, make the numbers follow a known order, and choose numbers for the target too. The
# method is **MORALS**: multiple optimal regression by alternating least squares (Young, de Leeuw
# and Takane, 1976). It is the classical form of optimal scaling for prediction.
#
# **In the square.** This lesson builds the first corner. The looked-up numbers are added, and
# nothing protects a rare category from the noise in its few rows. One small change to the algorithm
# then gives the corner below it.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | the paper's LEE |
# | a prior | **the additive model (this lesson)** | LEE with a prior |

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from minilee import MORALS, AdditiveRegressor, TargetEncoder, datasets, order_indicators, plots
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Eight apartments
#
# These invented rents follow an exact rule. A small apartment in the suburb costs 6. In the centre
# it costs 4 more, and a large apartment costs 6 more. But most apartments in the centre are small.
#
# | | small | large |
# |---|---|---|
# | **centre** | 10, 10, 10 | 16 |
# | **suburb** | 6 | 12, 12, 12 |
#
# **Predict.** By how much do the mean rents of the two districts differ?

# %%
apartments = {
    "district": np.repeat(["centre", "suburb"], 4),
    "size": np.array(["small"] * 3 + ["large", "small"] + ["large"] * 3),
}
rent = np.array([10.0, 10, 10, 16, 6, 12, 12, 12])
for name in ["centre", "suburb"]:
    print(name, rent[apartments["district"] == name].mean())

# %% [markdown]
# **Answer.** By 1, although the rule says 4. The centre's mean is low because its apartments are
# small. The effect of the district is mixed with the effect of the size, which statisticians call
# **confounding**. To find what the district is worth, we must **allow for** the size, which means
# comparing apartments of the same size. (Books also say *adjust for* or *control for*.) But to find
# what the size is worth, we must allow for the district.

# %% [markdown]
# ## One column at a time
#
# Let there be $m$ label columns, with the indicator matrices $G_1, \dots, G_m$. From here on
# $\mathbf y$ is **centred**: we have subtracted its mean. Give column $j$ a vector $\mathbf c_j$,
# with one number for each category. This number is the category's **effect**. We predict by adding
# the effects of a row's categories, so such a model is called **additive**. Its **loss**, the
# number that we want to make small, is the sum of squared errors:
#
# $$L = \Big\lVert \mathbf y - \sum_{j=1}^m G_j \mathbf c_j \Big\rVert^2 .$$
#
# This is a linear regression on all the indicators. With thousands of categories, that regression
# is large and slow. But lesson 2 solved the problem for *one* column with a simple mean. So we
# improve one column at a time. Hold every column fixed except column $j$. What the other columns
# leave unexplained is the **partial residual**
#
# $$\mathbf r_j = \mathbf y - \sum_{l \ne j} G_l \mathbf c_l .$$
#
# Then $L = \lVert \mathbf r_j - G_j \mathbf c_j \rVert^2$. This is the problem of lesson 2, with
# $\mathbf r_j$ as the target. **So the best $\mathbf c_j$ holds the category means of the partial
# residual.**
#
# We update each column in turn, and always use the newest effects of the other columns. One pass
# over all the columns is a **sweep**. No update can raise $L$, because it chooses the best
# $\mathbf c_j$, and the old $\mathbf c_j$ was one of the candidates. When a sweep changes nothing,
# the errors add up to zero in every category. Those are the normal equations of the whole
# regression, so we have solved it. The algorithm is called **alternating least squares**, or
# **backfitting**.

# %% [markdown]
# Follow the first sweep by hand. All the effects start at 0. The mean rent is 11, so
# $\mathbf y = (-1, -1, -1, 5, -5, 1, 1, 1)$, with the four apartments of the centre first.
#
# 1. District. The partial residual is $\mathbf y$ itself. Its mean is $0.5$ in the centre, and
#    $-0.5$ in the suburb.
# 2. Size. Subtract the district's effects from $\mathbf y$. That leaves
#    $(-1.5, -1.5, -1.5, 4.5, -4.5, 1.5, 1.5, 1.5)$. Its mean is $-2.25$ for the small apartments,
#    and $2.25$ for the large ones.
#
# **Predict.** What effect does the centre get in the second sweep?
#
# ### Exercise: morals_sweep
#
# Write one sweep. Take the columns from the first to the last. $G_l \mathbf c_l$ is a lookup, as in
# lesson 1. The effects that you are given may be different from 0.


# %%
def morals_sweep(codes, y, effects):
    """codes: (n, m). y: (n,), centred. effects: a list of m arrays, the j-th of shape (k_j,).

    Every category occurs. Return the list of effects after one sweep.
    """
    # BEGIN ANSWER
    effects = list(effects)
    m = codes.shape[1]
    for j in range(m):
        partial = y - sum(effects[i][codes[:, i]] for i in range(m) if i != j)
        effects[j] = np.bincount(codes[:, j], partial) / np.bincount(codes[:, j])
    return effects
    # END ANSWER


check("morals_sweep", morals_sweep)

# %% [markdown]
# The library's `MORALS` reports each column's effects as a product,
# $\mathbf c_j = \operatorname{sd}(y) \, \beta_j \, \mathbf q_j$, where sd is the standard
# deviation. The quantification $\mathbf q_j$ has mean 0 and variance 1 over the rows. It says
# *where the categories lie*. The coefficient $\beta_j$ says *how much the column matters*, as in a
# regression on standardised variables.
#
# We stop `MORALS` after 1, 2, 3, ... sweeps, and watch the effects of one column. We do this for
# the eight apartments, and for four columns of the hotel table. For comparison, each line begins at
# the plain category mean. (The library starts a sweep with the column that has the fewest
# categories. In the hotel that is the meal, so the first sweep already differs from the plain
# mean.)


# %%
def effects_by_sweep(table, y, column, sweeps):
    """A column's labels, and its effects after each number of sweeps. 0 gives plain means."""
    labels, codes = np.unique(table[column], return_inverse=True)
    path = [np.bincount(codes, y - y.mean()) / np.bincount(codes)]
    for count in sweeps[1:]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it warns that it was stopped early
            model = MORALS(max_iter=count, categorical=list(table)).fit(table, y)
        beta = model.coef_[list(table).index(column)]
        path.append(y.std() * beta * model.quantifications_[column].values[:, 0])
    return list(labels), np.array(path)


hotel, price = datasets.hotel_rates()
four = {c: hotel[c] for c in ["market_segment", "arrival_date", "reserved_room_type", "meal"]}
sweeps = range(9)
paths = [
    effects_by_sweep(apartments, rent, "district", sweeps),
    effects_by_sweep(four, price, "market_segment", sweeps),
]

fig, axes = plt.subplots(1, 2, figsize=(10, 4), width_ratios=[2.4, 3])
for ax, (names, path) in zip(axes, paths, strict=True):
    for name, effect, marker in zip(names, path.T, "os^Dv", strict=False):
        ax.plot(sweeps, effect, marker=marker, label=name.replace("_", " "))
    ax.axhline(0, color="0.8", zorder=0)
    ax.set_xticks(sweeps, ["plain\nmean", *sweeps[1:]])
    ax.set(xlabel="sweep")
axes[0].set(title="Eight apartments: district", ylabel="effect on rent")
axes[1].set(title="Hotel: how the stay was sold", ylabel="effect on price (euros a night)")
axes[0].legend(loc="center right")
axes[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
# Picture: Effects over eight sweeps. On the left, centre and suburb start at plus and minus 0.5 and
# end at plus and minus 2. On the right, the hotel's five market segments stop changing after a few
# sweeps, and corporate moves furthest, from -50 to -10 euros.
plt.show()
print("the centre, sweep by sweep:", paths[0][1][1:6, 0].round(3))

# %% [markdown]
# **Answer.** It gets 1.625. The centre continues towards 2, and the suburb towards $-2$, so we
# recover the true difference of 4. Each sweep leaves a quarter of the remaining distance. The more
# strongly two columns are related, the more sweeps we need.

# %% [markdown]
# In the hotel, corporate (business) stays cost about 50 euros a night less than the average stay.
# After we allow for the date, the room and the meals, only about 10 of these euros remain. The
# category mean mostly told us when these guests come, and what they book.
#
# **Predict.** Now take a column with more categories, the hotel's 125 travel agents. We draw each
# agent's effect against its plain mean, so at first every point is on the diagonal. How will the
# points move during the sweeps?

# %%
by_agent = {c: hotel[c] for c in ["agent", "arrival_date", "reserved_room_type", "meal"]}
shown = [0, 1, 2, 3, 4, 6, 8, 12]
agent_path = dict(zip(shown, effects_by_sweep(by_agent, price, "agent", shown)[1], strict=True))
stays = np.unique(hotel["agent"], return_counts=True)[1]

fig, ax = plt.subplots(figsize=(6, 4.2))
dots = ax.scatter(agent_path[0], agent_path[0], 8 + 3 * np.sqrt(stays), alpha=0.6, linewidths=0)
ax.axline((0, 0), slope=1, color="0.5", linestyle=":")
ax.axhline(0, color="0.8", zorder=0)
ax.set(xlabel="the agent's mean price minus the overall mean", ylabel="its effect (euros a night)")
ax.set(title="Agents, larger if they have more stays", ylim=(-110, 150))


def draw(sweep):
    dots.set_offsets(np.column_stack([agent_path[0], agent_path[sweep]]))


# Picture: Each agent's effect against its mean price, sweep by sweep. The dots start on the
# diagonal, and move into a nearly horizontal band, most of it a little below 0.
plots.slider(fig, draw, shown, label="sweep")

# %% [markdown]
# **Answer.** They move towards the horizontal line at 0, mostly in the first two sweeps. An agent
# with expensive stays usually sells in summer, or sells the large rooms. The date and the room now
# explain that part of the price.

# %% [markdown]
# ## Sweeps with shrinkage: the additive model
#
# MORALS has the weakness of the plain mean. A category with one row gets whatever effect fits that
# row exactly, noise included. The correction of lesson 2 works here too. In each update, add
# $\lambda$ imaginary rows whose partial residual is 0. If $S_h$ is the sum of the partial residual
# in category $h$, the update changes
#
# $$\text{from} \quad c_h = \frac{S_h}{n_h} \qquad
# \text{to} \quad c_h = \frac{S_h}{n_h + \lambda} .$$
#
# Which loss do these sweeps minimise? An imaginary row has the target 0 and the prediction $c_h$,
# so its squared error is $c_h^2$. The loss therefore gains a **penalty** of $\lambda c_h^2$ for
# every category:
#
# $$L = \Big\lVert \mathbf y - \sum_{j=1}^m G_j \mathbf c_j \Big\rVert^2 +
# \lambda \sum_{j=1}^m \lVert \mathbf c_j \rVert^2 .$$
#
# This is **ridge regression** on the indicators. Any sum of effects is additive, but in this course
# the name **the additive model** means this version, with shrinkage. The library's
# `AdditiveRegressor` estimates a separate $\lambda$ for each column, and lesson 14 shows how. We
# compare it with MORALS at the end of this lesson.

# %% [markdown]
# ## Categories with an order
#
# So far the categories were **nominal**: they had no order, and any numbers were allowed. The
# categories of an **ordinal** variable have a known order, such as poor, fair, good, excellent. We
# call them its **levels**. We may require that the effects follow this order. The distances between
# them stay free.
#
# How can a regression keep an order? It is easier to keep numbers positive than to keep them
# sorted, so we rewrite the effects as steps. Look at one column alone, and let $c_h$ be the effect
# of level $h$, counted from 0. Start at $c_0$, and let $d_h$ be the step from level $h$ to level
# $h + 1$. The effects never decrease if, and only if, no step is negative. A level's effect is
# $c_0$ plus all the steps below it. With four levels,
#
# $$\begin{pmatrix} \text{poor} \\ \text{fair} \\ \text{good} \\ \text{excellent} \end{pmatrix} =
# c_0 + \begin{pmatrix} 0 & 0 & 0 \\ 1 & 0 & 0 \\ 1 & 1 & 0 \\ 1 & 1 & 1 \end{pmatrix}
# \begin{pmatrix} d_0 \\ d_1 \\ d_2 \end{pmatrix}, \qquad d_h \ge 0 .$$
#
# Give each row of the data the zeros and ones of its level. The result is the **order indicator
# matrix** (Gifi, *Nonlinear Multivariate Analysis*, 1990). To keep the order, we fit a regression
# on this matrix in which no coefficient may be negative.
#
# ### Exercise: order_indicator_matrix
#
# A row's **rank** is the position of its level in the order, counted from 0. Build the matrix whose
# column $h$ is 1 if the row's rank is above $h$, so that the row includes the step $d_h$.


# %%
def order_indicator_matrix(ranks, k):
    """ranks: shape (n,), each from 0 to k - 1. Return zeros and ones, shape (n, k - 1)."""
    # BEGIN ANSWER
    return (ranks[:, None] > np.arange(k - 1)).astype(float)
    # END ANSWER


check("order_indicator_matrix", order_indicator_matrix)

# %% [markdown]
# Here are eight more invented apartments, by their condition. The mean rents of the four levels are
# 2, 7, 4 and 9, so fair and good are in the wrong order. We fit a regression on the library's order
# indicators, and allow no step below 0.
#
# **Predict.** One apartment is fair, with a rent of 7. Two are good, with a mean rent of 4. What
# will the fit give to each level?

# %%
order = ["poor", "fair", "good", "excellent"]
means = np.array([2.0, 7, 4, 9])
counts = np.array([2, 1, 2, 3])
graded = {"condition": np.repeat(order, counts)}
graded_rent = np.array([1.0, 3, 7, 3, 5, 8, 9, 10])

indicators = order_indicators(graded["condition"], order)
steps = LinearRegression(positive=True).fit(indicators, graded_rent)
print("steps: ", steps.coef_.round(3))
print("levels:", steps.predict(order_indicators(order, order)).round(3))

# %% [markdown]
# **Answer.** The step from fair to good cannot be negative, so it is 0, and the two levels share
# one value. That value is 5, the mean of their three apartments. It is not 5.5, the midpoint of
# their two means.

# %% [markdown]
# Why do the counts matter? Let $r_i$ be the partial residual of row $i$, let $h(i)$ be its level,
# and let $\bar r_h$ be the mean of the partial residual at level $h$. The loss splits into two sums
# (question 3.2):
#
# $$\sum_i (r_i - c_{h(i)})^2 = \sum_i (r_i - \bar r_{h(i)})^2 + \sum_h n_h (\bar r_h - c_h)^2 .$$
#
# The first sum does not depend on the effects. The second asks each effect to be near its level's
# mean, *with the count $n_h$ as a weight*. To minimise it under an order is called **isotonic
# regression**, or monotone regression.
#
# There is a simple algorithm for it, called **pool adjacent violators**. A pool is a group of
# neighbouring levels that share one value. At the start, each level is a pool of its own. If a
# pool's value is above that of the next pool, the two violate the order, so merge them. The new
# pool has the rows of both, and its value is the mean of all these rows. Repeat this until the
# order holds. The result is the exact solution, in whatever sequence you merge.
#
# ### Exercise: pool_violators
#
# First try the means 4, 5, 1 with equal counts by hand. You will need two merges. In code, you can
# keep a list of pools, each with its value, its number of rows and its number of levels. At the
# end, `np.repeat` can copy each pool's value to its levels.


# %%
def pool_violators(means, counts):
    """means, counts: shape (k,), lowest level first. Return k values that never decrease."""
    # BEGIN ANSWER
    pools = []
    for value, rows in zip(means, counts, strict=True):
        levels = 1
        while pools and pools[-1][0] > value:
            earlier, more_rows, more_levels = pools.pop()
            value = (earlier * more_rows + value * rows) / (more_rows + rows)
            rows = rows + more_rows
            levels = levels + more_levels
        pools.append((value, rows, levels))
    return np.repeat([pool[0] for pool in pools], [pool[2] for pool in pools])
    # END ANSWER


check("pool_violators", pool_violators)

# %% [markdown]
# For an ordinal column, a sweep of MORALS takes the means of the partial residual, and then pools
# them. An effect may also *decrease* along the order, so the library tries both directions.

# %%
ordinal = MORALS(ordinal={"condition": order}, categorical=["condition"]).fit(graded, graded_rent)
pooled = ordinal.predict({"condition": order})

fig, ax = plt.subplots(figsize=(6, 3.4))
ax.plot(np.repeat(range(4), counts), graded_rent, ".", color="0.3", label="apartments")
ax.scatter(range(4), means, 130 * counts, alpha=0.3, label="means (area shows the count)")
ax.step(range(4), pooled, "s-", where="mid", color=plots.PALETTE[1], label="ordinal MORALS")
ax.set_xticks(range(4), order)
ax.set(xlabel="condition", ylabel="rent", ylim=(0, 12))
ax.legend(loc="upper left")
# Picture: Rent against condition. The means are 2, 7, 4 and 9. The ordinal fit rises in steps
# through 2, 5, 5 and 9, so it pools fair and good.
plt.show()

# %% [markdown]
# ## Several numbers for each category: copies
#
# Equation (2) of lesson 1 allowed $p$ numbers for each category. MORALS gets them by entering the
# same variable $p$ times. Each **copy** has its own quantification and its own coefficient. If the
# variable has an order, the first copy keeps it, and the other copies are nominal.
#
# **Predict.** Will a second copy raise $R^2$ for a nominal variable? Will it for an ordinal
# variable?

# %%
r2 = {}
for kind, orders in [("nominal", None), ("ordinal", {"condition": order})]:
    for copies in (1, 2):
        model = MORALS(ordinal=orders, copies=copies, categorical=["condition"])
        r2[kind, copies] = model.fit(graded, graded_rent).r2_
        print(f"{kind}, copies={copies}: R² = {r2[kind, copies]:.3f}")

# %% [markdown]
# **Answer.** Only for the ordinal variable. Together, two copies add $\beta_1 G \mathbf q_1 +
# \beta_2 G \mathbf q_2 = G (\beta_1 \mathbf q_1 + \beta_2 \mathbf q_2)$ to the prediction. The
# bracket is again just one number for each category. So a nominal variable gains nothing, and an
# ordinal variable only loses its order.
#
# For $p > 1$ to help, something must use the columns of $C$ in *different* ways. That can be
# several targets, or a model that is not linear, such as a neural network.

# %% [markdown]
# ## Numbers for the target too
#
# So far we used the rent as it was given. But a target may be a grade, from poor to excellent,
# which has no numbers of its own. Or its numbers may not suit a sum. If the centre *doubles* a
# rent, then it adds more euros to a large apartment than to a small one, and no sum of effects can
# say that.
#
# So we treat the target as one more ordinal variable, with an indicator matrix $G_0$ and a
# quantification $\mathbf q_0$. The target is also called the response, so this is **scaling the
# response**. It is the second half of MORALS:
#
# $$L = \Big\lVert G_0 \mathbf q_0 - \sum_{j=1}^m G_j \mathbf c_j \Big\rVert^2 .$$
#
# Each sweep gets one more step, in which the effects are fixed and $\mathbf q_0$ changes. Take the
# mean *prediction* at each level of the target. Pool the means that are in the wrong order. Then
# scale the result to mean 0 and variance 1 over the rows. Without this last step, the algorithm
# could reach a loss of 0 by making all the numbers 0.
#
# **Predict.** In 2,000 invented apartments, the district and the size each *multiply* the rent. We
# give MORALS only the order of the rents. Which function of the rent will it choose?

# %%
rng = np.random.default_rng(0)
district, size = rng.integers(0, 8, (2, 2000))
product = np.round(4 * 1.2**district * 1.2**size * rng.lognormal(0, 0.1, 2000))
both = {"district": district, "size": size}
rents = np.unique(product)
as_given = MORALS(categorical=list(both)).fit(both, product)
rescaled = MORALS(response_order=list(rents), categorical=list(both)).fit(both, product)
print(f"R² with the rent as given: {as_given.r2_:.2f}; with the rent scaled: {rescaled.r2_:.2f}")

q_0 = rescaled.response_quantifications_.values[:, 0]
logs = np.log(product)
fig, ax = plt.subplots(figsize=(6, 3.4))
ax.plot(rents, q_0, "o", markersize=4, label="chosen by MORALS")
ax.plot(rents, (np.log(rents) - logs.mean()) / logs.std(), label="the logarithm, standardised")
ax.set(xlabel="rent", ylabel="the rent's quantification")
ax.legend(loc="lower right")
# Picture: The number that MORALS gives each rent. The dots rise steeply and then ever more slowly,
# and follow the curve of the standardised logarithm.
plt.show()

# %% [markdown]
# **Answer.** Almost the logarithm, which turns a product into a sum. We did not tell MORALS about
# logarithms. $R^2$ rises from about 0.88 to 0.97.

# %% [markdown]
# These two values of $R^2$ belong to different targets, so they do not say which model predicts
# euros better. The second model's `predict` also answers on the new scale. The library scales the
# response only if you give it a `response_order`. **In the rest of this course, MORALS leaves the
# target unchanged.**
#
# ## Where MORALS is the right choice
#
# First we make tables that suit it. Each has 150 training rows, and three ordinal columns of ten
# levels that are correlated with each other. Their effects add up, and follow the order in unequal
# steps. The noise has the variance 1, so that is the lowest test MSE that we can expect. We compare
# MORALS with the target encoder of lesson 2, followed by a linear regression or by a tree.


# %%
def survey(rng, n):
    """Three correlated ranks from 0 to 9. Their effects are a curve, a jump and a falling line."""
    ranks = np.clip(rng.normal(4.5, 2, (n, 1)) + rng.normal(0, 2, (n, 3)), 0, 9).round()
    a, b, c = ranks.T
    return ranks.astype(int), rng.normal(0.05 * a**2 + 2 * (b > 3) - 0.5 * c)


def with_target_means(model, columns):
    return make_pipeline(TargetEncoder(categorical=columns, random_state=0), model)


def error_on_test(model, train, test, y_train, y_test):
    return np.mean((y_test - model.fit(train, y_train).predict(test)) ** 2)


three = [0, 1, 2]
tree = DecisionTreeRegressor(min_samples_leaf=10, random_state=0)
models = {
    "ordinal MORALS": MORALS(ordinal=dict.fromkeys(three, range(10)), categorical=three),
    "nominal MORALS": MORALS(categorical=three),
    "target means, linear": with_target_means(LinearRegression(), three),
    "target means, tree": with_target_means(tree, three),
}
tables = [survey(np.random.default_rng(seed), 1500) for seed in range(10)]
splits = [datasets.split(X, y, test_size=0.9, seed=0) for X, y in tables]
small = {}
for name, model in models.items():
    errors = np.array([error_on_test(model, *split) for split in splits])
    small[name] = errors
    print(f"{name:<21} test MSE {errors.mean():.2f}  ({errors.min():.2f} to {errors.max():.2f})")

# %% [markdown]
# It is better to fit the columns together than to encode them one by one. A true order helps again,
# because pooling stops a level with few rows from moving far from its neighbours.
#
# But we built those tables to suit MORALS. So here is the real hotel table, on the same three
# splits as in lesson 2, and now with the additive model too. The models treat number columns
# differently, so for a fair comparison we use only the eight label columns.

# %%
labels = [name for name, column in hotel.items() if column.dtype == object]
only_labels = {name: hotel[name] for name in labels}
models = {
    "the additive model": AdditiveRegressor(categorical=labels),
    "nominal MORALS": MORALS(categorical=labels),
    "target means, linear": with_target_means(LinearRegression(), labels),
    "target means, tree": with_target_means(tree, labels),
}
splits = [datasets.split(only_labels, price, seed=seed) for seed in range(3)]
real = {}
for name, model in models.items():
    real[name] = np.array([error_on_test(model, *split) for split in splits])
    print(f"{name:<21} test MSE", real[name].round().astype(int))

# %% [markdown]
# On each split, both sums are better than both uses of the target encoder. The additive model is
# only about 1% better than MORALS here. Shrinkage mainly changes the rare categories, and few of
# the hotel's stays are in them. Lesson 10 shows tables on which it matters much more.
#
# Choose a sum when the effects roughly add up, when the columns are related to each other, or when
# someone must read the model. It is one short table for each column, and it has no random start and
# nothing to tune. Choose MORALS when every category has many rows, or when you need an order or a
# scaled response. Choose the additive model when some categories are rare. In the playground you
# can [watch the two on a table with three rows for each category](playground.html#preset=rare).
#
# ## What to keep
#
# - MORALS is an additive regression on categories. A sweep sets each column's effects to the
#   category means of its partial residual.
# - A category mean also contains the effects of related columns. The sweeps remove them.
# - If each update divides by $n_h + \lambda$, the sweeps fit a ridge regression: the additive
#   model.
# - An order means that no step is negative. Pool adjacent violators finds the best such effects.
# - With one target, copies add nothing, except that they remove an order.
# - The target can be scaled like any ordinal column, if its variance is held at 1.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 3.1 (derive).** Two columns each have two equally common categories, which we code as
# $+1$ and $-1$. The correlation of these codes is $r$. Show that each sweep after the first
# multiplies the error of an effect (its distance from the final value) by $r^2$. Check this on the
# eight apartments. If the two codes are equal in 95% of the rows, how many sweeps reduce the error
# to 1% of its size?
#
# **Question 3.2 (prove).** Prove that the loss of an ordinal column splits into the two sums that
# this lesson gives. Then find the best effects that never decrease, for the means 4, 5 and 1 with
# the counts 1, 1 and 2. By how much does the order raise the loss?
#
# **Question 3.3 (find the flaw).** "Scaling the response raised my $R^2$, so my predicted rents are
# closer in euros. All my rents are different. So next I will let the response be nominal, which can
# only be better." There are two flaws. What $R^2$ will the second fit reach?

# %% [markdown]
# ## An open problem
#
# The paper tests its method on a simulation. It has three columns of 200 categories, named 1
# to 200. If $X_3 \ge 100$, the mean of $y$ is 1. Otherwise the mean is 20 if $X_1 > X_2$, and 10 if
# not. The noise has the variance 2.25. So the effect of $X_1$ depends on $X_2$ and $X_3$. This is
# called an **interaction**.

# %%
simulated = []
for seed in range(3):
    X, y = datasets.simulation(seed=seed)
    parts = datasets.split(X, y, test_size=0.5, seed=seed)
    simulated.append(error_on_test(MORALS(categorical=three), *parts))
print("MORALS, test MSE:", np.round(simulated, 1), f"  variance of y: {y.var():.0f}")

# %% [markdown]
# MORALS explains most of the variance, but its error is still about five times the noise. No choice
# of numbers can correct that, because in a sum the effect of one column cannot depend on another
# column. What is the smallest thing that you would have to add to the model? Lessons 5 to 9 build
# an answer.
#
# ## Read next
#
# - Young, de Leeuw and Takane (1976), *Regression with qualitative and quantitative variables: an
#   alternating least squares method with optimal scaling features*, Psychometrika 41. The paper
#   that introduced MORALS.
# - Breiman and Friedman (1985), *Estimating optimal transformations for multiple regression and
#   correlation*, Journal of the American Statistical Association 80. The ACE algorithm: the same
#   sweeps, with smooth curves instead of category means.
# - Buja, Hastie and Tibshirani (1989), *Linear smoothers and additive models*, Annals of
#   Statistics 17. Backfitting, and when it converges.
#
# Next: [Lesson 4. And with no target?](04_homals.ipynb) The core path continues with [Lesson 5.
# What is a lookup's gradient?](05_scatter.ipynb)

# %%
summary(3)

# %% tags=["solution"]
centre = paths[0][1][1:, 0]
assert np.allclose(centre[:2], [0.5, 1.625]) and np.allclose(2 - centre[1:], (2 - centre[:-1]) / 4)
first = morals_sweep(
    np.c_[[0] * 4 + [1] * 4, [0, 0, 0, 1, 0, 1, 1, 1]], rent - 11, [np.zeros(2)] * 2
)
assert np.allclose(first, [[0.5, -0.5], [-2.25, 2.25]])
corporate = paths[1][1][:, paths[1][0].index("corporate")]
assert abs(corporate[0] + 50) < 2 and abs(corporate[-1] + 10) < 1
slope = {sweep: np.polyfit(agent_path[0], agent_path[sweep], 1)[0] for sweep in shown}
assert len(stays) == 125 and slope[12] < 0.5 and 1 - slope[2] > 0.5 * (1 - slope[12])
assert np.allclose(np.bincount(np.repeat(range(4), counts), graded_rent) / counts, means)
assert np.allclose(steps.coef_, [3, 0, 4]) and np.allclose(pooled, [2, 5, 5, 9])
assert np.allclose([r2["nominal", 2], r2["ordinal", 2]], r2["nominal", 1])
assert r2["ordinal", 1] < r2["nominal", 1] - 0.01
best, second, *rivals = (errors.mean() for errors in small.values())
assert best < second < min(rivals)
assert all(np.all(real["nominal MORALS"] < real[name]) for name in list(real)[2:])
assert 0.98 < real["the additive model"].mean() / real["nominal MORALS"].mean() < 1
assert all(4.7 < error / 2.25 < 5.3 for error in simulated)
assert abs(as_given.r2_ - 0.88) < 0.01 and abs(rescaled.r2_ - 0.97) < 0.01
level = np.searchsorted(rents, product)
assert np.corrcoef(q_0[level], logs)[0, 1] > 0.995

# The two answers, with the step for the target, make the library's fit.
scaled, effects, rows = product - product.mean(), [np.zeros(8)] * 2, np.bincount(level)
for _ in range(100):
    effects = morals_sweep(np.c_[district, size], scaled, effects)
    predicted = effects[0][district] + effects[1][size]
    scaled = pool_violators(np.bincount(level, predicted) / rows, rows)[level]
    scaled = (scaled - scaled.mean()) / scaled.std()
assert np.allclose(scaled, q_0[level], atol=1e-6)
