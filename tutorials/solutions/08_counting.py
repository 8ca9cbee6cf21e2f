# %% [markdown]
# # Lesson 8. Why 4,697 and 154,625?
#
# *Counting parameters: an embedding is a low-rank one-hot layer*
#
# The paper describes two networks for the same three variables. One uses a lookup, and has 4,697
# parameters. The other uses one-hot encoding, and has 154,625. In this lesson you will read their
# equations, (3) and (4), and derive both numbers. You will then turn the small network into a
# one-hot network that makes exactly the same predictions, and see what the small one cannot
# express.
#
# **In the square.** This lesson stays in the top right corner, with a hidden layer and no prior. It
# compares the paper's LEE with its closest relative, the same network on one-hot inputs.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | **the paper's LEE (this lesson)** |
# | a prior | the additive model | LEE with a prior |

# %%
import copy

import matplotlib.pyplot as plt
import numpy as np

from minilee import datasets, plots
from minilee.core import (
    SGD,
    Adam,
    Dense,
    Embedding,
    Network,
    OneHot,
    lee_network,
    one_hot_network,
    train,
)
from minilee.exercises import check, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Two equations
#
# There are $m$ variables, and variable $j$ has $k_j$ categories. Both networks have one hidden
# layer of $t$ units with the activation function $\phi$, and one output. The LEE network first
# looks up $p$ numbers for each variable. Write $\mathbf c_j^r$ for column $r$ of the table $C_j$.
# Then
#
# $$\hat{\mathbf y} = \beta_0 + \sum_{s=1}^t \beta_s\, \phi\Big( \sum_{j=1}^m \sum_{r=1}^p
# G_j \mathbf c_j^r\, w_{jrs} + w_{0s} \Big) . \tag{3}$$
#
# Read this from the inside to the outside.
#
# 1. $G_j \mathbf c_j^r$ is one quantified column, as in equation (1). There are $mp$ such columns.
# 2. Hidden unit $s$ multiplies each of them by a weight $w_{jrs}$, and adds the results and its
#    bias $w_{0s}$. Then it applies $\phi$.
# 3. The output is a linear regression on the $t$ hidden units, with the coefficients $\beta$.
#
# The **one-hot** network has no lookup. It gives the indicator columns directly to the hidden
# layer. Write $\mathbf g_{jr}$ for column $r$ of $G_j$. Then
#
# $$\hat{\mathbf y} = \beta_0 + \sum_{s=1}^t \beta_s\, \phi\Big( \sum_{j=1}^m \sum_{r=1}^{k_j}
# \mathbf g_{jr}\, w_{jrs} + w_{0s} \Big) . \tag{4}$$
#
# (If you read the paper: it prints the whole matrix $G_j$ in each term of (4), where one column is
# meant. It also writes 4,697 as 4.697, as is usual in Italian.)
#
# The next picture shows both networks at a size that you can count: $k_1 = 4$, $k_2 = 3$, $p = 2$
# and $t = 5$. Each line is a weight, and each unit that is marked + also has a bias.
#
# **Predict.** How many parameters does each network have? Which is smaller?


# %%
def column(ax, x, heights, colour, mark=""):
    ax.scatter([x] * len(heights), heights, s=190, fc="white", ec=colour, lw=2, zorder=3)
    for height in heights:
        ax.text(x, height, mark, ha="center", va="center_baseline", zorder=4)
    return [(x, height) for height in heights]


def connect(ax, sources, targets, colour, name, place):
    for source in sources:
        for target in targets:
            ax.plot(*zip(source, target, strict=True), color=colour, lw=0.9, alpha=0.7)
    ax.text(*place, name, ha="center", va="center", size=13)


fig, axes = plt.subplots(1, 2, figsize=(10.5, 4.2))
for ax, lee in zip(axes, (True, False), strict=True):
    hidden = column(ax, 2, np.linspace(1, 6, 5), "0.3", "+")
    connect(ax, hidden, column(ax, 3, [3.5], "0.3", "+"), "0.4", r"$\beta$", (2.55, 5.5))
    for j, heights, middle, y in ((1, [7, 6, 5, 4], [6, 5], 7.2), (2, [2, 1, 0], [1.5, 0.5], -0.3)):
        colour = plots.PALETTE[j - 1]
        inputs = column(ax, 0, heights, colour)
        ax.text(-0.2, np.mean(heights), f"$G_{j}$", ha="right", va="center", size=13)
        if lee:
            quantified = column(ax, 1, middle, colour)
            connect(ax, inputs, quantified, colour, f"$C_{j}$", (0.55, y))
            connect(ax, quantified, hidden, colour, f"$W_{j}$", (1.5, 0.85 * y + 0.5))
        else:
            connect(ax, inputs, hidden, colour, f"$B_{j}$", (1, y))
    ax.text(3.15, 3.5, r"$\hat y$", va="center", size=13)
    ax.set(title="Equation (3): LEE" if lee else "Equation (4): one-hot")
    ax.set(xlim=(-0.6, 3.4), ylim=(-0.9, 7.8))
    ax.axis("off")
# Picture: Two networks on variables of four and three categories. In LEE each variable's indicators
# pass through two units before the five hidden ones. In the one-hot network every indicator is
# joined to every hidden unit.
plt.show()

# %% [markdown]
# **Answer.** On the left, the two tables have $8 + 6$ entries. The hidden layer has 20 weights and
# 5 biases, and the output has 5 weights and 1 bias. That makes 45. On the right, the hidden layer
# has 35 weights and 5 biases, and the output is the same. That makes 46.

# %% [markdown]
# The picture collects the weights $w_{jrs}$ of each variable in one matrix, which we call that
# variable's **block**. The block is $W_j$ in equation (3), and $B_j$ in equation (4).
#
# ### Exercise: count_lee
#
# Count the parameters of the network on the left, for any sizes.


# %%
def count_lee(ks, p, t):
    """ks lists each variable's number of categories. Return the number of parameters in (3)."""
    # BEGIN ANSWER
    return sum(ks) * p + (len(ks) * p * t + t) + (t + 1)
    # END ANSWER


check("count_lee", count_lee)

# %% [markdown]
# ### Exercise: count_one_hot
#
# Now count the network on the right. It keeps an indicator for every category.


# %%
def count_one_hot(ks, t):
    """ks lists each variable's number of categories. Return the number of parameters in (4)."""
    # BEGIN ANSWER
    return (sum(ks) * t + t) + (t + 1)
    # END ANSWER


check("count_one_hot", count_one_hot)

# %% [markdown]
# At this size the lookup saves almost nothing. But the paper's example has three variables of 100
# categories, $p = 2$ and $t = 512$. When we print a network, it shows its count layer by layer.
# (`Concatenate` puts the lookups side by side. `Add` is the inner sum of equation (4).)

# %%
small = lee_network([100, 100, 100], p=2, hidden=(512,), seed=0)
large = one_hot_network([100, 100, 100], hidden=(512,), seed=0)
print(small, large, sep="\n\n")

# %% [markdown]
# Each category needs $t = 512$ weights in equation (4), and only $p = 2$ in equation (3). All of
# the saving comes from this.
#
# Why does the lookup have no bias? A bias would add the same numbers to every row of $C_j$, and the
# table can already learn that by itself. For a similar reason, equation (4) could drop one
# indicator of each variable and still express the same functions: the hidden biases would take the
# place of the dropped category. The paper says that all the indicators must be kept. That is
# convenient, but it is not necessary.
#
# ## One network inside the other
#
# What do we lose for such a large saving? To see this, we write both networks in the same form. In
# matrix notation, the hidden layer receives (before its bias)
#
# $$\text{in (3): } \sum_j (G_j C_j)\, W_j , \qquad
# \text{in (4): } \sum_j G_j B_j .$$
#
# As in lesson 7, we can move the brackets: $(G_j C_j) W_j = G_j (C_j W_j)$. So the two are equal if
#
# $$\underset{k_j \times t}{B_j} = \underset{k_j \times p}{C_j}\;
# \underset{p \times t}{W_j} .$$
#
# For every LEE network there is therefore a one-hot network that makes the same predictions. We
# call it the LEE network's **twin**. Which blocks $B_j$ can we get in this way? Try a small case by
# hand, with $p = 1$ and $t = 2$:
#
# $$\begin{pmatrix} 1 \\ 2 \\ -1 \end{pmatrix} \begin{pmatrix} 3 & 1 \end{pmatrix} =
# \begin{pmatrix} 3 & 1 \\ 6 & 2 \\ -3 & -1 \end{pmatrix} .$$
#
# Every row of this block is a multiple of $(3, 1)$. In general, every row of $B_j$ is a linear
# combination of the $p$ rows of $W_j$. The **rank** of a matrix is the smallest number of vectors
# from which all its rows can be combined. (This has no connection with the ranks of ordered levels
# in lesson 3.) **So LEE is the one-hot network in which each block has rank $p$ or less.** To write
# a matrix as such a product is called a **low-rank factorisation**.

# %%
rng = np.random.default_rng(1)
C, W = rng.normal(size=(20, 2)), rng.normal(size=(2, 30))
C = C[np.argsort(np.arctan2(*C.T))]  # similar categories next to each other

fig, ax = plt.subplots(figsize=(10, 3.7))
for matrix, left, name in ((C @ W, 0, "$B_j$"), (C, 36, "$C_j$"), (W, 43, "$W_j$")):
    (rows, width), limit = matrix.shape, np.abs(matrix).max() * 0.8
    top = (20 - rows) / 2
    frame = (left, left + width, top + rows, top)
    image = ax.imshow(matrix / limit, cmap="RdBu", vmin=-1, vmax=1, extent=frame)
    ax.add_patch(plt.Rectangle((left, top), width, rows, fill=False))
    title = f"{name}: {rows} × {width}\n{matrix.size} numbers"
    ax.text(left + width / 2, top - 0.7, title, ha="center", size=11)
for x, sign in ((33, "="), (40.5, "×")):
    ax.text(x, 10, sign, ha="center", va="center", size=20)
ax.text(15, 21.8, "t hidden units", ha="center")
ax.text(-1.5, 10, "k categories", rotation=90, ha="center", va="center")
ax.set(xlim=(-3, 74), ylim=(23, -5))
ax.axis("off")
fig.colorbar(image, shrink=0.6, ticks=[-1, 0, 1]).set_ticklabels(["negative", "0", "positive"])
# Picture: A 20 by 30 block B, of 600 numbers, drawn as the product of a tall table C of 40 numbers
# and a wide block W of 60.
plt.show()

# %% [markdown]
# ### Exercise: one_hot_twin
#
# The library keeps all the hidden layer's weights in one matrix `W`, with the blocks stacked. The
# first $p$ rows are $W_1$, the next $p$ rows are $W_2$, and so on. Return the blocks $B_j$ of the
# twin. (Its biases and its output layer are copies of the original's, so you do not need them.)


# %%
def one_hot_twin(tables, W):
    """tables holds m arrays, each (k_j, p), and W is (m * p, t). Return a list of m (k_j, t)."""
    # BEGIN ANSWER
    p = tables[0].shape[1]
    return [C @ W[j * p : (j + 1) * p] for j, C in enumerate(tables)]
    # END ANSWER


check("one_hot_twin", one_hot_twin)

# %% [markdown]
# ## Three networks from one start
#
# Two networks that make the same predictions now may not learn in the same way. To test this, we
# take one variable, and three networks that start with identical predictions:
#
# - **lookup**: equation (3), with the lookup of equation (5).
# - **indicators**: equation (3) as the paper first builds it. The matrix $G$ is really built, and a
#   dense layer of $p$ units with no bias takes the place of the table.
# - **twin**: equation (4), which starts at $B = CW$.
#
# **Predict.** We train all three by stochastic gradient descent, on the same batches. Which of them
# still agree afterwards?

# %%
codes = rng.integers(0, 20, 200)
y = rng.normal(size=200)
_, first, *rest = lee_network([20], p=2, hidden=(6,), seed=0).layers
table = Embedding(20, 2, seed=0)
lookup = Network([table, first, *rest])

indicators = Network([OneHot(20), Dense(20, 2, bias=False), *copy.deepcopy([first, *rest])])
indicators.layers[1].W.value = table.C.value.copy()
twin = Network([OneHot(20), Dense(20, 6), *copy.deepcopy(rest)])
twin.layers[1].W.value = table.C.value @ first.W.value


def compare(when):
    """Which networks agree with the lookup, and the ranks of the two blocks."""
    agree = [np.allclose(net.predict(codes), lookup.predict(codes)) for net in (indicators, twin)]
    blocks = [table.C.value @ first.W.value, twin.layers[1].W.value]
    ranks = [int(np.linalg.matrix_rank(block)) for block in blocks]
    print(f"{when} training: indicators agree: {agree[0]}; twin agrees: {agree[1]}")
    print(f"  rank of C W: {ranks[0]}; rank of the twin's B: {ranks[1]}")
    return agree, ranks


before = compare("before")
for net in (lookup, indicators, twin):
    train(net, codes, y, optimizer=SGD(0.05), epochs=20, batch_size=20, seed=0)
after = compare("after")

# %% [markdown]
# **Answer.** The first two agree. They are one model, computed in two ways, so they take the same
# steps. The twin becomes different. Each row of its block follows its own category's gradient, in
# any of $t$ directions, so the block soon has the highest possible rank. In LEE a category can move
# only along the $p$ rows of $W_j$, and those directions are learned from all the categories
# together.

# %% [markdown]
# ## From one-hot back to LEE
#
# Can we also turn a one-hot network into a LEE network? We can do it exactly only if its blocks
# have rank $p$ or less. Otherwise we can look for the closest block that has such a rank. The tool
# for this is the **singular value decomposition** (SVD). It writes any matrix as a sum of matrices
# of rank one:
#
# $$B = \psi_1 \mathbf u_1 \mathbf v_1^\top + \psi_2 \mathbf u_2 \mathbf v_2^\top +
# \dots, \qquad \psi_1 \ge \psi_2 \ge \dots \ge 0 .$$
#
# The vectors $\mathbf u$ have length 1 and are perpendicular to each other, and so are the vectors
# $\mathbf v$. Each **singular value** $\psi$ is the size of its term, so the most important terms
# come first. If we keep only the first $p$ terms, we get the matrix of rank $p$ with the smallest
# squared distance from $B$ (Eckart and Young, 1936).
#
# ### Exercise: factor_block
#
# Call `U, psi, Vt = np.linalg.svd(B, full_matrices=False)`. The vectors $\mathbf u$ are the columns
# of `U`, the singular values are in `psi`, and the vectors $\mathbf v$ are the rows of `Vt`. Return
# a `C` and a `W` whose product is the sum of the first $p$ terms. Lesson 7 showed that there are
# many correct answers, which differ by a change of basis. Any of them will pass.


# %%
def factor_block(B, p):
    """B is (k, t). Return C (k, p) and W (p, t), with C @ W as close to B as possible."""
    # BEGIN ANSWER
    U, psi, Vt = np.linalg.svd(B, full_matrices=False)
    return U[:, :p] * psi[:p], Vt[:p]
    # END ANSWER


check("factor_block", factor_block)

# %% [markdown]
# ## What does the low rank cost?
#
# The one-hot network can express everything that LEE can, and more. Does that help it to predict?
# We try the paper's simulation, with the paper's hidden layers of 8 and 3 units. Of the 20,000
# rows, 9,000 are training rows and 10,000 are test rows. The other 1,000 are **validation rows**.
# We measure their error after each epoch, and keep the network from the epoch where it was lowest.
# This is called **early stopping**.
#
# **Predict.** Which has the lower test error, LEE with $p = 2$ or the one-hot network? With
# $t = 8$, a table with $p = 8$ does not limit the rank at all. Will it behave like the one-hot
# network?

# %%
errors = {name: [] for name in ("p = 1", "p = 2", "p = 4", "p = 8", "one-hot")}
sizes = {}
for seed in range(5):
    X, target = datasets.simulation(seed=seed)
    x = X - 1  # the labels 1 to 200 become the codes 0 to 199
    spread = target[:9000].std()
    z = (target - target[:9000].mean()) / spread
    nets = [lee_network([200] * 3, p=p, hidden=(8, 3), seed=seed) for p in (1, 2, 4, 8)]
    nets.append(one_hot_network([200] * 3, hidden=(8, 3), seed=seed))
    options = {"epochs": 300, "batch_size": 256, "seed": seed, "engine": fused_engine}
    stopping = {"validation": (x[9000:10_000], z[9000:10_000]), "patience": 30}
    for name, net in zip(errors, nets, strict=True):
        train(net, x[:9000], z[:9000], optimizer=Adam(0.01), **options, **stopping)
        errors[name].append(np.mean((net.predict(x[10_000:]) - z[10_000:]) ** 2) * spread**2)
        sizes[name] = net.n_parameters

# %%
fig, ax = plt.subplots(figsize=(7.5, 3.8))
ax.plot(np.array(list(errors.values())), "o-", color="C0", alpha=0.45, lw=0.8)
medians = {name: np.median(each) for name, each in errors.items()}
ax.plot(list(medians.values()), "D", color="C1", ms=8, label="median of five simulations")
ax.axhline(1.5**2, color="black", linestyle=":", label="variance of the noise")
ax.set_xticks(range(5), [f"{name}\n{size:,}" for name, size in sizes.items()])
ax.set(xlabel="network, and its number of parameters", ylabel="test mean squared error")
ax.set_ylim(0, None)
ax.legend(loc="lower right")
# Picture: Test error of five networks on five simulations. LEE has a median between 4 and 4.5 for
# each p from 1 to 8, and the one-hot network about 5.4. All are well above the noise, 2.25.
plt.show()

# %% [markdown]
# **Answer.** LEE with $p = 2$ is better: its error is about 4, and that of the one-hot network is
# above 5. (Each thin line is one simulation. All five networks use the same learning rate, which we
# did not tune.) Their counts, 1,287 and 4,839, are those in the paper's table of results. The low
# rank costs nothing here, because the true rule needs only one number from each category: its place
# in the order.
#
# It is natural to think that LEE wins because it has fewer parameters, as the paper says. But look
# at $p = 8$. It has *more* parameters than the one-hot network, and it can express the same
# functions. Yet its test error is lower. So the number of parameters is not the whole explanation.
# The two networks start from different values, and take different steps. When training stops early,
# these decide which function is found.

# %% [markdown]
# ## What to keep
#
# - A variable needs $k t$ weights in equation (4), and $p(k + t)$ in equation (3).
# - $B_j = C_j W_j$. So an embedding is a one-hot block of rank $p$ or less.
# - The lookup is the same model as a dense layer on the indicators. The one-hot twin makes the same
#   predictions only until the next step of training.
# - The number of parameters tells us how much memory a model needs. Alone, it does not tell us the
#   test error.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 8.1 (derive).** How many categories must a variable have, so that it needs fewer
# weights in equation (3) than in equation (4)? Give the answer for any $p$ and $t$. Then give it
# for $p = 2$ with $t = 5$, and with $t = 512$. Use your result to explain the counts 45 and 46.
#
# **Question 8.2 (prove).** Let $D$ be the gradient of the loss with respect to the block $B = CW$.
# Show that one step of gradient descent on $C$ and $W$ changes $B$ by
# $-\eta \, (D W^\top W + C C^\top D)$, apart from a term in $\eta^2$. What is the twin's step? In
# the twin, a category that is not in the batch keeps its row of $B$. Is that also true in LEE?
#
# **Question 8.3 (find the flaw).** "With $t = 8$, LEE with $p = 2$ has a lower test error than the
# one-hot network. So it can express functions that the one-hot network cannot express. With
# $p = 16$ it will express even more functions than with $p = 8$." Correct both claims, and say what
# the test errors really show.

# %% [markdown]
# ## An open problem
#
# Why is $p = 8$ better than one-hot? Design an experiment that separates the effect of the starting
# values from the effect of the steps. For example, you can start a one-hot network as the twin of
# an untrained LEE network. Would a penalty on the size of the weights, or another learning rate,
# remove the difference? Choose such settings on the 1,000 validation rows, and never on the test
# rows.
#
# ## Read next
#
# - Eckart and Young (1936), *The approximation of one matrix by another of lower rank*,
#   Psychometrika 1. The theorem behind `factor_block`.
# - Arora, Cohen, Hu and Luo (2019), *Implicit regularization in deep matrix factorization*,
#   NeurIPS. Gradient descent on a product of matrices prefers a low rank. This is relevant to the
#   open problem.
# - Zhang, Bengio, Hardt, Recht and Vinyals (2017), *Understanding deep learning requires rethinking
#   generalization*, ICLR. More evidence that the number of parameters does not predict the test
#   error.
#
# Next: [Lesson 9. What does the hidden layer buy?](09_hidden_layer.ipynb)

# %%
summary(8)

# %% tags=["solution"]
assert count_lee([4, 3], 2, 5) == 45 == lee_network([4, 3], hidden=(5,)).n_parameters
assert count_one_hot([4, 3], 5) == 46 == one_hot_network([4, 3], hidden=(5,)).n_parameters
assert (small.n_parameters, large.n_parameters) == (4697, 154_625)
blocks = one_hot_twin([each.C.value for each in small.layers[0].columns], small.layers[1].W.value)
for each, block in zip(large.layers[0].columns, blocks, strict=True):
    each.C.value = block
large.layers[1:] = small.layers[2:]
rows = rng.integers(0, 100, (50, 3))
assert np.allclose(large.predict(rows), small.predict(rows))
assert before == ([True, True], [2, 2]) and after == ([True, False], [2, 6])
assert (sizes["p = 2"], sizes["one-hot"]) == (1287, 4839) and sizes["p = 8"] > 4839
assert 3.6 < medians["p = 2"] < 4.5 and medians["one-hot"] > 5
assert medians["p = 8"] < medians["one-hot"] - 0.4
