# %% [markdown]
# # Lesson 2. Why not the category mean?
#
# *Target encoding, leakage, shrinkage and cross-fitting*
#
# The obvious number for a postcode is the mean rent in that postcode. In this lesson you will show
# that this is the least-squares choice. You will then see it find a pattern in pure noise, explain
# why, and correct it. You will also learn why one popular correction makes things worse, and when
# the corrected encoder is the right tool.
#
# **In the square.** This lesson has only one label column, so we need neither a sum of columns nor
# a hidden layer. It is about the step from the top row to the bottom row. The plain mean is MORALS
# for one column. The shrunken mean is the additive model for one column: it uses a **prior**, the
# assumption that a category is probably similar to the others.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | the paper's LEE |
# | a prior | **the additive model (this lesson)** | LEE with a prior |

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from minilee import (
    CatBoostEncoder,
    HashingEncoder,
    LabelEncoder,
    LeaveOneOutEncoder,
    OneHotEncoder,
    TargetEncoder,
    datasets,
    plots,
)
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## The best number for each category
#
# Take the six invented apartments of lesson 1. The column that we want to predict, here the rent,
# is the **target** $\mathbf y$.
#
# | postcode | 20121 | 00185 | 80133 | 00185 | 40126 | 20121 |
# |---|---|---|---|---|---|---|
# | rent | 19 | 14 | 8 | 12 | 10 | 17 |
#
# We want the $\mathbf c$ whose predictions $G \mathbf c$ are closest to the rents. That is the
# $\mathbf c$ with the smallest sum of squared errors, $\lVert \mathbf y - G \mathbf c \rVert^2$.
# This is a linear regression on the columns of $G$, so its solution satisfies the **normal
# equations** $G^\top G \, \mathbf c = G^\top \mathbf y$.
#
# We know both sides from lesson 1. $G^\top G$ is diagonal, and holds the counts $n_h$.
# $G^\top \mathbf y$ holds each category's sum, which we call $S_h$. So there are $k$ separate
# equations $n_h c_h = S_h$, and
#
# $$c_h = \frac{S_h}{n_h} .$$
#
# To replace each label by its category's mean of the target is called **target encoding**. It is
# the second of the three families in lesson 1.
#
# ### Exercise: category_means
#
# Compute $\mathbf c$. You may build $G$, or use a loop, or use NumPy: `np.bincount(codes)` counts
# the rows of each category, and `np.bincount(codes, weights=y)` adds up `y` by category.


# %%
def category_means(codes, y, k):
    """codes, y: shape (n,). Each of the k categories occurs. Return c, shape (k,)."""
    # BEGIN ANSWER
    return np.bincount(codes, weights=y) / np.bincount(codes)
    # END ANSWER


check("category_means", category_means)

# %% [markdown]
# An **encoder** in the library learns $C$ with `fit`, and looks up new rows with `transform`.
# `fit_transform` learns $C$ and also encodes the training rows. A table is a dictionary of columns,
# and `categorical` names the columns that hold labels. The options `smoothing` and `cv` are
# switched off here. We explain both below.

# %%
apartments = {"x": ["20121", "00185", "80133", "00185", "40126", "20121"]}
rent = [19.0, 14.0, 8.0, 12.0, 10.0, 17.0]
plain = TargetEncoder(smoothing=0, cv=None, categorical=["x"])
plain.fit(apartments, rent).quantifications_["x"]

# %% [markdown]
# ## A pattern in pure noise
#
# A model is useful only if it predicts new rows. So we judge it on **test rows**, which had no part
# in the fit.
#
# **Predict.** We draw 2,000 training rows, with labels from 1,000 categories. The target is pure
# noise, and has no connection with the labels. We predict it by the category means. What is $R^2$
# on the training rows? What is it on test rows?


# %%
def r_squared(y, predicted):
    return 1 - np.mean((y - predicted) ** 2) / np.var(y)


noise_r2 = []
for seed in range(20):
    rng = np.random.default_rng(seed)
    train = {"x": rng.integers(0, 1000, 2000)}
    test = {"x": rng.integers(0, 1000, 2000)}
    y_train = rng.normal(size=2000)
    y_test = rng.normal(size=2000)
    x_train = plain.fit_transform(train, y_train)[:, 0]
    x_test = plain.transform(test)[:, 0]
    noise_r2.append([r_squared(y_train, x_train), r_squared(y_test, x_test)])
print("mean R² of 20 tables: training {:.2f}, test {:.2f}".format(*np.mean(noise_r2, axis=0)))

# %% [markdown]
# **Answer.** On the training rows, the column explains over 40% of a target that nothing can
# explain. On the test rows $R^2$ is negative, which means that it predicts worse than a constant.

# %% [markdown]
# Where does the 40% come from? Take row $i$, in category $h$, and split its encoded value into two
# parts:
#
# $$x_i = \frac{y_i}{n_h} + \frac{S_h - y_i}{n_h} .$$
#
# The first part comes from the row's own target. In a category with one row, such as 80133, $x_i$
# *is* $y_i$. A test row gets no such help. When a training row holds information about its target
# that a test row does not have, we speak of **target leakage**, or a **leak**.
#
# We can compute the size of this leak, so that we know when to worry about it. Let $y$ be noise
# with the variance $s^2$.
#
# 1. The mean of $n_h$ independent rows has the variance $s^2 / n_h$.
# 2. Its covariance with one of these rows is also $s^2 / n_h$, from the term $y_i / n_h$.
# 3. So the squared correlation of $x_i$ and $y_i$ is
#    $(s^2 / n_h)^2 / (s^2 \cdot s^2 / n_h) = 1 / n_h$.
# 4. Over the $n_h$ rows of a category, these shares add up to 1. Over all the $k$ categories they
#    add up to $k$, and so their mean over the $n$ rows is $R^2 \approx k / n$.
#
# About 865 of our 1,000 categories occur in the training rows, and $865 / 2000 \approx 0.43$.
#
# So the category mean has two faults, and each has its own correction. The mean of a few rows is
# *noisy*, and a training row's number *contains its own target*.

# %% [markdown]
# ## First correction: shrinkage
#
# We should trust a small category less than a large one. A simple way is to add $\lambda$ imaginary
# rows to every category. Their target is the overall mean $\bar y$:
#
# $$c_h = \frac{S_h + \lambda \bar y}{n_h + \lambda}
# = \frac{n_h}{n_h + \lambda} \cdot \frac{S_h}{n_h} + \frac{\lambda}{n_h + \lambda} \, \bar y .$$
#
# The second form shows a weighted mean of the category's own mean and the overall mean. This is
# called **shrinkage**, or **smoothing**. A large category keeps almost its own mean. A small
# category is pulled towards $\bar y$, and an unseen category gets exactly $\bar y$. With
# $\lambda = 2$ and $\bar y = 13.33$, the single apartment in 80133 gives $(8 + 26.67) / 3 = 11.56$
# instead of 8.
#
# How large should $\lambda$ be? That depends on two variances. Let the *true* means of the
# categories vary around $\bar y$ with the variance $\tau^2$. This assumption is the prior. Let the
# rows vary around their category's true mean with the variance $s^2$. This is the noise. If we give
# the weight $a$ to a category's own mean, our estimate has the expected squared error
#
# $$a^2 \, \frac{s^2}{n_h} + (1 - a)^2 \, \tau^2 .$$
#
# The first term is the noise that we keep: the variance of our estimate. The second is the signal
# that we lose: its squared bias. A larger $a$ raises one and lowers the other, which is called the
# **bias-variance trade-off**. The derivative is zero at $a = n_h / (n_h + s^2 / \tau^2)$ (question
# 2.1). Compare this with the weight $n_h / (n_h + \lambda)$ above. **The best $\lambda$ is
# $s^2 / \tau^2$.** We shrink more when the rows are noisy, and less when the categories really
# differ.
#
# The library's default, `smoothing="auto"`, estimates both variances from the training rows. To
# estimate a prior from the data is called **empirical Bayes**. The same $\lambda$ returns in
# lessons 3, 7, 10 and 14.
#
# ### Exercise: smoothed_means
#
# Compute the shrunken $\mathbf c$. This time a category may have no rows.


# %%
def smoothed_means(codes, y, k, weight):
    """codes, y: shape (n,). weight: lambda, above 0. Return c, shape (k,)."""
    # BEGIN ANSWER
    sums = np.bincount(codes, weights=y, minlength=k)
    counts = np.bincount(codes, minlength=k)
    return (sums + weight * y.mean()) / (counts + weight)
    # END ANSWER


check("smoothed_means", smoothed_means)

# %% [markdown]
# ## A correction that fails: leave one out
#
# After shrinkage, a row's own target has less weight in its number, but it is still there. A
# natural idea is to give each training row the mean of the *other* rows in its category. This is
# **leave-one-out** encoding:
#
# $$x_i = \frac{S_h - y_i}{n_h - 1} .$$
#
# We try it with a **decision tree**. This model splits the rows again and again, by questions such
# as "is $x$ below 0.51?". For a new row, it predicts from the training rows that gave the same
# answers.
#
# **Predict.** There are only five categories, with about 400 training rows each. The target is 0 or
# 1 at random, like the toss of a coin. What share of the training rows will the tree predict
# correctly?


# %%
def coin_flips(encoder, seed):
    """A tree's training and test accuracy, and the training rows that it saw."""
    rng = np.random.default_rng(seed)
    codes, new_codes = rng.integers(0, 5, (2, 2000))
    y, new_y = rng.integers(0, 2, (2, 2000))
    x = encoder.fit_transform({"x": codes}, y)
    new_x = encoder.transform({"x": new_codes})
    tree = DecisionTreeClassifier(random_state=0).fit(x, y)
    return (tree.score(x, y), tree.score(new_x, new_y)), (codes, x[:, 0], y)


leave_one_out = LeaveOneOutEncoder(categorical=["x"])
leaky = np.mean([coin_flips(leave_one_out, seed)[0] for seed in range(10)], axis=0)
print("mean accuracy on 10 tables: training {:.2f}, test {:.2f}".format(*leaky))

codes, x, y = coin_flips(leave_one_out, seed=0)[1]
fig, ax = plt.subplots(figsize=(8.5, 2.8))
for value, marker in [(0, "o"), (1, "x")]:
    ax.plot(x[y == value], codes[y == value], marker, label=f"all rows with y = {value}")
ax.set(xlabel="leave-one-out encoding", ylabel="category", yticks=range(5), ylim=(-0.5, 4.5))
ax.set_title("2,000 training rows fall on ten points, and each point reveals y")
fig.legend(loc="outside right center")
# Picture: The leave-one-out encoding of 2,000 rows in five categories. Each category has just two
# values, and its rows with y = 1 lie a little to the left of those with y = 0.
plt.show()

# %% [markdown]
# **Answer.** All of them. On test rows it is right only half of the time. **Leave-one-out encoding
# leaks.**
#
# Within one category, $S_h$ and $n_h$ are fixed, so $x_i$ depends only on $y_i$. All the rows with
# $y = 1$ get one value, and all the rows with $y = 0$ get a slightly higher value. The difference
# is only $1 / (n_h - 1)$, but a tree can split at any difference, however small. More rows make the
# difference smaller, and never remove it. A straight line cannot use such a fine pattern, so the
# fault is easy to miss if you test only with linear regression.

# %% [markdown]
# ## Second correction: cross-fitting
#
# The problem was that each row got a number of its own. So we leave out many rows together. Divide
# the training rows at random into a few groups, called **folds**. Encode the rows of each fold with
# shrunken means that are computed from the other folds only. Now all the rows with the same fold
# and the same category get the same number, whatever their own targets are. This is called
# **cross-fitting**, or **out-of-fold** encoding. Test rows are still encoded from all the training
# rows.
#
# ### Exercise: out_of_fold
#
# For each fold, compute the shrunken $\mathbf c$ from the rows outside the fold, and look up the
# rows inside it. *Everything* must come from outside the fold, including $\bar y$. You may call
# your `smoothed_means` once it passes. With `inside = folds == 0`, `y[inside]` selects the rows of
# fold 0, and `y[~inside]` selects all the others.


# %%
def out_of_fold(codes, y, k, folds, weight):
    """codes, y, folds: shape (n,); folds[i] is row i's fold: 0, 1, ... Return x, shape (n,)."""
    # BEGIN ANSWER
    x = np.empty(len(y))
    for fold in np.unique(folds):
        inside = folds == fold
        c = smoothed_means(codes[~inside], y[~inside], k, weight)
        x[inside] = c[codes[inside]]
    return x
    # END ANSWER


check("out_of_fold", out_of_fold)

# %% [markdown]
# `TargetEncoder` does this by default, with `cv=5` folds. So `fit_transform(X, y)` is *not* the
# same as `fit(X, y).transform(X)`. The second would give each row a number that contains its own
# target again. Here is the coin experiment with cross-fitting. The training accuracy is now close
# to the test accuracy, as it should be.

# %%
folded = TargetEncoder(smoothing=1, cv=5, categorical=["x"], random_state=0)
repaired = np.mean([coin_flips(folded, seed)[0] for seed in range(10)], axis=0)
print("mean accuracy on 10 tables: training {:.2f}, test {:.2f}".format(*repaired))

# %% [markdown]
# ## Every encoder, side by side
#
# Two more encoders complete the paper's three families.
#
# - The **hashing** encoder ignores the target, as the label encoder does. It assigns each label to
#   one of a few groups (eight here), in a way that looks random, and one-hot encodes the group. So
#   unrelated categories share their numbers.
# - The **CatBoost** encoder (Prokhorenkova and others, 2018) is another kind of target encoder. It
#   puts the rows in a random order, and gives each row the shrunken mean of the earlier rows in its
#   category.
#
# The next invented tables do have a pattern. There are 100 categories with $\tau^2 = 1$, and noise
# with $s^2 = 1$. We encode the column, fit a linear regression, and measure the mean squared error
# (**MSE**). A constant prediction has an MSE of about 2. No model can predict the noise of a test
# row, so the lowest test MSE that we can expect is 1.
#
# **Predict.** With one training row for each category, what are the training error and the test
# error of the plain mean? Which other encoders will give exactly the same errors?


# %%
def linear_errors(encoder, per_category, seed, k=100):
    """Training and test MSE of a linear regression on the encoded column."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=k)
    codes = rng.permutation(k * per_category) % k
    new_codes = rng.permutation(k * 10) % k
    y = rng.normal(truth[codes])
    new_y = rng.normal(truth[new_codes])
    x = encoder.fit_transform({"x": codes}, y)
    new_x = encoder.transform({"x": new_codes})
    A = np.column_stack([np.ones(len(x)), x])  # a column of ones, for the intercept
    new_A = np.column_stack([np.ones(len(new_x)), new_x])
    beta = np.linalg.lstsq(A, y, rcond=1e-10)[0]
    return np.mean((y - A @ beta) ** 2), np.mean((new_y - new_A @ beta) ** 2)


encoders = {
    "label": LabelEncoder(categorical=["x"]),
    "hashing": HashingEncoder(buckets=8, categorical=["x"]),
    "one-hot": OneHotEncoder(categorical=["x"]),
    "plain mean": plain,
    "shrunken mean": TargetEncoder(cv=None, smoothing=1, categorical=["x"]),
    "leave-one-out": leave_one_out,
    "shrunken, out of fold": folded,
    "CatBoost": CatBoostEncoder(categorical=["x"], random_state=0),
}
sizes = [1, 2, 4, 8, 16, 32]
curves = {}
for name, encoder in encoders.items():
    by_seed = [[linear_errors(encoder, size, seed) for size in sizes] for seed in range(10)]
    curves[name] = np.mean(by_seed, axis=0)

# %%
fig, axes = plt.subplots(2, 4, figsize=(10, 5.2), sharex=True, sharey=True)
for ax, (name, curve) in zip(axes.flat, curves.items(), strict=True):
    ax.plot(sizes, curve[:, 0], "o--", markerfacecolor="white", label="training")
    ax.plot(sizes, curve[:, 1], "s-", markersize=4, label="test")
    ax.axhline(1, color="0.4", linestyle=":", label="the noise")
    ax.set(title=name, xscale="log", ylim=(-0.1, 2.3))
    if curve[0, 1] > 2.3:
        ax.text(2.2, 2.1, f"↑ {curve[0, 1]:.0f} at one row", color=plots.PALETTE[1])
    ax.set_xticks(sizes, sizes)
    ax.minorticks_off()
axes[0, 0].legend(loc="lower right")
fig.supxlabel("training rows per category")
fig.supylabel("MSE, mean of 10 tables")
# Picture: Eight panels of training and test error against rows per category, from 1 to 32. Label
# and hashing stay near 2. For one-hot, plain mean and shrunken mean, the training error rises from
# 0 and the test error falls from 2, to meet at the noise, 1. For the other three both errors fall
# together, except that out-of-fold encoding has a very high test error at one row.
plt.show()

# %% [markdown]
# **Answer.** Its training error is 0. Its test error is about 2, which is no better than a
# constant. One-hot encoding and the shrunken mean give the same two curves.

# %% [markdown]
# Read the panels in turn.
#
# - **The label and hashing encoders** stay near 2. Their numbers are arbitrary, so a linear
#   regression cannot learn much from them.
# - **One-hot encoding and the plain mean** are the same model, as the normal equations showed.
#   Their training error is below the noise. That is a sure sign of overfitting.
# - **Shrinkage alone** changes nothing here, which may surprise you. All the categories have the
#   same size, so they all shrink by the same factor. The regression that follows sees the leak,
#   trusts the column too much, and multiplies it back to its old size. (If we used the shrunken
#   means directly as predictions, they would beat the plain means.)
# - **The last three** keep a row's target out of its own mean. With two or more rows for each
#   category, their training error is no longer too optimistic. Where rows are few, they have a
#   lower test error than the plain mean. Leave-one-out looks safe here only because the model is a
#   straight line.
# - **One point is above the top of its panel.** With one row for each category, the other folds
#   never hold the row's category. So the row gets the overall mean of the other folds, which is
#   slightly low when its own fold is high. The regression learns a large negative slope from this,
#   and applies it to the test rows. Folds make the leak small, but not zero. Never use target
#   encoding on a column of identifiers, in which every row has its own label.
# - With 32 rows for each category, all but the first two are close to the noise. So a large $k$
#   alone does not make a variable difficult. A small $n / k$ does.

# %% [markdown]
# ## Where a target encoder is the right choice
#
# A tree asks about one column at a time. If it gets indicators, each question can separate only one
# category from the rest. If it gets target means, one question separates all the cheap categories
# from all the expensive ones. So trees should gain much from target encoding.
#
# We test this on the hotel table, which has eight label columns. One tree predicts the price of a
# night. We repeat this for three random splits into training rows and test rows. We also run the
# label encoder and the target encoder a second time, after giving the arrival dates new, random
# names.

# %%
hotel, price = datasets.hotel_rates()
labels = [name for name, column in hotel.items() if column.dtype == object]
day = np.unique(hotel["arrival_date"], return_inverse=True)[1]
new_names = np.random.default_rng(0).permutation(day.max() + 1)
renamed = hotel | {"arrival_date": new_names[day]}
trials = {
    "one-hot": (OneHotEncoder(categorical=labels), hotel),
    "label": (LabelEncoder(categorical=labels), hotel),
    "label, dates renamed": (LabelEncoder(categorical=labels), renamed),
    "target": (TargetEncoder(categorical=labels, random_state=0), hotel),
    "target, dates renamed": (TargetEncoder(categorical=labels, random_state=0), renamed),
}
mse = {name: np.zeros(3) for name in trials}
for name, (encoder, table) in trials.items():
    for seed in range(3):
        train, test, y_train, y_test = datasets.split(table, price, seed=seed)
        x_train = encoder.fit_transform(train, y_train)
        tree = DecisionTreeRegressor(min_samples_leaf=10, random_state=0).fit(x_train, y_train)
        mse[name][seed] = np.mean((y_test - tree.predict(encoder.transform(test))) ** 2)
    print(f"{name:<22} {x_train.shape[1]:>3} columns   test MSE", mse[name].round().astype(int))
print(f"a constant has an MSE of about {price.var():.0f}")

# %% [markdown]
# The target encoder needs 13 columns (eight encoded, and five of numbers), where one-hot encoding
# needs about 820. With the target encoder, this tree has about a fifth of the error that it has
# with one-hot encoding. (The tree is not tuned. One-hot encoding works much better with a linear
# model, which is the method of lesson 3.)
#
# The label encoder is almost as good, but only by luck. Sorted dates are in calendar order, and the
# price follows the season. When we rename the dates at random, the label encoder fails. The target
# encoder does not depend on what the categories are called. So always rename the labels at random
# before you judge a label encoder.
#
# Choose a target encoder with shrinkage and cross-fitting when three things hold. The model is a
# tree or a collection of trees. There are many categories. And each category moves the target up or
# down *on its own*, whatever the other columns are. The encoder is fast, and has almost nothing to
# tune.
#
# ## What to keep
#
# - The category mean is the least-squares $\mathbf c$ for one variable.
# - On its own training rows, it explains about $k / n$ of the variance of pure noise.
# - Shrinkage corrects noisy means, and the best $\lambda$ is $s^2 / \tau^2$. Cross-fitting corrects
#   the leak. Use both.
# - Leave-one-out encoding still leaks, and a tree will find the leak.
# - An encoder that reads the target is a part of the model. Fit it on the training rows only.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 2.1 (derive).** A category's true mean varies around the known overall mean with the
# variance $\tau^2$. Each of its $n_h$ rows adds independent noise with the variance $s^2$. An
# estimate gives the weight $a$ to the category's own mean, and $1 - a$ to the overall mean. Derive
# its expected squared error. Show that the lowest value is $s^2 / (n_h + \lambda)$, and that this
# is below the errors at both $a = 0$ and $a = 1$.
#
# **Question 2.2 (prove).** Show that, within one category, the leave-one-out encoding has the
# correlation $-1$ with the target, and has the same mean as the target. Now take a column in which
# every row has the same label. What training $R^2$ does a straight line reach on its encoding? Why
# can a line not use the leak when there are many categories?
#
# **Question 2.3 (find the flaw).** "I encoded the arrival date out of fold, on the whole table, so
# no row saw its own target. Then I took the last month as test rows. So my test error is the error
# that a forecast will have." Assume that $s = \tau = 1$, that the days' true means are independent,
# and that each day has many rows. What error is reported? What error will the forecast have?

# %% [markdown]
# ## An open problem
#
# A target encoder looks at each column alone. Suppose that most apartments in the centre are small,
# and most apartments in the suburbs are large. The two districts may then have almost the same mean
# rent, although the same apartment would cost much more in the centre. What should the district's
# number be? How could you compute it, if the only tool that you have is the category mean?
#
# ## Read next
#
# - Micci-Barreca (2001), *A preprocessing scheme for high-cardinality categorical attributes in
#   classification and prediction problems*, SIGKDD Explorations 3. The source of target encoding
#   with shrinkage.
# - Efron and Morris (1977), *Stein's paradox in statistics*, Scientific American 236. Why it is
#   better to shrink many means together than to trust each one, explained with data from baseball.
# - Prokhorenkova and others (2018), *CatBoost: unbiased boosting with categorical features*,
#   NeurIPS. The leak in target means and in leave-one-out encoding, and a correction that orders
#   the rows.
#
# Next: [Lesson 3. Which numbers predict best?](03_morals.ipynb)

# %%
summary(2)

# %% tags=["solution"]
on_training, on_test = np.mean(noise_r2, axis=0)
assert 0.41 < on_training < 0.45 and on_test < 0 and round(1000 * (1 - 0.999**2000)) == 865
assert round(smoothed_means(np.array([1, 0, 3, 0, 2, 1]), np.array(rent), 4, 2)[3], 2) == 11.56
assert leaky[0] > 0.995 and abs(leaky[1] - 0.5) < 0.02 and len(np.unique(x)) == 10
assert repaired[0] < 0.56 and abs(repaired[1] - 0.5) < 0.02
assert all(curves[name][:, 1].min() > 1.8 for name in ["label", "hashing"])
assert all(np.allclose(curves[name], curves["plain mean"]) for name in ["one-hot", "shrunken mean"])
assert curves["plain mean"][0, 0] < 1e-12 and curves["plain mean"][0, 1] > 1.9
for name in ["leave-one-out", "shrunken, out of fold", "CatBoost"]:
    assert np.all(curves[name][1:, 0] > curves[name][1:, 1])
    assert np.all(curves[name][1:3, 1] < curves["plain mean"][1:3, 1])
assert curves["shrunken, out of fold"][0, 1] > 5
assert all(curve[-1, 1] < 1.1 for curve in list(curves.values())[2:])
assert len(labels) == 8 and x_train.shape[1] == 13
assert abs(OneHotEncoder(categorical=labels).fit_transform(train).shape[1] - 820) < 15
assert np.all(abs(mse["target"] / mse["one-hot"] - 0.2) < 0.04)
assert np.all(mse["label"] < 1.25 * mse["target"])
assert np.all(mse["label, dates renamed"] > 4 * mse["label"])
assert np.allclose(mse["target, dates renamed"], mse["target"], rtol=0.02)
