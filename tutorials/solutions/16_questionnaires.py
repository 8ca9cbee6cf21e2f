# %% [markdown]
# # Lesson 16. What does a questionnaire measure?
#
# A survey asks many questions in order to learn a few things. By the end of this lesson you will be
# able to find those things without pretending that the answers are numbers, keep people who skipped
# questions from taking over the result, turn the dimensions until they can be named, and fill in
# the tables that a paper reports. You need lessons 3 and 4, and none of the later ones.

# %%
import textwrap
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import PRINCALS, monotone_fit, plots
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Six questions, two feelings
#
# We simulate $n = 500$ hotel guests, so that we know the truth. Each has a feeling about the room
# and one about the staff, and the two have a correlation of 0.3. Each answers $m = 6$ questions, or
# **items**, from 1 to 5. Three items follow each feeling, and make up its **scale**. "Noisy" and
# "rude" are worded the other way round.
#
# Two items are also badly designed. Guests choose at random among the answers 1, 2 and 3 of
# "clean", and among 3, 4 and 5 of "helpful". The analysis will be told none of this.

# %%
n, rng = 500, np.random.default_rng(0)
room, staff = rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], n).T
feelings = {"clean": room, "comfy": room, "noisy": -room}
feelings |= {"helpful": staff, "quick": staff, "rude": -staff}
survey = {
    item: 1 + np.digitize(feeling + 0.5 * rng.normal(size=n), [-1.2, -0.4, 0.4, 1.2])
    for item, feeling in feelings.items()
}
survey["clean"] = np.where(survey["clean"] <= 3, rng.integers(1, 4, n), survey["clean"])
survey["helpful"] = np.where(survey["helpful"] >= 3, rng.integers(3, 6, n), survey["helpful"])
items, answers = list(survey), np.column_stack(list(survey.values()))
print(items, answers[:4], sep="\n")

# %% [markdown]
# ## If the answers were numbers
#
# The usual summary is **principal component analysis** (PCA). Give each column mean 0 and variance
# 1, and call the result $H$. The columns' correlations are then $R = H^\top H / n$. Take the $p$
# largest eigenvalues $\psi_r$ of $R$, with their eigenvectors $\mathbf v_r$ of length 1. Each gives
# a **component**, a dimension of the map:
#
# $$\mathbf z_r = H \mathbf v_r / \sqrt{\psi_r}, \qquad
# H^\top \mathbf z_r / n = R \mathbf v_r / \sqrt{\psi_r} = \sqrt{\psi_r} \, \mathbf v_r .$$
#
# On the left are the object scores, with $Z^\top Z = nI$ as in lesson 4. On the right are the
# items' correlations with them, the **loadings**. They fill an $m \times p$ matrix $A$, whose row
# $\mathbf a_j$ belongs to item $j$. $Z A^\top$ is the closest that $p$ dimensions can come to $H$.
# Component $r$ explains $\psi_r$ of the total variance, which is $m$.
#
# ### Exercise: component_loadings
#
# `np.linalg.eigh(R)` returns the eigenvalues in rising order, and a matrix with their eigenvectors
# as its columns. An eigenvector's sign is free, so the checker accepts either.


# %%
def component_loadings(H, p):
    """H: (n, m), standardised. Return A, shape (m, p), with the largest component first."""
    # BEGIN ANSWER
    eigenvalues, V = np.linalg.eigh(H.T @ H / len(H))
    return V[:, ::-1][:, :p] * np.sqrt(eigenvalues[::-1][:p])
    # END ANSWER


check("component_loadings", component_loadings)

# %% [markdown]
# ## Let the table choose the steps
#
# PCA has already quantified the answers, without saying so: it took the step from 1 to 2 to be as
# long as that from 4 to 5. **PRINCALS**, which SPSS calls CATPCA, lets the table choose the steps.
# Column $j$ of $H$ becomes $G_j \mathbf q_j$, with one number a category, and two steps alternate:
#
# 1. Do ordinary PCA on $H$.
# 2. For each item, take the category means of $Z \mathbf a_j$, which is what the components make of
#    it. Pool the means that are out of order, as in lesson 3. Standardise them, and that is the new
#    $\mathbf q_j$.
#
# Neither step can take $Z A^\top$ further from $H$. So sweeps that start from equal steps can only
# explain more than PCA does. Below, PCA is done by the singular value decomposition of $H$, which
# is another route to the same $Z$.
#
# **Predict.** What will the five quantifications of "clean" look like? And will those of "noisy"
# fall, since that item is reversed?

# %%
as_numbers = (answers - answers.mean(axis=0)) / answers.std(axis=0)
H, explained = as_numbers.copy(), []
for _ in range(40):
    Z = np.linalg.svd(H, full_matrices=False)[0][:, :2] * np.sqrt(n)
    A = H.T @ Z / n
    explained.append(np.sum(A**2) / 6)
    for j, codes in enumerate(answers.T - 1):
        counts = np.bincount(codes)
        column = monotone_fit(np.bincount(codes, Z @ A[j]) / counts, counts)[codes]
        H[:, j] = (column - column.mean()) / column.std()
model = PRINCALS(p=2, ordinal=items).fit(survey)
print("share explained, sweep by sweep:", np.round(explained[:5], 4))
print(f"the library's: {model.explained_.sum():.4f}")

fig, axes = plt.subplots(2, 3, figsize=(9, 4.6), sharey=True)
for ax, item, column in zip(axes.flat, items, as_numbers.T, strict=True):
    ax.plot(np.unique(column), ":", color="0.4")
    plots.step_plot(model.quantifications_[item], ax=ax).label_outer()
    ax.set(xlabel="", title=item)
fig.suptitle("The steps that PRINCALS chooses (solid), and those that PCA assumes (dotted)")
# Picture: The quantifications of the six items, beside equal steps. All rise. Those of clean are
# flat from 1 to 3, and those of helpful from 3 to 5.
plt.show()

# %% [markdown]
# **Answer.** "Clean" is flat from 1 to 3. PRINCALS has found both bad items: answers that mean the
# same get the same number, and the share explained rises from 74% to 80%. The other four items bend
# a little, to agree with their odd neighbour. "Noisy" rises like the rest, as an ordinal column
# must. Its wording shows in the sign of its loadings.

# %% [markdown]
# A category's place on the map is its quantification times its item's loadings, so
# $C_j = \mathbf q_j \mathbf a_j^\top$. That is all that separates PRINCALS from HOMALS, which lets
# a category go anywhere: here each item's categories lie on a line, along its arrow.

# %%
fig, axes = plt.subplots(1, 2, figsize=(10.5, 4.4))
plots.loading_plot(model, ax=axes[0])
plots.joint_map(model, ["clean", "rude"], objects=True, ax=axes[1])
# Picture: On the left, an arrow for each item. They lie along the two diagonals, with noisy
# opposite clean and comfy, and rude opposite helpful and quick. On the right, the categories of
# clean and of rude lie on two crossing lines among the guests.
plt.show()

# %% [markdown]
# Why two dimensions? Ask for three, and compare with shuffled columns, as in lesson 4. The first
# two eigenvalues stand well above chance, and the third is far below it. Then fit again with the
# $p$ that you keep, since the quantifications depend on it.

# %%
found = PRINCALS(p=3, ordinal=items).fit(survey).eigenvalues_
shuffles = [{item: rng.permutation(survey[item]) for item in items} for _ in range(5)]
chance = np.max([PRINCALS(p=3, ordinal=items).fit(each).eigenvalues_ for each in shuffles], axis=0)
print("as it is:                     ", found.round(2))
print("the highest of five shuffles: ", chance.round(2))

# %% [markdown]
# ## Gaps
#
# Real guests skip questions. Let 2% of the answers go missing at random, and let the first 40
# guests hand in a blank form. The library's default treats a gap as one more category, which has no
# place in the order and may get any number.
#
# **Predict.** A blank form says nothing about the hotel. Will the share that the first dimension
# explains, 49% so far, go up or down?

# %%
lost = np.random.default_rng(1).random(answers.shape) < 0.02
lost[:40] = True
gappy = dict(zip(items, np.where(lost, np.nan, answers).T, strict=True))
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    spoilt = PRINCALS(p=2, ordinal=items).fit(gappy)
print("shares explained:", spoilt.explained_.round(3))
print(spoilt.quantifications_["comfy"])
print(textwrap.fill(f"Warning: {caught[0].message}", 88))

# %% [markdown]
# **Answer.** Up, to 84%, and it now means nothing. PRINCALS looks for people who agree across the
# items, and nobody agrees as perfectly as those who skipped them all. So each item gives its gap an
# extreme number, and the five real answers nearly the same one. The first dimension measures who
# filled in the form. This does not happen on every table, since the sweeps can settle on a local
# optimum first, so heed the warning when it comes.

# %% [markdown]
# The cure is to make gaps **passive**. In lesson 4's picture, a guest is tied by a line to each of
# the categories that they chose. For a gap, draw no line. With $M_j$ a diagonal matrix that holds 1
# for the guests who answered item $j$ and 0 for the others, the loss becomes
#
# $$L = \frac{1}{nm} \sum_{j=1}^m \lVert M_j (Z - G_j C_j) \rVert^2 .$$
#
# A guest's best place is now the centroid of the categories that they did choose. When the scores
# are centred and scaled, each guest counts by the number of items that they answered. So a blank
# form counts for nothing, and we leave it at the origin.
#
# ### Exercise: passive_centroids
#
# Move each guest to the centroid of their categories. Do not centre or scale the result.


# %%
def passive_centroids(codes, tables):
    """codes: (n, m), -1 for a gap. tables: the m matrices C_j, each (k_j, p). Return (n, p)."""
    # BEGIN ANSWER
    answered = codes >= 0
    sums = sum(C[codes[:, j]] * answered[:, [j]] for j, C in enumerate(tables))
    return sums / np.maximum(answered.sum(axis=1, keepdims=True), 1)
    # END ANSWER


check("passive_centroids", passive_centroids)

# %%
passive = PRINCALS(p=2, ordinal=items, missing="passive").fit(gappy)
without_blanks = {item: column[40:] for item, column in gappy.items()}
trimmed = PRINCALS(p=2, ordinal=items, missing="passive").fit(without_blanks)
print("eigenvalues with no gaps at all:  ", model.eigenvalues_.round(3))
print("with passive gaps:                ", passive.eigenvalues_.round(3))
print("the same, without the blank forms:", trimmed.eigenvalues_.round(3))

# %% [markdown]
# The two dimensions are back, and the blank forms change nothing. Dropping every guest with a gap
# would also have worked here, but would have cost about a tenth of those who answered. With 25
# items it would cost 40%. Passive gaps have a price too: fewer answers are easier to fit, so gaps
# tend to raise the eigenvalues. Report how many there were.
#
# ## Turn the axes
#
# Go back to the full survey, and to its arrows. They form two clear bundles, but neither lies along
# an axis. The first component takes as much variance as it can, so it runs between the bundles, and
# means "liked the stay". The second means "liked the room more than the staff". Nobody set out to
# measure that.
#
# But the axes are ours to choose. A **rotation** is a $p \times p$ matrix $T$ with $T^\top T = I$.
# Use $ZT$ for the scores and $AT$ for the loadings, and their product is still $Z A^\top$: the fit
# is exactly as good. So we may pick the $T$ that is easiest to read, where each item has one large
# loading and the others are near 0.
#
# **Varimax** (Kaiser, 1958) makes that a number. In an easy column of $A$, some squared loadings
# are large and the rest are tiny, so they vary a lot. The criterion is
#
# $$\sum_{r=1}^p \operatorname{var}_j
# \left( \frac{a_{jr}^2}{\lVert \mathbf a_j \rVert^2} \right) ,$$
#
# where the variance is over the $m$ items, with divisor $m$. The division gives every arrow length
# 1, so that a short one has as much say as a long one. It is called **Kaiser's normalisation**.
#
# ### Exercise: varimax_criterion
#
# Compute the criterion. As a check by hand, the arrows $(0.8, 0)$ and $(0, 0.6)$ give
# $\frac14 + \frac14$, and any arrows on the diagonals give 0.


# %%
def varimax_criterion(A):
    """A: (m, p), with no row of zeros. Return one number."""
    # BEGIN ANSWER
    squares = A**2 / np.sum(A**2, axis=1, keepdims=True)
    return squares.var(axis=0).sum()
    # END ANSWER


check("varimax_criterion", varimax_criterion)

# %% [markdown]
# With $p = 2$ a rotation is one angle, and we can try them all.
#
# **Predict.** At about what angle will the criterion peak? Will the two dimensions then explain
# more in all, or less?

# %%
loadings = np.array(list(model.loadings_.values()))


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return loadings @ [[cos, -sin], [sin, cos]]


def clarity(A):  # a shortcut to the criterion, for p = 2 only
    return np.var(np.cos(2 * np.arctan2(A[:, 1], A[:, 0]))) / 2


curve = [clarity(turned(degrees)) for degrees in range(91)]
fig, (left, right) = plt.subplots(1, 2, figsize=(8.5, 4))
right.plot(curve)
right.set(xlabel="angle in degrees", ylabel="varimax criterion")
(dot,) = right.plot([], [], "o")


def draw(degrees):
    left.clear()
    A = turned(degrees)
    for item, end, offset in zip(items, A, [3, -8, 0, 0, -10, 0], strict=True):
        left.plot(*np.transpose([[0, 0], end]), "-o", markevery=[1], color=plots.PALETTE[0])
        left.annotate(item, 1.38 * end, (0, offset), textcoords="offset points", ha="center")
    left.axhline(0, color="0.8", zorder=0)
    left.axvline(0, color="0.8", zorder=0)
    shares = np.mean(A**2, axis=0)
    left.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), aspect="equal")
    left.set_title(f"explained: {shares[0]:.1%} + {shares[1]:.1%}")
    dot.set_data([degrees], [curve[degrees]])


# Picture: The six arrows turn together, while a dot moves along the curve of the varimax criterion.
# The curve peaks near 45 degrees, where one bundle of arrows lies along each axis.
plots.slider(fig, draw, range(0, 91, 9), label="angle")

# %% [markdown]
# **Answer.** Near 45 degrees, where each bundle lies along an axis. The total stays at 80%. It is
# only shared out anew: about 40% each, where it was 49% and 31%.

# %% [markdown]
# The library does this when given `rotation="varimax"`, for any $p$, and turns the scores and the
# category points too. Since we simulated the feelings, we can see what each dimension measures.

# %%
rotated = PRINCALS(p=2, ordinal=items, rotation="varimax").fit(survey)
measured = {}
for name, fit in {"as fitted": model, "rotated": rotated}.items():
    measured[name] = np.corrcoef(fit.object_scores_.T, [room, staff])[:2, 2:]
    for r, (one, other) in enumerate(measured[name], start=1):
        print(f"{name:<9}  dimension {r}: correlation with room {one:5.2f}, staff {other:5.2f}")

# %% [markdown]
# Each dimension now follows one feeling. Here both point towards *dis*content, because the library
# makes a dimension's largest loading positive, and those are of "noisy" and "rude". A sign means
# nothing until you have read the loadings.
#
# ## The tables of a paper
#
# A paper reports the loadings, and two sums of their squares. A squared loading is the share of an
# item's variance that one component explains. The components are uncorrelated, so these shares add.
#
# - An item's **communality** is the share of its variance that all $p$ components explain. An item
#   with a low one has little in common with the others.
# - A component's **share explained** is what it explains of all the items, over their total
#   variance.
#
# ### Exercise: variance_explained
#
# Return both, as fractions and not as percentages.


# %%
def variance_explained(A):
    """A: (m, p). Return the communalities, shape (m,), and the components' shares, shape (p,)."""
    # BEGIN ANSWER
    return np.sum(A**2, axis=1), np.sum(A**2, axis=0) / len(A)
    # END ANSWER


check("variance_explained", variance_explained)

# %% [markdown]
# Readers will also ask whether the items of a scale agree well enough to be added up. The variance
# of a sum is the sum of the variances plus all the covariances. **Cronbach's alpha** is the share
# that comes from the covariances, stretched so that $m$ copies of one item get 1:
#
# $$\alpha = \frac{m}{m - 1} \Bigg( 1 - \frac{\text{the sum of the items' variances}}
# {\text{the variance of their sum}} \Bigg) .$$
#
# Here $m$ counts the items that are added. Unrelated items get about 0, and 0.7 or more is commonly
# asked for.
#
# ### Exercise: cronbach_alpha
#
# Either divisor will do for the variances, as long as it is the same above and below.


# %%
def cronbach_alpha(items):
    """items: (n, m), a row for each guest. Return one number."""
    # BEGIN ANSWER
    m = items.shape[1]
    return m / (m - 1) * (1 - items.var(axis=0).sum() / items.sum(axis=1).var())
    # END ANSWER


check("cronbach_alpha", cronbach_alpha)

# %% [markdown]
# **Predict.** "Clean", "comfy" and "noisy" all follow the room closely. What alpha do their answers
# get, added up as they are?


# %%
def alpha_of(columns):  # the same number, from the matrix of covariances
    covariances = np.cov(columns.T)
    return (1 - np.trace(covariances) / covariances.sum()) / (1 - 1 / len(covariances))


signs = np.array([1, 1, -1, 1, 1, -1])
alphas = {
    "the room's answers as they are": alpha_of(answers[:, :3]),
    "with noisy reversed": alpha_of((answers * signs)[:, :3]),
    "and with PRINCALS' steps": alpha_of((H * signs)[:, :3]),
    "the staff's, likewise": alpha_of((H * signs)[:, 3:]),
}
for name, alpha in alphas.items():
    print(f"{name:<31}{alpha:5.2f}")

# %% [markdown]
# **Answer.** $-1.24$. "Noisy" cancels the other two, and the covariances add up to less than 0.
# Reverse it, as the sign of its loading says, and alpha is 0.82. Better steps raise that to 0.88,
# though they were chosen on these same guests, which flatters them a little.

# %% [markdown]
# `summary()` prints the tables. After a rotation, its "eigenvalue" is a component's sum of squared
# loadings.

# %%
rotated.summary()

# %% [markdown]
# Its alphas are SPSS's, $\frac{m}{m-1} (1 - 1 / \psi)$, and at about 0.70 they are lower than ours.
# They answer another question: $m$ is 6, so each dimension is judged as a scale of *all* the items,
# three of which have little to do with it. Say which alpha you report.
#
# Say, too, how you treated the answers (ordinal), the gaps (how many, and passive) and the axes
# (varimax, with Kaiser's normalisation), and how you chose $p$. If the survey has weights, pass
# them as `fit(survey, sample_weight=weights)`: a guest of weight 3 counts as three guests.
#
# ## What to keep
#
# - PRINCALS is PCA that also chooses the steps between answers. With equal steps, it is PCA.
# - A loading is an item's correlation with a component. A reversed item shows in its sign.
# - A gap that is a category lets those who skipped questions take a dimension. A passive gap drops
#   out of the loss.
# - A rotation changes what the dimensions mean, and nothing about the fit. Varimax looks for axes
#   on which each item loads either much or not at all.
# - Alpha says whether items agree enough to be added up. Reverse the reversed ones first.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 16.1 (prove).** $T$ is a rotation. Show that replacing $Z$ by $ZT$ and $A$ by $AT$
# keeps $Z^\top Z = nI$, the product $Z A^\top$ and every communality. Then show that no rotated
# component can explain more than $\psi_1$.
#
# **Question 16.2 (derive).** There are no gaps, and no rotation. Multiply each column of $H$ by its
# loading on a component with eigenvalue $\psi$. Show that these $m$ weighted items have
# $\alpha = \frac{m}{m-1} (1 - 1 / \psi)$. When is that negative, and when is it 1?
#
# **Question 16.3 (find the flaw).** "Of our 500 forms, 40 were blank and the others were complete.
# We kept 'no answer' as a category. One component explains 100% of the variance, with $\alpha = 1$,
# so our 25 items measure a single trait." Find quantifications that give this result whatever the
# 460 answered, and check that they respect the order of the answers. What should the authors do?

# %% [markdown]
# ## An open problem
#
# The two feelings have a correlation of 0.3. The two rotated scores have a correlation of exactly
# 0, as they must, so a reader might conclude that liking the room has nothing to do with liking the
# staff. Where did the 0.3 go? Look at the rotated loadings, and at the angle between the two
# bundles of arrows. How would you estimate it from the answers alone, and would your estimate tend
# to be too high or too low?

# %% [markdown]
# ## Read next
#
# - Linting, Meulman, Groenen and van der Kooij (2007), *Nonlinear principal components analysis:
#   introduction and application*, Psychological Methods 12. PRINCALS for those who run surveys.
# - Kaiser (1958), *The varimax criterion for analytic rotation in factor analysis*, Psychometrika
#   23.
# - Sijtsma (2009), *On the use, the misuse, and the very limited usefulness of Cronbach's alpha*,
#   Psychometrika 74. Why a high alpha does not show that the items measure one thing.

# %%
summary(16)

# %% tags=["solution"]
linear = PRINCALS(p=2, categorical=[]).fit(survey)
own = component_loadings(as_numbers, 2)
assert np.allclose(np.abs(own), np.abs(list(linear.loadings_.values())))
assert np.isclose(explained[0], linear.explained_.sum()) and np.all(np.diff(explained) > -1e-12)
assert np.allclose(np.abs(A), np.abs(loadings), atol=1e-5)
assert np.allclose([explained[0], explained[-1]], [0.74, 0.80], atol=0.005)
steps = {item: q.values[:, 0] for item, q in model.quantifications_.items()}
assert np.ptp(steps["clean"][:3]) < 0.01 and np.ptp(steps["helpful"][2:]) < 0.01
assert all(
    np.corrcoef(steps[a], range(5))[0, 1] > 0.96 for a in ["comfy", "noisy", "quick", "rude"]
)
assert np.array_equal(np.sign(loadings), np.column_stack([signs, signs * [1, 1, 1, -1, -1, -1]]))
assert np.all(found[:2] > 1.5 * chance[:2]) and found[2] < chance[2] / 2

assert abs(spoilt.explained_[0] - 0.84) < 0.005 and "passive" in str(caught[0].message)
for q in spoilt.quantifications_.values():
    assert abs(q[None][0]) > 2 and np.ptp(q.values[:5]) < 0.3
assert np.allclose(passive.eigenvalues_, trimmed.eigenvalues_)
assert np.allclose(passive.eigenvalues_, model.eigenvalues_, atol=0.15)
assert abs(lost[40:].any(axis=1).mean() - 0.1) < 0.02 and abs(1 - 0.98**25 - 0.4) < 0.005
points = [q.values for q in passive.category_points_.values()]
centroids = passive_centroids(np.where(lost, -1, answers - 1), points)
assert np.allclose(centroids * 6 / passive.eigenvalues_, passive.object_scores_)

assert varimax_criterion(np.diag([0.8, 0.6])) == 0.5
assert np.allclose(curve, [varimax_criterion(turned(degrees)) for degrees in range(91)])
best = np.array(list(rotated.loadings_.values()))
assert abs(np.argmax(curve) - 45) <= 2 and 0 <= varimax_criterion(best) - max(curve) < 1e-3
assert np.allclose(model.explained_, [0.49, 0.31], atol=0.005)
assert np.allclose(variance_explained(best)[1], 0.40, atol=0.0051)
assert np.allclose(variance_explained(best)[1], rotated.explained_)
assert np.all(np.abs(measured["as fitted"]) > 0.4) and np.all(np.diag(measured["rotated"]) < -0.85)
assert [items[j] for j in best.argmax(axis=0)] == ["noisy", "rude"]
assert abs(np.corrcoef(rotated.object_scores_.T)[0, 1]) < 1e-9

assert np.isclose(alpha_of(answers), cronbach_alpha(answers))
assert np.allclose(list(alphas.values())[:3], [-1.24, 0.82, 0.88], atol=0.005)
assert np.allclose(rotated.summary().tables["Dimensions"]["Cronbach's alpha"], 0.70, atol=0.01)
