# %% [markdown]
# # Lesson 12. Can you build it yourself?
#
# *A neural network from scratch: the layers, Adam and the training loop*
#
# Until now you have written single lines, and the library has done the rest. In this lesson you
# write all of it: the layers of the paper's network, the optimiser and the training loop, in about
# a hundred lines of NumPy. Then you check the gradients of *your* code, count its weights, and
# compare its error with the paper's Table 1. The lesson is long, so plan to do it in two parts.
#
# There are ten pieces, and each is checked on its own. Until one of your pieces passes, minilee's
# version is used in its place. So you can do them in any order, and the rest of the lesson will
# still run. Only your own pieces count as passed.
#
# **In the square.** You build the top right corner: a hidden layer, and no prior. The open problem
# at the end adds the prior.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | **the paper's LEE (this lesson)** |
# | a prior | the additive model | LEE with a prior |

# %%
import matplotlib.pyplot as plt
import numba
import numpy as np

from minilee import datasets, plots
from minilee.core import check_gradients
from minilee.exercises import check, summary
from minilee.exercises.lesson_12 import Kit

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)
kit = Kit()  # keeps track of whose pieces are in use

# %% [markdown]
# ## The plan
#
# Your pieces use `np` and each other, and nothing else. They fit together because they all follow
# three rules.
#
# 1. An array that must be learned is a `Parameter`. It has a `value`, and a `grad` of the same
#    shape for its gradient. Each layer keeps a list of its own, named `parameters`.
# 2. `forward` returns the layer's output. It also stores on `self` whatever `backward` will need.
# 3. `backward` receives `d_out`, the gradient with respect to the output. It *replaces* the `grad`
#    of each of the layer's parameters, and returns `d_x`, the gradient with respect to the input.
#
# Neither method may change an array that it was given, because another layer may still need that
# array. `Parameter` is the only class that we give you.


# %% tags=["page"]
class Parameter:
    def __init__(self, value):
        self.value = np.array(value, dtype=float)
        self.grad = np.zeros(self.value.shape)

    def __array__(self, *args, **options):  # NumPy calls this if you forget `.value`
        raise TypeError("a Parameter is not an array: use its .value or its .grad")


# %% [markdown]
# ## Four layers
#
# ### Exercise: own_embedding
#
# This layer is the lookup of equation (5), and its backward pass is lesson 5's scatter.
#
# The paper draws the starting values of $C$ from the standard normal distribution, $N(0, 1)$. Use
# `rng`, a NumPy random generator: for example, `rng.normal(size=(3, 4))` draws a $3 \times 4$
# array.
#
# `C.grad` must have all $k$ rows, with zeros for the categories that are not in the batch. Do the
# adding with `self.scatter(out, codes, d)`. It adds into `out`, and returns nothing. For now it is
# NumPy's `np.add.at`, and in the last exercise you will replace it with your own.


# %%
class Embedding:
    scatter = np.add.at

    def __init__(self, k, p, rng):
        """Make self.C, a Parameter of shape (k, p), and the list self.parameters."""
        # BEGIN ANSWER
        self.C = Parameter(rng.normal(size=(k, p)))
        self.parameters = [self.C]
        # END ANSWER

    def forward(self, codes):
        """codes is (n,). Return their rows of C, (n, p)."""
        # BEGIN ANSWER
        self.codes = codes
        return self.C.value[codes]
        # END ANSWER

    def backward(self, d_out):
        """d_out is (n, p). Set self.C.grad. Codes have no gradient, so return nothing."""
        # BEGIN ANSWER
        self.C.grad = np.zeros(self.C.value.shape)
        self.scatter(self.C.grad, self.codes, d_out)
        # END ANSWER


check("own_embedding", Embedding)
Embedding = kit.take("own_embedding", Embedding)

# %% [markdown]
# A dense layer also needs starting values for its weights. Choosing them is called
# **initialisation**, and their size matters more than you might think.
#
# **Predict.** We pass inputs with a standard deviation of 1 through five dense layers of 100 units.
# How large are the outputs, if the weights are drawn from $N(0, 1)$? Which standard deviation of
# the weights would keep the outputs as large as the inputs?

# %%
rng = np.random.default_rng(0)
growth = {}
for deviation in (1, 0.1, 0.01):
    x = rng.normal(size=(200, 100))
    for _ in range(5):
        x = x @ rng.normal(0, deviation, (100, 100))
    growth[deviation] = x.std()
    print(f"standard deviation of the weights {deviation:<4}  and of the outputs {x.std():.1g}")

# %% [markdown]
# **Answer.** The outputs are about 100,000. Weights with a standard deviation of 0.1 keep them near
# 1.
#
# A unit adds up $n_\text{in}$ independent terms, one for each input, and the variances of
# independent terms add. So each layer multiplies the variance by $n_\text{in}$ times the variance
# of the weights. To make this factor 1, draw the weights with the variance $1 / n_\text{in}$. That
# is a standard deviation of $1 / \sqrt{n_\text{in}}$, which is 0.1 for 100 inputs.

# %% [markdown]
# ### Exercise: own_dense
#
# The layer computes $XW + \mathbf b$. Draw $W$ from a normal distribution with mean 0 and variance
# $1 / n_\text{in}$, and start $\mathbf b$ at 0. You derived the three gradients in lesson 6. Before
# you look back, try to find them again from their shapes.


# %%
class Dense:
    def __init__(self, n_in, n_out, rng):
        """Make the Parameters self.W (n_in, n_out) and self.b (n_out,), and self.parameters."""
        # BEGIN ANSWER
        self.W = Parameter(rng.normal(0, 1 / np.sqrt(n_in), (n_in, n_out)))
        self.b = Parameter(np.zeros(n_out))
        self.parameters = [self.W, self.b]
        # END ANSWER

    def forward(self, x):
        """x is (n, n_in). Return (n, n_out)."""
        # BEGIN ANSWER
        self.x = x
        return x @ self.W.value + self.b.value
        # END ANSWER

    def backward(self, d_out):
        """d_out is (n, n_out). Set self.W.grad and self.b.grad, and return d_x."""
        # BEGIN ANSWER
        self.W.grad = self.x.T @ d_out
        self.b.grad = d_out.sum(axis=0)
        return d_out @ self.W.value.T
        # END ANSWER


check("own_dense", Dense)
Dense = kit.take("own_dense", Dense)

# %% [markdown]
# ### Exercise: own_elu
#
# The activation $\phi(x)$ is $x$ where $x > 0$, and $e^x - 1$ elsewhere. This layer has nothing to
# learn, so it needs no `__init__`.


# %%
class ELU:
    parameters = []

    def forward(self, x):
        """x is (n, units). Return an array of that shape."""
        # BEGIN ANSWER
        self.negative = np.minimum(x, 0)
        return np.where(x > 0, x, np.exp(self.negative) - 1)
        # END ANSWER

    def backward(self, d_out):
        """Return d_x."""
        # BEGIN ANSWER
        return d_out * np.exp(self.negative)
        # END ANSWER


check("own_elu", ELU)
ELU = kit.take("own_elu", ELU)

# %% [markdown]
# ### Exercise: own_sse
#
# The loss is the *sum* of the squared errors. It is the end of the chain, so its `backward`
# receives no gradient. Remember that the network's output has the shape `(n, 1)`, and `y` has the
# shape `(n,)`.


# %%
class SSE:
    def forward(self, out, y):
        """out is (n, 1) and y is (n,). Return one number."""
        # BEGIN ANSWER
        self.error = out - y[:, None]
        return np.sum(self.error**2)
        # END ANSWER

    def backward(self):
        """Return d_out, of shape (n, 1)."""
        # BEGIN ANSWER
        return 2 * self.error
        # END ANSWER


check("own_sse", SSE)
SSE = kit.take("own_sse", SSE)

# %% [markdown]
# ## The network
#
# Each of the $m$ label columns has its own table. The looked-up numbers are concatenated: they are
# placed side by side, in the order of the columns. The result passes through the other layers, one
# after the other. This is the paper's equation (3), and the network that lesson 6 drew:
#
# $$\text{codes} \;\to\; [\, G_1 C_1 \mid \dots \mid G_m C_m \,] \;\to\; \text{Dense} \;\to\;
# \text{ELU} \;\to\; \dots \;\to\; \text{Dense} \;\to\; \hat{\mathbf y} .$$
#
# Concatenating moves numbers, but does not change them. So in the backward pass we only cut the
# gradient into blocks again. Each table gets the $p$ columns that came from it.
#
# ### Exercise: own_network
#
# `np.hstack` joins a list of arrays side by side, and `np.hsplit(d, m)` cuts an array into $m$
# blocks of equal width. All the tables have the same $p$.


# %%
class Network:
    def __init__(self, tables, layers):
        """Two lists: m Embeddings, and the layers after them. Make self.parameters, one flat list
        of every Parameter in both."""
        self.tables = tables
        self.layers = layers
        # BEGIN ANSWER
        self.parameters = [each for layer in tables + layers for each in layer.parameters]
        # END ANSWER

    def forward(self, codes):
        """codes is (n, m). Return the last layer's output."""
        # BEGIN ANSWER
        x = np.hstack([table.forward(codes[:, j]) for j, table in enumerate(self.tables)])
        for layer in self.layers:
            x = layer.forward(x)
        return x
        # END ANSWER

    def backward(self, d_out):
        """Leave the right grad in every Parameter. Return nothing."""
        # BEGIN ANSWER
        for layer in reversed(self.layers):
            d_out = layer.backward(d_out)
        for table, block in zip(self.tables, np.hsplit(d_out, len(self.tables)), strict=True):
            table.backward(block)
        # END ANSWER


check("own_network", Network)
Network = kit.take("own_network", Network)

# %% [markdown]
# ### Exercise: own_lee
#
# Build the paper's network from your classes. Each hidden layer is a `Dense` followed by an `ELU`.
# The output layer is a `Dense` with one unit, and has no activation. For example, `hidden=[8, 3]`
# asks for two hidden layers. `hidden` may also be empty.


# %%
def lee(ks, p, hidden, rng):
    """ks lists each column's number of categories, and hidden each hidden layer's units.

    Return a Network.
    """
    # BEGIN ANSWER
    tables = [Embedding(k, p, rng) for k in ks]
    layers = []
    width = len(ks) * p
    for units in hidden:
        layers += [Dense(width, units, rng), ELU()]
        width = units
    return Network(tables, [*layers, Dense(width, 1, rng)])
    # END ANSWER


check("own_lee", lee)
lee = kit.take("own_lee", lee)

# %% [markdown]
# ## Two tests that do not need our answers
#
# So far the checker has compared your results with its own. In real work nobody has the right
# answer for you. But you can still count the weights, and you can still check the gradients with
# finite differences, as in lesson 6.
#
# **Predict.** The paper describes two networks with $p = 2$. The first has three columns of 100
# categories, and one hidden layer of 512 units. The second has three columns of 200 categories, and
# hidden layers of 8 and 3 units. Which has more weights?

# %% tags=["page"]
rng = np.random.default_rng(0)
counts = []
for ks, hidden in (([100] * 3, [512]), ([200] * 3, [8, 3])):
    counts.append(sum(each.value.size for each in lee(ks, 2, hidden, rng).parameters))
    print(f"categories {ks}, hidden {hidden}: {counts[-1]:,} weights")

small = lee([4, 3], 2, [5], rng)
small.loss = SSE()
verdict = check_gradients(small, rng.integers(0, 3, (8, 2)), rng.normal(size=8))
print("\nagrees with finite differences, to six digits")
for name, error in verdict.errors.items():
    if "parameters" not in name:  # the lists hold the same arrays again
        print(f"  {name:<12} {error < 1e-6}")

# %% [markdown]
# **Answer.** The first. The paper's counts are 4,697 and 1,287. Each line of the gradient check
# should say True. Remember that these tests use minilee's version of every piece of yours that has
# not passed yet.

# %% [markdown]
# ## Adam
#
# Lesson 5 found that no single learning rate is good for both common and rare categories, because
# their gradients have very different sizes. **Adam** reduces this problem by dividing each number's
# step by the recent size of its own gradient.
#
# For each number, Adam keeps two **running means**: averages in which recent steps count most. One,
# $a$, is of the gradient $g$. It is also called the **momentum**, and it smooths the noise of
# single batches. The other, $v$, is of $g^2$, so $\sqrt v$ measures the size of the gradient. Both
# start at 0, and each step updates them:
#
# $$a \leftarrow 0.9\, a + 0.1\, g, \qquad v \leftarrow 0.999\, v + 0.001\, g^2 .$$
#
# A running mean that starts at 0 is too small at first. If the gradient is always $g$, then $a$ is
# $0.1\, g$ after one step, $0.19\, g$ after two, and $(1 - 0.9^t)\, g$ after $t$ steps. So in step
# $t = 1, 2, \dots$ we divide by that factor, which is called the **bias correction**. (Here a bias
# is a systematic error, and not an intercept.) Then we move the value:
#
# $$\hat a = \frac{a}{1 - 0.9^t}, \qquad \hat v = \frac{v}{1 - 0.999^t}, \qquad
# \text{value} \leftarrow \text{value} - \eta\, \frac{\hat a}{\sqrt{\hat v} + 10^{-8}} .$$
#
# The $10^{-8}$ only prevents a division by zero. In the first step, $\hat a = g$ and
# $\hat v = g^2$. So that step has the length $\eta$, whatever the size of $g$. For the same reason,
# it does not matter to Adam whether the loss is a sum or a mean.
#
# ### Exercise: own_adam
#
# Each parameter needs its own $a$ and $v$, with the parameter's shape. They must be kept from one
# step to the next. Move every entry in every step. A row of $C$ whose category is not in the batch
# has $g = 0$, but its momentum still moves it. (The library uses lazy Adam, which skips those rows.
# That saves time when there are many thousands of categories.)


# %%
class Adam:
    def __init__(self, parameters, rate):
        """parameters is a list of Parameters, and rate is eta."""
        # BEGIN ANSWER
        self.parameters = parameters
        self.rate = rate
        self.t = 0
        self.a = [np.zeros(each.value.shape) for each in parameters]
        self.v = [np.zeros(each.value.shape) for each in parameters]
        # END ANSWER

    def step(self):
        """Move each parameter's value, by the grad that it now holds."""
        # BEGIN ANSWER
        self.t += 1
        for i, each in enumerate(self.parameters):
            self.a[i] = 0.9 * self.a[i] + 0.1 * each.grad
            self.v[i] = 0.999 * self.v[i] + 0.001 * each.grad**2
            a_hat = self.a[i] / (1 - 0.9**self.t)
            v_hat = self.v[i] / (1 - 0.999**self.t)
            each.value -= self.rate * a_hat / (np.sqrt(v_hat) + 1e-8)
        # END ANSWER


check("own_adam", Adam)
Adam = kit.take("own_adam", Adam)

# %% [markdown]
# ## The training loop
#
# ### Exercise: own_epoch
#
# One epoch uses every row once, in a new random order. `rng.permutation(n)` gives such an order.
# Cut it into batches of `batch_size` rows; the last batch may be shorter. For each batch, do three
# things:
#
# 1. Go forward through the network, and then through the loss.
# 2. Go backward through the loss, and then through the network.
# 3. Let the optimiser take a step.


# %%
def run_epoch(net, loss, optimizer, codes, y, batch_size, rng):
    """codes is (n, m) and y is (n,). Return the batches' losses, added up and divided by n."""
    # BEGIN ANSWER
    order = rng.permutation(len(y))
    total = 0.0
    for start in range(0, len(y), batch_size):
        rows = order[start : start + batch_size]
        total += loss.forward(net.forward(codes[rows]), y[rows])
        net.backward(loss.backward())
        optimizer.step()
    return total / len(y)
    # END ANSWER


check("own_epoch", run_epoch)
run_epoch = kit.take("own_epoch", run_epoch)

# %% [markdown]
# ### Exercise: own_stopping
#
# If we train for too long, the network learns the noise in its training rows. This is
# **overfitting**. As in lesson 9, we prevent it by **early stopping**. After each epoch we measure
# the error on some validation rows, which are not used for training. At the end we go back to the
# epoch with the lowest validation error.
#
# Run all the epochs, because the error may rise for a while and then fall again. Remember that a
# step may change the array `value` in place, so an array that you kept earlier may change too.


# %%
def keep_best(parameters, one_epoch, epochs):
    """one_epoch() trains for an epoch, and returns the validation error. Call it `epochs` times.

    Leave each Parameter with its value after the epoch of least error. Return the list of errors.
    """
    # BEGIN ANSWER
    errors = []
    for _ in range(epochs):
        errors.append(one_epoch())
        if errors[-1] == min(errors):
            best = [each.value.copy() for each in parameters]
    for each, value in zip(parameters, best, strict=True):
        each.value = value
    return errors
    # END ANSWER


check("own_stopping", keep_best)
keep_best = kit.take("own_stopping", keep_best)

# %% [markdown]
# ## Your row of Table 1
#
# This is lesson 9's experiment on the paper's simulation, with 9,000 training rows, 1,000
# validation rows and 10,000 test rows. The next cell only gives the data to your pieces, and
# records what happens.
#
# **Predict.** The paper's LEE has a training error of 2.55 and a test error of 4.82. The noise
# alone gives 2.25, and no sum can go below 10.5. What test error do you expect from your network?

# %% tags=["page"]
FIT, VALIDATION, TEST = slice(0, 9000), slice(9000, 10_000), slice(10_000, None)


def experiment(seed, epochs=50, scatter=np.add.at):
    X, y = datasets.simulation(seed=seed)
    codes = X - 1
    z = (y - y[FIT].mean()) / y[FIT].std()
    rng = np.random.default_rng(seed)
    net = lee([200, 200, 200], 2, [8, 3], rng)
    for table in net.tables:
        table.scatter = scatter
    loss = SSE()
    optimizer = Adam(net.parameters, 0.02)
    notes = {"training": [], "tables": [[table.C.value.copy() for table in net.tables]]}

    def mse(rows):
        return np.mean((net.forward(codes[rows])[:, 0] - z[rows]) ** 2) * y[FIT].var()

    def one_epoch():
        per_row = run_epoch(net, loss, optimizer, codes[FIT], z[FIT], 256, rng)
        notes["training"].append(per_row * y[FIT].var())
        notes["tables"].append([table.C.value.copy() for table in net.tables])
        return mse(VALIDATION)

    notes["validation"] = keep_best(net.parameters, one_epoch, epochs)
    return notes | {"train MSE": mse(FIT), "test MSE": mse(TEST)}


runs = [experiment(seed) for seed in range(3)]
print("                 train MSE   test MSE   parameters")
print("paper, one-hot        2.11       6.18        4,839")
print("paper, LEE            2.55       4.82        1,287")
for seed, run in enumerate(runs):
    print(f"here, seed {seed}    {run['train MSE']:10.2f} {run['test MSE']:10.2f} {counts[1]:12,}")

# %% [markdown]
# **Answer.** Expect test errors between 3.5 and 5.5. That is around the paper's 4.82, and far below
# the floor for a sum. The exact figures depend on the order in which your code draws its random
# numbers. The result is all your own when the nine pieces above have passed.

# %% [markdown]
# The next picture shows the three tables of the first run, after each epoch. Each point is one row
# of a table.
#
# **Predict.** $X_1$ and $X_2$ matter by their order. For $X_3$, it matters only whether the label
# is below 100. What shape will each table take? Which table will find its shape first?

# %%
first = runs[0]
best = int(np.argmin(first["validation"])) + 1
fig, axes = plt.subplots(1, 3, figsize=(9, 3.1), sharex=True, sharey=True)
clouds = [ax.scatter(*np.zeros((2, 200)), c=np.arange(1, 201), s=12) for ax in axes]
reach = 1.05 * np.abs(first["tables"]).max()
for j, ax in enumerate(axes, start=1):
    ax.set(title=f"$C_{j}$", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
fig.colorbar(clouds[0], ax=axes, label="the category's label", shrink=0.8)


def draw(epoch):
    for cloud, C in zip(clouds, first["tables"][epoch], strict=True):
        cloud.set_offsets(C)


# Picture: The three tables, epoch by epoch, coloured by label. All start as mixed clouds. The third
# soon separates into two clouds, of low labels and of high. The first two slowly sort their colours
# along one direction.
plots.slider(fig, draw, [0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50], label="epoch")

# %% [markdown]
# **Answer.** $C_3$ is first. It separates into two clouds within a few epochs, because that split
# lowers the error most: it explains 49 of the variance, as lesson 9 showed. $C_1$ and $C_2$ take
# longer to put their colours in order.
#
# In each table the network uses only one direction. In the other direction, the points keep much of
# their random start. So, as lesson 7 warned, a distance in a raw table $C$ may mean little.

# %%
fig, ax = plt.subplots(figsize=(7, 3.6))
for name, style in (("training", "-"), ("validation", "--")):
    ax.plot(np.arange(1, 51), first[name], style, label=name)
ax.plot(best, min(first["validation"]), "o", color="black", label="the epoch that was kept")
for name, floor in (("floor for a sum", 10.5), ("noise", 2.25)):
    ax.axhline(floor, color="0.5", linestyle=":")
    ax.text(12, 1.04 * floor, name, color="0.3")
ax.set(yscale="log", xlabel="epoch", ylabel="mean squared error (log scale)")
ax.set_yticks([2, 5, 10, 20, 50], ["2", "5", "10", "20", "50"])
ax.minorticks_off()
ax.legend()
# Picture: Training and validation error over 50 epochs, on a log scale. Both pass the floor for a
# sum within ten epochs. Training goes on down towards the noise, and validation stops falling near
# 4, where a dot marks the epoch that was kept.
plt.show()

# %% [markdown]
# The training error keeps falling towards the noise, but the validation error stops falling. The
# distance between the two curves is overfitting. Lesson 10's prior is a way to reduce it.
#
# ## Your own scatter
#
# NumPy still does your scatter. Replace it with a loop that Numba can compile, as in lesson 5.
#
# ### Exercise: own_scatter
#
# Use plain loops over `range`. The checker first runs your function in Python, where a wrong index
# gives an error message and cannot crash the program. Only then does it compile the function.


# %%
def scatter(out, codes, d):
    """out is (k, p), codes is (n,) and d is (n, p). Add each row of d to its category's, in out."""
    # BEGIN ANSWER
    for i in range(len(codes)):
        for r in range(d.shape[1]):
            out[codes[i], r] += d[i, r]
    # END ANSWER


check("own_scatter", scatter)
scatter = kit.take("own_scatter", scatter)

# %% [markdown]
# A faster piece should change the time and nothing else. To test that, the next cell trains again
# with the compiled scatter, from the same seed. It also lists whose pieces are in use.

# %%
compiled = numba.njit(getattr(scatter, "py_func", scatter))  # py_func, if you compiled it already
again = experiment(seed=0, epochs=10, scatter=compiled)
if compiled.signatures:
    print("the same ten epochs:", np.allclose(again["validation"], first["validation"][:10]))
else:
    print("The compiled loop never ran. Does your Embedding's backward call self.scatter?")
print(kit)

# %% [markdown]
# In the notebook, you can time the two versions with `%timeit`. You will find that an epoch is
# hardly faster. The scatter is a small part of a step, and most of the time is spent in the many
# calls to NumPy on small arrays. That is why the library's `fused_engine` compiles the whole step,
# and not only this loop.
#
# Now read [lee.py](lee.py). It is the same model in one short file, and you have written every part
# of it.
#
# ## What to keep
#
# - All the layers of a network follow the same rules: store what you need in the forward pass, and
#   replace the gradients in the backward pass.
# - Test each piece on its own. Then test the whole against something that does not depend on your
#   code: a count, finite differences, or a published number.
# - The worst mistakes give no error message. Examples are a scatter that loses repeats, gradients
#   that add up from batch to batch, shuffling `codes` without `y`, and a "best" model that was
#   never copied.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 12.1 (prove).** Leave out Adam's $10^{-8}$. Show that if every gradient so far has been
# the same $g \ne 0$, then each step has the length $\eta$. Show also that multiplying the loss by a
# positive constant changes no step, whatever the gradients are. How long would the first step be
# without the two bias corrections?
#
# **Question 12.2 (derive).** A dense layer has independent weights with mean 0 and variance $w$. In
# the forward pass, by what factor does it multiply the variance of its inputs? In the backward
# pass, by what factor does it multiply the variance of the gradient? Assume that the weights are
# independent of both. Give the two factors for a layer with 6 inputs and 512 units, initialised as
# yours is. Can any $w$ make both factors 1?
#
# **Question 12.3 (find the flaw).** This loop has two mistakes, and neither gives an error message.
# Say what each does to the result, and whether `check_gradients` would find it.
#
#     for epoch in range(50):
#         codes = rng.permutation(codes)
#         run_epoch(net, loss, optimizer, codes, y, 256, rng)
#         if validation_error() < least:
#             least = validation_error()
#             best = [each.value for each in net.parameters]

# %% [markdown]
# ## An open problem
#
# Add lesson 10's prior to your LEE. You need a second lookup class, which has a parameter `rho` as
# well as its `C`. The training loop also needs a way to tell that class the strength of the prior.
# Check its gradients while its noise is held fixed. Can you get a lower test error than before, if
# you train on all 10,000 rows and do not use `keep_best`?
#
# ## Read next
#
# - LeCun, Bottou, Orr and Müller (1998), *Efficient BackProp*, in Neural Networks: Tricks of the
#   Trade. Why we standardise, shuffle, and start the weights at $1 / \sqrt{n_\text{in}}$.
# - Kingma and Ba (2015), *Adam: a method for stochastic optimization*, ICLR. Its algorithm is your
#   `step`.
# - Paszke and others (2019), *PyTorch: an imperative style, high-performance deep learning
#   library*, NeurIPS. The same design at full size, where the backward pass is written for you.
#
# This is the end of the core path. Next: [Lesson 13. Where else does C live?](13_other_names.ipynb)

# %%
summary(12)

# %% tags=["solution"]
assert 5e4 < growth[1] < 2e5 and 0.8 < growth[0.1] < 1.2 and growth[0.01] < 1e-4
assert counts == [4697, 1287] and verdict and {"tables[1].C", "layers[2].b"} <= set(verdict.errors)
assert all(2 < run["train MSE"] < 3.2 and 3.5 < run["test MSE"] < 5.5 for run in runs)
assert 10 < best < 50 and first["training"][-1] < first["training"][best - 1]
assert compiled.signatures and np.allclose(again["validation"], first["validation"][:10])
assert "minilee" not in str(kit) and type(small.tables[0]).__module__ == "__main__"


def explained(C, truth):
    A = np.column_stack([C, np.ones(200)])
    return np.var(A @ np.linalg.lstsq(A, truth, rcond=None)[0]) / np.var(truth)


label, (early_1, _, early_3) = np.arange(1, 201), first["tables"][4]
assert explained(early_3, label < 100) > 0.7 > explained(early_1, label)
assert all(explained(C, label) > 0.8 for C in first["tables"][best][:2])
