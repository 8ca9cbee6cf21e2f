# %% [markdown]
# # Lesson 10. What should a rare category's row be?
#
# *Priors, posteriors and variational inference; which method wins where*
#
# In the paper's simulation every category has about 50 training rows. In real tables most
# categories have only a few. A network moves such a category's row of $C$ until it fits those few
# rows exactly, noise included. That is **overfitting**. Lessons 2 and 3 prevented it by shrinkage,
# but their formulas work only for a sum.
#
# In this lesson you will see that shrinkage is what Bayes' rule gives. From this you will derive a
# loss that brings shrinkage into any network, and write its backward pass. The lesson ends with the
# picture that sums up the course: which of the four methods wins on which kind of table.
#
# **In the square.** This lesson builds the last corner, which has both a hidden layer and a prior.
# Then it compares all four corners.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | the additive model | **LEE with a prior (this lesson)** |

# %%
import inspect
import warnings

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Ellipse

from minilee import MORALS, AdditiveRegressor, LEERegressor, TargetEncoder, datasets, plots
from minilee.core import (
    ELU,
    Adam,
    Concatenate,
    Dense,
    Embedding,
    Network,
    NoisyEmbedding,
    Vocabulary,
    check_gradients,
    lee_network,
    train,
)
from minilee.datasets.smooth import smooth_floors, smooth_mean, smooth_table
from minilee.exercises import check, results, summary
from minilee.fused import fused_engine

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## The prior and the posterior
#
# We start with the simplest case, where everything has a formula. Each town has one number $c$, and
# rents are measured from the overall mean. A rent is its town's $c$ plus normal noise with the
# standard deviation $s$. Here are three invented towns, with $s = 2$:
#
# | town | rents | $n$ | sum $S$ | mean |
# |---|---|---|---|---|
# | Bari | 3 | 1 | 3 | 3 |
# | Como | 1, 5, 3, 3, 2, 4, 0, 6, 3, 3, 2, 4 | 12 | 36 | 3 |
# | Rome | none | 0 | 0 | |
#
# We know something about a town before we see any of its rents: it is one town among many. If its
# name gives us no reason to expect more from it than from another town, the towns are called
# **exchangeable**. We can then treat their numbers as draws from one distribution, the **prior**.
# We take $N(0, 1)$, the normal distribution with mean 0 and variance 1. In the notation of lesson
# 2, $\tau = 1$.
#
# **Predict.** Bari and Como have the same mean rent. Should they get the same $c$? To find out, we
# simulate half a million towns from the prior. We keep those whose mean rent is about 3, and look
# at their true $c$.

# %%
rng = np.random.default_rng(0)
true_c = rng.normal(size=500_000)
alike = {}
for town, n in (("Bari", 1), ("Como", 12)):
    mean_rent = true_c + rng.normal(0, 2, (n, len(true_c))).mean(axis=0)
    alike[town] = true_c[np.abs(mean_rent - 3) < 0.1]
    mean, deviation = alike[town].mean(), alike[town].std()
    print(f"towns like {town}: c has mean {mean:.1f} and standard deviation {deviation:.1f}")

# %% [markdown]
# **Answer.** No. One high rent usually comes from an ordinary town and a large noise. Twelve high
# rents usually come from an expensive town.

# %% [markdown]
# The towns that we kept show the **posterior**: the distribution of $c$ *after* we have seen the
# rents. We would like a formula for it, so that we need no simulation. Write $P$ for a probability
# density. **Bayes' rule** says that
#
# $$P(c \mid \mathbf y) = \frac{P(\mathbf y \mid c) \; P(c)}{P(\mathbf y)} .$$
#
# The left side is the posterior, and $P(c)$ is the prior. $P(\mathbf y \mid c)$ is the
# **likelihood**: how probable these rents are if the town's number is $c$. The denominator does not
# depend on $c$, so it only scales the result.
#
# A normal density with mean $\mu$ and variance $\sigma^2$ is proportional to
# $\exp(-(c - \mu)^2 / 2\sigma^2)$. Multiply the likelihood by the prior, expand the squares, and
# leave out every factor that has no $c$ in it ($\propto$ means "is proportional to"):
#
# $$\exp\Big(-\frac{\sum_i (y_i - c)^2}{2 s^2}\Big) \cdot \exp\Big(-\frac{c^2}{2}\Big)
# \;\propto\; \exp\Big(-\frac{(n + s^2)\, c^2 - 2 S c}{2 s^2}\Big) .$$
#
# The exponent is a quadratic function of $c$, so the posterior is normal too. To find its mean and
# variance, compare the exponent with $-(c^2 - 2 \mu c) / 2\sigma^2$. The terms in $c^2$ give
# $\sigma^2$, and then the terms in $c$ give $\mu$:
#
# $$\mu = \frac{S}{n + s^2}, \qquad \sigma^2 = \frac{s^2}{n + s^2} .$$
#
# **The posterior mean is the shrunken mean of lesson 2**, with $\lambda = s^2 / \tau^2 = s^2$
# imaginary rows. What is new is the **posterior standard deviation** $\sigma$, which says how
# uncertain we still are. The range $\mu \pm 1.64\, \sigma$ holds $c$ with a probability of 90%, and
# is called a 90% **credible interval**.
#
# We now have three standard deviations, so keep them apart:
#
# - $s$ is the noise: how rows vary around their category's true number.
# - $\tau$ is the prior's: how the true numbers vary from one category to another.
# - $\sigma$ is the posterior's: how uncertain we are about one category's number.
#
# ### Exercise: posterior
#
# Compute $\mu$ and $\sigma$ for every category. Do Bari and Rome by hand first.


# %%
def posterior(sums, counts, s):
    """sums, counts: shape (k,). s: the noise's standard deviation.

    Return mu and sigma, each of shape (k,).
    """
    # BEGIN ANSWER
    weight = counts + s**2
    return sums / weight, np.sqrt(s**2 / weight)
    # END ANSWER


check("posterior", posterior)

# %% [markdown]
# To check the algebra, we multiply the likelihood by the prior at many values of $c$, and draw the
# result. This uses no formula for the posterior.

# %%
rents = {"Rome": [], "Bari": [3], "Como": [1, 5, 3, 3, 2, 4, 0, 6, 3, 3, 2, 4]}
c, by_grid = np.linspace(-6, 7, 1301), {}
fig, ax = plt.subplots(figsize=(7.5, 3.2))
for (town, ys), style in zip(rents.items(), (":", "--", "-"), strict=True):
    density = np.exp(-(c**2) / 2 - sum((y - c) ** 2 for y in ys) / (2 * 2**2))
    mean = np.average(c, weights=density)
    by_grid[town] = mean, np.sqrt(np.average((c - mean) ** 2, weights=density))
    label = f"{town}, n = {len(ys)}: μ = {abs(mean):.2f}, σ = {by_grid[town][1]:.2f}"
    ax.plot(c, density / density.sum() / 0.01, style, linewidth=2, label=label)
ax.axvline(3, color="0.5", linewidth=1)
ax.text(3.1, 0.75, "the rents' mean")
ax.set(xlim=(-4, 5), ylim=(0, 0.9), xlabel="the town's number c", ylabel="posterior density")
ax.legend(loc="upper left")
# Picture: Three posterior densities. Rome's is the prior, centred on 0. Bari's is a little to the
# right and almost as wide. Como's is half as wide, and centred at 2.25, short of the rents' mean.
plt.show()

# %% [markdown]
# Rome has no rows, so its posterior is the prior. One rent moves Bari a fifth of the way from 0
# to 3. Twelve rents move Como three quarters of the way, and halve its standard deviation.

# %% [markdown]
# ## A loss for the posterior: the ELBO
#
# Now put a hidden layer between $c$ and the prediction. The exponent is no longer quadratic, and
# the posterior has no formula. But we have a tool that needs no formula: gradient descent minimises
# any loss that has a gradient. So we look for **a loss that is smallest when we are closest to the
# posterior**. This idea is called **variational inference**. We derive the loss in four steps.
#
# **Step 1. Choose a simple family.** We approximate the posterior by a normal distribution
# $q = N(\mu, \sigma^2)$. Its $\mu$ and $\sigma$ are the parameters that we will learn.
#
# **Step 2. Say what "close" means.** The **Kullback-Leibler (KL) divergence** from $q$ to another
# density $g$ is
#
# $$\mathrm{KL}(q \,\|\, g) = E_q\big[\log q(c) - \log g(c)\big] ,$$
#
# where $E_q$ is the mean over draws of $c$ from $q$. It is 0 if the two densities are equal, and
# positive if they are not. We want to make $\mathrm{KL}(q \,\|\, \text{posterior})$ small.
#
# **Step 3. Remove the unknown posterior.** The logarithm of Bayes' rule is
# $\log P(c \mid \mathbf y) = \log P(\mathbf y \mid c) + \log P(c) - \log P(\mathbf y)$. Put this in
# the place of $\log g(c)$, and collect the terms:
#
# $$\mathrm{KL}(q \,\|\, \text{posterior}) = \log P(\mathbf y) - \mathrm{ELBO} ,$$
#
# where
#
# $$\mathrm{ELBO} = E_q\big[\log P(\mathbf y \mid c)\big] - \mathrm{KL}(q \,\|\, \text{prior}) .$$
#
# We cannot compute $\log P(\mathbf y)$, which is called the log **evidence**. But it does not
# depend on $\mu$ or $\sigma$. So to bring $q$ close to the posterior, we only have to make the ELBO
# large. And the ELBO holds only things that we know: the likelihood and the prior. A divergence is
# never negative, so the ELBO is never above the log evidence. This gives it its name: **ELBO** is
# short for **evidence lower bound**.

# %% [markdown]
# **Step 4. Put in our two normal distributions.** With normal noise, the log likelihood is
# $-\sum_i (y_i - \hat y_i)^2 / 2 s^2$ plus a constant, where $\hat y_i$ is the prediction that the
# model makes from $c$. Multiply the ELBO by $-2 s^2$ and drop the constant. We get a loss to
# minimise:
#
# $$L = E_q\Big[\sum_i (y_i - \hat y_i)^2\Big] + 2 s^2 \; \mathrm{KL}(q \,\|\, \text{prior}) .$$
#
# For $q = N(\mu, \sigma^2)$ and the prior $N(0, 1)$, the divergence has a short formula, which you
# can derive in question 10.1. From here on we write it simply as KL:
#
# $$\mathrm{KL} = \tfrac12 (\mu^2 + \sigma^2 - 1) - \log \sigma .$$
#
# So the loss has two parts. The first is our usual sum of squared errors, averaged over our
# uncertainty about $c$. The second is a **penalty** for moving away from the prior: it is 0 at
# $\mu = 0$, $\sigma = 1$, and positive everywhere else. Its factor $2 s^2 = 2 \lambda$ is the
# penalty's **strength**. We do not have to tune it, because the mean squared error of the last
# epoch is an estimate of $s^2$.

# %% [markdown]
# ### A check on the towns
#
# For one town we know the right answer, so we can test the loss. Here $\hat y_i = c$, and the mean
# of $(y_i - c)^2$ under $q$ is $(y_i - \mu)^2 + \sigma^2$. So
#
# $$L = \sum_i (y_i - \mu)^2 + n \sigma^2 + 2 s^2 \, \mathrm{KL} .$$
#
# The data pull $\mu$ towards the mean rent and $\sigma$ towards 0. The prior pulls $\mu$ towards 0
# and $\sigma$ towards 1. At the minimum both derivatives are zero:
#
# $$\frac{\partial L}{\partial \mu} = 2 (n \mu - S) + 2 s^2 \mu = 0, \qquad
# \frac{\partial L}{\partial \sigma} = 2 n \sigma + 2 s^2 (\sigma - 1 / \sigma) = 0 .$$
#
# These give $\mu = S / (n + s^2)$ and $\sigma^2 = s^2 / (n + s^2)$. **That is exactly the
# posterior.**
#
# Nothing in the four steps needed $\hat y_i = c$. The same loss works for any network, with a $\mu$
# and a $\sigma$ for every entry of $C$, and the sum of their KL terms as the penalty. Richman and
# Wüthrich (2024) applied it to embeddings. The paper draws its starting $C$ from $N(0, 1)$, and
# never uses that distribution again. We keep it as the prior.

# %% [markdown]
# ### Exercise: batch_penalty
#
# In the loss, each category's KL appears *once*, however many rows the category has. But we train
# on batches of rows. So divide each category's KL equally among its rows. The batches of one epoch
# then add up to exactly one KL for each category. Return the total for one batch, without the
# strength.


# %%
def batch_penalty(kl, counts, codes):
    """kl, counts: (k,), each category's KL and its rows in the whole training set.

    codes: (n,), the rows of this batch. Return one number.
    """
    # BEGIN ANSWER
    return np.sum((kl / counts)[codes])
    # END ANSWER


check("batch_penalty", batch_penalty)

# %% [markdown]
# ## The noisy lookup and its backward pass
#
# One problem remains. In a network, the mean $E_q$ has no formula. We estimate it by drawing a
# random $c$ for each row. But how do we take the derivative of a random draw with respect to $\mu$
# and $\sigma$?
#
# The answer is to write the draw as $\mu + \sigma \varepsilon$, where $\varepsilon$ is drawn from
# $N(0, 1)$. All the randomness is now in $\varepsilon$, which does not depend on the parameters.
# Once it is drawn, it is a constant like any other input. This is the **reparameterisation trick**,
# and we call the layer that uses it a **noisy lookup**.
#
# A gradient step must never make $\sigma$ negative. So we learn $\rho = \log \sigma$, which can be
# any number, and compute $\sigma = e^\rho$. Write $a = 2 s^2 / n_h$ for one row's **share** of the
# strength, as in the last exercise. For one entry of one row, the layer sends $x$ to the next
# layer, and adds a penalty to the loss:
#
# $$x = \mu + e^\rho \varepsilon, \qquad
# \text{penalty} = a \left( \tfrac12 (\mu^2 + e^{2\rho} - 1) - \rho \right) .$$
#
# So $\mu$ changes the loss along two paths, and so does $\rho$. One path goes through $x$, whose
# gradient `d_x` arrives from the next layer. The other goes directly through the penalty. As in
# lesson 6, multiply the derivatives along each path, and add the two paths.
#
# ### Exercise: noisy_backward
#
# Return the gradients for each row of the batch. The scatter of lesson 5 will add them up by
# category. Here is a way to test your formulas: if `d_x` is zero, only the prior pulls, so both
# gradients must be zero at $\mu = 0$, $\sigma = 1$.


# %%
def noisy_backward(mu, sigma, noise, d_x, share):
    """noise is epsilon, and share is a. share is (n, 1), and the others are (n, p).

    Return d_mu and d_rho, each (n, p).
    """
    # BEGIN ANSWER
    d_mu = share * mu + d_x
    d_rho = share * (sigma**2 - 1) + d_x * sigma * noise
    return d_mu, d_rho
    # END ANSWER


check("noisy_backward", noisy_backward)

# %% [markdown]
# The library's noisy lookup is `NoisyEmbedding`, which keeps $\mu$ in `C`. The next cell checks its
# gradients against finite differences, with $\varepsilon$ held fixed. In the notebook, the cell
# also shows the library's backward pass once yours has passed.

# %%
if results()["noisy_backward"] == "passed":
    print(inspect.getsource(NoisyEmbedding.backward))
verdict = check_gradients(NoisyEmbedding([1, 3, 2], p=2, seed=0), np.array([0, 1, 2, 1]))
print("agrees with finite differences:", bool(verdict))

# %% [markdown]
# ## Does it learn how much to shrink?
#
# We fixed the prior at $N(0, 1)$. But the categories of one column may differ greatly, and those of
# another hardly at all. How can one prior suit both? The next layer multiplies $c$ by a weight $w$
# that it learns, and $w c$ has the prior $N(0, w^2)$. A column that matters little can get a small
# weight, and is then shrunk strongly.
#
# We test this with a noisy lookup, $p = 1$, and one output unit. The invented categories have from
# 1 to 64 rows. Their true means have the standard deviation $\tau = 0.5$, and the noise has
# $s = 1$. So $\lambda = 4$, and by lesson 2 it is best to keep the fraction $n / (n + 4)$ of a
# category's own mean. We compare the network with the target encoder of lesson 2. Neither is told
# $\tau$ or $s$.
#
# **Predict.** What weight will the output unit learn?

# %%
sizes = np.array([1, 2, 4, 8, 16, 32, 64])
counts = np.repeat(sizes, 40)  # 40 categories of each size
categories = np.arange(len(counts))[:, None]
codes = np.repeat(categories, counts, axis=0)
steps = {"batch_size": 256, "cosine": True, "engine": fused_engine}

kept = {"noisy lookup": [], "target encoder": []}
weights = []
for seed in range(5):
    rng = np.random.default_rng(seed)
    true_means = rng.normal(0, 0.5, len(counts))
    y = rng.normal(true_means[codes[:, 0]], 1)
    y -= y.mean()
    net = Network([Concatenate([NoisyEmbedding(counts, 1, seed=seed)]), Dense(1, 1, seed=seed)])
    train(net, codes, y, optimizer=Adam(0.01), epochs=300, seed=seed, **steps)
    weights.append(abs(net.layers[1].W.value.item()))

    # For each size, the fraction kept is the slope of the fitted values on the categories' means.
    own_means = (np.bincount(codes[:, 0], y) / counts).reshape(7, 40)
    encoded = TargetEncoder(cv=None).fit(codes, y).transform(categories)
    for name, fitted in zip(kept, (net.predict(categories), encoded), strict=True):
        by_size = zip(own_means, fitted.reshape(7, 40), strict=True)
        kept[name].append([np.polyfit(own, ours, 1)[0] for own, ours in by_size])
print("size of the output weight, by seed:", np.round(weights, 2))

# %%
rows = np.geomspace(1, 64)
fig, ax = plt.subplots(figsize=(7, 3.6))
ax.plot(rows, rows / (rows + 4), color="0.4", label="the best: n / (n + 4)")
for (name, shares), marker in zip(kept.items(), "ox", strict=True):
    ax.plot(sizes, np.mean(shares, axis=0), marker, ms=10, mew=2, fillstyle="none", label=name)
ax.set(xscale="log", xlabel="rows in the category, n", ylabel="fraction of its own mean kept")
ax.set(ylim=(0, 1), xticks=sizes, xticklabels=sizes)
ax.minorticks_off()
ax.legend(title="mean of five tables", loc="lower right")
# Picture: The fraction of a category's own mean that is kept rises from a fifth at one row to
# nearly all at 64. The noisy lookup's circles and the target encoder's crosses lie on the best
# curve.
plt.show()

# %% [markdown]
# **Answer.** About 0.5, which is $\tau$. The network has learned how much the categories differ,
# and both methods lie on the best curve.

# %% [markdown]
# So for one column and a linear output, the noisy lookup gives the same result as target encoding
# with shrinkage, only more slowly. Its advantage is that it also works with $p > 1$, with many
# columns, and with hidden layers.
#
# ## Two numbers for each category
#
# Now each invented shop has two hidden properties: its level of sales, and how its sales respond to
# the weather. Among 150 ordinary shops we place three unusual kinds. Each kind has five shops that
# are exactly alike, except that we have seen 1, 4, 16, 64 and 256 days of their sales. We fit a
# network with $p = 2$ and a hidden layer. A shop then has a $\mu$ and a $\sigma$ along each of two
# axes. We draw this as an ellipse, which reaches one $\sigma$ to each side of $\mu$.
#
# **Predict.** Where will the shops with one day lie, and how large will their ellipses be?

# %%
days, kinds = [1, 4, 16, 64, 256], [(2, 0.3), (-1.2, 1.8), (-1, -1.9)]


def shops(seed):
    """The mu and sigma of the unusual shops, each of shape (kind, days, p)."""
    rng = np.random.default_rng(seed)
    properties = np.vstack([np.repeat(kinds, 5, axis=0), rng.normal(size=(150, 2))])
    shop = np.repeat(np.arange(165), days * 3 + [30] * 150)
    weather = rng.normal(size=len(shop))
    sales = rng.normal(properties[shop, 0] + properties[shop, 1] * weather, 2)
    model = LEERegressor(p=2, hidden=(16,), epochs=300, categorical=["shop"], verbose=False)
    model.set_params(random_state=seed)
    lookup = model.fit({"shop": shop, "weather": weather}, sales).network_.layers[0].columns[0]
    return lookup.C.value[:15].reshape(3, 5, 2), np.exp(lookup.rho.value[:15]).reshape(3, 5, 2)


mus, sigmas = np.array([shops(seed) for seed in range(5)]).swapaxes(0, 1)
fig, axes = plt.subplots(1, 5, figsize=(11, 2.8), sharex=True, sharey=True)
for i, ax in enumerate(axes):
    ax.add_patch(Ellipse((0, 0), 2, 2, fill=False, linestyle=":", color="0.3"))
    for mu, sigma, colour, marker in zip(mus[0], sigmas[0], plots.PALETTE, "os^", strict=False):
        ax.add_patch(Ellipse(mu[i], *(2 * sigma[i]), fc=(colour, 0.25), ec=colour))
        ax.plot(*mu[: i + 1].T, color=colour, linewidth=0.7)
        ax.plot(*mu[i], marker, color=colour, markersize=3)
    ax.set(title=f"n = {days[i]}", xlabel="column 1 of C", aspect="equal")
axes[0].set(xlim=(-3, 3), ylim=(-3, 3), ylabel="column 2 of C")
fig.suptitle("Three kinds of shop leave the prior (dotted) as their rows arrive")
# Picture: Five panels, for 1 to 256 rows. With one row, three large ellipses nearly cover the
# prior's dotted circle. With more rows they move out in three directions, and shrink almost to
# dots.
plt.show()
print("mean σ over five seeds:       ", sigmas.mean(axis=(0, 1, 3)).round(2))
print("mean distance from the centre:", np.linalg.norm(mus, axis=3).mean(axis=(0, 1)).round(2))

# %% [markdown]
# **Answer.** With one row, a shop stays near the centre, and its ellipse is almost as large as the
# prior's circle. With more rows it moves out to the place of its kind, and becomes smaller. From 16
# rows on, four times as many rows give a little more than half the $\sigma$.

# %% [markdown]
# ## What the approximation gets wrong
#
# The noisy lookup draws every entry of $C$ independently of the others. An approximation that
# treats all the unknowns as independent is called a **mean-field** approximation. For one town it
# was exact. With two columns it may not be.
#
# Suppose that a town has 48 apartments, and that one agent handles all of them and no others. A
# rent is the town's number plus the agent's number plus noise, and the mean rent is 3. The data
# tell us that the *sum* of the two numbers is near 3. They cannot tell us whether the town is
# expensive or the agent is. The loss now has the terms $n \sigma^2 + 2 s^2 \, \mathrm{KL}$ once for
# each number, so it gives each the same $\sigma$ as before: $\sigma^2 = s^2 / (n + s^2)$, or
# $\sigma = 0.28$.
#
# **Predict.** We find the true posterior by simulation again. How often does the town's true number
# lie in the mean-field 90% credible interval?

# %%
rng = np.random.default_rng(0)
town_c, agent_c = rng.normal(size=(2, 500_000))
mean_rent = rng.normal(town_c + agent_c, 2 / np.sqrt(48))
matches = np.abs(mean_rent - 3) < 0.1
town_c = town_c[matches]
agent_c = agent_c[matches]

field_mu = 48 * 3 / (2 * 48 + 2**2)  # the loss is smallest when both numbers have this mean
field_sigma = np.sqrt(2**2 / (48 + 2**2))
covered = np.mean(np.abs(town_c - field_mu) < 1.64 * field_sigma)
print(f"true posterior: mean {town_c.mean():.2f}, standard deviation {town_c.std():.2f}")
print(f"mean-field:     mean {field_mu:.2f}, standard deviation {field_sigma:.2f}")
print(f"the mean-field 90% interval holds the town's true number {covered:.0%} of the time")

# %%
fig, ax = plt.subplots(figsize=(5.5, 4.4))
ax.plot(town_c, agent_c, ".", ms=2, alpha=0.5, label="draws from the true posterior")
width = 2 * 1.64 * field_sigma
look = {"fill": False, "color": "C1", "lw": 2, "zorder": 3, "label": "mean-field, μ ± 1.64 σ"}
ax.add_patch(Ellipse((field_mu, field_mu), width, width, **look))
ax.set(xlabel="the town's number", ylabel="the agent's number", aspect="equal")
ax.legend(loc="upper right", markerscale=4, fontsize=9)
# Picture: The true posterior of the two numbers is a long, narrow cloud along the line where they
# add up to 3. The mean-field approximation is a small circle at its centre, as wide as the cloud
# but much shorter.
plt.show()

# %% [markdown]
# **Answer.** Only about half of the time. The mean-field $\mu$ is right, but its $\sigma$ is 0.28
# where the truth is 0.72.
#
# These two numbers answer different questions. The **conditional** standard deviation, 0.28, is our
# uncertainty about the town *if we knew the agent's number*. In the picture it is the spread of the
# cloud along one horizontal line. The **marginal** standard deviation, 0.72, is our uncertainty
# about the town when the agent is unknown too. It is the spread of the whole cloud from left to
# right. An honest interval needs the marginal one, and mean-field finds the conditional one.

# %% [markdown]
# So the noisy lookup finds an *approximation* to the posterior. It shrinks well, which is what
# prediction needs. But where columns overlap, its $\sigma$ is too small to use for an interval.
# Lesson 14 computes marginal intervals for the additive model.
#
# ## Predicting
#
# To predict, we average over our uncertainty. Draw several vectors $\boldsymbol\varepsilon$, run
# the network with each, and take the mean of the results. A category that was not in the training
# rows needs no special rule. Like Rome, it has the prior as its posterior: $\mu = 0$ and
# $\sigma = 1$. (Real categories may not follow the prior closely. So for an unseen label, the
# library's estimators average over the categories that they have seen.)
#
# ### Exercise: draw_rows
#
# Do the lookup for one draw. The same `noise` is used for every row, so that a row's prediction
# does not depend on which other rows are predicted with it. The code $-1$ marks an unseen category,
# which gets a draw from the prior.


# %%
def draw_rows(mu, sigma, codes, noise):
    """mu, sigma: (k, p). codes: (n,), from -1 to k - 1. noise: (p,). Return x, shape (n, p)."""
    # BEGIN ANSWER
    seen = (codes >= 0)[:, None]
    return np.where(seen, mu[codes] + sigma[codes] * noise, noise)
    # END ANSWER


check("draw_rows", draw_rows)

# %% [markdown]
# ## On the hotel table
#
# To measure what the prior is worth, we change nothing else. We train one small network on the
# hotel's label columns. We use only a fifth of the stays, so that many categories are rare. The
# lookups are either plain or noisy. The layers, the starting values, the learning rates and the 150
# epochs are the same. A network without a prior overfits when it trains for so long, so we also run
# it for only 30 epochs.
#
# We group each test stay by the number of training rows of its rarest category. Stays with an
# unseen label are left out, because a plain lookup has no row for them.
#
# **Predict.** In which group will the prior help most? Can the shorter run do as well?

# %%
hotel, price = datasets.hotel_rates()
labels = [name for name, column in hotel.items() if column.dtype == object]


def errors_by_group(prior, epochs, seed):
    """The test MSE of stays whose rarest category has 1 to 4, 5 to 9, and 10 or more rows."""
    known, new, y_known, y_new = datasets.split(hotel, price, test_size=0.8, seed=seed)
    vocabularies = {name: Vocabulary(known[name]) for name in labels}
    codes = np.column_stack([v.encode(known[name]) for name, v in vocabularies.items()])
    new_codes = np.column_stack([v.encode(new[name]) for name, v in vocabularies.items()])
    counts = [v.counts for v in vocabularies.values()]

    rng = np.random.default_rng(seed)
    if prior:
        lookups = [NoisyEmbedding(each, 4, seed=rng) for each in counts]
    else:
        lookups = [Embedding(len(each), 4, scale=0.02, seed=rng) for each in counts]
    net = Network([Concatenate(lookups), Dense(32, 32, seed=rng), ELU(), Dense(32, 1, seed=rng)])
    standard = (y_known - y_known.mean()) / y_known.std()
    optimizer = Adam(0.003, table_rate=0.06)
    train(net, codes, standard, optimizer=optimizer, epochs=epochs, seed=rng, **steps)

    seen = new_codes.min(axis=1) >= 0
    errors = net.predict(new_codes[seen]) * y_known.std() + y_known.mean() - y_new[seen]
    rarest = np.min([each[h] for each, h in zip(counts, new_codes[seen].T, strict=True)], axis=0)
    group = np.digitize(rarest, [5, 10])
    return np.bincount(group, errors**2) / np.bincount(group)


runs = {"prior": (True, 150), "no prior": (False, 150), "no prior, short": (False, 30)}
mse = {}
print("test MSE, mean of five splits\nrows in the rarest   1 to 4   5 to 9   10 or more")
for name, (prior, epochs) in runs.items():
    mse[name] = np.mean([errors_by_group(prior, epochs, seed) for seed in range(5)], axis=0)
    print("{:<18} {:8.0f} {:8.0f} {:12.0f}".format(name, *mse[name]))

# %% [markdown]
# **Answer.** Compared with the same training without a prior, the prior removes more than a fifth
# of the error where a category has under ten rows, and about a tenth elsewhere. But the shorter run
# is nearly as good: it is within 10% of the prior in every group.
#
# Stopping early is also a kind of shrinkage, because rare categories have no time to move far from
# their start near 0. But someone must choose when to stop, and the choice is the same for all the
# categories. The prior shrinks each category according to its own number of rows.

# %% [markdown]
# The prior is on $C$ alone. The dense layers have many weights too, and they can still overfit. So
# the length of training matters even with a prior. Lesson 15 shows how the library chooses it.
#
# ## All four corners on one table
#
# You now know the whole square. To see what each of the two choices is worth, we need tables in
# which we control both the number of rows and the amount of interaction.
#
# `smooth_table` makes two columns of 100 categories. Each category has a hidden number: $u$ in the
# first column and $v$ in the second, both with mean 0 and variance 1. The true mean of $y$ is
#
# $$f = \sqrt{1 - \alpha} \; (u + v) + \sqrt{2 \alpha} \; u v .$$
#
# The first term is a sum, and the second is an interaction. This signal always has the variance 2,
# and $\alpha$ is the share of it that is interaction. The noise has the variance 1. So the floors
# of lesson 9 are 1 for any model, $1 + 2 \alpha$ for a sum, and 3 for a constant.
#
# The two sums are `MORALS` and `AdditiveRegressor`, which estimates each column's $\lambda$ from
# the data. The two networks both have $p = 2$ and 16 hidden units. Because we know $f$, we can
# compute the exact test error: it is the noise plus the mean squared distance from $f$, over all
# 10,000 pairs of categories.

# %%
all_pairs = np.indices((100, 100)).reshape(2, -1).T + 1  # the labels run from 1 to 100


def four_corners(X, y, seed):
    """Each corner's predictions for all pairs of categories."""
    network = {"p": 2, "hidden": (16,), "random_state": seed, "verbose": False}
    models = {
        "MORALS": MORALS(),
        "the paper's LEE": LEERegressor(prior=False, **network),  # with early stopping
        "the additive model": AdditiveRegressor(),
        "LEE with a prior": LEERegressor(prior=True, epochs=300, **network),
    }
    predictions = {}
    for name, model in models.items():
        model.set_params(categorical=[0, 1])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a fit warns if it is no better than a constant
            predictions[name] = model.fit(X, y).predict(all_pairs)
    return predictions


def expected_error(predicted, share):
    truth = smooth_mean(all_pairs, interaction=share)
    return smooth_floors(share).noise + np.mean((predicted - truth) ** 2)


# %% [markdown]
# **Predict.** Each category has only 10 training rows, and 80% of the signal is interaction. The
# floor for a sum is then 2.6. Which corners will go below it?

# %%
X, y = smooth_table(rows=10, interaction=0.8, seed=0)
predictions = four_corners(X, y, seed=0)
corners = list(predictions)

layout = [["truth", *corners[:2]], ["rows", *corners[2:]]]
fig, axes = plt.subplot_mosaic(layout, figsize=(9.5, 6), sharex=True, sharey=True)
colours = {"cmap": "RdBu_r", "vmin": -4, "vmax": 4}
frame = {"origin": "lower", "extent": (0.5, 100.5, 0.5, 100.5)}
truth = smooth_mean(all_pairs, interaction=0.8)
image = axes["truth"].imshow(truth.reshape(100, 100).T, **colours, **frame)
axes["truth"].set_title("the truth\ntest MSE 1.00", size=11)
axes["rows"].scatter(*X.T, c=y, s=9, marker="s", linewidths=0, **colours)
axes["rows"].set(xlabel="category of the first column", ylabel="category of the second")
axes["rows"].set_title("the 1,000 training rows", size=11)
axes["rows"].set_aspect("equal")
for name, colour in zip(corners, plots.PALETTE, strict=False):
    axes[name].imshow(predictions[name].reshape(100, 100).T, **colours, **frame)
    axes[name].set_title(f"{name}\ntest MSE {expected_error(predictions[name], 0.8):.2f}", size=11)
    axes[name].spines[:].set(color=colour, linewidth=4)
fig.colorbar(image, ax=list(axes.values()), shrink=0.6, label="y", extend="both")
# Picture: The true mean for every pair of categories is high in two opposite corners and low in the
# other two. MORALS predicts strong stripes and the additive model faint ones. The paper's LEE
# predicts almost a constant. Only LEE with a prior shows the pattern of the truth.
plt.show()

# %% [markdown]
# **Answer.** Only LEE with a prior. (The picture sorts the categories by their hidden numbers. No
# model knows this order.) MORALS fits noise, and is worse than a constant. The additive model
# shrinks that noise away, but a sum cannot express the pattern. The paper's LEE could express it,
# but it overfits before it finds it, so early stopping returns almost a constant.

# %% [markdown]
# Lesson 7 taught us to ask whether a comparison changes only one thing. This one changes more. The
# paper's LEE starts from a random $C$ drawn from $N(0, 1)$, and LEE with a prior starts near 0.
# With few rows, a large random start is hard to forget. So we also try the paper's LEE with a start
# near 0, on five tables.


# %%
def plain_lee(X, y, start, seed):
    """No prior, and early stopping. The entries of C start with the standard deviation `start`."""
    net = lee_network([100, 100], p=2, hidden=(16,), seed=seed)
    for lookup in net.layers[0].columns:
        lookup.C.value *= start
    codes = X - 1
    standard = (y - y.mean()) / y.std()
    stopping = {"validation": (codes[900:], standard[900:]), "patience": 200, "epochs": 1000}
    options = {"optimizer": Adam(0.01), "batch_size": 256, "engine": fused_engine}
    train(net, codes[:900], standard[:900], seed=seed, **stopping, **options)
    return y.mean() + y.std() * net.predict(all_pairs - 1)


control = {"no prior, the paper's start": [], "no prior, a start near 0": [], "a prior": []}
for seed in range(5):
    X, y = smooth_table(rows=10, interaction=0.8, seed=seed)
    with_prior = four_corners(X, y, seed)["LEE with a prior"]
    fits = [plain_lee(X, y, 1, seed), plain_lee(X, y, 0.02, seed), with_prior]
    for name, predicted in zip(control, fits, strict=True):
        control[name].append(expected_error(predicted, 0.8))
for name, errors in control.items():
    print(f"{name:<28} test MSE {np.mean(errors):.2f}")

# %% [markdown]
# Both changes matter. A start near 0 with early stopping is itself a rough kind of shrinkage, and
# it lowers the error from about 2.9 to about 1.8. The prior lowers it further, to below 1.3. So the
# fair conclusion is that this table needs a hidden layer *and* shrinkage, and that the prior is the
# best shrinkage that we have tried.
#
# ## The map: which corner wins where
#
# One table is not enough. We now vary the rows for each category from 3 to 100, and the share of
# interaction from 0 to 80%. For each of these 12 settings we fit all four corners to five tables.
#
# We must not name a winner where the difference is only chance. So a corner *loses* only if two
# things hold: its mean error is more than 2% above the best, and the paired $t$ test of lesson 9
# confirms the difference. Otherwise it ties with the best.
#
# **Predict.** Where will the prior matter? Where will the hidden layer matter? Is there a place
# where MORALS is as good as any other corner?

# %%
row_counts = [3, 10, 30, 100]
shares = [0, 0.2, 0.8]
errors = {}  # for each share and number of rows: each corner's test error on five tables
for share in shares:
    for rows in row_counts:
        errors[share, rows] = {name: np.zeros(5) for name in corners}
        for seed in range(5):
            X, y = smooth_table(rows=rows, interaction=share, seed=seed)
            for name, predicted in four_corners(X, y, seed).items():
                errors[share, rows][name][seed] = expected_error(predicted, share)


def winners(by_corner):
    """The corner with the lowest mean error, and those that tie with it."""
    best = min(by_corner.values(), key=np.mean)
    names = []
    for name, own in by_corner.items():
        gaps = own - best
        standard_error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        loses = gaps.mean() > 0.02 * best.mean() and gaps.mean() > 2.78 * standard_error
        if not loses:
            names.append(name)
    return names


for (share, rows), by_corner in errors.items():
    print(f"{share:>4.0%} interaction, {rows:>3} rows:", ", ".join(winners(by_corner)))

# %% [markdown]
# **Answer.** The prior matters where rows are few. The hidden layer matters where the columns
# interact. With many rows and no interaction neither matters, and MORALS is as good as any.

# %% [markdown]
# Here is the map. Each setting is drawn as a small copy of the square.


# %%
def draw_square(ax, left, top, texts, coloured):
    for i, name in enumerate(corners):
        x = left + 0.45 * (i % 2)
        y = top + 0.43 * (i // 2)
        face = (plots.PALETTE[i], 0.6) if name in coloured else "0.95"
        ax.add_patch(plt.Rectangle((x, y), 0.45, 0.43, facecolor=face, edgecolor="white"))
        ink = {"weight": "bold"} if name in coloured else {"color": "0.4"}
        ax.text(x + 0.225, y + 0.215, texts[i], ha="center", va="center", **ink)


fig, (ax, key) = plt.subplots(1, 2, figsize=(11, 4.4), width_ratios=[2.5, 1])
for (share, rows), by_corner in errors.items():
    means = [f"{by_corner[name].mean():.2f}" for name in corners]
    draw_square(ax, row_counts.index(rows), shares.index(share), means, winners(by_corner))
floors = [f"{share:.0%}\nfloor for a sum {smooth_floors(share).best_sum:.2f}" for share in shares]
ax.set_xticks(np.arange(4) + 0.45, row_counts)
ax.set_yticks(np.arange(3) + 0.43, floors)
ax.set(xlim=(-0.05, 3.95), ylim=(2.9, -0.05), title="Test MSE, the mean of five tables")
ax.set(xlabel="training rows for each category", ylabel="share of the signal that is interaction")
ax.tick_params(length=0)
ax.spines[:].set_visible(False)

names = ["MORALS", "the paper's\nLEE", "the additive\nmodel", "LEE with\na prior"]
draw_square(key, 0, 0, names, corners)
for middle, after, prior in ((0.22, "a sum", "no prior"), (0.66, "a hidden layer", "a prior")):
    key.text(middle, -0.04, after, ha="center")
    key.text(-0.03, middle, prior, ha="right", va="center", rotation=90)
notes = "The winner is coloured.\nSeveral colours are a tie.\nThe floor for any model is 1.00."
key.text(0, 1, notes, va="top")
key.set(xlim=(-0.12, 0.92), ylim=(1.6, -0.2))
key.axis("off")
# Picture: A grid of 12 small squares, by rows for each category and share of interaction. With 3
# rows the corners with a prior are best. With no interaction and 100 rows all four tie. With
# interaction and 10 or 30 rows, LEE with a prior wins alone, and at 100 rows the paper's LEE is
# close to it.
plt.show()

# %% [markdown]
# Read the map one region at a time.
#
# - **Many rows, no interaction (top right).** All four are near the noise. Choose MORALS or the
#   additive model, which are faster and easier to read.
# - **Few rows, no interaction (top left).** Both corners with a prior are far ahead of those
#   without. The additive model is the best, because a hidden layer has nothing to find and only
#   adds parameters.
# - **Many rows, much interaction (bottom right).** The two sums stop at their floor of 2.6, and no
#   number of rows can help them. Both networks come close to the noise, and the prior adds little.
# - **Ten rows, much interaction.** Only the hidden layer and the prior together come near the
#   noise.
# - **Three rows, much interaction (bottom left).** There is too little data to find the
#   interaction, and no corner is much better than a constant, which scores 3. The best that a
#   method can do here is to avoid fitting noise. (The paper's LEE varies so much from table to
#   table here that five tables may not separate it from the best. A tie means "not shown to be
#   worse", and not "equal".)
#
# This map is for one kind of table, whose interaction can be described by one hidden number for
# each category. That suits an embedding. If every pair of categories has an unrelated effect of its
# own, a small $p$ cannot express it, and with enough rows **boosted trees** beat all four corners.
# (These are sums of many small decision trees, each fitted to the errors of the earlier ones.) On a
# real table you do not know where you are on the map. So fit the additive model *and* LEE with a
# prior, and compare them on test rows.
#
# In the playground you can watch the corners learn, with [few rows](playground.html#preset=rare),
# with [a strong interaction](playground.html#preset=interaction), or with
# [both](playground.html#preset=both).

# %% [markdown]
# ## What to keep
#
# - A shrunken mean is a posterior mean. The posterior also says how uncertain we still are.
# - Variational inference turns the search for the posterior into a loss, the negative ELBO: the
#   squared errors of a noisy lookup, plus $2 s^2$ times the KL divergence from the prior.
# - Each category's KL is counted once, so each of its $n_h$ rows carries $1 / n_h$ of it.
# - The noisy lookup is a mean-field approximation. Where columns overlap, its $\sigma$ is too
#   small.
# - **The prior helps where rows are few. The hidden layer helps where columns interact.** Where
#   both are true, you need both.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 10.1 (derive).** The KL divergence is the mean of $\log q(c) - \log P(c)$ over draws of
# $c$ from $q$. Here $q$ is the density of $N(\mu, \sigma^2)$, and $P$ is the density of $N(0, 1)$.
# Derive the lesson's formula for it, and show that it is never negative. What is its value for the
# posterior of Como?
#
# **Question 10.2 (prove).** A noisy lookup with $p = 1$ is followed by one output weight $w$, which
# is held fixed. The strength is $2 s^2$. Prove that the best prediction $w \mu$ is a shrunken mean,
# and find its number of imaginary rows. Use this to check the lesson's fraction $n / (n + 4)$. What
# happens as $w$ goes to 0?
#
# **Question 10.3 (find the flaw).** "The noise has mean 0, so it is a waste of time to average over
# draws. Just run the network on $\mu$, and give an unseen category a row of zeros." For which
# networks is that right? For the network $\hat y = \max(x, 0)$, compute the prediction for an
# unseen category in both ways. What other information do the draws give?
#
# **Question 10.4 (interpret).** Two tables each have noise of variance 1, and a constant has a test
# error of 3 on both. The test errors of MORALS, the additive model, the paper's LEE and LEE with a
# prior are 2.3, 1.7, 2.7 and 1.8 on table A, and 2.0, 2.0, 1.1 and 1.0 on table B. For each table,
# what can you say about the rows for each category, and about the interaction? For which table
# would ten times as many rows help MORALS?

# %% [markdown]
# ## An open problem
#
# A normal prior shrinks every category of $n$ rows by the same fraction, however far from 0 it
# lies. Suppose that 19 of every 20 towns are ordinary, with $c$ near 0, and the others are holiday
# resorts with $c$ near 10. Compute the right posterior mean numerically, and draw it against a
# town's mean rent. What does the noisy lookup do to a resort with two apartments, and to an
# ordinary town? Can a hidden layer transform $N(0, 1)$ into the prior that is needed? Does training
# find that solution?
#
# ## Read next
#
# - Blei, Kucukelbir and McAuliffe (2017), *Variational inference: a review for statisticians*,
#   Journal of the American Statistical Association 112. The ELBO, the mean-field approximation, and
#   what it gets wrong.
# - Blundell, Cornebise, Kavukcuoglu and Wierstra (2015), *Weight uncertainty in neural networks*,
#   ICML. The method of the noisy lookup, applied to every weight of a network.
# - Richman and Wüthrich (2024), *High-cardinality categorical covariates in network regressions*,
#   Japanese Journal of Statistics and Data Science 7. Priors on embeddings, for insurance prices.
#
# Next: [Lesson 11. What would you use on real data?](11_real_data.ipynb) The core path continues
# with [Lesson 12. Can you build it yourself?](12_your_own_lee.ipynb)

# %%
summary(10)

# %% tags=["solution"]
exact = posterior(np.array([0, 3, 36]), np.array([0, 1, 12]), 2)
assert np.allclose(np.transpose(exact), list(by_grid.values()), atol=1e-5)
assert np.allclose(exact[0], [0, 3 / 5, 3 * 3 / 4]) and np.isclose(exact[1][2], 0.5)
assert np.allclose([each.mean() for each in alike.values()], exact[0][1:], atol=0.05)
assert verdict and abs(np.mean(weights) - 0.5) < 0.04
assert all(np.allclose(np.mean(s, axis=0), sizes / (sizes + 4), atol=0.04) for s in kept.values())
sigma_by_days = sigmas.mean(axis=(0, 1, 3))
distances = np.linalg.norm(mus, axis=3).mean(axis=(0, 1))
assert sigma_by_days[0] > 0.8 and np.allclose(
    sigma_by_days[3:] / sigma_by_days[2:4], 0.58, atol=0.08
)
assert distances[0] < 0.5 * distances[-1] and np.abs(mus[0]).max() < 3

precision = np.eye(2) + 48 / 2**2
assert round(np.linalg.inv(precision)[0, 0] ** 0.5, 2) == 0.72 and abs(town_c.std() - 0.72) < 0.02
assert np.isclose(precision[0, 0] ** -0.5, field_sigma) and round(field_sigma, 2) == 0.28
assert abs(town_c.mean() - field_mu) < 0.03 and 0.44 < covered < 0.52

gain = 1 - mse["prior"] / mse["no prior"]
assert gain[:2].min() > 0.2 and 0.06 < gain[2] < 0.14
assert np.allclose(mse["no prior, short"] / mse["prior"], 1, atol=0.1)

scaling, paper, additive, both = corners
first = {name: expected_error(predicted, 0.8) for name, predicted in predictions.items()}
assert first[both] < 1.4 and 2.6 < first[additive] < 3 < first[scaling]
assert abs(first[paper] - 3) < 0.15 and predictions[paper].std() < 0.4
large_start, small_start, with_prior = (np.mean(each) for each in control.values())
assert abs(large_start - 2.9) < 0.15 and abs(small_start - 1.8) < 0.15 and with_prior < 1.3
won = {cell: winners(by_corner) for cell, by_corner in errors.items()}
mean = {cell: {name: own.mean() for name, own in each.items()} for cell, each in errors.items()}
assert won[0, 100] == corners and min(mean[0, 3], key=mean[0, 3].get) == additive
assert mean[0, 3][both] < min(mean[0, 3][scaling], mean[0, 3][paper]) - 0.2
assert all(set(won[share, 3]) <= {additive, both} for share in (0, 0.2))
assert all(won[share, rows] == [both] for share in (0.2, 0.8) for rows in (10, 30))
assert mean[0.8, 100][paper] < 1.1 and 2.6 < mean[0.8, 100][additive] < 2.7
assert min(mean[0.8, 3].values()) > 2.8
