# %% [markdown]
# # Lesson 6. How does error reach C?
#
# *Backpropagation through a neural network, and gradient checks*
#
# In a neural network, the lookup comes first and the error is measured last. Other calculations
# stand between them. Lesson 5 showed how to get the gradient of $C$ once we know the gradient of
# the looked-up numbers. This lesson shows how to get that one, by carrying the gradient back from
# the loss.
#
# You will follow the gradient through two small networks by hand. Then you will write the backward
# pass of every other part of the paper's network, and a test that tells you whether a gradient is
# right.
#
# **In the square.** This lesson moves to the right column. A hidden layer follows the lookup, and
# there is no prior yet.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | **the paper's LEE (this lesson)** |
# | a prior | the additive model | LEE with a prior |

# %%
import inspect

import matplotlib.pyplot as plt
import numpy as np

from minilee import datasets, plots
from minilee.core import (
    ELU,
    SGD,
    SSE,
    Adam,
    Dense,
    Embedding,
    Network,
    check_gradients,
    lee_network,
    train,
)
from minilee.exercises import check, results, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## The network
#
# A **layer** is a function from one array to another. Both arrays have one row for each row of the
# data. Some layers hold numbers that must be learned, which are called **parameters** or
# **weights**. A **network** is a sequence of layers, in which the output of each is the input of
# the next. We need three kinds of layer.
#
# - The **lookup** of lesson 5 turns codes into rows of $C$.
# - A **dense layer** computes $XW + \mathbf b$, which is several linear regressions on the same
#   inputs. Each column of its output is called a **unit**. A unit has one column of weights in $W$,
#   and one intercept in $\mathbf b$. In a network, an intercept is called a **bias**.
# - An **activation function** is a curved function, applied to each number separately.
#
# A dense layer with an activation, between the input and the output, is a **hidden layer**. Here is
# the network that the paper trains, the Low Embedding Encoder (LEE). Each of three columns has its
# own table $C$, with $p = 2$. The six looked-up numbers are placed side by side, or
# **concatenated**. Two hidden layers follow, and then one output. (The paper's equation (3) is this
# kind of network, with one hidden layer.)

# %%
fig, ax = plt.subplots(figsize=(10, 4.2))
heights = [np.array([3, 2.2, 0.4, -0.4, -2.2, -3]), np.arange(8) - 3.5, np.arange(3) - 1.0, [0]]
places = [3.4, 5.4, 7.4, 9.2]
for layer in range(3):
    for start in heights[layer]:
        for end in heights[layer + 1]:
            ax.plot(places[layer : layer + 2], [start, end], color="0.75", linewidth=0.7)
fills = [np.repeat(plots.PALETTE[:3], 2), "0.92", "0.92", "white"]
for place, units, fill in zip(places, heights, fills, strict=True):
    ax.scatter([place] * len(units), units, s=260, c=fill, edgecolors="0.2", zorder=3)
for j, (height, row) in enumerate([(2.6, 1), (0, 4), (-2.6, 2)]):
    arrow = {"arrowstyle": "->", "color": plots.PALETTE[j], "linewidth": 1.5}
    for h, r in np.ndindex(6, 2):
        fill = plots.PALETTE[j] if h == row else (plots.PALETTE[j], 0.12)
        corner = (1.4 + 0.3 * r, height + 0.6 - 0.3 * h)
        ax.add_patch(plt.Rectangle(corner, 0.3, 0.3, fc=fill, ec="0.5", linewidth=0.6))
    chosen = height + 0.75 - 0.3 * row
    ax.text(0.3, height, f"code of $X_{j + 1}$", ha="right", va="center")
    ax.text(1.7, height + 1, f"$C_{j + 1}$", ha="center", va="bottom")
    ax.annotate("", (1.4, chosen), (0.35, height), arrowprops=arrow)
    ax.annotate("", (3.2, height), (2, chosen), arrowprops=arrow)
ax.text(9.45, 0, "$\\hat y$", va="center", size=13)
captions = ["three lookups\n200 × 2 each", "concatenated\n6 numbers", "dense, then ELU\n8 units"]
captions += ["dense, then ELU\n3 units", "dense\n1 unit"]
for place, caption in zip([1.7, *places], captions, strict=True):
    ax.text(place, -4.1, caption, ha="center", va="top")
ax.set(xlim=(-0.8, 9.9), ylim=(-5.1, 4.3))
ax.axis("off")
# Picture: The paper's network, from left to right. Three codes each pick one row of a table of two
# columns. The six numbers feed a hidden layer of eight units, then one of three units, and then the
# one output. A line for each weight joins the units of neighbouring layers.
plt.show()

# %% [markdown]
# Each grey line is one weight. A unit multiplies each of its inputs by the weight on that line, and
# adds the products and its bias.
#
# Why do we need an activation? A linear function of a linear function is still linear. So without
# an activation, all the dense layers together would be one linear regression, and the model would
# be a sum. The paper's activation is the **exponential linear unit**, or **ELU** (Clevert,
# Unterthiner and Hochreiter, 2016). We write it $\phi$ (phi):
#
# $$\phi(z) = \begin{cases} z & z > 0 \\ e^z - 1 & z \le 0 . \end{cases}$$

# %%
z = np.linspace(-4, 2.5, 200)
elu = ELU()
curves = {"the ELU, φ(z)": elu.forward(z), "its slope": elu.backward(np.ones(200))}
fig, axes = plt.subplots(1, 2, figsize=(9, 2.8), sharey=True)
for ax, colour, (title, curve) in zip(axes, ["C0", "C1"], curves.items(), strict=True):
    ax.plot(z, curve, color=colour, linewidth=2.5)
    ax.set(title=title, xlabel="z", yticks=[-1, 0, 1, 2])
    ax.grid(color="0.88")
# Picture: On the left, the ELU is the line z for positive z, and for negative z it curves down
# towards -1. On the right, its slope rises from nearly 0 at z = -4 to 1 at z = 0, and then stays at
# 1.
plt.show()

# %% [markdown]
# A positive number passes through the ELU unchanged. A negative number becomes a number between
# $-1$ and 0. We will need the slope below: it is 1 on the positive side, and falls towards 0 on the
# negative side.
#
# ## The chain rule
#
# Computing the layers in order, from the codes to the loss, is the **forward pass**. We begin with
# the smallest network, which has one number in each layer. Here is its forward pass for one
# invented row, whose target is $y = 4$:
#
# | layer | rule | value |
# |---|---|---|
# | lookup | $x = c$ | 1 |
# | dense | $z = 2x + 1$ | 3 |
# | ELU | $a = \phi(z)$ | 3 |
# | dense | $\hat y = 3a - 4$ | 5 |
# | loss | $L = (\hat y - y)^2$ | 1 |
#
# For gradient descent we need to know how $L$ changes when $c$ changes. We can follow a small
# change from one layer to the next.
#
# **Predict.** Raise $c$ by 0.001. By how much does $z$ rise? And $a$, $\hat y$ and $L$?

# %%
tiny = Network([Embedding(1, 1), Dense(1, 1), ELU(), Dense(1, 1)])
for parameter, number in zip(tiny.parameters().values(), [1, 2, 1, 3, -4], strict=True):
    parameter.value[...] = number

values = [np.array([0])]  # the row's code, then each layer's output
for layer in tiny.layers:
    values.append(layer.forward(values[-1]))
tiny_loss = tiny.loss.forward(values[-1], np.array([4.0]))
gradients = [tiny.loss.backward()]
for layer in tiny.layers[:0:-1]:
    gradients.insert(0, layer.backward(gradients[0]))

# %%
fig, ax = plt.subplots(figsize=(9.5, 2.9))
names = ["x", "z", "a", "ŷ", "L"]
rules = ["dense: 2x + 1", "ELU", "dense: 3a − 4", "(ŷ − 4)²"]
forward = [each.item() for each in values[1:]] + [tiny_loss]
backward = [each.item() for each in gradients] + [1]
blue, orange = plots.PALETTE[:2]
for height, row, prefix, colour in ((1, forward, "", blue), (0, backward, "d_", orange)):
    box = {"boxstyle": "round,pad=0.45", "fc": (colour, 0.2), "ec": colour}
    for i, (name, number) in enumerate(zip(names, row, strict=True)):
        ax.text(i, height, f"{prefix}{name} = {number:g}", ha="center", va="center", bbox=box)
for i, rule in enumerate(rules):
    ax.annotate("", (i + 0.76, 1), (i + 0.24, 1), arrowprops={"arrowstyle": "->", "color": "C0"})
    ax.annotate("", (i + 0.24, 0), (i + 0.76, 0), arrowprops={"arrowstyle": "->", "color": "C1"})
    ax.text(i + 0.5, 1.2, rule, ha="center")
    ax.text(i + 0.5, 0.15, f"× {backward[i] / backward[i + 1]:g}", ha="center")
ax.text(-0.35, 1, "forward:\nvalues", ha="right", va="center", weight="bold")
ax.text(-0.35, 0, "backward:\ngradients", ha="right", va="center", weight="bold")
ax.set(xlim=(-0.9, 4.3), ylim=(-0.4, 1.6))
ax.axis("off")
# Picture: The smallest network as two rows of boxes. Values go forward: 1, 3, 3, 5 and a loss of 1.
# Gradients come back from the loss, multiplied by each step's slope: 1, 2, 6, 6 and 12.
plt.show()

# %% [markdown]
# **Answer.** The first dense layer doubles the change, so $z$ rises by 0.002. The ELU passes that
# on to $a$. The second dense layer multiplies it by 3, so $\hat y$ rises by 0.006. The slope of the
# loss is $2(\hat y - y) = 2$, so $L$ rises by about 0.012.

# %% [markdown]
# This is the **chain rule**: along a chain of functions, **the slopes multiply**.
#
# $$\frac{\partial L}{\partial x} = \frac{\partial L}{\partial \hat y}\,
# \frac{\partial \hat y}{\partial a}\, \frac{\partial a}{\partial z}\,
# \frac{\partial z}{\partial x} = 2 \cdot 3 \cdot 1 \cdot 2 = 12 .$$
#
# We could multiply these four slopes in any order. The lower row of the picture starts from the
# loss, and there is a good reason. Each result on the way is then itself a gradient: first of
# $\hat y$, then of $a$, then of $z$. We compute it once, and use it for every parameter that comes
# before it. This is the **backward pass**, or **backpropagation**.
#
# ## A backward pass through two columns
#
# The smallest network has only one path from $c$ to the loss, and its ELU has nothing to do. In a
# real network, a number is used by several units. Lesson 5 gave the rule for that: **where a number
# is used in several places, the slopes of those paths add.**
#
# So here is a network with two columns, the town and the season, and $p = 1$. It has two hidden
# units. The row is an apartment in Como in summer, with $y = 1$. The lookups give $x_1 = 1$ for
# Como and $x_2 = 2$ for summer. The forward pass is:
#
# | layer | calculation |
# |---|---|
# | dense, unit 1 | $z_1 = 3 x_1 + 0.5 x_2 - 1 = 3$ |
# | dense, unit 2 | $z_2 = 1 x_1 - 1 x_2 + 0.31 = -0.69$ |
# | ELU | $a_1 = 3$, and $a_2 = e^{-0.69} - 1 = -0.5$ |
# | dense | $\hat y = 1 a_1 + 4 a_2 + 1 = 2$ |
# | loss | $L = (2 - 1)^2 = 1$ |
#
# The second unit is negative. We chose its bias so that $e^{z_2}$ is one half, which is also the
# slope of the ELU there. The picture below shows the weights but not the biases, so add those when
# you check its numbers.
#
# **Predict.** The prediction is too high. Work backwards on paper, and find the gradients of
# $\hat y$, of $a_1$ and $a_2$, of $z_1$ and $z_2$, and of $x_1$ and $x_2$. Will gradient descent
# lower both looked-up numbers?

# %% tags=["show"]
two = lee_network([3, 2], p=1, hidden=(2,))
lookups, hidden, activation, output = two.layers
town, season = lookups.columns
town.C.value[:, 0] = [-2, 1, 0.5]  # Bari, Como, Pisa
season.C.value[:, 0] = [2, -1]  # summer, winter
hidden.W.value[:] = [[3, 1], [0.5, -1]]
hidden.b.value[:] = [-1, 1 + np.log(0.5)]
output.W.value[:, 0] = [1, 4]
output.b.value[:] = 1

x = lookups.forward(np.array([[1, 0]]))  # one row: Como, summer
z = hidden.forward(x)
a = activation.forward(z)
y_hat = output.forward(a)
two.loss.forward(y_hat, np.array([1.0]))

d_y_hat = two.loss.backward()
d_a = output.backward(d_y_hat)
d_z = activation.backward(d_a)
d_x = hidden.backward(d_z)
lookups.backward(d_x)

# %%
nodes = [["x₁", "x₂"], ["z₁", "z₂"], ["a₁", "a₂"], ["ŷ"]]
levels = [[1, -1], [1, -1], [1, -1], [0]]
slopes = [hidden.W.value, np.diag((d_z / d_a)[0]), output.W.value]
passes = {"forward: values": [x, z, a, y_hat], "backward: gradients": [d_x, d_z, d_a, d_y_hat]}

fig, axes = plt.subplots(2, 1, figsize=(9, 5))
for ax, colour, (title, arrays) in zip(axes, ["C0", "C1"], passes.items(), strict=True):
    is_forward = ax is axes[0]
    box = {"boxstyle": "round,pad=0.4", "fc": "white", "ec": colour, "linewidth": 2}
    for i, array in enumerate(arrays):
        for name, level, number in zip(nodes[i], levels[i], array[0], strict=True):
            label = name if is_forward else f"d_{name}"
            ax.text(i, level, f"{label} = {number:.2g}", ha="center", va="center", bbox=box)
    arrow = {"arrowstyle": "->" if is_forward else "<-", "color": colour}
    for i, matrix in enumerate(slopes):
        for r, s in zip(*np.nonzero(matrix), strict=True):
            start = np.array([i + 0.2, levels[i][r]])
            end = np.array([i + 0.8, levels[i + 1][s]])
            ax.annotate("", end, start, arrowprops=arrow)
            label = "ELU" if is_forward and i == 1 else f"× {matrix[r, s]:g}"
            place = 0.7 * start + 0.3 * end
            ax.text(*place, label, ha="center", va="center", backgroundcolor="white")
    ax.text(-0.25, 1, "Como", ha="right", va="center")
    ax.text(-0.25, -1, "summer", ha="right", va="center")
    ax.set(title=title, xlim=(-0.6, 3.3), ylim=(-1.5, 1.5))
    ax.axis("off")
# Picture: The same small network twice. Forward, x is 1 and 2, z is 3 and -0.69, a is 3 and -0.5,
# and the prediction is 2. Backward along the same arrows, the gradient is 2 at the prediction, 2
# and 8 at a, 2 and 4 at z, and 10 and -3 at x.
plt.show()

# %% [markdown]
# **Answer.** No. Como's number will fall and summer's will rise, because their gradients are 10 and
# $-3$. Here is each step.
#
# | back through | calculation | rule |
# |---|---|---|
# | the loss | `d_ŷ` $= 2 (2 - 1) = 2$ | twice the error |
# | the output layer | `d_a₁` $= 2 \cdot 1 = 2$, and `d_a₂` $= 2 \cdot 4 = 8$ | times the weight |
# | the ELU | `d_z₁` $= 2 \cdot 1 = 2$, and `d_z₂` $= 8 \cdot 0.5 = 4$ | times the slope |
# | the hidden layer | `d_x₁` $= 2 \cdot 3 + 4 \cdot 1 = 10$ | add the two paths |
# | | `d_x₂` $= 2 \cdot 0.5 + 4 \cdot (-1) = -3$ | add the two paths |
# | the lookups | Como's row of `d_C₁` gets 10, and summer's row of `d_C₂` gets $-3$ | scatter |
#
# The negative unit lets only half of its gradient through. Bari, Pisa and winter are not in this
# row, so their gradients are 0.

# %% [markdown]
# The weights get their gradients on the way. The weight from $x_2$ to $z_1$, for example, is
# multiplied by $x_2 = 2$. So its gradient is $x_2$ times the gradient of $z_1$, which is
# $2 \cdot 2 = 4$.
#
# Notice that no layer needed to know anything about the other layers. Each one receives `d_out`,
# the gradient with respect to its output. From that it computes the gradients of its own
# parameters. It also computes `d_x`, the gradient with respect to its input, and passes it to the
# layer before. You will now write this step for each kind of layer, for a whole batch of rows.
#
# ## Back through each layer
#
# ### Exercise: sse_backward
#
# We start at the end. The loss is the sum of squared errors (SSE), $L = \sum_i (\hat y_i - y_i)^2$.
# Each $\hat y_i$ occurs in only one term, and you found the slope of that term in lesson 5.
#
# Be careful with the shapes. The last layer has one unit, so its output `out` is a column, of shape
# `(n, 1)`. But `y` has the shape `(n,)`. To make it a column, write `y[:, None]`.


# %%
def sse_backward(out, y):
    """out is (n, 1) and y is (n,). Return d_out, of shape (n, 1)."""
    # BEGIN ANSWER
    return 2 * (out - y[:, None])
    # END ANSWER


check("sse_backward", sse_backward)

# %% [markdown]
# Next comes the dense layer. To see which numbers affect which, write out one entry of its output
# $Z$, for row $i$ and unit $s$:
#
# $$Z_{is} = \sum_r X_{ir} W_{rs} + b_s .$$
#
# Let $D_{is} = \partial L / \partial Z_{is}$ be the gradient that arrives, `d_out`. For each number
# on the right side, ask which outputs it changes, and with what slope.
#
# - $W_{rs}$ changes unit $s$ in every row $i$, with the slope $X_{ir}$.
# - $b_s$ changes unit $s$ in every row, with the slope 1.
# - $X_{ir}$ changes every unit $s$ in row $i$, with the slope $W_{rs}$.
#
# Multiply along each path, and add the paths:
#
# $$\frac{\partial L}{\partial W_{rs}} = \sum_i X_{ir} D_{is}, \qquad
# \frac{\partial L}{\partial b_s} = \sum_i D_{is}, \qquad
# \frac{\partial L}{\partial X_{ir}} = \sum_s D_{is} W_{rs} .$$
#
# The last sum is the one that gave $2 \cdot 3 + 4 \cdot 1 = 10$ in the example.
#
# ### Exercise: dense_backward
#
# The first and the last of these sums are matrix products, and each needs one transpose. To find
# where it goes, remember that a gradient has the same shape as its array.


# %%
def dense_backward(x, W, d_out):
    """x is (n, n_in), W is (n_in, n_out) and d_out is (n, n_out).

    Return d_W (n_in, n_out), d_b (n_out,) and d_x (n, n_in), in that order.
    """
    # BEGIN ANSWER
    d_W = x.T @ d_out
    d_b = d_out.sum(axis=0)
    d_x = d_out @ W.T
    return d_W, d_b, d_x
    # END ANSWER


check("dense_backward", dense_backward)

# %% [markdown]
# If you replace $X$ by $G$ and $W$ by $C$, the first sum is lesson 5's scatter. So a lookup is a
# dense layer with no bias, whose inputs are indicators.
#
# ### Exercise: elu_backward
#
# Each output of the ELU depends on only one input. So there is one path, and nothing to add. You
# need the slope of each of the two pieces of $\phi$. The derivative of $e^x$ is $e^x$.
# `np.where(condition, a, b)` takes `a` where the condition is true, and `b` elsewhere.


# %%
def elu_backward(x, d_out):
    """x, the layer's input, and d_out are both (n, units). Return d_x, of that shape."""
    # BEGIN ANSWER
    slope = np.where(x > 0, 1.0, np.exp(x))
    return d_out * slope
    # END ANSWER


check("elu_backward", elu_backward)

# %% [markdown]
# The next cell prints the `backward` method of the library's `Network`. It is the whole of
# backpropagation: a loop over the layers in reverse order. In the notebook, the cell also prints
# the library's version of each exercise that you have passed. There, each layer's `forward` has
# stored on `self` the arrays that its `backward` needs.

# %%
kinds = {"sse_backward": SSE, "dense_backward": Dense, "elu_backward": ELU}
for kind in [kinds[name] for name in kinds if results()[name] == "passed"] + [Network]:
    print(f"class {kind.__name__}:", inspect.getsource(kind.backward), sep="\n")

# %% [markdown]
# ## Checking a gradient
#
# A wrong gradient rarely causes an error message. Often the loss still falls, but not as far as it
# should. So we need a test, and the test should use only the forward pass. As in lesson 5, change
# one number $v$ by a small step $\delta$, and see how the loss changes. This estimate of the slope
# is called a **finite difference**. There are two kinds:
#
# $$\text{one-sided: } \frac{L(v + \delta) - L(v)}{\delta}, \qquad
# \text{central: } \frac{L(v + \delta) - L(v - \delta)}{2\delta} .$$
#
# Which is more accurate? Near $v$, a smooth function is close to its **Taylor series**. With $L'$,
# $L''$ and $L'''$ for its first three derivatives at $v$,
#
# $$L(v \pm \delta) = L \pm \delta L' + \tfrac12 \delta^2 L'' \pm \tfrac16 \delta^3 L''' + \dots$$
#
# Put this into the two formulas. The one-sided difference becomes
# $L' + \tfrac12 \delta L'' + \dots$, so its error is proportional to $\delta$. In the central
# difference the terms with $L''$ cancel, and it becomes $L' + \tfrac16 \delta^2 L''' + \dots$ Its
# error is proportional to $\delta^2$, which is much smaller.
#
# ### Exercise: central_differences
#
# Measure a whole gradient, one entry at a time. While you change one entry, all the others must
# have their original values.


# %%
def central_differences(f, v, step):
    """f takes an array like v, of shape (size,), and returns a number. Return f's gradient at v."""
    # BEGIN ANSWER
    changes = step * np.eye(len(v))
    return np.array([(f(v + change) - f(v - change)) / (2 * step) for change in changes])
    # END ANSWER


check("central_differences", central_differences)

# %% [markdown]
# **Predict.** We compare both differences with backpropagation, for the table $C$ of a small random
# network. We make $\delta$ smaller and smaller, from $10^{-1}$ to $10^{-13}$. Does the error of the
# finite differences keep falling?

# %%
rng = np.random.default_rng(0)
codes = rng.integers(0, 4, 12)
y = rng.normal(size=12)
net = Network([Embedding(4, 2, seed=1), Dense(2, 3, seed=2), ELU(), Dense(3, 1, seed=3)])
base = net.loss_and_backward(codes, y)
C = net.layers[0].C
exact = C.dense_grad().ravel()
original = C.value


def loss_at(table):
    C.value = table
    value = net.loss.forward(net.forward(codes), y)
    C.value = original
    return value


steps = np.logspace(-13, -1, 37)
gaps = {"one-sided": [], "central": []}
for step in steps:
    moves = step * np.eye(8).reshape(8, 4, 2)
    up = np.array([loss_at(original + move) for move in moves])
    down = np.array([loss_at(original - move) for move in moves])
    for name, measured in (("one-sided", (up - base) / step), ("central", (up - down) / step / 2)):
        gaps[name].append(np.abs(measured - exact).max() / np.abs(exact).max())

# %%
fig, ax = plt.subplots(figsize=(7, 4.2))
for (name, gap), style in zip(gaps.items(), ("s--", "o-"), strict=True):
    ax.loglog(steps, gap, style, markersize=4, label=name)
ax.text(1e-13, 1e-9, "step too small:\nrounding")
ax.text(1e-1, 1e-9, "step too large:\ncurvature", ha="right")
ax.set(xlabel="step δ", ylabel="largest error / largest entry of d_C")
ax.legend(loc="upper center")
# Picture: The error of two finite differences against the step, on log scales. Both curves are
# V-shaped, with rounding to the left and curvature to the right. The central one goes far lower,
# and is least at a step near 0.00001.
plt.show()

# %% [markdown]
# **Answer.** No. Read the picture from right to left. At first the errors fall as the Taylor series
# says. A step that is 10 times smaller makes the one-sided error 10 times smaller, and the central
# error 100 times smaller.
#
# Then the errors rise again, because of rounding. A float64 number holds about 16 digits, so each
# loss has an error of about $10^{-16}$ of its size, and we divide that error by $\delta$. The
# central difference is best near $\delta = 10^{-5}$, where it confirms about ten digits of the
# gradient.

# %% [markdown]
# Why do we not train with finite differences? They cost two forward passes for each parameter,
# which is over 2,500 passes for one step of the paper's network. Backpropagation gives all the
# slopes for the cost of about three passes.
#
# So we train with backpropagation, and use finite differences as a **gradient check**. The
# library's `check_gradients` takes central differences for every parameter:

# %%
verdict = check_gradients(net, codes, y)
for name in net.parameters():
    print(f"{name:<12} agrees to six digits: {verdict.errors[name] < 1e-6}")

# %% [markdown]
# A test is useful only if it fails when the code is wrong. So let us give it a lookup with the
# mistake of lesson 5, which loses repeated categories.
#
# **Predict.** We give the check four codes that are all different. On these codes the mistake
# changes nothing. What must the check do to find the mistake anyway?


# %%
class ForgetfulLookup(Embedding):
    def backward(self, d_x):
        self.C.grad = np.zeros(self.C.value.shape)
        self.C.grad[self.codes] += d_x


forgetful = check_gradients(ForgetfulLookup(4, 2, seed=0), np.array([0, 1, 2, 3]))
print(forgetful)

# %% [markdown]
# **Answer.** It must repeat a code. `check_gradients` repeats the first row on purpose, and so it
# finds the mistake.
#
# It takes a second precaution. A single layer has no loss, so the check invents one, with a random
# `d_out`. If `d_out` were all ones, all its rows would be the same, and the check could not see
# that two of them had been exchanged. A gradient check finds only the mistakes that its inputs can
# reveal.

# %% [markdown]
# ## The error reaches C
#
# Now we train the network of the first picture, on the paper's simulation. It has three columns,
# $X_1$, $X_2$ and $X_3$. Each has 200 categories, with the labels 1 to 200. If $X_3 \ge 100$, the
# mean of $y$ is 1. Otherwise the mean is 20 if $X_1 > X_2$, and 10 if not. The network gets only
# codes to look up. It is never told that the labels have an order.
#
# `lee_network` builds the network. We **standardise** $y$: we subtract its mean and divide by its
# standard deviation. We train by SGD, with a larger learning rate for the tables, because each of
# their rows is in only some of the batches. The `fused_engine` takes the same steps as the layers
# above, in compiled code. Compiling it takes some time when it is first used.
#
# **Predict.** We draw each of the 200 rows of $C_1$ as a point. They start as a random cloud. Which
# arrangement of the points would help the network to decide whether $X_1 > X_2$?

# %%
X, target = datasets.simulation(n=10_000, seed=0)
standard = (target - target.mean()) / target.std()


def trained(optimizer, epochs, seed):
    model = lee_network([200, 200, 200], p=2, hidden=(8, 3), seed=seed)
    options = {"epochs": epochs, "batch_size": 100, "seed": seed, "engine": fused_engine}
    if epochs:
        train(model, X - 1, standard, optimizer=optimizer, **options)
    return model.layers[0].columns[0].C.value


# %%
fig, axes = plt.subplots(1, 3, figsize=(10, 3.3))
for ax, epochs in zip(axes, (0, 10, 100), strict=True):
    dots = ax.scatter(*trained(SGD(0.05, table_rate=5), epochs, 0).T, c=np.arange(1, 201), s=16)
    ax.set(title=f"SGD, {epochs} epochs", xlabel="column 1 of C", ylabel="column 2 of C")
fig.colorbar(dots, ax=axes, label="the label of $X_1$")
# Picture: The 200 rows of the first table after 0, 10 and 100 epochs, coloured by label. A round
# cloud of mixed colours becomes a long one, whose colours run in order from end to end.
plt.show()

# %% [markdown]
# **Answer.** An arrangement along one direction, in the order of the labels. The network has found
# it: after 100 epochs, the colours run in order from one end of the cloud to the other. A point's
# position now tells how large its label is, which is what the comparison $X_1 > X_2$ needs.

# %% [markdown]
# One run could be luck, so we repeat it with five random seeds. To measure how much of the order
# was found, we regress the label on its row of $C$, and report $R^2$. It is 0 for no order, and 1
# for a perfect one.
#
# We also try another **optimiser**, which is a rule that turns gradients into steps. **Adam**
# (Kingma and Ba, 2015) divides each number's step by the recent size of its gradient, so that all
# the numbers take steps of a similar size. You will write it in lesson 12. It runs twice here: with
# a rate of 0.001 for everything, and with a rate 20 times as large for the tables.


# %%
def order_found(table):
    design = np.column_stack([table, np.ones(200)])
    labels = np.arange(1, 201)
    fitted = design @ np.linalg.lstsq(design, labels, rcond=None)[0]
    return fitted.var() / labels.var()


found = {
    "untrained": [order_found(trained(None, 0, seed)) for seed in range(5)],
    "SGD": [order_found(trained(SGD(0.05, table_rate=5), 100, seed)) for seed in range(5)],
    "Adam, one rate": [order_found(trained(Adam(0.001), 100, seed)) for seed in range(5)],
    "Adam, two rates": [
        order_found(trained(Adam(0.001, table_rate=0.02), 100, seed)) for seed in range(5)
    ],
}
for name, scores in found.items():
    print(f"{name:<16}", *(f"{score:.2f}" for score in scores))

# %% [markdown]
# Both optimisers can find most of the order, from nothing but errors that were passed backwards.
#
# The tables learn better with a larger rate of their own, with Adam too. A row of $C$ starts far
# from where it should end, and it gets a gradient only from the batches that contain its category.
# The library's Adam moves the row only in those batches. This variant is called **lazy Adam**.
# Standard Adam, the one of lesson 12, remembers earlier gradients and so goes on moving the row in
# the batches between. The library's default model gives the tables 20 times the rate of its dense
# layers.
#
# ## What to keep
#
# - A network is a sequence of layers. The activation is what makes it more than a sum.
# - The chain rule: slopes multiply along a path, and add over paths.
# - A layer's `backward` turns `d_out` into the gradients of its parameters, and `d_x`. A network
#   calls these methods in reverse order, and the last call is the scatter into $C$.
# - Check every new `backward` by central differences. Use float64, a step near $10^{-5}$, repeated
#   codes and a random `d_out`.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 6.1 (derive).** In the smallest network, set $c = -1$ and keep the other numbers. Do
# the forward pass by hand. Then find the gradient of the loss for all five parameters: $c$, the two
# weights and the two biases. What happens to the gradient of $c$ when $c$ is far below 0?
#
# **Question 6.2 (derive).** Suppose that the error of a central difference is
# $\delta^2 / 6 + u / \delta$. The first term comes from the Taylor series, and the second from
# rounding. Find the best step $\delta$, and the error at that step, for float64 ($u = 10^{-16}$)
# and for float32 ($u = 10^{-7}$). What does this mean for a check that requires six correct digits?
#
# **Question 6.3 (find the flaw).** A dense layer's `backward` returns `d_out @ W`. Its author says:
# "I checked it by central differences, with three inputs, three units and $W = I$. It agreed to ten
# digits." For which matrices $W$ does this code pass the check? Give a $W$ and a `d_out` that show
# the mistake. In a network with this layer, which gradients would be wrong?

# %% [markdown]
# ## An open problem
#
# Start $C$ at zero, and also the weights of the dense layer after it. Use your formulas to show
# that neither will ever move. What happens if only one of them starts at zero? The paper draws $C$
# from a standard normal distribution, and the cloud above keeps some of that randomness to the end.
# What would be a better start? Lessons 2 and 3 suggest some.
#
# ## Read next
#
# - Rumelhart, Hinton and Williams (1986), *Learning representations by back-propagating errors*,
#   Nature 323. Four pages, in which a network already learns a few numbers for each person in a
#   family tree.
# - Baydin, Pearlmutter, Radul and Siskind (2018), *Automatic differentiation in machine learning: a
#   survey*, Journal of Machine Learning Research 18. How a program can write the backward pass for
#   you, and why that is not finite differences.
#
# Next: [Lesson 7. When is an embedding optimal scaling?](07_same_fit.ipynb)

# %%
summary(6)

# %% tags=["solution"]
assert forward == [1, 3, 3, 5, 1] and backward == [12, 6, 6, 2, 1]
assert np.allclose(np.hstack([x, z, a, y_hat]), [[1, 2, 3, -0.69, 3, -0.5, 2]], atol=0.005)
assert np.allclose(np.hstack([d_y_hat, d_a, d_z, d_x]), [[2, 2, 8, 2, 4, 10, -3]])
assert np.allclose(town.C.dense_grad().T, [[0, 10, 0]]) and np.isclose(hidden.W.grad[1, 0], 4)
assert np.allclose(season.C.dense_grad().T, [[-3, 0]])
assert 2 * lee_network([200] * 3).n_parameters > 2500
central = np.array(gaps["central"])
one_sided = np.array(gaps["one-sided"])
assert 1e-6 <= steps[central.argmin()] <= 1.1e-4 and central.min() < 3e-10 < central[0]
assert 9 < one_sided[30] / one_sided[27] < 11 and 90 < central[33] / central[30] < 110
assert verdict and not forgetful
assert max(found["untrained"]) < 0.1
assert np.median(found["SGD"]) > 0.8 and found["SGD"][0] > 0.8
assert np.median(found["Adam, two rates"]) > max(0.8, np.median(found["Adam, one rate"]) + 0.05)

from minilee.methods.lee.network import TABLE_SPEED  # noqa: E402

assert TABLE_SPEED == 20
