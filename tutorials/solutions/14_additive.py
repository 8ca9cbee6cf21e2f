# %% [markdown]
# # Lesson 14. What is each category worth?
#
# *The additive model: credible intervals, REML, and finding an interaction*
#
# A manager rarely wants only predictions. She asks: how much does this agent add to the price, and
# how sure are you? MORALS answers the first question, but it trusts a category with one row as much
# as a category with a thousand. Lesson 10's posterior answers the second, but we found its formula
# only for one column.
#
# In this lesson you put the two together. You will see that the obvious intervals are too narrow,
# and correct them. You will learn the prior from the data. Then you will find an interaction in the
# hotel's prices, which this model misses and a network does not.
#
# **In the square.** This lesson completes the bottom left corner: a sum, with a prior. Near the end
# it moves to the right, to see what a hidden layer adds on a real table.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | **the additive model (this lesson)** | **LEE with a prior (this lesson)** |

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import MORALS, AdditiveRegressor, LEERegressor, datasets, plots
from minilee.exercises import check, results, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A sweep with a prior
#
# Measure the target from its overall mean. The **additive model** says that the target is a sum of
# one effect for each column, plus noise with the standard deviation $s$. The effects of column $j$
# have the prior $N(0, \tau_j^2)$.
#
# We want the posterior of all the effects. As in lesson 10, Bayes' rule tells us to multiply the
# likelihood by the prior. Both are normal densities, so their exponents add. The posterior is
# proportional to $\exp(-L / 2 s^2)$, where
#
# $$L = \Big\lVert \mathbf y - \sum_{j=1}^m G_j \mathbf c_j \Big\rVert^2
# + \sum_{j=1}^m \lambda_j \lVert \mathbf c_j \rVert^2, \qquad \lambda_j = s^2 / \tau_j^2 .$$
#
# The most probable effects are those with the smallest $L$. This is the loss of MORALS plus a
# penalty, so we can minimise it as in lesson 3, one column at a time. Hold all the other columns
# fixed, and subtract their effects from $y$. What remains is called the **partial residual**.
# Fitting one column to it is lesson 10's problem, so the best effect of category $h$ is
#
# $$c_h = \frac{S_h}{n_h + \lambda_j} ,$$
#
# where $S_h$ is now the sum of the partial residual over the category's rows. Doing this once for
# each column is a **sweep**, and repeating sweeps is called **backfitting**.
#
# Take lesson 10's Como again. It has 12 rents that add up to 36, with $s = 2$ and $\tau = 1$, so
# $\lambda = 4$. Now suppose that one agent handles all twelve apartments, and no others. Agents
# have the same prior as towns. The first sweep starts from 0:
#
# 1. The town gets $36 / (12 + 4) = 2.25$, as in lesson 10.
# 2. The partial residuals then add up to $36 - 12 \times 2.25 = 9$, so the agent gets
#    $9 / 16 = 0.56$.
#
# **Predict.** After many sweeps, what will the two effects be? What would they be with no prior?
#
# ### Exercise: sweep_with_prior
#
# Start from your `morals_sweep`, and take the columns from first to last. Return a new list, and do
# not change the one that you were given. (`effects.copy()` copies the list, but not the arrays in
# it.)


# %%
def sweep_with_prior(codes, y, effects, penalties):
    """codes: (n, m). y: (n,). effects: a list of m arrays, the j-th of shape (k_j,).

    penalties: (m,), each column's lambda. Every category occurs. Return the effects after a sweep.
    """
    # BEGIN ANSWER
    effects = list(effects)
    m = codes.shape[1]
    for j in range(m):
        partial = y - sum(effects[i][codes[:, i]] for i in range(m) if i != j)
        sums = np.bincount(codes[:, j], partial)
        effects[j] = sums / (np.bincount(codes[:, j]) + penalties[j])
    return effects
    # END ANSWER


check("sweep_with_prior", sweep_with_prior)


# %%
def path_of_sweeps(n, penalty, sweeps=30):
    """(town, agent) after each step, if they share n apartments whose rents average 3."""
    agent = 0
    path = [(0, 0)]
    for _ in range(sweeps):
        town = n * (3 - agent) / (n + penalty)
        path.append((town, agent))
        agent = n * (3 - town) / (n + penalty)
        path.append((town, agent))
    return np.array(path)


print("          with the prior      with none\nsweep      town   agent    town   agent")
for sweep in (1, 2, 3, 10, 30):
    both = np.hstack([path_of_sweeps(12, penalty)[2 * sweep] for penalty in (4, 0)])
    print(f"{sweep:>5}  ", *(f"{effect:7.2f}" for effect in both))

# %% [markdown]
# **Answer.** They become equal, at $9 / 7 = 1.29$ each. With no prior the town keeps the whole 3,
# but only because it came first: any two effects that add up to 3 fit the rents equally well. The
# penalty prefers two small effects to one large effect. So with a prior there is one best answer,
# and it does not depend on the order of the columns.

# %% [markdown]
# For the intervals, it will help to write the same answer as one system of equations. Put all the
# indicator matrices side by side in one matrix $G$, and all the effects in one vector $\mathbf c$.
# Let $\Lambda$ be the diagonal matrix that holds each category's $\lambda$. The gradient of $L$ is
# $2 G^\top (G \mathbf c - \mathbf y) + 2 \Lambda \mathbf c$, which is zero where
#
# $$A \mathbf c = G^\top \mathbf y, \qquad A = G^\top G + \Lambda .$$
#
# The diagonal of $A$ holds the numbers $n_h + \lambda$. Every other entry counts the rows that two
# categories have in common. For Como and its agent, the equations are
#
# $$\begin{pmatrix} 16 & 12 \\ 12 & 16 \end{pmatrix} \mathbf c
# = \begin{pmatrix} 36 \\ 36 \end{pmatrix} .$$
#
# Backfitting solves these equations without ever building $A$.
#
# ## Intervals that are too narrow
#
# For one column, lesson 10 found the posterior standard deviation
# $\sigma_h = s / \sqrt{n_h + \lambda}$. A normal value is within 1.645 standard deviations of its
# mean with a probability of 90%. So $c_h \pm 1.645\,\sigma_h$ is a 90% **credible interval**: it
# should contain the true effect nine times in ten. (The library calls its two ends the **bounds**
# of the effect.) May we use the same $\sigma_h$ when there are several columns?
#
# We can test that only in a simulation, because only there do we know the true effects. The share
# of the intervals that contain them is called the **coverage**. We simulate 2,500 apartments in 50
# towns. Each town has a local agent, who handles a fixed share of its apartments. The other
# apartments go to any of the 50 agents, at random. The fit is told the true $s$ and $\tau$.
#
# **Predict.** Will the coverage for the towns be 90% if the local share is 0? And if the local
# share is 95%?


# %%
def apartments(local_share, seed, n=2500):
    """Codes of the town and the agent, the rents, and the towns' true effects."""
    rng = np.random.default_rng(seed)
    town, any_agent = rng.integers(0, 50, (2, n))
    agent = np.where(rng.random(n) < local_share, town, any_agent)
    of_town, of_agent = rng.normal(size=(2, 50))
    return np.column_stack([town, agent]), rng.normal(of_town[town] + of_agent[agent], 2), of_town


def one_column_at_a_time(codes, y):
    """The towns' effects, and lesson 10's sigma for each."""
    G = np.eye(50)[codes].reshape(len(y), 100)
    c = np.linalg.solve(G.T @ G + 4 * np.eye(100), G.T @ y)
    return c[:50], 2 / np.sqrt(np.bincount(codes[:, 0]) + 4)


local_shares = [0, 0.5, 0.8, 0.95, 1]
coverage_alone = []
for share in local_shares:
    inside = []
    for codes, y, truth in (apartments(share, seed) for seed in range(10)):
        c, sigma = one_column_at_a_time(codes, y)
        inside.append(np.abs(c - truth) < 1.645 * sigma)
    coverage_alone.append(np.mean(inside))
    print(f"local share {share:4.0%}: coverage {coverage_alone[-1]:.0%}, of 500 true effects")

# %% [markdown]
# **Answer.** It is a little below 90% when the two columns are unrelated. When the town mostly
# determines the agent, the coverage is below 60%, although the model is exactly right. Nothing in
# the fit would have warned you.

# %% [markdown]
# To see why, we draw the posterior of Como's effect and its agent's effect together. The grey
# ellipse contains the most probable pairs of values. The right panel is the same town with ten
# times as many apartments.

# %%
fig, axes = plt.subplots(1, 2, figsize=(8.5, 4.6), sharex=True, sharey=True)
town, agent = np.meshgrid(*[np.linspace(-3, 6, 451)] * 2)
on_grid = {}
for ax, n in zip(axes, (12, 120), strict=True):
    L = n * (3 - town - agent) ** 2 + 4 * (town**2 + agent**2)  # up to a constant
    density = np.exp(-(L - L.min()) / (2 * 2**2))
    best = 3 * n / (2 * n + 4)
    on_grid[n] = np.sqrt(np.average((town - best) ** 2, weights=density))
    ax.contourf(town, agent, density, [np.exp(-(1.645**2) / 2), 1], colors="0.85")
    ax.plot(*path_of_sweeps(n, 4).T, color="0.3", linewidth=0.8, label="30 sweeps, from 0")
    bar = {"linewidth": 2, "capsize": 4}
    conditional = 1.645 * 2 / np.sqrt(n + 4)
    ax.errorbar(best, best, xerr=conditional, fmt="oC1", label="conditional interval", **bar)
    ax.errorbar(best, -0.4, xerr=1.645 * on_grid[n], fmt="sC0", label="marginal interval", **bar)
    ax.set(title=f"{n} apartments", xlabel="the town's effect", aspect="equal")
axes[0].set(xlim=(-0.3, 3.2), ylim=(-0.7, 2.9), ylabel="the agent's effect")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
# Picture: The posterior of a town's and an agent's effect is an ellipse that slopes down. The short
# bar of the conditional interval crosses it at one height. The long bar of the marginal interval
# spans its whole width. With ten times the apartments, the ellipse is far thinner and the short bar
# shorter, but the long bar hardly changes. The sweeps move along the ellipse in small steps.
plt.show()

# %% [markdown]
# The rents tell us the *sum* of the two effects, but not how to divide it. So the ellipse is long
# in the direction where one effect rises and the other falls. There are now two ways to measure our
# uncertainty about the town.
#
# - The **conditional** standard deviation is our uncertainty about the town *if we knew the agent's
#   effect*. It comes from a horizontal slice through the ellipse, the orange bar. This is what
#   lesson 10's formula gives. With 12 apartments it is 0.50.
# - The **marginal** standard deviation is our uncertainty about the town *when the agent's effect
#   is unknown too*. It comes from the whole width of the ellipse, like its shadow on the town's
#   axis. This is the blue bar. With 12 apartments it is 0.76.
#
# We do not know the agent's effect, so an honest interval must use the marginal one. More data of
# the same kind make the difference larger. With 120 apartments the conditional value falls to 0.18,
# but the marginal value is still 0.71. The extra rows tell us more about the sum, and nothing about
# how to divide it.
#
# The picture also shows that backfitting is slow in a thin ellipse. Each step changes only one
# effect, so it can move only horizontally or vertically.
#
# ## Intervals that are wide enough
#
# We need a formula for the marginal standard deviation. The loss is a quadratic function. Around
# its minimum $\boldsymbol\mu$, it is a constant plus
# $(\mathbf c - \boldsymbol\mu)^\top A \, (\mathbf c - \boldsymbol\mu)$. So $\exp(-L / 2 s^2)$ is
# the density of a multivariate normal distribution, with the mean $\boldsymbol\mu$ and the
# covariance matrix $s^2 A^{-1}$. The marginal variances are the diagonal of that matrix:
#
# $$\text{conditional: } \sigma_h^2 = \frac{s^2}{A_{hh}}, \qquad
# \text{marginal: } \sigma_h^2 = s^2 \, (A^{-1})_{hh} .$$
#
# The first takes a diagonal entry and then inverts it. The second inverts the whole matrix and then
# takes the diagonal entry. They are equal if $A$ is diagonal, as it is for a single column. For
# Como they are $4 / 16 = 0.50^2$ and $4 \times 16 / (16^2 - 12^2) = 0.76^2$.
#
# ### Exercise: joint_deviations
#
# Find the marginal standard deviation for every category. These tables are small, so you may build
# $G$ and invert $A$. `np.repeat(penalties, ks)` gives each category the penalty of its column.


# %%
def joint_deviations(codes, ks, penalties, s):
    """codes: (n, m). ks, penalties: (m,), each column's k and lambda.

    s: the standard deviation of the noise.
    Return one array with a sigma for each category: the first column's, then the second's, ...
    """
    # BEGIN ANSWER
    G = np.hstack([np.eye(k)[codes[:, j]] for j, k in enumerate(ks)])
    A = G.T @ G + np.diag(np.repeat(penalties, ks))
    return s * np.sqrt(np.diag(np.linalg.inv(A)))
    # END ANSWER


check("joint_deviations", joint_deviations)

# %% [markdown]
# The library's `AdditiveRegressor` is this model, with marginal intervals. We give it the same
# tables, and we do not tell it $s$ or $\tau$. It measures effects from the average row, so we
# subtract the same average from the true effects. In the notebook, your own intervals are added to
# the picture once your exercise has passed.


# %%
def coverage(is_inside):
    """For each local share, the share of ten tables' true effects that are in their intervals."""
    return [
        np.mean([is_inside(*apartments(share, seed)) for seed in range(10)])
        for share in local_shares
    ]


def in_the_librarys(codes, y, truth):
    worth = AdditiveRegressor(categorical=[0, 1]).fit(codes, y).effects(0)
    centred = truth[np.array(worth.labels, int)] - truth[codes[:, 0]].mean()
    return (worth.low < centred) & (centred < worth.high)


def in_yours(codes, y, truth):
    sigma = np.asarray(joint_deviations(codes, np.array([50, 50]), np.array([4.0, 4.0]), 2))
    c, _ = one_column_at_a_time(codes, y)
    return np.abs(c - truth) < 1.645 * sigma[:50]


coverages = {"conditional": coverage_alone, "marginal, the library's": coverage(in_the_librarys)}
if results()["joint_deviations"] == "passed":
    coverages["marginal, yours"] = coverage(in_yours)

fig, ax = plt.subplots(figsize=(7, 3.4))
ax.axhline(0.9, color="0.5", linestyle=":", label="90%")
for (name, shares), style in zip(coverages.items(), ("C1o--", "C0s-", "C2^-"), strict=False):
    ax.plot(local_shares, shares, style, label=name)
ax.set(xlabel="the local agent's share", ylabel="coverage", ylim=(0.4, 1))
ax.legend(loc="lower left")
# Picture: The coverage of the intervals, as the two columns overlap more and more. That of the
# conditional intervals falls from nearly 90% to under 50%. The library's stays above 80%.
plt.show()

# %% [markdown]
# The marginal intervals keep their coverage. They do it by being wider, and not by a better
# estimate: no method can divide an effect between two columns that always occur together. The
# library's coverage can be a few points too low where the columns are almost the same. There it
# must learn each $\tau$ from very few informative rows, and it then treats that $\tau$ as known.
#
# Lesson 10's noisy lookup is a mean-field approximation, so its $\sigma$ is the conditional one.
# That is why a default LEE also fits the additive model, as `additive_`, and uses it for the
# intervals of its effects.
#
# ## Learning the prior: REML
#
# How did the library find $\tau$? It is the standard deviation of the true effects, but we have
# only estimates of those. Can we use the standard deviation of the estimates?
#
# **Predict.** We simulate 10,000 towns with two apartments each, with $\tau = 1$ and $s = 2$. Is
# the standard deviation of the towns' mean rents above 1 or below 1? And that of their shrunken
# means?

# %%
rng = np.random.default_rng(0)
small_towns = np.repeat(np.arange(10_000), 2)
rents = rng.normal(rng.normal(size=10_000)[small_towns], 2)
totals = np.bincount(small_towns, rents)
spreads = {"means": np.std(totals / 2), "shrunken means": np.std(totals / (2 + 4))}
learned = AdditiveRegressor(categorical=[0]).fit(small_towns[:, None], rents).deviations_[0]
for name, spread in (spreads | {"the library's τ": learned}).items():
    print(f"{name:<16} {spread:.2f}")

# %% [markdown]
# **Answer.** The means vary too much, about 1.7, because they contain noise. The shrunken means
# vary too little, about 0.6, because they were pulled towards 0. Neither is a good estimate of
# $\tau$.

# %% [markdown]
# The shrunken means leave out our uncertainty, so we must add it back. The mean of a square is the
# square of the mean plus the variance. So, given the rows, the square of a true effect is on
# average $c_h^2 + \sigma_h^2$, with the marginal $\sigma_h$. And $\tau^2$ should be the average
# square of the $k$ true effects:
#
# $$k \tau^2 = \sum_h (c_h^2 + \sigma_h^2) .$$
#
# In the simulation, the average $c_h^2$ is $0.58^2 = 1/3$, and $\sigma_h^2 = 4 / (2 + 4) = 2/3$.
# They add up to 1, as they should.
#
# But $c_h$ and $\sigma_h$ depend on the $\tau$ that we used in the fit. So we repeat: fit with the
# old $\tau$, and compute a new one. With the equation as it stands, this is the
# **expectation-maximisation** (EM) algorithm. It converges faster if we first move the $\sigma_h^2$
# to the left side, and write that side as $\tau^2 \gamma$:
#
# $$\tau^2 = \frac{\sum_h c_h^2}{\gamma}, \qquad
# \gamma = \sum_h \Big(1 - \frac{\sigma_h^2}{\tau^2}\Big) .$$
#
# Here $\gamma$ (gamma) is the column's **effective number of parameters**. A category that is known
# exactly has $\sigma_h = 0$, and counts as 1. A category with no rows has $\sigma_h = \tau$, and
# counts as 0.
#
# The noise is learned in the same rounds. $s^2$ is the sum of the squared errors, divided by $n$
# minus all the effective parameters. The resulting estimates are those of **restricted maximum
# likelihood** (REML). It differs from plain maximum likelihood in that it counts the parameters
# with no prior too, such as the intercept, just as a sample variance divides by $n - 1$. A sum with
# a prior on its effects is known in statistics as a **mixed model**, and REML is the standard
# method for it. Learning a prior from the data is also called **empirical Bayes**.
#
# ### Exercise: next_tau
#
# Do one round for one column. Compute $\gamma$ with the old $\tau$, and then the new $\tau$.


# %%
def next_tau(c, sigma, tau):
    """c, sigma: (k,), from a fit with the given tau. Return gamma and the new tau."""
    # BEGIN ANSWER
    gamma = np.sum(1 - sigma**2 / tau**2)
    return gamma, np.sqrt(np.sum(c**2) / gamma)
    # END ANSWER


check("next_tau", next_tau)

# %% [markdown]
# You have now written the three main parts of `AdditiveRegressor`: the fit, the intervals, and the
# learning of $\tau$. The library also gives each number column a curve, and has losses for classes
# and for counts (lesson 13).
#
# ## A price list for the hotel
#
# We train on a fifth of the hotel's stays. Effects on a price often multiply: a large room may cost
# 40% more in any season, and not 40 euros more. So we choose `loss="gamma"`, a likelihood for
# positive amounts. The effects then add up to the *logarithm* of the mean price, and the library
# reports each one as a factor.

# %%
warnings.filterwarnings("ignore", "column 'stays_in")  # a few stays are longer than any fitted
hotel, price = datasets.hotel_rates()
known, others, y_known, y_others = datasets.split(hotel, price, test_size=0.8)
calibration, new, y_calibration, y_new = datasets.split(others, y_others, test_size=0.8)
print(f"{len(y_known):,} stays for training, and {len(y_new):,} for testing")

factors = AdditiveRegressor(loss="gamma").fit(known, y_known)
for name, tau in factors.deviations_.items():
    print(f"τ of {name:<19} {tau:.2f}")

# %%
rooms = factors.effects("reserved_room_type")
plots.effects(rooms)
# Picture: Eight room types as factors on the price, with their intervals. Type g is the most
# expensive, at nearly 1.5, and type a the cheapest, at 0.9. Type b has one stay, and by far the
# widest interval.
plt.show()

# %% [markdown]
# Each $\tau$ is on the scale of the logarithm, where 0.1 means about 10%. So the values of $\tau$
# rank the columns. When all the other columns are held equal, dates differ by tens of percent, and
# countries by only about 2%. Room type a has most of the stays and a very narrow interval. Type b
# has one stay, and a very wide one.
#
# These effects are associations in the records of one hotel. They do not say what would happen if
# we *moved* a guest to another agent.
#
# ## What does a hidden layer add?
#
# Now we can ask the course's question on a real table. All four corners of the square get the same
# training stays, and the squared error as their loss. We fit each as the library offers it.
#
# **Predict.** Put the four corners in order of their test error. Is one step in the square from
# MORALS enough here, or do we need both steps?

# %%
network = {"verbose": False, "random_state": 0}
corners = {
    "MORALS": MORALS(),
    "the additive model": AdditiveRegressor(),
    "the paper's LEE": LEERegressor(prior=False, p=4, hidden=(64, 32), **network),
    "LEE with a prior": LEERegressor(epochs=150, p=4, hidden=(64, 32), **network),
}
test_mse = {"a constant": np.mean((y_known.mean() - y_new) ** 2)}
for name, model in corners.items():
    model.fit(known, y_known)
    test_mse[name] = np.mean((model.predict(new) - y_new) ** 2)
for name, error in test_mse.items():
    print(f"{name:<20} test MSE {error:6,.0f}")

# %% [markdown]
# **Answer.** MORALS is the worst of the four, and LEE with a prior is the best. Even MORALS removes
# nearly 90% of the error of a constant. The additive model has about a tenth less error than
# MORALS, and so has the paper's LEE. LEE with a prior has about 40% less. It is the case of lesson
# 10's map in which we need both: few rows for each date, and columns that interact.
#
# Remember lesson 7: each of these steps changes more than one thing. The additive model fits a
# curve to each number column, where MORALS fits a straight line, so its gain may come from those
# curves as well as from the prior. And LEE with a prior is trained differently from the paper's
# LEE. Lesson 15 measures those differences one at a time.

# %% [markdown]
# Both models in the lower row have a prior, so the prior cannot explain why the network's error is
# a third lower. The network has found something that a sum cannot express. What is it?
#
# ## Finding an interaction
#
# We can ask the network which columns it does not simply add. Take one stay, and a second stay at
# random. Choose two columns, $a$ and $b$, and make four predictions for the first stay:
#
# - $f$, for the stay as it is;
# - $f_a$, with column $a$ taken from the second stay;
# - $f_b$, with column $b$ taken from the second stay;
# - $f_{ab}$, with both taken from the second stay.
#
# Changing $a$ moves the prediction by $f_a - f$. After $b$ has been changed, it moves the
# prediction by $f_{ab} - f_b$. In a sum these two amounts are equal, so their difference is exactly
# zero:
#
# $$f - f_a - f_b + f_{ab} = 0 .$$
#
# For example, let a sea view add 60 euros in summer and nothing in winter. The four prices could be
# 100, 100, 140 and 200, and the difference is $100 - 100 - 140 + 200 = 60$.
#
# The method `interactions` squares this difference, averages it over many stays, and divides by 4
# because it has four terms. The result is the **total interaction index** (Liu and Owen, 2006).
# Dividing it by the variance of the predictions gives the pair's **interaction strength**, which is
# a share of that variance. (It has no connection with the strength of the prior in lesson 10.)
#
# We train the two lower corners again. This time we tell them that `arrival_date` is a date, so
# that they can use the order of the days, and the pictures can show it.
#
# **Predict.** The columns include the arrival date, the room type, the meal plan, the agent, the
# guest's country, and the **lead time**: how many days before arrival the stay was booked. Which
# two do you expect to interact most?

# %%
sums = AdditiveRegressor(dates=["arrival_date"]).fit(known, y_known)
lee = LEERegressor(dates=["arrival_date"], epochs=150, **network).fit(known, y_known)
strengths = lee.interactions(known)
for (a, b), strength in list(strengths.items())[:4]:
    print(f"{a} and {b:<20} strength {strength:.3f}")

# %% [markdown]
# **Answer.** The arrival date and the lead time. Their interaction is between 1% and 2% of the
# variance of the predictions. That sounds small, but the additive model's whole error is only about
# 10% of the variance of the price.

# %% [markdown]
# A strength tells us where to look, but not what happens there. For that we use `joint_effects`. It
# sets the two columns to each pair of values, and averages the predictions over the stays. (This is
# called a two-way **partial dependence**.) The left picture shows the result. The right picture
# shows what remains after we subtract the best sum of a row effect and a column effect. For an
# additive model it would be completely white.

# %%
joint = lee.joint_effects(known, "lead_time", "arrival_date")
plots.joint_effects(joint)
# Picture: Two heat maps, with the arrival date across and the lead time upwards. On the left, the
# two summers are expensive, but less so at the top, where the lead time is long. On the right, the
# interaction at long lead times is negative in the summers and positive in the winter.
plt.show()

# %% [markdown]
# Read the left picture one vertical strip at a time. In July and August the orange becomes paler
# towards the top: a stay that was booked more than half a year ahead costs much less. In winter the
# blue changes much less from bottom to top. (The thin orange strip is New Year.) So **early booking
# saves many euros in summer, and few in winter.**
#
# The right picture says the same thing in another way. A sum must give one discount for early
# booking, in all seasons. That discount is too small in summer, so the interaction at the top is
# negative (blue). It is too large in winter, so there the interaction is positive (orange). Be
# careful with the cells that have a dot. No stay has those values, so the network is only guessing.
#
# So far we have looked only at the network. Is the interaction also in the data? To check, we use
# the test stays, which no model has seen. If the interaction is real, the additive model should
# make systematic errors in just these groups.

# %%
month = np.array([int(date[5:7]) for date in new["arrival_date"]])
seasons = {"July, August": np.isin(month, [7, 8]), "November to March": (month > 10) | (month < 4)}
bookings = {"early": new["lead_time"] > 180, "later": new["lead_time"] <= 180}
models = {"a sum": sums, "the network": lee}
models["factors"] = AdditiveRegressor(loss="gamma", dates=["arrival_date"]).fit(known, y_known)
prices = {"observed": y_new} | {name: model.predict(new) for name, model in models.items()}

too_high = {}
print(f"{'mean price':<33}stays", *(f"{name:>12}" for name in prices))
for season, in_season in seasons.items():
    for booking, is_booked in bookings.items():
        rows = in_season & is_booked
        means = np.array([each[rows].mean() for each in prices.values()])
        too_high[season, booking] = means[1:] - means[0]
        group = f"{season}, booked {booking}"
        print(f"{group:<32}{rows.sum():6,}", *(f"{mean:12.0f}" for mean in means))

# %% [markdown]
# It does. In the observed prices, early bookings are about 45 euros cheaper in summer, and only
# about 5 euros cheaper in winter. The sum is about 10 euros too high for early bookings in summer,
# and about 15 euros too low for early bookings in winter. The network is within a few euros in all
# four groups.
#
# An interaction also depends on the scale. The last column is the additive model with factors. In
# these groups it is almost as good as the network, because the same discount in percent is many
# euros in summer and few in winter. So most of this interaction disappears if we model the
# logarithm of the price. When you report an interaction, always say on which scale.
#
# Where the columns do not interact, a network has nothing to gain. The rents of our simulated
# apartments really are a sum, and there the two lower corners have the same error. The network
# still reports a small strength, because it never learns an exact sum. So trust a strength only if
# the network is better than the additive model on test rows.

# %%
codes, y, _ = apartments(0.5, seed=0, n=20_000)
on_a_sum = {
    "the additive model": AdditiveRegressor(categorical=[0, 1]),
    "LEE with a prior": LEERegressor(categorical=[0, 1], epochs=150, **network),
}
errors_on_a_sum = []
for name, model in on_a_sum.items():
    model.fit(codes[:1000], y[:1000])
    errors_on_a_sum.append(np.mean((model.predict(codes[1000:]) - y[1000:]) ** 2))
    print(f"{name:<20} test MSE {errors_on_a_sum[-1]:.2f}, where the noise alone gives 4")
false_strength = on_a_sum["LEE with a prior"].interactions(codes[:1000])[0, 1]
print(f"the network's strength for town and agent: {false_strength:.4f}")

# %% [markdown]
# ## Optional: a prediction interval for a new stay
#
# *You can skip this section, its exercise and question 14.2. The rest of the lesson does not need
# them.*
#
# We know the effect of room type a to within 1%. But we do not know the price of the next stay in
# such a room nearly so well, because a single stay also has noise. A range for a new value of $y$
# is a **prediction interval**. We could build one from $s$ and the normal distribution. But there
# is a method that needs no assumption about the model, and so works for a network too.
#
# The idea is to look at the errors that the model made on rows that it was not trained on. We kept
# $n$ such stays for this purpose, and call them **calibration rows**. Give each a **score**,
# $(y - \hat y) / u$. The **scale** $u$ is any positive guess at the size of that row's error, made
# without its $y$. For now, let $u = 1$.
#
# Suppose that a new row comes from the same source as the calibration rows. Then all $n + 1$ scores
# are **exchangeable**: every order of them is equally likely. So the new score is equally likely to
# be the smallest, the second smallest, and so on. It is below the $r$-th smallest of the
# calibration scores with the probability $r / (n + 1)$. It is above the $r$-th largest with the
# same probability.
#
# We want to miss at most a share $\alpha$ on each side. So let $r$ be $\alpha \, (n + 1)$, rounded
# down. With 19 scores and $\alpha = 0.05$, for example, $r = 1$, and we take the smallest and the
# largest score. Convert each of the two scores back into a value of $y$, as
# $\hat y + u \times \text{score}$. The result is a **split conformal interval**.
#
# ### Exercise: conformal_interval
#
# The formula counts from 1, and NumPy counts from 0. You may assume that $r$ is at least 1. (If
# there are too few scores for that, the only honest interval is infinite.)


# %%
def conformal_interval(scores, predicted, scale, alpha):
    """scores: (n,), of the calibration rows, in any order. predicted, scale: (new rows,).

    Return low and high, each of shape (new rows,).
    """
    # BEGIN ANSWER
    r = int(alpha * (len(scores) + 1))
    ordered = np.sort(scores)
    return predicted + scale * ordered[r - 1], predicted + scale * ordered[-r]
    # END ANSWER


check("conformal_interval", conformal_interval)

# %% [markdown]
# With thousands of scores, the two ends are almost exactly the 5% and 95% quantiles of the scores,
# and the next cell uses those. The model is the price list with factors. We also divide the test
# stays into three equal groups, by their predicted price.
#
# **Predict.** With $u = 1$, will the intervals contain 90% of all the test prices? Will they
# contain 90% of the prices in the expensive group? What changes if $u = \hat y$?

# %%
on_calibration = factors.predict(calibration)
on_new = factors.predict(new)
thirds = np.array_split(np.argsort(on_new), 3)

covered = {}
print("coverage      all     cheap    middle expensive")
for name, scale_of in (("u = 1", np.ones_like), ("u = ŷ", np.array)):
    scores = (y_calibration - on_calibration) / scale_of(on_calibration)
    low = on_new + scale_of(on_new) * np.quantile(scores, 0.05)
    high = on_new + scale_of(on_new) * np.quantile(scores, 0.95)
    inside = (low <= y_new) & (y_new <= high)
    covered[name] = [inside.mean(), *(inside[rows].mean() for rows in thirds)]
    print(f"{name:<7}", *(f"{share:9.0%}" for share in covered[name]))

# %% [markdown]
# **Answer.** Both contain about 90% of all the prices. But with $u = 1$, they contain 99% of the
# cheap stays and only about three quarters of the expensive ones. A scale that grows with the price
# gives about 90% in each group.

# %% [markdown]
# The guarantee holds for all the rows together, which is called **marginal coverage**. It does not
# promise 90% for each kind of row, which would be **conditional coverage**. A good scale brings us
# closer to that. LEE's `predict_interval` learns its scale, by fitting a second model to the *size*
# of the errors. There is no guarantee at all for rows from another source, such as the next summer
# in lesson 11.
#
# ## What to keep
#
# - The additive model is backfitting with shrinkage. Each column's $\lambda$ can be learned from
#   the data, by REML.
# - When columns overlap, the credible interval of an effect needs the marginal standard deviation,
#   and not the conditional one. Invert the whole of $A$, and then take its diagonal.
# - Compare a network with the additive model on test rows. If the network is not clearly better,
#   keep the sum, which is easier to read.
# - If the network is better, find the strongest pair with `interactions`, read it with
#   `joint_effects`, and check it on test rows.
# - A credible interval is for an effect, and assumes that the model is right. A conformal interval
#   is for a new row, and assumes only that the row is like the calibration rows.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 14.1 (derive).** A town and an agent have exactly the same $n$ apartments, and the same
# $\lambda = s^2 / \tau^2$. Find the conditional and the marginal variance of the town's effect, and
# the limit of each as $n$ grows. By what factor does one sweep multiply the distance of the agent's
# effect from its final value? With $\lambda = 4$ and $n = 1{,}200$, about how many sweeps make this
# distance 100 times smaller?
#
# **Question 14.2 (prove).** This question is on the optional section. The scores of $n$ calibration
# rows and of one new row are independent draws from one continuous distribution. Prove that the
# conformal interval contains the new $y$ with a probability of at least $1 - 2\alpha$, and less
# than $1 - 2\alpha + 2 / (n + 1)$. Which step of the proof fails if we use the scores of the
# training rows?
#
# **Question 14.3 (find the flaw).** "Agent 7 has the factor 1.20, with a 90% credible interval from
# 1.17 to 1.23. So nine in ten of this agent's stays cost 17% to 23% more than the average stay. And
# if we move all our bookings to this agent, we will earn 20% more." Find three mistakes. What can
# we correctly say?

# %% [markdown]
# ## An open problem
#
# Can a sum be as good as the network, if you tell it which columns interact? In the notebook, add a
# label column for a pair, such as the month together with "early" or "later". The prior will
# protect its rare categories. Let `interactions` suggest the pairs, choose among them on the
# calibration stays, and use the test stays only once. How much of the network's advantage can three
# pairs remove? What happens to the intervals of a column that you used in a pair, and why?
#
# ## Read next
#
# - Buja, Hastie and Tibshirani (1989), *Linear smoothers and additive models*, Annals of Statistics
#   17. Why sweeps converge, and what they do when columns overlap.
# - MacKay (1992), *Bayesian interpolation*, Neural Computation 4. The effective number of
#   parameters, and learning a prior from the data.
# - Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018), *Distribution-free predictive inference
#   for regression*, Journal of the American Statistical Association 113. Split conformal intervals,
#   with and without a scale.
#
# Next: [Lesson 15. From your LEE to the default](15_the_default.ipynb)

# %%
summary(14)

# %% tags=["solution"]
como = np.zeros((12, 2), int)
effects = [np.zeros(1), np.zeros(1)]
for sweep in range(1, 31):
    effects = sweep_with_prior(como, np.full(12, 3.0), effects, [4, 4])
    assert np.allclose(np.ravel(effects), path_of_sweeps(12, 4)[2 * sweep])
assert np.allclose(path_of_sweeps(12, 4)[[2, -1]], [[2.25, 9 / 16], [9 / 7, 9 / 7]])
assert np.allclose(path_of_sweeps(12, 0)[-1], [3, 0])
assert coverage_alone[0] > 0.85 and coverage_alone[3] < 0.6 and coverage_alone[4] < 0.5
assert np.allclose(joint_deviations(como, [1, 1], [4, 4], 2), on_grid[12], atol=1e-4)
assert round(on_grid[12], 2) == 0.76 and round(on_grid[120], 2) == 0.71
assert np.allclose(coverages["marginal, yours"], 0.9, atol=0.03)
assert np.allclose(coverages["marginal, the library's"][:3], 0.9, atol=0.03)
assert min(coverages["marginal, the library's"]) > 0.8
assert np.allclose([*spreads.values(), learned], [1.7, 0.6, 1], atol=0.08)
tau = 3.0
for _ in range(50):
    weight = np.full(10_000, 2 + 4 / tau**2)
    gamma, tau = next_tau(totals / weight, 2 / np.sqrt(weight), tau)
assert abs(tau - learned) < 0.08
assert 0.2 < factors.deviations_["arrival_date"] < 0.6
assert 0.01 < factors.deviations_["country"] < 0.03 and len(y_known) == 3080
assert (rooms.labels[rooms.values.argmin()], rooms.labels[rooms.values.argmax()]) == ("a", "g")
assert rooms.high[0] / rooms.values[0] < 1.01 and rooms.counts[1] == 1
assert np.allclose(covered["u = 1"], [0.9, 0.99, 0.94, 0.75], atol=0.02)
assert np.allclose(covered["u = ŷ"], 0.9, atol=0.03)
low, high = conformal_interval(y_calibration / on_calibration - 1, on_new, on_new, 0.05)
assert abs(np.mean((low <= y_new) & (y_new <= high)) - covered["u = ŷ"][0]) < 0.003
constant, morals, additive, papers, with_prior = test_mse.values()
assert morals > max(additive, papers) and with_prior < min(additive, papers)
assert 0.1 < morals / constant < 0.13 and 0.86 < additive / morals < 0.94
assert 0.82 < papers / morals < 0.96 and 0.54 < with_prior / morals < 0.65
assert 0.6 < with_prior / additive < 0.74 and 0.08 < additive / constant < 0.12
assert next(iter(strengths)) == ("arrival_date", "lead_time")
assert 0.01 < strengths["arrival_date", "lead_time"] < 0.02
months = np.array([int(str(date)[5:7]) for date in joint.column_labels])
early = np.array(joint.row_labels) > 180
discount = joint.values[~early].mean(axis=0) - joint.values[early].mean(axis=0)
summer = np.isin(months, [7, 8])
winter = (months > 10) | (months < 4)
assert discount[summer].mean() > 3 * discount[winter].mean()
assert joint.interaction[early][:, summer].mean() < 0 < joint.interaction[early][:, winter].mean()
in_summer = too_high["July, August", "early"]
in_winter = too_high["November to March", "early"]
assert 7 < in_summer[0] < 13 and -18 < in_winter[0] < -12
assert np.abs(list(too_high.values()))[:, 1:].max() < 6
for in_season, saving in zip(seasons.values(), (45, 5), strict=True):
    booked_early, booked_later = (y_new[in_season & each].mean() for each in bookings.values())
    assert abs(booked_later - booked_early - saving) < 2
assert abs(errors_on_a_sum[0] / errors_on_a_sum[1] - 1) < 0.02 and 0 < false_strength < 0.005
