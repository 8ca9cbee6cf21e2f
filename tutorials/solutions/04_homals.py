# %% [markdown]
# # Lesson 4. And with no target?
#
# *Homogeneity analysis (HOMALS), also known as multiple correspondence analysis*
#
# So far, a target has told us which numbers are good for a category. Many tables have no target.
# We can still use the other columns: categories that occur in the same rows should get similar
# numbers. In this lesson you will draw a map of a table of labels, by taking means in two
# directions. You will see why the map can collapse to one point and how to prevent that, and how to
# tell a real pattern from chance. You need lessons 1 to 3.
#
# **In the square.** This lesson is outside the square, whose four models all predict a target.
# HOMALS is the relative of MORALS that has none. It uses the same alternating least squares, with
# no prior and no hidden layer, and it is our first method that finds several numbers for a
# category.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | the additive model | LEE with a prior |

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import HOMALS, OneHotEncoder, datasets, plots
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Eight guests
#
# Here is an invented table of hotel guests, with $n = 8$ rows and $m = 3$ columns: how they booked,
# who they travel with, and which meals they take. ("Full board" means all three meals.) In optimal
# scaling, a row is called an **object**. As you read the table, try to put the guests in a line, so
# that similar guests are next to each other. Note who is at the two ends. Later you can compare
# your line with that of HOMALS.

# %%
rows = [
    ("direct", "solo", "no meals"),
    ("direct", "solo", "breakfast"),
    ("online", "solo", "no meals"),
    ("online", "couple", "breakfast"),
    ("online", "couple", "no meals"),
    ("agent", "couple", "full board"),
    ("agent", "family", "full board"),
    ("online", "family", "breakfast"),
]
names = "ABCDEFGH"
columns = ["booked", "party", "meals"]
guests = dict(zip(columns, np.array(rows).T, strict=True))
for name, row in zip(names, rows, strict=True):
    print(name, *(f"{label:<7}" for label in row), sep="   ")

# %% [markdown]
# ## Invent the target
#
# We want a map on which each guest is close to their own categories. So give every object a point
# in $p$ dimensions, its **object score**. These points are the rows of an $n \times p$ matrix $Z$.
# Give every category a point in the same space: for column $j$, these are the rows of $C_j$. Now
# draw a line from each object to each of its $m$ categories. A good map has short lines, so the
# loss is the mean of their squared lengths:
#
# $$L = \frac{1}{nm} \sum_{j=1}^m \lVert Z - G_j C_j \rVert^2 ,$$
#
# where $\lVert \cdot \rVert^2$ adds up the squares of all the entries of a matrix. Row $i$ of
# $G_j C_j$ is the point of the category that object $i$ has in column $j$. So $Z$ acts as a target
# that every column tries to predict, except that $Z$ is unknown too.
#
# Minimising $L$ is called **homogeneity analysis**, or **multiple correspondence analysis**. As in
# lesson 3, we cannot easily find all the unknowns at once, but each part is easy when the other is
# fixed. So we alternate between two steps. This algorithm is **HOMALS**, short for homogeneity
# analysis by alternating least squares (Gifi, 1990).
#
# ## Step 1: move each category to its objects
#
# Keep $Z$ fixed. Each $C_j$ occurs in only one term of the loss. That term is the least-squares
# problem of lesson 2, with $p$ targets at once, and its solution is the category means:
#
# $$C_j = (G_j^\top G_j)^{-1} G_j^\top Z .$$
#
# In words, each category goes to the **centroid** of its objects, the point whose coordinates are
# their means. If guests A, B and C stood at $-3$, $-2$ and $-1$ on a line, "solo" would go to $-2$.
#
# ### Exercise: category_centroids
#
# Do step 1 for one column. You do not need to invert a matrix: $G^\top G$ is diagonal, and holds
# the number of rows in each category.


# %%
def category_centroids(codes, Z, k):
    """codes: (n,), and each of the k categories occurs. Z: (n, p). Return C, shape (k, p)."""
    # BEGIN ANSWER
    return np.array([Z[codes == h].mean(axis=0) for h in range(k)])
    # END ANSWER


check("category_centroids", category_centroids)

# %% [markdown]
# ## Step 2: move each object to its categories
#
# Now keep all the $C_j$ fixed. Object $i$ is joined to $m$ points. The place with the smallest sum
# of squared distances to some points is their centroid, so
#
# $$Z = \frac1m \sum_{j=1}^m G_j C_j .$$
#
# The two steps together are called a **sweep**. To see where many sweeps lead, put the formula of
# step 1 into that of step 2. A sweep is then a multiplication by one $n \times n$ matrix:
#
# $$Z \leftarrow P Z, \qquad P = \frac1m \sum_{j=1}^m G_j (G_j^\top G_j)^{-1} G_j^\top .$$
#
# For real tables $P$ is far too large to build, but for eight guests we can use it.
#
# **Predict.** Start from random scores with $p = 1$, and repeat the two steps. Neither step can
# increase the loss. Where will the guests be in the end? Does it help if, after each sweep, we
# rescale the scores so that the mean of their squares is 1?

# %%
Gs = [OneHotEncoder(categorical=[c]).fit_transform({c: guests[c]}) for c in columns]
P = np.mean([G @ np.linalg.inv(G.T @ G) @ G.T for G in Gs], axis=0)


def rescaled(z):
    return z / np.sqrt(np.mean(z**2))


after_each_sweep = {
    "the two steps alone": lambda z: z,
    "rescaled": rescaled,
    "centred, then rescaled": lambda z: rescaled(z - z.mean()),
}
start = rescaled(np.random.default_rng(0).uniform(-1, 2, 8))
paths = {}
for title, normalise in after_each_sweep.items():
    paths[title] = [start]
    for _ in range(25):
        paths[title].append(normalise(P @ paths[title][-1]))
ends = {title: path[-1] for title, path in paths.items()}

# %%
fig, axes = plt.subplots(1, 3, figsize=(10, 3.8), sharey=True)
for ax, (title, path) in zip(axes, paths.items(), strict=True):
    ax.plot(path, color=plots.PALETTE[0], linewidth=1.2)
    ax.set(title=title, xlabel="sweep", xlim=(0, 29))
for place, i in enumerate(np.argsort(path[-1])):
    axes[2].text(25.5 + 1.5 * (place % 2), path[-1][i], names[i], va="center")
axes[0].set_ylabel("object score (one line for each guest)")
# Picture: Each guest's score over 25 sweeps, in three panels. Left alone or only rescaled, all
# eight lines meet at one value. Centred and rescaled, they settle apart, with guests A and B at one
# end and F and G at the other.
plt.show()

# %% [markdown]
# **Answer.** All the guests end at one point, and rescaling does not help.
#
# A mean always lies between the smallest and the largest of its numbers. So each sweep brings the
# guests closer together, until all have the same score. Every line then has length 0, and the loss
# is 0, but the map tells us nothing. This is called the **trivial solution**. Rescaling does not
# prevent it, because scores that are all 1 already have a mean square of 1.
#
# We must also **centre** the scores, which means subtracting their mean. Scores with mean 0 and
# variance 1 cannot all be equal. In the right panel an order appears. The guests who booked
# directly and travel alone are at one end. Those who used an agent and take full board are at the
# other.

# %% [markdown]
# ### Exercise: object_scores
#
# Do step 2, so that it cannot reach the **trivial solution**, in which all scores are equal. Move
# each object to the centroid of its categories, and then give each column of the result mean 0 and
# variance 1. The variance has divisor $n$, as is NumPy's default.


# %%
def object_scores(codes, tables):
    """codes: (n, m). tables: a list of the m matrices C_j, each (k_j, p). Return Z, (n, p)."""
    # BEGIN ANSWER
    Z = np.mean([C[codes[:, j]] for j, C in enumerate(tables)], axis=0)
    return (Z - Z.mean(axis=0)) / Z.std(axis=0)
    # END ANSWER


check("object_scores", object_scores)

# %% [markdown]
# ## What the sweeps converge to
#
# Does the result depend on the random start? To answer that, we need to know what repeated
# multiplication by $P$ does.
#
# An **eigenvector** of $P$ is a vector whose direction $P$ does not change:
# $P \mathbf z = \psi \mathbf z$. The factor $\psi$ is its **eigenvalue**. Because $P$ is symmetric,
# any starting scores can be written as a sum of eigenvectors that are orthogonal to each other.
# Each sweep multiplies each part of that sum by its own $\psi$. After 25 sweeps, a part with
# $\psi = 0.8$ has been multiplied by 0.004, and a part with $\psi = 0.5$ by 0.00000003. So in the
# end only the part with the largest $\psi$ matters, whatever the start was. This way of finding an
# eigenvector is called **power iteration**.
#
# The mean of a constant is that constant, so $P \mathbf 1 = \mathbf 1$. The trivial solution is
# therefore an eigenvector with $\psi = 1$, and taking means cannot give a larger factor than 1.
# Centring removes exactly that part. The sweeps then converge to the second eigenvector.

# %%
eigenvalues, eigenvectors = np.linalg.eigh(P)  # in rising order
print("largest eigenvalues of P:", eigenvalues[::-1][:4].round(3))
agreement = abs(np.corrcoef(ends["centred, then rescaled"], eigenvectors[:, -2])[0, 1])
print(f"correlation of our scores with the second eigenvector: {agreement:.4f}")

# %% [markdown]
# The eigenvalue also tells us how good the map is. To see this, take an eigenvector $\mathbf z$
# with mean 0 and variance 1, and follow it through one sweep.
#
# 1. Step 1 makes $G_j \mathbf c_j$ the least-squares prediction of $\mathbf z$ from column $j$.
#    Because $\mathbf z$ has variance 1, the variance of this prediction is its $R^2$, the share of
#    the variance that it explains. In HOMALS it is called the **discrimination measure** of column
#    $j$. The column's part of the loss is $1 - R^2$.
# 2. A least-squares prediction is orthogonal to its residual. So its variance equals its covariance
#    with $\mathbf z$, which gives $R^2 = \mathbf z^\top G_j \mathbf c_j / n$.
# 3. Take the mean over the columns. The mean of the $G_j \mathbf c_j$ is
#    $P \mathbf z = \psi \mathbf z$. So the mean of the $R^2$ is
#    $\psi \, \mathbf z^\top \mathbf z / n = \psi$, and the loss is $1 - \psi$.
#
# In words: HOMALS invents the target that the single columns predict best, on average.
#
# ## A second dimension
#
# With $p = 2$, both columns of $Z$ would converge to the same eigenvector, and all the points of
# the map would lie on one line. To get new information from the second dimension, we require that
# the columns of $Z$ are uncorrelated. Together with variance 1, that is
#
# $$Z^\top Z = n I .$$
#
# Such scores are called **orthonormal**. One way to obtain them is the **Gram-Schmidt process**.
# Take the columns one at a time. From each column, subtract its least-squares prediction from the
# earlier columns, and scale what remains to variance 1. Another way is `np.linalg.qr`. Its first
# result has orthogonal columns that span the same space as its input, but they have *length* 1, and
# not variance 1.
#
# ### Exercise: orthonormal_scores
#
# Use either way, or one of your own. Rotating a map or taking its mirror image changes no distance,
# so the checker accepts any rotation and any signs.


# %%
def orthonormal_scores(Z):
    """Z: (n, p), centred. Return (n, p) scores that span the same space, with Z.T @ Z = n I."""
    # BEGIN ANSWER
    return np.linalg.qr(Z)[0] * np.sqrt(len(Z))
    # END ANSWER


check("orthonormal_scores", orthonormal_scores)

# %% [markdown]
# You now have all of HOMALS. Compute the centroids of the categories, then the object scores, make
# those orthonormal, and repeat. Move the slider to go from the random start through the sweeps. The
# lines become shorter, until the points no longer move.


# %%
def nearest_orthonormal(Z):  # one more way, which does not rotate the picture
    U, _, Vt = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)
    return U @ Vt * np.sqrt(len(Z))


sweeps = [nearest_orthonormal(np.random.default_rng(3).normal(size=(8, 2)))]
for _ in range(40):
    sweeps.append(nearest_orthonormal(P @ sweeps[-1]))
fig, ax = plt.subplots(figsize=(6, 4.6))


def draw(sweep):
    ax.clear()
    Z = sweeps[sweep]
    loss = 0
    for G, column, colour in zip(Gs, columns, plots.PALETTE, strict=False):
        C = np.linalg.pinv(G) @ Z
        loss += np.sum((Z - G @ C) ** 2) / (8 * 3)
        ax.plot(*np.stack([Z, G @ C]).transpose(2, 0, 1), color=colour, linewidth=0.7)
        ax.plot(*C.T, "D", color=colour, label=column)
    ax.plot(*Z.T, "o", color="0.25", markersize=4)
    for name, z in zip(names, Z, strict=True):
        ax.annotate(name, z, (4, 4), textcoords="offset points")
    ax.set(title=f"loss {loss:.3f}", xlim=(-2.4, 3.4), ylim=(-2.1, 2.8), aspect="equal")
    ax.legend(loc="upper right")


# Picture: The eight guests, each joined by lines to its three categories. From a random start the
# lines shorten sweep by sweep, the loss falls, and similar guests gather.
plots.slider(fig, draw, [*range(9), 10, 15, 20, 40], label="sweep")

# %% [markdown]
# The library uses a faster algorithm, with the same result. It also rotates the map so that the
# dimension with the largest eigenvalue comes first. We draw its map three times, once for each
# column.

# %%
small = HOMALS(p=2, categorical=columns, random_state=0).fit(guests)
Z = small.object_scores_

fig, axes = plt.subplots(1, 3, figsize=(10.5, 3.7), sharex=True, sharey=True)
for ax, column in zip(axes, columns, strict=True):
    q = small.quantifications_[column]
    for label, colour in zip(q.labels, plots.PALETTE, strict=False):
        for z in Z[guests[column] == label]:
            ax.plot(*np.transpose([z, q[label]]), color=colour)
        ax.plot(*q[label], "D", color=colour, markersize=8)
        ax.annotate(label, q[label], (8, 1), textcoords="offset points", weight="bold")
    ax.plot(*Z.T, "o", color="0.25", markersize=4)
    for name, z in zip(names, Z, strict=True):
        ax.annotate(name, z, (5, -9) if name in "FH" else (-12, -3), textcoords="offset points")
    ax.set(title=column, xlabel="dimension 1", aspect="equal", xlim=(-1.7, 3.2), ylim=(-2, 2))
axes[0].set_ylabel("dimension 2")
fig.suptitle("Each category (diamond) lies at the centroid of its guests (dots)")
# Picture: The finished map of the guests, once for each column. Every category is the centre of a
# star of lines to its guests. Agent and full board lie on one spot, far to the right.
plt.show()
print("eigenvalues:", small.eigenvalues_.round(3))
for column in columns:
    print(f"discrimination of {column:<6}", small.discrimination_[column].round(2))

# %% [markdown]
# The guests are in the same places in all three panels. A column has a high discrimination measure
# in a dimension if, in that direction, its lines are short and its categories are far apart.
# "Agent" and "full board" lie at the same point, because they have exactly the same guests. The two
# eigenvalues are the second and the third of $P$, as we expected.
#
# ## A map of the hotel
#
# Now we use four columns of the real hotel table: the market segment (how the stay was sold), the
# type of customer, the meals, and the travel agent. We do not use the price.

# %%
hotel, price = datasets.hotel_rates()
four = {c: hotel[c] for c in ["market_segment", "customer_type", "meal", "agent"]}
model = HOMALS(p=2, categorical=list(four), random_state=0).fit(four)
agents = model.quantifications_["agent"]

fig, axes = plt.subplots(1, 2, figsize=(9.5, 5.2), sharex=True, sharey=True)
for ax, column in zip(axes, ["market_segment", "customer_type"], strict=True):
    ax.scatter(*agents.values.T, 3 * np.sqrt(agents.counts), color="0.8", linewidths=0)
    q = model.quantifications_[column]
    ax.plot(*q.values.T, "D", color=plots.PALETTE[1])
    for label in q.labels:
        offset = (6, -9) if label in ("transient", "online_travel_agent") else (6, 3)
        ax.annotate(label.replace("_", " "), q[label], offset, textcoords="offset points")
    ax.set(title=column.replace("_", " "), xlabel="dimension 1", aspect="equal", xlim=(-1.2, 4.8))
axes[0].set_ylabel("dimension 2")
fig.suptitle(f"The hotel's categories (diamonds) among its {len(agents)} agents (grey, by size)")
# Picture: The hotel's market segments and customer types among its agents. Most lie near the
# origin. Contract customers and offline travel agents lie far along dimension 1, and groups and
# transient parties along dimension 2.
plt.show()

# %% [markdown]
# The map has the shape of a triangle. Customers with a contract lie far along the first dimension,
# in the same direction as offline travel agents. The segment "groups" lies along the second
# dimension, and so do "transient parties", which are bookings that belong together with another
# booking. Individual guests, whom the hotel calls "transient", mostly book online or directly, and
# lie near the origin. A very large category must lie there: the mean of most of the rows cannot be
# far from the mean of all the rows, which is 0.
#
# Each agent now has two numbers that describe its kind of business. They form a table $C$, which
# any model can look up, as in equation (5). No target was used, so this table cannot leak the
# target.
#
# ## Is the pattern real?
#
# HOMALS always returns a map, even for random data. So we need to know which eigenvalue chance
# alone would give. To find out, shuffle each column separately. Every category keeps its number of
# rows, but any relation between the columns is destroyed. This is a **permutation test**, and for
# eigenvalues it is known as **parallel analysis**. We apply it to the hotel, and to the paper's
# simulation from lesson 3, whose three columns are drawn independently of each other.
#
# **Predict.** With $m = 3$ independent columns, will the first eigenvalue be near 0?


# %%
def first_eigenvalue(table):
    homals = HOMALS(p=1, tol=1e-3, categorical=list(table), random_state=0)
    with warnings.catch_warnings():  # shuffled, the best it finds may be a rare category or two
        warnings.filterwarnings("ignore", "dimension 1 only isolates")
        return homals.fit(table).eigenvalues_[0]


def shuffled(table, seed):
    rng = np.random.default_rng(seed)
    return {name: rng.permutation(column) for name, column in table.items()}


X, y = datasets.simulation(seed=0)
tables = {"hotel": four, "simulation": dict(zip(["x1", "x2", "x3"], X.T, strict=True))}
found = {}
chance = {}
for name, table in tables.items():
    found[name] = first_eigenvalue(table)
    chance[name] = np.array([first_eigenvalue(shuffled(table, seed)) for seed in range(5)])
    print(f"{name:<10}  as it is: {found[name]:.3f}   shuffled:", chance[name].round(3))

# %% [markdown]
# **Answer.** No. If the scores depend on one column only, that column predicts them perfectly, with
# $R^2 = 1$. The mean over the $m$ columns is then already at least $1/m$. Chance relations among
# the 600 categories add a little more. So the simulation's 0.43 looks good, but means nothing:
# shuffled tables get the same value. The hotel's 0.61 is more than twice what chance gives.

# %% [markdown]
# The categories of the simulation do have a structure: an order that decides $y$. But that
# structure is only in their effect on the target, so a method that ignores the target cannot find
# it.
#
# ## What to keep
#
# - HOMALS alternates two means: categories to the centroid of their objects, and objects to the
#   centroid of their categories.
# - Without centring it reaches the trivial solution. $Z^\top Z = nI$ keeps the dimensions apart.
# - The scores are eigenvectors, and an eigenvalue is the columns' mean $R^2$ for its dimension.
# - Compare an eigenvalue with that of shuffled columns, and not with 0.
# - HOMALS finds what the columns share, and that may not be what predicts a target.
#
# If your columns are the ordered answers of a survey, [lesson 16](16_questionnaires.ipynb)
# continues from here, and needs none of the lessons in between. [Lesson
# 17](17_language_models.ipynb) applies HOMALS to the words of a novel, and compares its map with a
# trained embedding.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 4.1 (prove).** Column $j$ has $k_j$ categories, and all of them occur. Show that every
# eigenvalue of $P$ lies between 0 and 1, and that, without the trivial one, they add up to
# $\frac1m \sum_j (k_j - 1)$. What share of that sum does the eight guests' map hold, with its
# eigenvalues of 0.804 and 0.482?
#
# **Question 4.2 (derive).** A table has two columns of two categories each. Coded as 0 and 1, they
# have the correlation $r$, with $0 < r < 1$. Find HOMALS' two eigenvalues, and the object scores
# of the first dimension. What becomes of the first eigenvalue as $r$ goes to 0?
#
# **Question 4.3 (find the flaw).** "I added the booking number, which differs in every row, to the
# hotel's four columns. The first eigenvalue rose from 0.61 to 0.69, and the new column's
# discrimination measure is 1. So it is the most informative column, and the map is better for it."
# Derive both numbers. What has happened to the map, and which check would have shown it?

# %% [markdown]
# ## An open problem
#
# MORALS uses the target, but it has only one useful number for each category, and it can only add
# effects. HOMALS has $p$ numbers for each category, but it ignores the target. We want both: $p$
# numbers that are chosen to predict, and a model that is flexible enough for interactions. For such
# a model, the best $C$ is no longer a mean of anything. Suppose that you could only ask, for each
# entry of $C$: "would the loss rise or fall if this entry were a little larger?" How could you get
# the answers for all the entries at once?

# %% [markdown]
# ## Read next
#
# - Michailidis and de Leeuw (1998), *The Gifi system of descriptive multivariate analysis*,
#   Statistical Science 13. All of Gifi's methods, starting from the loss of this lesson.
# - Gifi (1990), *Nonlinear Multivariate Analysis*, Wiley. The book that presents the method.
#
# Next: [Lesson 5. What is a lookup's gradient?](05_scatter.ipynb)

# %%
summary(4)

# %% tags=["solution"]
assert np.ptp(ends["the two steps alone"]) < 0.02 and np.allclose(ends["rescaled"], 1, atol=0.05)
line = "".join(names[i] for i in np.argsort(ends["centred, then rescaled"]))
assert {frozenset(line[:2]), frozenset(line[-2:])} == {frozenset("AB"), frozenset("FG")}
assert np.isclose(eigenvalues[-1], 1) and agreement > 0.999
assert np.allclose(small.eigenvalues_, eigenvalues[[-2, -3]])
assert np.allclose(small.eigenvalues_, [0.804, 0.482], atol=5e-4)
assert np.allclose(np.mean(list(small.discrimination_.values()), axis=0), small.eigenvalues_)
booked, meals = small.quantifications_["booked"], small.quantifications_["meals"]
assert np.allclose(booked["agent"], meals["full board"])
segment, customer = (model.quantifications_[c] for c in ["market_segment", "customer_type"])
assert customer["contract"][0] > 3 and segment["offline_travel_agent"][0] > 1.5
assert segment["groups"][1] > 2 and customer["transient_party"][1] > 1
assert all(np.linalg.norm(segment[label]) < 1 for label in ["direct", "online_travel_agent"])
sold = hotel["market_segment"][hotel["customer_type"] == "transient"]
assert np.isin(sold, ["direct", "online_travel_agent"]).mean() > 0.5
assert np.linalg.norm(customer["transient"]) < 0.5
assert abs(found["simulation"] - 0.43) < 0.005
assert np.allclose(chance["simulation"], found["simulation"], atol=0.01)
assert abs(found["hotel"] - 0.61) < 0.005 and np.all(found["hotel"] > 2 * chance["hotel"])

# The three answers, repeated, make the library's map.
codes = np.column_stack([np.unique(guests[c], return_inverse=True)[1] for c in columns])
own = np.random.default_rng(0).normal(size=(8, 2))
for _ in range(300):
    own = orthonormal_scores(object_scores(codes, [category_centroids(c, own, 3) for c in codes.T]))
assert np.allclose(own @ own.T, Z @ Z.T, atol=1e-4)
assert np.allclose(sweeps[-1] @ sweeps[-1].T, Z @ Z.T, atol=0.1)
