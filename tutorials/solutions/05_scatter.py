# %% [markdown]
# # Lesson 5. What is a lookup's gradient?
#
# *Gradient descent, and the scatter-add that trains an embedding*
#
# So far each method has had its own formula for the best $C$. For a neural network there is no such
# formula. This lesson builds a method that does not need one: gradient descent. It needs only a
# measure of the error, and the slope of that measure.
#
# You will derive the gradient of the lookup `C[codes]`. You will meet a natural line of NumPy that
# gets it wrong with no error message. Then you will write a loop that gets it right, and compile
# it.
#
# **In the square.** This lesson prepares the move from the left column to the right one. Its model
# is still a sum with no prior, so that we know the right answer and can check the new method.
# Lesson 6 uses the same gradient under a hidden layer.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | the paper's LEE |
# | a prior | the additive model | LEE with a prior |

# %%
import inspect
import timeit

import matplotlib.pyplot as plt
import numba
import numpy as np

from minilee import datasets, plots
from minilee.core import SGD, Embedding, Network, Vocabulary, scatter_add, train
from minilee.exercises import check, results, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## The loss
#
# Here are five invented apartments, with their rents in hundreds of euros. The vocabulary has four
# towns: Bari, Como, Pisa and Rome. None of the five apartments is in Rome.
#
# | row $i$ | 0 | 1 | 2 | 3 | 4 |
# |---|---|---|---|---|---|
# | town | Como | Bari | Como | Pisa | Como |
# | code $v_i$ | 1 | 0 | 1 | 2 | 1 |
# | rent $y_i$ | 4 | 2 | 6 | 1 | 5 |
#
# Take the simplest model. Each town $h$ has one number $c_h$, and the prediction for a row is the
# number of its town: $\hat y_i = c_{v_i}$. You know from lesson 2 that the best $c_h$ is the town's
# mean rent. We will find it in another way, which still works when there is no formula.
#
# A **loss** is one number that says how badly a model fits. Ours is the sum of squared errors:
#
# $$L(\mathbf c) = \sum_{i} e_i^2, \qquad e_i = c_{v_i} - y_i .$$
#
# To make the loss smaller, we need to know in which direction to change each number. The simplest
# way to find out is to try: add a small amount to one number, and see how the loss changes.
#
# **Predict.** At $\mathbf c = 0$ the loss is $16 + 4 + 36 + 1 + 25 = 82$. You may raise one town's
# number a little. Which town lowers the loss fastest? What happens if you raise Rome's number?

# %%
towns = ["Bari", "Como", "Pisa", "Rome"]
codes = np.array([1, 0, 1, 2, 1])
y = np.array([4.0, 2.0, 6.0, 1.0, 5.0])


def loss(c):
    return np.sum((c[codes] - y) ** 2)


delta = 0.0001
slopes = []
for h, town in enumerate(towns):
    raised = np.zeros(4)
    raised[h] = delta
    slopes.append((loss(raised) - loss(np.zeros(4))) / delta)
    print(f"{town}: the loss changes by {slopes[h]:5.1f} times the amount that we added")

# %% [markdown]
# **Answer.** Como, because it has three apartments and their rents are all far above 0. Raising
# Rome's number changes nothing, because no row uses it.

# %% [markdown]
# ## The gradient
#
# Each of those four slopes is a **partial derivative**, written $\partial L / \partial c_h$. It is
# the rate at which $L$ changes when $c_h$ moves and all the other numbers stay fixed. The array of
# all the partial derivatives is the **gradient**. In code, we write `d_c` for the gradient of the
# loss with respect to `c`. It always has the same shape as `c`.
#
# Trying each number is slow, because it needs one pass over the data for every category. With a
# little algebra, one pass gives all the slopes together.
#
# Add a small amount $\delta$ to $c_h$. The rows of other towns do not change. For a row in town
# $h$, the error grows by $\delta$, so the squared error becomes
#
# $$(e_i + \delta)^2 = e_i^2 + 2 e_i \delta + \delta^2 .$$
#
# When $\delta$ is small, $\delta^2$ is much smaller, and we can ignore it. So this row's squared
# error changes by $2 e_i \delta$, and its slope is $2 e_i$. The loss is a sum over the rows, so we
# add the slopes of all the rows in town $h$:
#
# $$\frac{\partial L}{\partial c_h} = \sum_{i \,:\, v_i = h} 2 e_i .$$
#
# For Como this is $2(-4 - 6 - 5) = -30$, as we measured. For Rome the sum has no terms, so it is 0.
#
# ### Exercise: category_gradient
#
# Compute the whole gradient from this formula. You may use a loop over the rows.


# %%
def category_gradient(c, codes, y):
    """c is (k,); codes and y are (n,). Return d_c, of shape (k,)."""
    # BEGIN ANSWER
    errors = c[codes] - y
    return np.bincount(codes, weights=2 * errors, minlength=len(c))
    # END ANSWER


check("category_gradient", category_gradient)

# %% [markdown]
# ## Gradient descent
#
# Where a slope is positive, a smaller $c_h$ lowers the loss. Where it is negative, a larger $c_h$
# lowers the loss. So move every number in the direction opposite to its slope, and repeat:
#
# $$\mathbf c \leftarrow \mathbf c - \eta \, \frac{\partial L}{\partial \mathbf c} .$$
#
# The arrow means "is replaced by". This is **gradient descent**. The small positive number $\eta$
# (eta) is the **learning rate**, and it sets the size of the steps. With $\eta = 0.1$, the first
# step takes Como from 0 to $0.1 \times 30 = 3$, and Bari from 0 to 0.4.
#
# ### Exercise: descent_steps
#
# Write this loop. You are given the gradient as a function, so your answer will work for any loss.


# %%
def descent_steps(gradient, c, rate, steps):
    """gradient(c) returns d_c. Start at c, take `steps` steps, and return where you end."""
    # BEGIN ANSWER
    for _ in range(steps):
        c = c - rate * gradient(c)
    return c
    # END ANSWER


check("descent_steps", descent_steps)

# %% [markdown]
# ## How large may the learning rate be?
#
# A small rate needs many steps, and a large one can jump over the minimum. For this loss we can
# calculate exactly what happens, and the result will explain why rare categories are hard to learn.
#
# Let town $h$ have $n_h$ rows, with the mean rent $\bar y_h$. Its errors add up to
# $n_h (c_h - \bar y_h)$, so its slope is $2 n_h (c_h - \bar y_h)$. The slope is zero when $c_h$ is
# the mean, as it should be. Put this slope into the step, and subtract $\bar y_h$ from both sides:
#
# $$c_h - \bar y_h \;\leftarrow\; (1 - 2 \eta n_h)\,(c_h - \bar y_h) .$$
#
# Here $c_h - \bar y_h$ is the distance from the right answer. Each step multiplies that distance by
# the factor $1 - 2 \eta n_h$. So descent **converges**, which means that it comes closer and closer
# to the answer, only if this factor is between $-1$ and 1.
#
# **Predict.** Bari has one row and Como has three. Which comes close to its mean first, at
# $\eta = 0.05$? Above which rate does Como never reach its mean?

# %%
counts = np.array([1, 3])  # Bari, Como
means = np.array([2.0, 5.0])
bari, como = np.meshgrid(np.linspace(-0.5, 3.5, 60), np.linspace(-5, 15, 60))
surface = np.vectorize(lambda a, b: loss(np.array([a, b, 1, 0])))(bari, como)

fig, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True)
verdicts = {0.05: "slow", 0.28: "oscillates, but converges", 0.345: "diverges"}
for ax, (rate, verdict) in zip(axes, verdicts.items(), strict=True):
    path = means * (1 - (1 - 2 * rate * counts) ** np.arange(9)[:, None])
    rings = ax.contour(bari, como, surface, [3, 8, 25, 82, 200], colors="0.5", linewidths=0.8)
    ax.clabel(rings, fontsize=8)
    ax.plot(*path.T, "o-", markersize=4, label="eight steps from (0, 0)")
    ax.plot(*means, "*", markersize=13, label="the two means")
    ax.set(title=f"rate {rate}: {verdict}", xlabel="c for Bari")
axes[0].set_ylabel("c for Como")
axes[0].legend(loc="upper left", framealpha=1)
# Picture: Eight steps of descent across the contours of the loss, at three rates. At 0.05 the path
# moves slowly towards the two means. At 0.28 it jumps from side to side, and reaches them. At 0.345
# its jumps grow larger in Como's direction.
plt.show()

# %% [markdown]
# **Answer.** Como comes close first: its factor is 0.7, and Bari's is 0.9. But when $\eta$ is above
# $1/3$, Como's factor $1 - 6\eta$ is below $-1$. Each step then jumps over the mean and lands
# farther away than before. We say that descent **diverges**.

# %% [markdown]
# In the picture, each grey curve joins points with the same loss. (Pisa is held at its mean, and
# the two axes have different scales.) The loss is three times as curved in Como's direction,
# because Como has three times as many rows. In general, **the most common category limits the
# learning rate, and the rarest category then decides how many steps we need.**
#
# ## The gradient of any lookup
#
# In a network, each category has $p$ numbers, and the lookup is followed by other calculations,
# called **layers**. We want a rule for the gradient of $C$ that does not depend on what those
# layers are.
#
# So let $X = GC$ be the looked-up numbers, and let any model turn $X$ into a loss. Suppose that we
# already know `d_X`, the gradient with respect to $X$, which has the shape $n \times p$. (Lesson 6
# shows how to compute it. In the example above, it was the column of the $2 e_i$.) What is `d_C`?
#
# The argument is the same as before. Add $\delta$ to the entry $C_{hr}$. Then $X_{ir}$ rises by
# $\delta$ in every row $i$ of category $h$, and nothing else in $X$ changes. Each of those rows
# changes the loss by $\delta \, \partial L / \partial X_{ir}$, and we add these changes. The
# indicator $G_{ih}$ is 1 for exactly those rows and 0 for the others, so
#
# $$\frac{\partial L}{\partial C_{hr}} = \sum_i G_{ih} \frac{\partial L}{\partial X_{ir}},
# \qquad\text{that is,}\qquad
# \frac{\partial L}{\partial C} = G^\top \frac{\partial L}{\partial X} .$$
#
# The lookup copies rows out of $C$. Its gradient sends rows back along the same paths, and adds
# those that arrive at the same category. This operation is called a **scatter-add**, or a
# **scatter** for short.
#
# **Predict.** For the five apartments, which row of `d_C` will be zero? Which will be the sum of
# three rows of `d_X`?

# %%
d_X = np.array([[1.0, 2.0], [-3.0, 1.0], [2.0, -1.0], [4.0, 0.0], [3.0, 4.0]])
d_C = np.zeros((4, 2))
scatter_add(d_C, codes, d_X)  # the library's; you will write your own


def draw_row(ax, left, height, values, colour):
    for r, value in enumerate(values):
        ax.add_patch(plt.Rectangle((left + r, height - 0.4), 1, 0.8, fc=(colour, 0.25), ec="0.3"))
        ax.text(left + r + 0.5, height, f"{value:g}", ha="center", va="center", size=12)


fig, ax = plt.subplots(figsize=(8, 3.6))
for i, h in enumerate(codes):
    draw_row(ax, 0, i, d_X[i], plots.PALETTE[h])
    ax.text(-0.2, i, f"row {i}, {towns[h]}", ha="right", va="center")
    arrow = {"arrowstyle": "-|>", "color": plots.PALETTE[h], "linewidth": 2}
    ax.annotate("", (6, h + 0.5 + 0.1 * (i - 2)), (2, i), arrowprops=arrow)
for h, town in enumerate(towns):
    draw_row(ax, 6, h + 0.5, d_C[h], plots.PALETTE[h] if h in codes else "white")
    ax.text(8.2, h + 0.5, f"{town}: {np.sum(codes == h)} of the rows", va="center")
ax.text(1, -0.7, "d_X (n × p)", ha="center", size=12)
ax.text(7, -0.2, "d_C (k × p)", ha="center", size=12)
ax.set(xlim=(-2, 11), ylim=(4.6, -1.2), title="Each row adds its gradient to its category's row")
ax.axis("off")
# Picture: Arrows carry the five rows of d_X to the four rows of d_C. Como's three rows add up to 6
# and 5. Bari and Pisa get one row each, and Rome's row stays zero.
plt.show()

# %% [markdown]
# **Answer.** Rome's row is zero, because no apartment is in Rome. Como's row is the sum of three.

# %% [markdown]
# ### Exercise: scatter_rows
#
# Compute `d_C` without building $G$. If you can think of a way to do it in one line of NumPy, try
# that first, and read what the checker says.


# %%
def scatter_rows(codes, d_X, k):
    """codes is (n,) and d_X is (n, p). Return d_C, of shape (k, p)."""
    # BEGIN ANSWER
    d_C = np.zeros((k, d_X.shape[1]))
    for code, row in zip(codes, d_X, strict=True):
        d_C[code] += row
    return d_C
    # END ANSWER


check("scatter_rows", scatter_rows)

# %% [markdown]
# The lookup is `C[codes]`, so it is natural to write its gradient as `d_C[codes] += d_X`.
#
# **Predict.** Como's rows of `d_X` are $(1, 2)$, $(2, -1)$ and $(3, 4)$, so its row of `d_C` should
# be $(6, 5)$. What does that line give?

# %%
obvious = np.zeros((4, 2))
obvious[codes] += d_X
print("Como:", obvious[1])

# %% [markdown]
# **Answer.** It gives only the last of Como's three rows. NumPy first copies the five rows of
# `obvious[codes]`, then adds `d_X` to the copy, and then writes the five rows back. Como's row is
# written three times, and the last one stays.
#
# There is no error message, and a test whose codes are all different will pass. NumPy's function
# for a correct scatter is `np.add.at(out, codes, d_X)`.

# %% [markdown]
# ## Compile it
#
# The matrix product of $G^\top$ and `d_X` takes $nkp$ multiplications, and nearly all of them are
# by zero. The scatter takes only $np$ additions, whatever $k$ is. But a loop in Python is slow:
# Python spends far more time interpreting each line than adding the numbers.
#
# The package **Numba** removes that cost. `numba.njit(f)` **compiles** a function `f` that uses
# loops and arrays: it translates the function into machine code, when it is first called.
#
# ### Exercise: scatter_loop
#
# Write the scatter in the form that Numba compiles best. Use one `range` loop over the rows, and
# inside it another over the columns, and add one number at a time. Add into `out`, which may
# already hold numbers other than zero, and return it.


# %%
def scatter_loop(out, codes, d_X):
    """out is (k, p), codes is (n,) and d_X is (n, p). Add the scatter to out, and return out."""
    # BEGIN ANSWER
    for i in range(len(codes)):
        for r in range(d_X.shape[1]):
            out[codes[i], r] += d_X[i, r]
    return out
    # END ANSWER


check("scatter_loop", scatter_loop)

# %% [markdown]
# **Predict.** We scatter 10,000 rows into 1,000 categories in four ways: the matrix product, your
# Python loop, `np.add.at`, and your loop compiled. Put them in order, from slowest to fastest. (In
# the notebook, the next cell measures the times once your loop has passed.)

# %%
rng = np.random.default_rng(0)
many_codes = rng.integers(0, 1000, 10_000)
many_d = rng.normal(size=(10_000, 2))
G = np.eye(1000)[many_codes]


def race(scatters):
    for name, scatter in scatters.items():
        timer = timeit.Timer(lambda f=scatter: f(np.zeros((1000, 2)), many_codes, many_d))
        best = min(timer.repeat(repeat=5, number=1))  # the best, as a first call may compile
        print(f"{name:<20} {best * 1e6:>8,.0f} microseconds")


if results()["scatter_loop"] == "passed":
    plain = getattr(scatter_loop, "py_func", scatter_loop)  # py_func, if you compiled it already
    race({"G.T @ d_X": lambda out, codes, d: G.T @ d, "np.add.at": np.add.at})
    race({"minilee's": scatter_add, "your loop": plain})
    try:
        race({"your loop, compiled": numba.njit(plain)})
    except Exception:
        print("Numba cannot compile something in your answer. Use two plain loops.")
else:
    print("The times appear in the notebook, if you run this cell after scatter_loop has passed.")

# %% [markdown]
# **Answer.** The exact times depend on the computer. The matrix product and the Python loop are by
# far the slowest, `np.add.at` is much faster, and the compiled loop is the fastest.

# %% [markdown]
# The library's `scatter_add` is such a compiled loop. It checks the codes first, because compiled
# code does not check an index: a code of $k$ would write into memory outside the array.
#
# The library's lookup is the class `Embedding`. It has one method for each direction. `forward`
# looks up the rows and remembers the codes, and `backward` scatters the gradient:

# %%
print(inspect.getsource(Embedding.forward), inspect.getsource(Embedding.backward), sep="\n")

# %% [markdown]
# ## Stochastic gradient descent
#
# On a large table, it is wasteful to read every row before each step. A small random sample of the
# rows already gives a good estimate of the gradient. So **stochastic gradient descent** (SGD)
# shuffles the rows, cuts them into small **batches**, and takes one step for each batch.
# ("Stochastic" means random.) One pass over all the rows is an **epoch**. The library divides each
# gradient by the size of the batch, so that the same rate works for batches of different sizes.
#
# A batch of 64 rows uses at most 64 rows of $C$. The gradient of every other row of $C$ is zero, as
# Rome's was, so the library does not store it or subtract it. A step therefore needs the same
# arithmetic for a million categories as for a hundred.
#
# Let us learn one number for each of the hotel's travel agents: how far the agent's price is from
# the overall mean. The numbers start at 0, which is what `scale=0` asks for. `Network` joins the
# lookup to our loss, and `train` takes the steps.
#
# **Predict.** Which agents will have reached their own mean after 20 epochs?

# %%
X, price = datasets.hotel_rates()
agents = Vocabulary(X["agent"])
agent_codes = agents.encode(X["agent"])
centred = price - price.mean()

rate = 0.05
epochs = 20
size = 64
lookup = Embedding(len(agents), 1, scale=0)
options = {"optimizer": SGD(rate), "epochs": epochs, "batch_size": size, "seed": 0}
history = train(Network([lookup]), agent_codes, centred, **options)

# %%
agent_means = np.bincount(agent_codes, centred) / agents.counts
share = lookup.C.value[:, 0] / agent_means
clear = np.abs(agent_means) > 10  # dividing by a mean near 0 would only show noise

rows = np.geomspace(1, agents.counts.max())
fig, ax = plt.subplots(figsize=(7, 3.8))
ax.plot(agents.counts[clear], share[clear], "o", alpha=0.7, label="an agent, after 20 epochs")
ax.plot(rows, 1 - (1 - 2 * rate / size) ** (epochs * rows), label="theory", zorder=1)
ax.set(xscale="log", xlabel="rows of the agent (log scale)", ylabel="learned number / agent's mean")
ax.legend()
# Picture: The share of its mean that each agent has learned, against its rows on a log scale. The
# dots follow the theory's S-shaped curve, from 3% at one row to all of it at some hundreds.
plt.show()

# %% [markdown]
# **Answer.** Only the common ones. Agents with hundreds of rows have reached their means. They
# still move a little around them, because each batch pulls in a slightly different direction. An
# agent with one row has gone only about 3% of the way.

# %% [markdown]
# The curve comes from the same factor as before. Each time one of its rows is in a batch, an
# agent's distance from its mean is multiplied by $1 - 2\eta / 64$. For an agent with $n_h$ rows,
# this has happened $20 n_h$ times. (The picture leaves out agents whose mean is within 10 euros of
# the overall mean.)
#
# Slow learning for rare categories can be useful. In lesson 2 we shrank a rare category towards the
# overall mean on purpose, because its own mean is mostly noise. If we stop gradient descent before
# it has converged, which is called **early stopping**, we get a similar shrinkage. But this is true
# only if the numbers start at the overall mean.
#
# ## What to keep
#
# - A gradient holds the slope of the loss for each number. Gradient descent steps in the opposite
#   direction.
# - The lookup is $GC$, and its gradient is $G^\top$ times `d_X`: a scatter-add. We never need to
#   build $G$ for either.
# - The rows of a repeated category must be added. `out[codes] += d` keeps only the last one.
# - Under SGD, a row of $C$ moves only when its category is in the batch. So rare categories learn
#   slowly.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 5.1 (derive).** Add the penalty $\lambda \sum_h c_h^2$ to this lesson's loss. Find the
# gradient, the point at which the gradient is zero, and the learning rates for which descent
# converges to that point. Give the numbers for the five apartments with $\lambda = 1$. In which
# earlier lesson have you seen this point?
#
# **Question 5.2 (prove).** For two matrices of the same shape, multiply the entries in matching
# places and add the products. Write $\langle A, B \rangle$ for the result, which is called the
# inner product. Show that $\langle GC, D \rangle = \langle C, G^\top D \rangle$ for every $C$ and
# $D$. Use this to design a test for a scatter, which does not build $G$. Does `out[codes] += d_X`
# pass your test, if $C$ is all ones and $D$ is this lesson's `d_X`?
#
# **Question 5.3 (find the flaw).** One category has 5,000 rows and another has one row. Both have
# the mean 10. A student says: "I started at 0, and took 1,000 steps on all the rows with
# $\eta = 10^{-4}$. The loss has come more than 99.9% of the way down to its minimum, so every
# number has converged." What is each of the two numbers after these steps? How many steps would
# bring both within 1% of 10?

# %% [markdown]
# ## An open problem
#
# The paper starts $C$ at random values, and not at 0. Where does an agent with one row end then? In
# the notebook, change `scale=0` to `scale=50` to see. Next, give each of the towns its own learning
# rate, $\eta_h = 1 / (2 n_h)$. What does a single step do now? Why might you not want that? Lesson
# 10 returns to rare categories.
#
# ## Read next
#
# - Goh (2017), *Why momentum really works*, Distill. It starts from our factor $1 - 2 \eta n_h$,
#   and has pictures in which you can change the learning rate.
# - Bottou, Curtis and Nocedal (2018), *Optimization methods for large-scale machine learning*, SIAM
#   Review 60. Why steps on small batches are better when there are many rows.
# - Lam, Pitrou and Seibert (2015), *Numba: a LLVM-based Python JIT compiler*, Workshop on the LLVM
#   Compiler Infrastructure in HPC. What `njit` does to your loop.
#
# Next: [Lesson 6. How does error reach C?](06_backpropagation.ipynb)

# %%
summary(5)

# %% tags=["solution"]
assert loss(np.zeros(4)) == 82 and np.allclose(slopes, [-4, -30, -2, 0], atol=1e-3)
first = descent_steps(lambda c: category_gradient(c, codes, y), np.zeros(4), 0.1, 1)
assert np.allclose(first[:2], [0.4, 3])
last = descent_steps(lambda c: category_gradient(c, codes, y), np.zeros(4), 0.345, 8)
assert np.allclose(last[:2], path[-1]) and loss(last) > 82
assert d_C[1].tolist() == [6, 5] and not d_C[3].any() and (obvious[1] == d_X[4]).all()
assert np.allclose(numba.njit(scatter_loop)(np.zeros((1000, 2)), many_codes, many_d), G.T @ many_d)
assert np.allclose(share[clear & (agents.counts == 1)], 0.03, atol=0.004)
assert np.allclose(share[clear & (agents.counts >= 200)], 1, atol=0.15)
theory = 1 - (1 - 2 * rate / size) ** (epochs * agents.counts)
assert np.abs(share - theory)[clear].max() < 0.15
