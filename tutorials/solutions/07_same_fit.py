# %% [markdown]
# # Lesson 7. When is an embedding optimal scaling?
#
# *Optimal scaling versus embeddings: equivalence, identifiability and a fair comparison*
#
# You now know two ways to learn the table $C$. Optimal scaling (lesson 3) finds it by alternating
# least squares, and calls it a quantification. A neural network (lessons 5 and 6) finds it by
# gradient descent, and calls it an **embedding**. Are these two methods, or one method with two
# names? This is the central question of the course.
#
# You will prove that they are the same model when the looked-up numbers are only added. You will
# learn how to compare two tables $C$ that look different and mean the same. At the end you will
# compare the two methods on real data, and see that a difference which is easy to credit to the
# embedding really comes from shrinkage.
#
# **In the square.** This lesson works in the left column, where a sum follows the lookup. It shows
# that the algorithm does not decide the corner: gradient descent and alternating least squares both
# arrive at MORALS, and with the same shrinkage both arrive at the additive model.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | the paper's LEE |
# | a prior | **the additive model (this lesson)** | LEE with a prior |

# %%
import matplotlib.pyplot as plt
import numpy as np

from minilee import MORALS, LEERegressor, datasets, plots
from minilee.core import SGD, Vocabulary, lee_network, train
from minilee.exercises import check, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A network with no hidden layer
#
# To compare the two methods, we first remove the one part that MORALS does not have: the hidden
# layer. Take one invented variable with $p = 2$. Send its lookup directly to an output unit with
# the weights $\mathbf w = (2, 1)$ and the bias 0. The prediction for a town is then its row of $C$
# times $\mathbf w$.
#
# | town | row of $C$ | prediction |
# |---|---|---|
# | Bari | (1, 0) | 1 × 2 + 0 × 1 = 2 |
# | Como | (2, 1) | 2 × 2 + 1 × 1 = 5 |
# | Pisa | (−1, 3) | −1 × 2 + 3 × 1 = 1 |
#
# **Predict.** Is there a network with $p = 1$ that makes the same three predictions? Could a
# network with $p = 10$ make predictions that one with $p = 1$ cannot make?

# %%
rng = np.random.default_rng(0)
from_the_table = (np.array([[1, 0], [2, 1], [-1, 3]]), np.array([2, 1]))
random_and_wide = (rng.normal(size=(3, 10)), rng.normal(size=10))
three_towns = [[0], [1], [2]]

imitated = []
for C, w in (from_the_table, random_and_wide):
    wanted = C @ w
    narrow = lee_network([3], p=1, hidden=(), seed=0)  # hidden=() means no hidden layer
    train(narrow, three_towns, wanted, optimizer=SGD(0.05), epochs=500, seed=0)
    learned = narrow.predict(three_towns)
    imitated.append(np.allclose(learned, wanted))
    print(f"p = {len(w):<2} predicts {wanted.round(2)}, and p = 1 learns {learned.round(2)}")

# %% [markdown]
# **Answer.** One number for each town is enough in both cases. We now show that it is always
# enough.

# %% [markdown]
# ## The proof that they are one model
#
# Two methods are the same model if they can make the same predictions, and judge those predictions
# by the same loss. So we write down both predictions, and try to turn each into the other.
#
# The network has $m$ variables. Variable $j$ has a table $C_j$ and $p$ output weights
# $\mathbf w_j$, and there is one bias $b$. A product of matrices can be bracketed in either way, so
#
# $$\hat{\mathbf y} = b + \sum_{j=1}^m (G_j C_j)\, \mathbf w_j
# = b + \sum_{j=1}^m G_j\, (C_j \mathbf w_j) .$$
#
# Look at the last bracket. $C_j \mathbf w_j$ holds a single number for each category, whatever $p$
# is. That number is the category's **effect**, and the prediction is a sum of effects. In lesson 3,
# MORALS with nominal (unordered) variables predicted
#
# $$\hat{\mathbf y} = b + \sum_{j=1}^m \beta_j\, G_j \mathbf q_j ,$$
#
# where each quantification $\mathbf q_j$ has mean 0 and variance 1 over the rows.
#
# - **From the network to MORALS.** Take the effects $C_j \mathbf w_j$. Subtract their mean, and add
#   that mean to $b$. Divide them by their standard deviation, and call that standard deviation
#   $\beta_j$. What remains is $\mathbf q_j$.
# - **From MORALS to the network.** Put $\mathbf q_j$ in the first column of $C_j$, and let
#   $\mathbf w_j = (\beta_j, 0, \dots, 0)$.
#
# So the two can make exactly the same predictions, and both minimise the squared error. Their
# lowest loss must be the same. It is the loss of a linear regression on all the indicator columns.
#
# The proof has two limits. It does not say that gradient descent will *find* the lowest loss, so we
# test that next. And it needs both methods to predict the same $\mathbf y$. If MORALS also scales
# the response, as it can (lesson 3), then it predicts another target, and the proof does not apply.

# %% [markdown]
# ## Two algorithms for one loss
#
# Here are 600 invented apartments, in 8 towns and of 5 kinds. The kind depends partly on the town,
# so MORALS needs more than one sweep. The network uses plain gradient descent, with all the rows in
# every batch. (`fused_engine` takes the same steps as the NumPy layers of lesson 6, in compiled
# code.) We train it three times, from three random starts.
#
# **Predict.** Which algorithm needs fewer passes over the data? Will the network's final loss
# depend on its random start?

# %%
rng = np.random.default_rng(0)
n = 600
town = rng.integers(0, 8, n)
kind = np.where(rng.random(n) < 0.6, town % 5, rng.integers(0, 5, n))
rent = rng.normal(size=8)[town] + rng.normal(size=5)[kind] + rng.normal(0, 0.7, n)
codes = np.column_stack([town, kind])
y = (rent - rent.mean()) / rent.std()

indicators = np.hstack([np.eye(8)[town], np.eye(5)[kind]])
coefficients = np.linalg.lstsq(indicators, y, rcond=None)[0]
least = np.mean((indicators @ coefficients - y) ** 2)
morals = MORALS(categorical=[0, 1]).fit(codes, y)


def descend(p, seed, steps):
    """A trained network with no hidden layer, and its loss at every step."""
    net = lee_network([8, 5], p=p, hidden=(), seed=seed)
    options = {"epochs": steps, "batch_size": n, "seed": seed, "engine": fused_engine}
    history = train(net, codes, y, optimizer=SGD(0.1), **options)
    return net, np.array(history.train_loss)


runs = [descend(2, seed, 4000) for seed in range(3)]
nets = [net for net, _ in runs]
curves = [curve for _, curve in runs]
print(f"mean squared error\nregression on indicators {least:.8f}")
print(f"MORALS                   {morals.losses_[-1]:.8f}")
for seed, curve in enumerate(curves):
    print(f"network, seed {seed}          {curve[-1]:.8f}")

# %%
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, floor in ((left, 0), (right, least)):
    sweeps = np.array(morals.losses_) - floor
    ax.plot(np.arange(1, len(sweeps) + 1), sweeps, "o-", ms=4, label="alternating least squares")
    for seed, curve in enumerate(curves):
        label = None if seed else "gradient descent, three seeds"
        ax.plot(np.arange(1, len(curve) + 1), curve - floor, color="C1", label=label)
    ax.set(xscale="log", xlabel="sweeps or steps")
left.axhline(least, color="black", linestyle=":", label="regression on indicators")
left.set(ylabel="mean squared error", ylim=(0, None), title="One loss")
left.legend()
right.set(yscale="log", ylim=(1e-10, 10), ylabel="loss minus the lowest loss", title="Two speeds")
# Picture: The loss against sweeps or steps. Alternating least squares and three runs of gradient
# descent all end on the same line. On a log scale, the first gets there in about 12 sweeps,
# and descent in about a thousand steps.
plt.show()

# %% [markdown]
# **Answer.** All five losses agree to eight decimals. MORALS arrives in about 12 sweeps, and
# gradient descent needs hundreds of steps or more.
#
# The reason is in lesson 5. The ideal learning rate for a category with $n_h$ rows is
# $1 / (2 n_h)$: one step at that rate goes directly to the category's best value. A sweep takes
# exactly this step, for every category of one variable. Plain gradient descent uses one rate for
# all the categories. **So when the model is a sum, alternating least squares is the better
# algorithm.** It is faster, and it has no learning rate or random start. Whether that sum should
# also shrink its rare categories is a separate question, which we ask at the end of the lesson.

# %% [markdown]
# ### Exercise: network_quantification
#
# Follow the proof, and turn one variable's part of a network into the $\mathbf q_j$ of MORALS.
# First find the effects. Then give them mean 0 and variance 1 *over the $n$ rows* (divide by $n$,
# not by $n - 1$). So a category with `counts[h]` rows counts that many times. `np.average` has an
# argument `weights` for this.


# %%
def network_quantification(C, w, counts):
    """C is (k, p), w is (p,) and counts is (k,). Return q, of shape (k,)."""
    # BEGIN ANSWER
    effects = C @ w
    centred = effects - np.average(effects, weights=counts)
    return centred / np.sqrt(np.average(centred**2, weights=counts))
    # END ANSWER


check("network_quantification", network_quantification)

# %% [markdown]
# **Predict.** The three networks agree on every prediction. Do they also agree on the table $C$ of
# the towns?

# %%
tables = [net.layers[0].columns[0].C.value for net in nets]
weights = [net.layers[1].W.value[:2, 0] for net in nets]  # the first p inputs are the town's

fig, axes = plt.subplots(1, 4, figsize=(11.5, 3.1))
for seed, (ax, C, w) in enumerate(zip(axes, tables, weights, strict=False)):
    for row, name, marker in zip(C, "ABCDEFGH", "os^DvP*X", strict=True):
        foot = w * (row @ w) / (w @ w)  # the nearest point on the line through w
        ax.plot(*np.array([row, foot]).T, color="0.8", lw=0.8)
        ax.plot(*row, marker, label=name, zorder=3)
    ax.axline((0, 0), w, color="0.6", linestyle="--", zorder=0)
    ax.set(title=f"C, seed {seed}", xlabel="column 1", ylabel="column 2", aspect="equal")
    ax.set(xlim=(-2.7, 2.7), ylim=(-2.7, 2.7))
    by_row, q = (C @ w)[town], morals.quantifications_[0].values[:, 0]
    look = {"marker": "o+x"[seed], "ms": 10, "fillstyle": "none", "linestyle": ""}
    axes[3].plot(q, (C @ w - by_row.mean()) / by_row.std(), label=f"seed {seed}", **look)
axes[3].set(title="C w, standardised", xlabel="quantification by MORALS", ylabel="by the network")
axes[3].legend()
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside left center", title="town")
# Picture: Three seeds give three different maps of eight towns, each with a dashed line along its
# weights. In a fourth panel, the towns' positions along those lines agree with one another and with
# MORALS.
plt.show()

# %% [markdown]
# **Answer.** No. The three maps of the towns A to H are very different. Yet each of them gives the
# quantification of MORALS, as the fourth panel shows.
#
# The dashed line is the direction of $\mathbf w$. Only a town's position *along* this line affects
# the prediction. Its distance *from* the line has no effect on the loss, so training hardly changes
# it, and it mostly remains from the random start. Two towns that are far apart on such a map can be
# the same for the model.

# %% [markdown]
# ## What the data cannot decide: identifiability
#
# People often draw an embedding, and say that categories which are close together are similar. The
# last picture is a warning. Before we read a map, we must know which of its features come from the
# data, and which are accidents.
#
# The problem remains when there is a hidden layer. In all the paper's networks a dense layer
# follows the lookup. From a row $\mathbf x$ of $C$ it computes $\mathbf x W + \mathbf b$, where $W$
# is the $p \times t$ matrix of weights from this variable to the layer's $t$ units.
#
# Replace every row of $C$ by $\mathbf x' = \mathbf x A + \mathbf u$. Here $A$ is any invertible
# $p \times p$ matrix, and $\mathbf u$ is a shift. We call this a **change of basis** (with the
# shift, its exact name is an affine transformation). It can rotate, reflect and stretch the map.
# With new weights $W'$ and new biases $\mathbf b'$, the layer computes
#
# $$\mathbf x' W' + \mathbf b' = \mathbf x\, (A W') +
# (\mathbf u W' + \mathbf b') .$$
#
# If this equals $\mathbf x W + \mathbf b$ for every $\mathbf x$, the rest of the network receives
# the same numbers as before, and no prediction changes.
#
# ### Exercise: undo_basis_change
#
# The first bracket must equal $W$, and the second must equal $\mathbf b$. Solve these two equations
# for $W'$ and $\mathbf b'$. `np.linalg.solve(A, B)` gives $A^{-1} B$.


# %%
def undo_basis_change(W, b, A, shift):
    """W is (p, t), b is (t,), A is (p, p) and shift is (p,). Return new_W and new_b, such that

    (C @ A + shift) @ new_W + new_b equals C @ W + b for every C.
    """
    # BEGIN ANSWER
    new_W = np.linalg.solve(A, W)
    return new_W, b - shift @ new_W
    # END ANSWER


check("undo_basis_change", undo_basis_change)

# %% [markdown]
# So $C$ and $CA + \mathbf u$ fit every table equally well, and no amount of data can choose between
# them. In statistics we say that $C$ is not **identifiable**, or that it is identified only up to a
# change of basis. Its axes have no meaning. Its distances have none either, because a stretch can
# change which category is nearest to which.
#
# Is there anything that a change of basis does not change? Take two categories $g$ and $h$, and
# look at the difference between what they send to the next layer. The shift cancels, and
# $A W' = W$, so
#
# $$(\mathbf c'_g - \mathbf c'_h)\, W' = (\mathbf c_g - \mathbf c_h)\, A W'
# = (\mathbf c_g - \mathbf c_h)\, W .$$
#
# This difference is the same in both bases: it is **invariant**. We call its Euclidean length **the
# distance that the network sees** between $g$ and $h$. This length also stays the same if the $t$
# units are listed in another order.
#
# ### Exercise: compare_embeddings
#
# Two fits, a and b, have each learned a table for the same $k$ categories. For each fit, find the
# distance that the network sees between every pair of categories. That gives two $k \times k$
# tables of distances. Return the largest absolute difference between the two. It is 0 if one fit is
# a change of basis of the other.


# %%
def compare_embeddings(C_a, W_a, C_b, W_b):
    """Each C is (k, p) and each W is (p, t). Return one number."""
    # BEGIN ANSWER
    sent_a = C_a @ W_a
    sent_b = C_b @ W_b
    distances_a = np.linalg.norm(sent_a[:, None] - sent_a, axis=2)
    distances_b = np.linalg.norm(sent_b[:, None] - sent_b, axis=2)
    return np.abs(distances_a - distances_b).max()
    # END ANSWER


check("compare_embeddings", compare_embeddings)

# %% [markdown]
# The library's `LEERegressor` builds and trains such networks for you. It reports each table, in
# `quantifications_`, in a **canonical form**: one agreed choice among all the equivalent tables.
# The rows have mean 0, the distances between them are those that the network sees, and the first
# axis is the direction in which the categories differ most.
#
# **Predict.** We fit the paper's network, with its hidden layers, to the paper's simulation (lesson
# 6), from four random starts. How strongly will the first column of the table of $X_1$ correlate
# between two fits, in the raw table and in the canonical form?

# %%
X, target = datasets.simulation(n=10_000, seed=0)
paper = {"p": 2, "hidden": (8, 3), "prior": False, "categorical": [0, 1, 2], "verbose": False}
fits = [LEERegressor(**paper, epochs=100, random_state=seed).fit(X, target) for seed in range(4)]
first_columns = {
    "raw": [fit.network_.layers[0].columns[0].C.value[:, 0] for fit in fits],
    "canonical": [fit.quantifications_[0].values[:, 0] for fit in fits],
}
agreement = {}
for name, columns in first_columns.items():
    agreement[name] = np.abs(np.corrcoef(columns)[np.triu_indices(4, 1)])
    print(f"{name:<10} |r| for the six pairs:", *(f"{r:.2f}" for r in agreement[name]))

# %% [markdown]
# **Answer.** In the canonical form every pair has a correlation above 0.9, apart from its sign. The
# raw columns may have any correlation, from almost 0 to almost 1, because their basis is an
# accident. Even the canonical forms do not agree perfectly, because with hidden layers different
# starts lead to slightly different functions, and not only to different bases.

# %% [markdown]
# ## On a real table: training that stops too soon
#
# The proof is about the lowest loss. In practice we train for a limited number of epochs, and stop
# before we reach it. Where does that matter? We predict the hotel's prices (Antonio, de Almeida and
# Nunes, 2019) from three variables with 559 categories in all, with MORALS and with 100 epochs of
# stochastic gradient descent.
#
# **Predict.** For which travel agents will the network and MORALS disagree?

# %%
hotel, price = datasets.hotel_rates()
standard = (price - price.mean()) / price.std()
vocabulary = {}
coded = {}
for name in ("agent", "country", "arrival_date", "reserved_room_type"):
    vocabulary[name] = Vocabulary(hotel[name])
    coded[name] = vocabulary[name].encode(hotel[name])

used = ["agent", "arrival_date", "reserved_room_type"]
stays = np.column_stack([coded[name] for name in used])
sizes = [len(vocabulary[name]) for name in used]
agent_rows = vocabulary["agent"].counts[coded["agent"]]  # for each stay, its agent's count
scaling = MORALS(categorical=[0, 1, 2]).fit(stays, standard)

print("            R²   difference from MORALS in euros (root mean square), for agents with")
print("                 under 5 rows   over 100 rows")
print(f"MORALS   {scaling.r2_:.3f}")
scores = []
for seed in range(3):
    net = lee_network(sizes, p=2, hidden=(), seed=seed)
    options = {"epochs": 100, "batch_size": 128, "seed": seed, "engine": fused_engine}
    # cosine=True lowers the rates slowly to 0, so that the last steps add almost no noise.
    train(net, stays, standard, optimizer=SGD(0.02, table_rate=2), cosine=True, **options)
    predicted = net.predict(stays)
    difference = (predicted - scaling.predict(stays)) * price.std()
    rare = np.sqrt(np.mean(difference[agent_rows < 5] ** 2))
    common = np.sqrt(np.mean(difference[agent_rows > 100] ** 2))
    r2 = 1 - np.mean((predicted - standard) ** 2)
    scores.append((r2, rare, common))
    print(f"seed {seed}   {r2:.3f}   {rare:12.1f}   {common:13.1f}")

# %% [markdown]
# **Answer.** For the rare ones. The training $R^2$ is about 0.84 for both methods, and the
# network's is never higher than that of MORALS. For common agents the predictions differ by about
# one euro. For rare agents they differ by more than ten times as much. A rare agent's row of $C$
# has received few steps (lesson 5), so it still holds much of its random start. Two losses can be
# almost equal while some categories are far apart.

# %% [markdown]
# ## A fair comparison
#
# Embeddings are often trained with a penalty that keeps their numbers small, and optimal scaling
# usually has none. If we compare them in that form, we change two things at once: the method, and
# the shrinkage. We then cannot know which of the two caused a difference. A fair comparison changes
# one thing at a time.
#
# So we give the *same* shrinkage to every method. As in lesson 3, we add a penalty on the effects
# to the loss, which acts like $\lambda$ imaginary rows with an effect of 0 in every category:
#
# $$L = \sum_i (\hat y_i - y_i)^2 + \lambda \sum_{\text{all categories}} \text{effect}^2 .$$
#
# The next cell finds the effect of the guest's country on the price, by three methods.
#
# - **Target means** (lesson 2) look at the country alone.
# - **Optimal scaling** (lesson 3) also allows for the date and the room, by sweeps.
# - **An embedding** with $p = 2$ allows for the same columns. It starts from random numbers, and
#   follows the gradient through the output weights (lesson 6) and the scatter (lesson 5). Each
#   category has its own learning rate, so that the rare ones finish their training too.

# %%
names = ["country", "arrival_date", "reserved_room_type"]
counts = {name: vocabulary[name].counts for name in names}


def target_means(penalty):
    return np.bincount(coded["country"], standard) / (counts["country"] + penalty)


def optimal_scaling(penalty):
    effects = {name: np.zeros(len(counts[name])) for name in names}
    residual = standard
    for _ in range(300):
        for name in names:
            partial = residual + effects[name][coded[name]]
            effects[name] = np.bincount(coded[name], partial) / (counts[name] + penalty)
            residual = partial - effects[name][coded[name]]
    return effects["country"]


def embedding(penalty):
    rng = np.random.default_rng(0)
    C = {name: rng.normal(size=(len(counts[name]), 2)) for name in names}
    w = {name: rng.normal(0, 0.3, size=2) for name in names}
    for _ in range(3000):
        effects = {name: C[name] @ w[name] for name in names}
        errors = sum(effects[name][coded[name]] for name in names) - standard
        for name in names:
            d_effects = 2 * np.bincount(coded[name], errors) + 2 * penalty * effects[name]
            d_C = np.outer(d_effects, w[name])
            d_w = C[name].T @ d_effects
            C[name] -= 0.5 * d_C / (counts[name] + penalty)[:, None]
            w[name] -= 0.05 * d_w / len(errors)
    return C["country"] @ w["country"]


# %% [markdown]
# **Predict.** Of the 99 countries, 48 have fewer than five stays. We run each method with
# $\lambda = 0$ and with $\lambda = 10$. In which of the six results will these rare countries be
# near 0, and in which will they be spread widely?

# %%
methods = {"Target means": target_means, "Optimal scaling": optimal_scaling, "Embedding": embedding}
stays_of = counts["country"]
few = stays_of < 5
spain = vocabulary["country"]["esp"]
euros = {}
spread = {}
print("the rare countries' distance from 0, in euros (root mean square)")
for penalty in (0, 10):
    for title, method in methods.items():
        effects = method(penalty) * price.std()
        effects -= np.average(effects, weights=stays_of)  # measured from the average stay
        euros[title, penalty] = effects
        spread[title, penalty] = np.sqrt(np.mean(effects[few] ** 2))
        print(f"λ = {penalty:<2}  {title:<16} {spread[title, penalty]:3.0f}")

# %% [markdown]
# **Answer.** They are spread widely in all three results with $\lambda = 0$, and much nearer to 0
# in all three with $\lambda = 10$. The embedding gives the same numbers as optimal scaling both
# times.

# %% [markdown]
# Here are the six results in full. Each point is a country.

# %%
fig, axes = plt.subplots(2, 3, figsize=(10, 6), sharex=True, sharey=True)
for row, penalty in zip(axes, (0, 10), strict=True):
    for ax, title in zip(row, methods, strict=True):
        effects = euros[title, penalty]
        ax.axvline(0, color="0.85", zorder=0)
        ax.plot(effects[~few], stays_of[~few], "o", ms=4, color="0.55", label="5 stays or more")
        ax.plot(effects[few], stays_of[few], "x", ms=5, color="C1", label="under 5 stays")
        ax.annotate("Spain", (effects[spain], stays_of[spain]), (5, 0), textcoords="offset points")
        note = f"rare countries:\n{spread[title, penalty]:.0f} euros from 0"
        ax.text(0.97, 0.5, note, transform=ax.transAxes, ha="right", color="C1")
        ax.set_title(f"{title}, " + (f"λ = {penalty}" if penalty else "no shrinkage"), size=11)
ax.set_yscale("log")
ax.set_yticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
fig.supxlabel("the country's effect on the price (euros a night)", size=11)
fig.supylabel("the country's number of stays", size=11)
axes[1, 2].legend(loc="lower right")
# Picture: Six panels of the countries' effects against their numbers of stays. Without shrinkage,
# in the top row, the rare countries are spread widely under all three methods. With shrinkage, in
# the bottom row, they are near 0 under all three. Optimal scaling and the embedding look the same.
plt.show()
for penalty in (0, 10):
    apart = np.abs(euros["Embedding", penalty] - euros["Optimal scaling", penalty]).max()
    print(
        f"λ = {penalty:<2}: the embedding and optimal scaling differ by {apart:.2f} euros at most"
    )

# %% [markdown]
# Read the picture by changing one thing at a time.
#
# - **From the first column to the second, the question changes.** Guests from Spain paid 36 euros a
#   night more than the average. After we allow for the date and the room, about 22 of these euros
#   remain. A target mean says what a country paid. An effect says what it paid *for the same date
#   and room*.
# - **From the second column to the third, only the algorithm changes,** and the result stays the
#   same. The two differ by less than 0.1 euro for every country, with or without shrinkage.
# - **From the top row to the bottom row, only the shrinkage changes.** Without it, a country with
#   one stay gets whatever effect fits that stay exactly, so the most extreme effects are mostly
#   noise. With $\lambda = 10$, such a country keeps only about 1/11 of that effect, and a country
#   with 1,000 stays keeps almost all of it. A rare country is pulled towards 0, but it is not fixed
#   there: one very unusual stay still moves it.
#
# Suppose that we had shown only the top middle panel and the bottom right panel. You might have
# concluded that embeddings handle rare categories better than optimal scaling does. The other
# panels show that this conclusion is wrong.
#
# What, then, can an embedding do that optimal scaling cannot? Alternating least squares needs a
# formula for the best $C$, and it has one because the model is a sum. Gradient descent needs only a
# gradient, so *any* layers can follow the lookup. The real difference is the hidden layer, and
# lesson 9 measures what it is worth. You can already watch [all four corners tie on a table that is
# a sum](playground.html#preset=sum).
#
# ## What to keep
#
# - A lookup followed by a linear output, trained on the squared error, is the same model as nominal
#   MORALS (with the response unchanged). This holds for every $p$.
# - For that model, alternating least squares is the faster algorithm. We need gradient descent when
#   a hidden layer follows the lookup.
# - Shrinkage is a separate choice, and either method can have it. Compare two methods only with the
#   same shrinkage.
# - $C$ is identified only up to a change of basis. Do not measure or compare raw tables. Use the
#   distances that the network sees, or the canonical form.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 7.1 (derive).** Count the parameters of the network for the 600 apartments, with 8
# towns, 5 kinds and $p = 2$. How many parameters are really needed to describe its predictions?
# Explain the difference: list the ways in which the parameters can change while no prediction
# changes.
#
# **Question 7.2 (prove).** Three categories have the rows $(0, 0)$, $(1, 0)$ and $(0, 2)$, and
# $W = I$. The nearest category to the first is the second. Find a change of basis after which it is
# the third, and find the weights that undo this change. Then prove that if a change of basis keeps
# *all three* raw distances the same, then $A A^\top = I$.
#
# **Question 7.3 (find the flaw).** "Two seeds gave tables whose first columns have almost no
# correlation, so one table is mostly noise. I will average the tables of 100 seeds, and draw the
# result." What will the average look like, if each starting weight is equally likely to be positive
# or negative? What should be compared or averaged instead?
#
# **Question 7.4 (find the flaw).** "I fitted MORALS, and then an embedding with no hidden layer and
# a penalty of $\lambda = 3$ on its effects. The embedding has the lower test error, so embeddings
# are better than optimal scaling." What has really been shown? For a table with one variable, find
# what each fit gives to a category with one row that lies 8 above the overall mean. Which third fit
# would settle the matter, and what will it show?

# %% [markdown]
# ## An open problem
#
# With $p = 1$ the network can make the same predictions as with $p = 2$. Does gradient descent find
# them as easily? In the notebook, compare `descend(1, seed, 1500)` with `descend(2, seed, 1500)`
# over 20 seeds. Here is a clue. The gradient of $C_j$ is proportional to $\mathbf w_j$. What
# happens when $\mathbf w_j$ is a single number, and it comes near 0? Extra parameters often help
# gradient descent, and for deep networks the reasons are only partly understood.
#
# ## Read next
#
# - Michailidis and de Leeuw (1998), *The Gifi system of descriptive multivariate analysis*,
#   Statistical Science 13. The methods of optimal scaling, as one loss under different
#   restrictions.
# - Guo and Berkhahn (2016), *Entity embeddings of categorical variables*, arXiv:1604.06737. The
#   same table $C$, seen from machine learning. Remember the change of basis when you read its maps.
# - Baldi and Hornik (1989), *Neural networks and principal component analysis: learning from
#   examples without local minima*, Neural Networks 2. Another linear network that equals a
#   classical method, up to a change of basis.
#
# Next: [Lesson 8. Why 4,697 and 154,625?](08_counting.ipynb) The core path continues with
# [Lesson 9. What does the hidden layer buy?](09_hidden_layer.ipynb)

# %%
summary(7)

# %% tags=["solution"]
assert all(imitated) and np.dot([[1, 0], [2, 1], [-1, 3]], [2, 1]).tolist() == [2, 5, 1]
assert all(abs(losses[-1] - least) < 5e-9 for losses in [*curves, morals.losses_])
assert 9 <= np.argmax(np.array(morals.losses_) - least < 1e-8) + 1 <= 14
assert all(np.argmax(curve - least < 1e-8) > 200 for curve in curves)
for C, w in zip(tables, weights, strict=True):
    ours = network_quantification(C, w, np.bincount(town))
    assert np.allclose(ours, morals.quantifications_[0].values[:, 0], atol=1e-3)
    assert compare_embeddings(C, w[:, None], tables[0], weights[0][:, None]) < 1e-3
assert np.abs(tables[0] - tables[1]).max() > 1 and np.abs(tables).max() < 2.7
assert agreement["canonical"].min() > 0.9 and agreement["raw"].min() < 0.7
assert sum(sizes) == 559
for r2, rare, common in scores:
    assert 0.835 < r2 < scaling.r2_ < 0.845 and 0.5 < common < 1.6 and rare > 10 * common
assert (len(few), few.sum()) == (99, 48)
assert round(euros["Target means", 0][spain]) == 36
assert abs(euros["Optimal scaling", 0][spain] - 22) < 0.6
for penalty in (0, 10):
    assert np.abs(euros["Embedding", penalty] - euros["Optimal scaling", penalty]).max() < 0.1
for title in methods:
    assert np.linalg.norm(euros[title, 10][few]) < 0.25 * np.linalg.norm(euros[title, 0][few])
    assert few[np.argsort(-np.abs(euros[title, 0]))[:3]].all()
library = MORALS(categorical=names).fit({name: hotel[name] for name in names}, price)
by_library = price.std() * library.coef_[0] * library.quantifications_["country"].values[:, 0]
assert np.allclose(by_library, euros["Optimal scaling", 0], atol=0.01)
