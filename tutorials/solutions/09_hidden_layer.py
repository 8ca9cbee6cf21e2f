# %% [markdown]
# # Lesson 9. What does the hidden layer buy?
#
# *Interactions, error floors and the paper's experiment*
#
# Lesson 7 showed that without a hidden layer, LEE is the same model as MORALS. This lesson measures
# what we gain from the hidden layer, on the simulation behind Table 1 of Di Ciaccio's paper. Before
# you fit anything, you will calculate which errors are possible. Then you will repeat the paper's
# experiment with several seeds, and investigate one result that we cannot reproduce.
#
# **In the square.** This lesson moves along the top row, from a sum to a hidden layer. Neither
# method has a prior. Every category here has about 50 training rows, so the hidden layer is the
# choice that matters most.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | **the paper's LEE (this lesson)** |
# | a prior | the additive model | LEE with a prior |

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeRegressor

from minilee import MORALS, OneHotEncoder, TargetEncoder, datasets, plots
from minilee.core import Adam, Mixed, lee_network, one_hot_network, train
from minilee.exercises import check, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A table that no sum can fit
#
# The simulation has three label columns. Each label is drawn independently from 1 to 200, and all
# labels are equally likely. The target is one of three means, plus normal noise:
#
# | mean of $y$ | $X_3 < 100$ | $X_3 \ge 100$ |
# |---|---|---|
# | $X_1 \le X_2$ | 10 | 1 |
# | $X_1 > X_2$ | 20 | 1 |
#
# From the first row to the second, the mean rises by 10 in the first column, and does not change in
# the second. This is an **interaction**: the effect of one variable depends on another variable. A
# sum, such as MORALS, predicts a constant, plus one number for the row, plus one number for the
# column. So in its predictions, the step from the first row to the second must be the same in both
# columns.
#
# How close can a sum come? If all the cells are equally likely, there is a formula. A row's **main
# effect** is that row's mean minus the overall mean. A column's main effect is defined in the same
# way. The best sum is
#
# $$\text{fit} = \text{overall mean} + \text{row effect} + \text{column effect}.$$
#
# MORALS finds this in a single sweep. Every row of the table has one cell in each column, and the
# column effects add up to zero. So they do not change the row means, and a second sweep has nothing
# to correct.
#
# **Predict.** The overall mean of the table above is 8. Calculate the four fitted cells by hand.
# How far is each from the true mean?
#
# ### Exercise: additive_table
#
# Apply the formula to a table of cell means of any size.


# %%
def additive_table(M):
    """M: (rows, columns), the mean of y in each cell. Return the additive fit, shaped like M."""
    # BEGIN ANSWER
    overall = M.mean()
    row_effects = M.mean(axis=1, keepdims=True) - overall
    column_effects = M.mean(axis=0, keepdims=True) - overall
    return overall + row_effects + column_effects
    # END ANSWER


check("additive_table", additive_table)

# %%
cells = {"row": ["a", "a", "b", "b"], "column": ["a", "b", "a", "b"]}
by_hand = MORALS(categorical=["row", "column"]).fit(cells, [10, 1, 20, 1]).predict(cells)
print(by_hand.reshape(2, 2).round(2))

# %% [markdown]
# **Answer.** Every cell is wrong by 2.5, and one prediction is even negative. More training rows
# would not help, because the fault is in the form of the model.

# %% [markdown]
# ## Three floors
#
# Is a test error of 10 good or bad? We cannot say until we know what is possible. A **floor** is
# the lowest mean squared error (MSE) that a kind of model can have on new rows, even with unlimited
# training data. Write $f$ for the true mean of $y$ in a cell. The noise is independent of $f$, so
#
# $$\text{MSE} = \text{variance of the noise} + \text{mean of } (f - \text{prediction})^2 .$$
#
# The first term is called the **irreducible error**, because no model can remove it. The second
# depends on the model. Here are the floors of three kinds of model.
#
# 1. **Any model.** At best it predicts $f$, and only the noise remains. The paper writes the noise
#    as $N(\cdot, 1.5)$. We take 1.5 as the standard deviation, as R and NumPy do. So this floor is
#    2.25.
# 2. **A constant.** The best constant is the overall mean, and its mean squared distance from $f$
#    is the variance of $f$. The four cells are almost equally likely, so
#    $\operatorname{Var} f \approx (2^2 + 12^2 + 7^2 + 7^2)/4 = 61.5$. With the noise, this floor is
#    between 63 and 64.
# 3. **A sum.** It has one main effect for each category of $X_1$, $X_2$ and $X_3$. This is the mean
#    of $f$ over both other variables, minus the overall mean. The variables are independent, so
#    each one lowers the constant's error by the variance of its own main effects.
#
# We now calculate these three variances. The main effect of $X_3$ is $+7$ or $-7$, so its variance
# is 49. For $X_1$, let $u = X_1/200$, which is approximately the probability that $X_1 > X_2$. In
# half of the rows $f$ is 1. In the other half its mean is $10 + 10u$. So the mean of $f$ is
# $\tfrac12 \cdot 1 + \tfrac12 (10 + 10u)$, which is a line in $u$ with the slope 5. A uniform $u$
# has the variance $1/12$, so this effect has the variance $5^2/12$. The same holds for $X_2$. The
# part of $f$ that no sum can explain is therefore about
#
# $$61.5 - 49 - \tfrac{25}{12} - \tfrac{25}{12} \approx 8.3 .$$
#
# With the noise, the floor for a sum is about 10.5. **The hidden layer can gain this 8.3, and no
# more.**
#
# ### Exercise: error_floors
#
# Do the same calculation exactly, for any three variables. Return the three floors, from the
# highest to the lowest. `a.mean(axis=(1, 2))` averages over two axes.


# %%
def error_floors(means, sd):
    """means: (k1, k2, k3), f in each equally likely cell. sd: the noise's standard deviation.

    Return three MSEs: of the best constant, of the best sum, and of the best model of all.
    """
    # BEGIN ANSWER
    constant = means.var() + sd**2
    explained = sum(means.mean(axis=others).var() for others in [(1, 2), (0, 2), (0, 1)])
    return constant, constant - explained, sd**2
    # END ANSWER


check("error_floors", error_floors)

# %% [markdown]
# It is good practice to check a derivation by another method. Here we measure the same floors on
# 500,000 simulated rows, which is almost the same as unlimited data.


# %%
def mse(predicted, y):
    return float(np.mean((predicted - y) ** 2))


COLUMNS = [0, 1, 2]
X, y = datasets.simulation(n=500_000, seed=99)
floors = {
    "a constant": y.var(),
    "a sum": mse(MORALS(categorical=COLUMNS).fit(X, y).predict(X), y),
    "any model": mse(datasets.simulation_mean(X), y),
}
for name, floor in floors.items():
    print(f"{name:<11}{floor:6.2f}")

# %% [markdown]
# ## Repeating the paper's Table 1
#
# The paper trains on 10,000 rows, and tests on 10,000 others. It compares three networks:
#
# - **one-hot** gives the indicators of lesson 1 directly to hidden layers of 8 and 3 units.
# - **LEE** looks up $p = 2$ numbers for each variable, and gives them to the same hidden layers.
#   This is the network of lesson 6.
# - **target** replaces each label by its plain category mean (lesson 2), and gives these three
#   numbers to two hidden layers of 32 units.
#
# We add MORALS as a fourth method. The paper does not say which optimiser it used, or when it
# stopped training, so we must choose. We train all three networks with Adam (lesson 6) and **early
# stopping**. A tenth of the training rows become **validation rows**, which we never use for a
# gradient. We measure their error after every epoch. At the end we return to the epoch where this
# error was lowest.
#
# ### Exercise: error_to_report
#
# Suppose that you also recorded the test error after every epoch. Which single number should you
# report, as the error that we can expect on new rows?


# %%
def error_to_report(validation, test):
    """validation, test: (epochs,), the MSE of each after every epoch. Return one number."""
    # BEGIN ANSWER
    return test[np.argmin(validation)]
    # END ANSWER


check("error_to_report", error_to_report)

# %% [markdown]
# Each method below takes a table and a seed, and returns a function that predicts. `Mixed` holds a
# network's two kinds of input: label codes, and numbers. The target encoder's network has only
# numbers.

# %%
FIT = slice(0, 9000)
VALIDATION = slice(9000, 10_000)
TEST = slice(10_000, None)


def trained(net, inputs, X, y, seed):
    """Fit `net` to the standardised target. `inputs` turns labels into what the network takes."""
    mean = y[FIT].mean()
    sd = y[FIT].std()
    x = inputs(X)
    z = (y - mean) / sd
    stopping = {"validation": (x[VALIDATION], z[VALIDATION]), "patience": 20, "epochs": 200}
    steps = {"optimizer": Adam(0.01), "batch_size": 256, "engine": fused_engine}
    train(net, x[FIT], z[FIT], seed=seed, **stopping, **steps)
    return lambda X: mean + sd * net.predict(inputs(X))


def codes_of(X):
    return X - 1  # the labels 1 to 200 become the codes 0 to 199


def one_hot(X, y, seed):
    return trained(one_hot_network([200] * 3, hidden=(8, 3), seed=seed), codes_of, X, y, seed)


def lee(X, y, seed):
    return trained(lee_network([200] * 3, hidden=(8, 3), seed=seed), codes_of, X, y, seed)


# %%
def category_means(X, y):
    """A function that replaces each label by its category's mean in the training rows."""
    return TargetEncoder(smoothing=0, cv=None, categorical=COLUMNS).fit(X[FIT], y[FIT]).transform


def target(X, y, seed):
    encode = category_means(X, y)
    centre = encode(X[FIT]).mean(axis=0)
    spread = encode(X[FIT]).std(axis=0)

    def numbers_of(X):
        no_codes = X[:, :0]
        return Mixed(no_codes, (encode(X) - centre) / spread)

    net = lee_network([], n_numbers=3, hidden=(32, 32), seed=seed)
    return trained(net, numbers_of, X, y, seed)


def morals(X, y, seed):
    return MORALS(categorical=COLUMNS).fit(X[:10_000], y[:10_000]).predict


# %% [markdown]
# **Predict.** The paper's test errors are 6.18 for one-hot, 4.82 for LEE, and 61.48 for the target
# encoder. Compare each with the three floors. Which of them is surprising?

# %%
PAPER = {"one-hot": 6.18, "LEE": 4.82, "target": 61.48}
METHODS = {"one-hot": one_hot, "LEE": lee, "target": target, "MORALS": morals}
tables = [datasets.simulation(seed=seed) for seed in range(5)]
models = {}
errors = {}
for name, method in METHODS.items():
    models[name] = [method(X, y, seed) for seed, (X, y) in enumerate(tables)]
    pairs = zip(models[name], tables, strict=True)
    errors[name] = np.array([mse(predict(X[TEST]), y[TEST]) for predict, (X, y) in pairs])
    print(f"{name:<8} median {np.median(errors[name]):5.2f}   by seed {errors[name].round(2)}")

# %%
fig, ax = plt.subplots(figsize=(7.5, 3))
for row, values in enumerate(errors.values()):
    ours = ax.scatter(values, row + np.linspace(-0.2, 0.2, 5), s=22, color=plots.PALETTE[0])
theirs = ax.scatter(PAPER.values(), range(3), s=90, marker="x", color=plots.PALETTE[1])
for name, floor in floors.items():
    ax.axvline(floor, color="0.5", linestyle=":")
    ax.text(floor, -0.65, f"floor: {name}", ha="center")
ax.set(xscale="log", xlim=(1.8, 85), ylim=(3.5, -0.5), xlabel="test MSE (log scale)")
ax.set_xticks([2, 5, 10, 20, 50], ["2", "5", "10", "20", "50"])
ax.set_yticks(range(4), list(errors))
ax.minorticks_off()
ax.legend([ours, theirs], ["our five seeds", "the paper"], loc=(0.6, 0.68))
# Picture: Test errors on a log scale, with the three floors. Our five seeds of LEE and of one-hot
# lie near the paper's crosses, between the noise and the floor for a sum. Our target encoder is
# just below that floor, while the paper's is at the constant's. MORALS is just above its floor.
plt.show()

# %% [markdown]
# **Answer.** The target encoder's, because it is almost the error of a constant. We return to it
# below. Our one-hot network and our LEE are near the paper's results, and far below the floor for a
# sum. So they have found most of the interaction. MORALS is a little above its floor, because it
# must estimate 600 effects from only 10,000 rows.

# %% [markdown]
# After its table, the paper has two figures that show one-hot and LEE on the test rows. Here are
# ours, for the first seed. Each point is one row: its prediction against its observed $y$.

# %%
first_X, first_y = (each[TEST] for each in tables[0])
truth = datasets.simulation_mean(first_X)
far_off = {}
fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.8), sharex=True, sharey=True)
for number, (ax, name) in enumerate(zip(axes, ["one-hot", "LEE"], strict=True), start=1):
    predicted = models[name][0](first_X)
    far_off[name] = np.abs(predicted - truth) > 3
    ax.plot(first_y, predicted, ".", markersize=2, alpha=0.3)
    ax.axline((0, 0), slope=1, color="0.5", linestyle=":")
    ax.set(title=f"Figure {number}: {name}", xlabel="observed y")
    print(f"{name:<8} is more than 3 from the true mean in {far_off[name].mean():.1%} of the rows")
axes[0].set_ylabel("predicted y")
# Picture: Predicted against observed y, for one-hot and for LEE. Each has three clouds, at heights
# 1, 10 and 20. LEE's are thin, with a few points between the upper two. One-hot's upper two are
# much taller.
plt.show()

# %% [markdown]
# A perfect model would *not* lie on the diagonal here, because it cannot predict the noise. It
# would give three horizontal lines, at 1, 10 and 20, and the noise would decide their length. Only
# the *vertical* spread is the model's fault. Most of that comes from a few rows that are placed
# between the levels 10 and 20, or on the wrong level. LEE has fewer of these rows.
#
# ### Exercise: paired_gap
#
# Is LEE really better than one-hot? Each error changes by about 1 from seed to seed, which is as
# large as the difference in the paper. So we need to know how precise our mean difference is.
#
# Both methods saw the same five tables, so the ten errors come in five pairs. Take the difference
# within each pair. The **standard error** says how much the mean of these differences would vary if
# we repeated the whole experiment. With $r$ seeds, it is the sample standard deviation of the
# differences (which divides by $r - 1$), divided by $\sqrt r$.


# %%
def paired_gap(a, b):
    """a, b: (seeds,), two methods' errors. Return the mean of a - b and its standard error."""
    # BEGIN ANSWER
    differences = a - b
    return differences.mean(), differences.std(ddof=1) / np.sqrt(len(differences))
    # END ANSWER


check("paired_gap", paired_gap)

# %% [markdown]
# For our five seeds, the error of LEE is lower by about 1.3, with a standard error of about 0.4.
# (In the notebook, you can check this by calling your function on `errors["one-hot"]` and
# `errors["LEE"]`.)
#
# Could that be chance? If two methods were equally good, the mean of five differences would be more
# than 2.78 standard errors from 0 in only 5% of experiments. The **paired $t$ test** at the 5%
# level accepts a difference only if it is beyond this limit. Our difference is more than 3 standard
# errors, so it passes the test, although not by much. The paper's claim looks right, but a single
# run could not have shown it.
#
# Pairing usually makes the standard error smaller, because a difficult table raises both errors,
# and this cancels in the difference. Here it does not. Most of the variation comes from each
# network's own random start, which the two do not share. On these five seeds, pairing even raises
# the standard error, from about 0.31 to 0.36. We still pair, because the design of the experiment
# decides the formula. We may not choose the smaller number afterwards.
#
# ## What the models learned
#
# To see a model's whole function, we fix $X_3 = 50$, and predict every pair of $X_1$ and $X_2$. No
# model was told that the labels have an order. Only the picture uses that order.
#
# **Predict.** The truth jumps from 10 to 20 at the diagonal. What will the picture of MORALS look
# like?

# %%
x1, x2 = np.meshgrid(np.arange(1, 201), np.arange(1, 201))
grid = np.column_stack([x1.ravel(), x2.ravel(), np.full(x1.size, 50)])
surfaces = {"the truth": datasets.simulation_mean(grid)}
surfaces |= {name: models[name][0](grid) for name in ("MORALS", "target", "LEE")}

fig, axes = plt.subplots(1, 4, figsize=(10, 2.8), sharey=True)
for ax, (name, surface) in zip(axes, surfaces.items(), strict=True):
    look = {"origin": "lower", "extent": (0.5, 200.5, 0.5, 200.5), "vmin": 8, "vmax": 22}
    image = ax.imshow(surface.reshape(200, 200), **look)
    ax.set(title=name, xlabel="$X_1$")
axes[0].set(ylabel="$X_2$")
fig.colorbar(image, ax=axes, label="predicted y", shrink=0.8, extend="both")
# Picture: Predictions over all pairs of the first two variables. The truth is two triangles with a
# sharp diagonal edge. MORALS gives a gentle slope with crossing stripes, the target encoder a
# steeper one, and LEE the two triangles with an uneven edge.
plt.show()

# %% [markdown]
# **Answer.** MORALS can only add horizontal stripes to vertical stripes, so it turns the jump into
# a gentle slope. LEE has found the jump. Its tables $C_1$ and $C_2$ put the categories in order,
# and the hidden layer compares the two positions.
#
# The edge is uneven, because each category has only about 22 training rows with $X_3 < 100$ from
# which to learn its position. That is why the error of LEE stays well above the noise. In the
# playground you can [watch the methods learn this table](playground.html#preset=paper).

# %% [markdown]
# ## The result that we cannot reproduce
#
# For the target encoder, the paper reports an error of 61.47 on the training rows and 61.48 on the
# test rows. It explains that the encoding "prevents interactions from being identified". We get
# about 9.5. Someone has done something differently, and the mistake may be ours. Here are four
# checks, with the easiest first.
#
# **1. Is it the same model?** The paper says that it has 1,217 parameters. Three inputs and two
# layers of 32 units give $(3 \cdot 32 + 32) + (32 \cdot 32 + 32) + 33 = 1217$. So the architecture
# is the same.
#
# **2. Is our result too good?** A low error can be the sign of a leak. But our category means come
# only from the `FIT` rows, so no test target can have reached the model.
#
# **3. Does the paper's explanation predict its number?** A model that misses every interaction
# should be near the floor for a sum, 10.5. An error of 61 means that it misses almost everything.
# It must even miss the effect of $X_3$, which the category means show clearly.
#
# **4. Does a simpler method agree with us?** A linear regression on the encoded columns has no
# learning rate, seed or stopping rule that we could get wrong. We can also damage its input on
# purpose, to see which kinds of mistake give an error of 61.


# %%
def regression_errors(numbers, y):
    """The training and the test MSE of linear regression."""
    A = np.column_stack([np.ones(len(y)), numbers])
    predicted = A @ np.linalg.lstsq(A[FIT], y[FIT], rcond=None)[0]
    return mse(predicted[FIT], y[FIT]), mse(predicted[TEST], y[TEST])


encoded = [(category_means(X, y)(X), y) for X, y in tables]
variants = {
    "all three encoded columns": lambda E: E,
    "the column of X3 lost": lambda E: E[:, :2],
    "only the column of X1 kept": lambda E: E[:, :1],
    "rows shifted against y": lambda E: np.roll(E, 1, axis=0),
}
probes = {}
print(f"{'mean of five seeds':<28} train   test")
for name, change in variants.items():
    probes[name] = np.mean([regression_errors(change(E), y) for E, y in encoded], axis=0)
    print(f"{name:<28}{probes[name][0]:6.1f} {probes[name][1]:6.1f}")

order_kept = np.corrcoef(encoded[0][0][:, 0], tables[0][0][:, 0])[0, 1]
print(f"\ncorrelation of X1 with its category mean: {order_kept:.2f}")

# %% [markdown]
# The linear regression has only four coefficients, and its test error is below 13. A network that
# works can always imitate a linear regression. Ours is even below the floor for a sum, so it has
# found a part of the interaction. The last line of the output explains how. The mean of $y$ rises
# with $X_1$, so the category means are a noisy copy of the hidden order. The third panel of the
# last picture shows the result.
#
# Each of the three deliberate mistakes gives a test error near the paper's 61.48. A network that
# failed to train would give that too. Without the paper's code, we cannot tell whether any of these
# happened. (The number is also close to $\operatorname{Var} f = 61.5$, but that explains nothing,
# because the error of a constant includes the noise too.) So our report should say only this: *from
# the paper's description we get about 9.5; its 61.48 is near the error of a constant; we do not
# know why.* We confirm the paper's ranking, with LEE first and the target encoder last. We do not
# confirm the size of the difference.
#
# The paper's explanation is right for other tables, because a target encoder reads each column
# alone. Suppose that the categories of two columns each belong to one of two hidden groups, and
# that $y$ is high only where the two groups are equal. Then every category has the same true mean,
# and its target mean holds only noise (question 9.1).
#
# ## And a tree?
#
# The paper also says that a **regression tree** cannot predict this table well. As in lesson 2, a
# tree splits the rows by a question such as "is this column below 100?", and then splits each part
# again. Each final part is called a leaf, and the tree predicts the mean of its rows. We use the
# validation rows to choose the smallest allowed size of a leaf.
#
# **Predict.** We give the tree three kinds of input: the integer labels as they are, the integer
# labels after we have renamed each column's categories at random, and the indicators. With which of
# them can it compete with LEE?


# %%
def tree_error(x, y):
    trees = [DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0) for leaf in (5, 20, 50)]
    trees = [tree.fit(x[FIT], y[FIT]) for tree in trees]
    best = min(trees, key=lambda tree: mse(tree.predict(x[VALIDATION]), y[VALIDATION]))
    return mse(best.predict(x[TEST]), y[TEST])


renamed = [datasets.simulation(seed=seed, shuffle_labels=True) for seed in range(3)]
indicators = OneHotEncoder(categorical=COLUMNS).fit(tables[0][0])
checks = {
    "tree, original integers": [tree_error(X, y) for X, y in tables[:3]],
    "tree, renamed integers": [tree_error(X, y) for X, y in renamed],
    "tree, indicators": [tree_error(csr_matrix(indicators.transform(X)), y) for X, y in tables[:3]],
    "LEE, renamed integers": [
        mse(lee(X, y, seed)(X[TEST]), y[TEST]) for seed, (X, y) in enumerate(renamed)
    ],
}
for name, values in checks.items():
    print(f"{name:<25} test MSE by seed {np.round(values, 1)}")

# %% [markdown]
# **Answer.** Only with the original integers, where it is better than every network. But in this
# simulation the labels *are* the hidden order. So the tree was given the order that the other
# methods had to learn. Real labels, such as postcodes, rarely have such a useful order.
#
# After we rename the categories, the tree is worse than MORALS. It is also worse with indicators.
# The error of LEE hardly changes. So on this point the paper is right. But if one of your own
# columns does have a meaningful order, use it. Here the order was worth more than any choice of
# network.

# %% [markdown]
# ## What to keep
#
# - A hidden layer can learn interactions, and a sum cannot. Here it lowers the floor from 10.5 to
#   2.25. If the truth is a sum, it gains nothing.
# - Calculate the floors first. They tell you what an error means, and which results to distrust.
# - Use validation rows to decide when to stop. Compare methods on the same tables, with several
#   seeds.
# - If you cannot reproduce a result, check your own work first. Try a method that is too simple to
#   go wrong. In your report, keep what you found apart from what you guess.
# - Rename the labels at random before you judge a tree or a label encoder.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 9.1 (derive).** A $2 \times 2$ table has four equally likely cells, with the means
# $f_{11}, f_{12}, f_{21}, f_{22}$. Show that the best sum is wrong by the same amount in every
# cell, apart from the sign, and find this amount. Give the three floors for the means 0, 2, 2, 0,
# with a noise of $s = 1$. What would target encoding give to the categories of that table?
#
# **Question 9.2 (interpret).** The errors of two methods each have the standard deviation 0.5 from
# seed to seed. Find the standard error of their mean difference over five seeds, if the correlation
# between their errors is 0.9, 0 or $-0.3$. What kind of experiment gives a correlation of 0.9, and
# what kind gives 0? May you compute both the paired and the unpaired standard error, and report the
# smaller?
#
# **Question 9.3 (find the flaw).** "I never used my test rows for a gradient. I measured their
# error after each of 200 epochs, and I report the lowest." Suppose that the true error is 4 at
# every epoch, and that each measurement adds independent normal noise with the standard deviation
# 0.1. Approximately what error is reported? Is it fair to compare this with another method's error
# after its last epoch?

# %% [markdown]
# ## An open problem
#
# The floor of 2.25 assumes unlimited data. With 10,000 rows, even a model that knew the rule would
# still have to learn the order of the categories. Build that model. Give each category of $X_1$ and
# $X_2$ a position, and predict from the probability that one position is above the other. How much
# of the distance between LEE and 2.25 can no method remove?
#
# ## Read next
#
# - Bouthillier and others (2021), *Accounting for variance in machine learning benchmarks*, MLSys.
#   How much of a difference between methods comes only from the split and the seed.
# - Pargent, Pfisterer, Thomas and Bischl (2022), *Regularized target encoding outperforms
#   traditional methods in supervised machine learning with high cardinality features*,
#   Computational Statistics 37. The target encoder on many real tables, to compare with the paper's
#   single simulation.
#
# Next: [Lesson 10. What should a rare category's row be?](10_prior.ipynb)

# %%
summary(9)

# %% tags=["solution"]
assert np.allclose(by_hand, [12.5, -1.5, 17.5, 3.5])
cube = datasets.simulation_mean(np.indices((200, 200, 200), np.int16).reshape(3, -1).T + 1)
exact = error_floors(cube.reshape(200, 200, 200), 1.5)
assert np.allclose(exact, [63.4, 10.5, 2.25], atol=0.05)
assert np.allclose(list(floors.values()), exact, rtol=0.01)
assert abs(exact[1] - exact[2] - 8.3) < 0.1
median = {name: np.median(values) for name, values in errors.items()}
assert 3.5 < median["LEE"] < median["one-hot"] < 7 < median["target"] < median["MORALS"] < 12
assert abs(median["target"] - 9.5) < 0.5 and errors["target"].max() < floors["a sum"]
assert errors["MORALS"].min() > floors["a sum"]
assert all(0.5 < np.ptp(errors[name]) < 2 for name in ("LEE", "one-hot"))
gap, standard_error = paired_gap(errors["one-hot"], errors["LEE"])
assert 1.1 < gap < 1.5 and 0.3 < standard_error < 0.5 and 3 < gap / standard_error < 5
assert lee_network([], n_numbers=3, hidden=(32, 32)).n_parameters == 1217
working, *broken = probes.values()
assert 12 < working[1] < 13 and np.allclose(np.array(broken)[:, 1], 61.5, atol=3)
assert order_kept > 0.7 and round(9000 / 200 * 0.495) == 22
assert np.median(checks["tree, original integers"]) < median["LEE"]
assert min(checks["tree, renamed integers"] + checks["tree, indicators"]) > errors["MORALS"].max()
assert abs(np.median(checks["LEE, renamed integers"]) - median["LEE"]) < 1
unpaired = np.sqrt((errors["one-hot"].var(ddof=1) + errors["LEE"].var(ddof=1)) / 5)
assert abs(unpaired - 0.31) < 0.03 and abs(standard_error - 0.36) < 0.03
assert -0.6 < np.corrcoef(errors["one-hot"], errors["LEE"])[0, 1] < 0 and standard_error > unpaired
assert far_off["LEE"].mean() < far_off["one-hot"].mean() < 0.12
for name, rows in far_off.items():
    squares = (models[name][0](first_X) - truth) ** 2
    assert squares[rows & (truth > 1)].sum() > 0.5 * squares.sum()
