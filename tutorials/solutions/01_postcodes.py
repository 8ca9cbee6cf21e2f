# %% [markdown]
# # Lesson 1. What number is a postcode?
#
# *Categorical variables, indicator matrices and the embedding lookup*
#
# A regression multiplies and adds numbers. A postcode is only a name, so we can neither multiply it
# nor add it. In this lesson you will turn a column of labels into numbers in two ways, by a matrix
# product and by a lookup, and show that the two are the same. You will also meet the unknown that
# the rest of the course is about: a small matrix called $C$.
#
# The equation numbers (1) to (5) are those of the paper that the course follows: Agostino Di
# Ciaccio, *Neural networks for high cardinality categorical data*. You do not need to read it
# first.
#
# **In the square.** The course compares the four methods in this table. All four begin with the
# lookup that this lesson builds, so the lesson belongs to every corner. They differ in two choices:
# whether a sum or a hidden layer (a part of a neural network) follows the lookup, and whether a
# prior pulls rare categories towards the average.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | the additive model | LEE with a prior |

# %%
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np

from minilee import datasets, plots
from minilee.core import Embedding, OneHot, Vocabulary
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Six apartments
#
# Here is an invented table. It holds the postcodes of six apartments, and their rents in hundreds
# of euros.

# %%
postcodes = ["20121", "00185", "80133", "00185", "40126", "20121"]
rent = np.array([19.0, 14.0, 8.0, 12.0, 10.0, 17.0])

# %% [markdown]
# The postcode is a **categorical variable**: we can ask whether two of its values are equal, and
# nothing else. Each distinct value is a **category**, and its name is its **label**. We write $n$
# for the number of rows and $k$ for the number of categories. When $k$ is in the hundreds or more,
# as with postcodes, products or customers, the variable has **high cardinality**.
#
# ## How the exercises work
#
# In an exercise you write a small function, and `check` runs it on a few small cases. To see what
# `check` does, here is a wrong attempt to find $k$.


# %%
def first_attempt(labels):
    return len(labels)


check("count_categories", first_attempt)

# %% [markdown]
# The checker shows the smallest case that fails, the result that it expected, and the result that
# it got. If your function makes a common mistake, a hint explains that mistake. If your code raises
# an exception, the checker shows you the line. It looks only at results, so a simple loop is as
# good as one short line of NumPy.
#
# An exercise that you have not started says "not attempted yet". The rest of the lesson runs
# without your answer, so you can skip an exercise and return to it later.
#
# Where you see **Predict**, decide on your own answer before you open ours. A wrong prediction is
# useful, because it shows you exactly what you still have to learn.
#
# ### Exercise: count_categories
#
# Replace the `raise` line with a correct answer, and run it. A Python `set` keeps one copy of each
# item.

# %% [markdown] tags=["notebook"]
# Shift+Enter runs a cell. Run the cells in order, from the top.


# %%
def count_categories(labels):
    """labels: a list of n strings. Return k, the number of distinct ones."""
    # BEGIN ANSWER
    return len(set(labels))
    # END ANSWER


check("count_categories", count_categories)

# %% [markdown]
# ## Numbering the categories
#
# The **vocabulary** of a column is the sorted list of its $k$ labels. A label's position in that
# list, counted from 0, is its **code**. The paper writes $v[a]$ for the code of the label $a$. Our
# vocabulary is 00185, 20121, 40126, 80133, so $v[\text{20121}] = 1$.
#
# We build the vocabulary once, from the rows that the model learns from (the **training rows**),
# and then we keep it. To see why, suppose that two new apartments arrive, in 40126 and 80133. A new
# vocabulary, built from these two alone, would give them the codes 0 and 1. The model would then
# treat them as if they were in 00185 and 20121, and no error message would tell us.
#
# ### Exercise: encode
#
# Turn labels into codes. Every label is in the vocabulary, but the vocabulary may also hold
# categories that do not occur among these labels.


# %%
def encode(vocabulary, labels):
    """vocabulary: a list of k labels. labels: a list of n. Return their codes, shape (n,)."""
    # BEGIN ANSWER
    v = {label: code for code, label in enumerate(vocabulary)}
    return np.array([v[label] for label in labels])
    # END ANSWER


check("encode", encode)

# %% [markdown]
# The library's `Vocabulary` keeps a dictionary from labels to codes. So it finds a code as quickly
# among a million categories as among four.

# %%
v = Vocabulary(postcodes)
codes = v.encode(postcodes)
k = len(v)
print("vocabulary:", v.labels)
print("codes:     ", codes)

# %% [markdown]
# Codes are numbers, so why not use them directly in a regression? This is called **label
# encoding**. We fit a straight line that predicts the rent from the code. We measure the fit by
# $R^2$, the share of the variance of the rent that the line explains: 0 is no fit, and 1 is a
# perfect fit.
#
# **Predict.** If the four districts had other names, their codes would come in another order. There
# are $4! = 24$ possible orders. How much does $R^2$ change from one order to another?

# %%
r2 = []
for order in permutations(range(k)):
    renumbered = np.array(order)[codes]
    r2.append(np.corrcoef(renumbered, rent)[0, 1] ** 2)  # for a line, R² is the squared correlation
print(f"R² with our codes: {r2[0]:.2f}")
print(f"over all {len(r2)} orders: from {min(r2):.2f} to {max(r2):.2f}")

# %% [markdown]
# **Answer.** Very much. The same apartments give anything from almost no fit to a very good fit. A
# line through the codes assumes that the categories come in this order, and at equal distances.
# Both depend only on how the districts were named. We should be free to give each category *any*
# number.

# %% [markdown]
# ## One number for each category: equation (1)
#
# Give category $h$ a number $c_h$, called its **quantification**. Collect these numbers in a vector
# $\mathbf c$ of length $k$. If we replace each label by its number, we get a column $\mathbf x$ of
# length $n$. We want to write this replacement as a matrix product, because we can then use
# everything that we know about linear regression.
#
# The **indicator** of category $h$ is a vector $\mathbf g_h$ of length $n$. It has 1 in the rows of
# that category, and 0 in the other rows. Side by side, the $k$ indicators form the $n \times k$
# **indicator matrix** $G$. In statistics its columns are called **dummy variables**. In machine
# learning the matrix is called a **one-hot encoding**.
#
# ### Exercise: indicator_matrix
#
# First write down $G$ for the six apartments on paper. Then build it for any codes. Row $i$ has a
# single 1, in the column `codes[i]`.


# %%
def indicator_matrix(codes, k):
    """codes: shape (n,), each from 0 to k - 1. Return G, shape (n, k)."""
    # BEGIN ANSWER
    G = np.zeros((len(codes), k))
    G[np.arange(len(codes)), codes] = 1
    return G
    # END ANSWER


check("indicator_matrix", indicator_matrix)

# %% [markdown]
# The vector $c_h \mathbf g_h$ holds $c_h$ in the rows of category $h$, and 0 in the other rows.
# Every row is in exactly one category. So when we add these $k$ vectors, each row receives exactly
# one number, that of its own category:
#
# $$\mathbf x = G \mathbf c = \sum_{h=1}^{k} c_h \, \mathbf g_h . \tag{1}$$
#
# (Formulas count the categories from 1, as the paper does. Python counts from 0.) The next cell
# only defines functions that draw a matrix, and you do not need to study it. The picture after it
# shows equation (1), with four arbitrary numbers for $\mathbf c$.


# %%
def draw(ax, M, left, title, rows, top=0):
    """Draw M as a grid. The entries of row i that are not 0 take the colour of category rows[i]."""
    M = np.reshape(M, (len(M), -1))
    for (i, j), value in np.ndenumerate(M):
        fill = (plots.PALETTE[rows[i]], 0.4) if value else "white"
        ax.add_patch(plt.Rectangle((left + j, top + i), 1, 1, facecolor=fill, edgecolor="0.6"))
        ink = "black" if value else "0.45"
        ax.text(left + j + 0.5, top + i + 0.5, f"{value:g}", ha="center", va="center", color=ink)
    write(ax, left + M.shape[1] / 2, top - 0.5, title)


def write(ax, x, y, text, size=12):
    ax.text(x, y, text, ha="center", va="center", size=size)


def canvas(ax, width):
    """Blank axes with square cells, and the postcodes on the left."""
    ax.set(xlim=(-2.4, width), ylim=(6.2, -1.2), aspect="equal")
    ax.axis("off")
    for i, label in enumerate(postcodes):
        write(ax, -1.2, i + 0.5, label, size=9)
    return ax


# %%
G = OneHot(k).forward(codes)  # the library's indicator matrix
c = np.array([2.0, 5.0, -1.0, 3.0])

ax = canvas(plt.subplots(figsize=(8.5, 3))[1], width=19)
draw(ax, G @ c, 0, r"$\mathbf{x}$", codes)
for h in range(k):
    write(ax, 4.4 * h + 2.7, 3, f"{'+' if h else '='}  ({c[h]:g}) ×")
    draw(ax, G[:, h], 4.4 * h + 4.4, rf"$\mathbf{{g}}_{h + 1}$: {v.labels[h]}", codes)
ax.set_title("Equation (1): the quantified column is a weighted sum of indicators")
# Picture: Equation (1) for the six apartments. The column x, which holds 5, 2, 3, 2, -1 and 5,
# equals four indicator columns multiplied by 2, 5, -1 and 3. Each row has a 1 in just one of them.
plt.show()

# %% [markdown]
# Label encoding is the special case $\mathbf c = (0, 1, 2, 3)$. With other choices of $\mathbf c$
# we can make any column $\mathbf x$ that has one value for each category.
#
# A regression on the columns of $G$ needs two products, $G^\top G$ and $G^\top \mathbf y$, where
# $\mathbf y$ is the rent. ($G^\top$ is the transpose of $G$.) Both have a simple meaning.
#
# **Predict.** Entry $(h, l)$ of $G^\top G$ is $\mathbf g_h^\top \mathbf g_l$. What does it count?
# And what does $G^\top \mathbf y$ hold?

# %%
print(G.T @ G)
print(G.T @ rent)

# %% [markdown]
# **Answer.** $\mathbf g_h^\top \mathbf g_l$ counts the rows that are in both categories. No row is
# in two different categories, so $G^\top G$ is diagonal: the indicators are orthogonal. Its
# diagonal holds the **counts** $n_h$, the number of rows in each category. $G^\top \mathbf y$ holds
# the total rent of each category.

# %% [markdown]
# Remember this pair: **$G$ copies each category's number to its rows, and $G^\top$ adds up the
# rows' numbers by category.** Almost every algorithm in this course uses these two steps in turn.
#
# *Two notes for readers of the paper.* It says that $\mathbf x$ lies in a subspace of
# $\mathbb R^k$. The indicators have length $n$, so it is a $k$-dimensional subspace of
# $\mathbb R^n$. The paper also says that a network must keep all $k$ indicators. But the indicators
# add up to a column of ones. So if a model has an intercept, we can drop one indicator, and the
# intercept takes its place.
#
# ## Several numbers for each category: equation (2)
#
# One number for each category puts the categories on a line. That may not be enough. A district can
# be expensive or cheap, and independently of that it can be noisy or quiet. So give each category
# $p$ numbers, a row $\mathbf c_h$, and stack these rows in a $k \times p$ matrix $C$. The equation
# keeps its form:
#
# $$\underset{n \times p}{X} = \underset{n \times k}{G} \; \underset{k \times p}{C}
# = \sum_{h=1}^{k} \mathbf g_h \, \mathbf c_h . \tag{2}$$
#
# Each category is now a point in $p$ dimensions. Statisticians call $C$ a multiple quantification.
# When they choose it so that a model fits as well as possible, they speak of **optimal scaling**.
# In machine learning the same matrix is called an **embedding**. [Notation and terms](notation.md)
# lists such pairs of names, and the letters that the course uses.
#
# ## Without the matrix: equation (5)
#
# $G$ is large, and almost all its entries are 0. Can we compute $X$ without it? Write out one entry
# of the product: $X_{ir} = \sum_h G_{ih} C_{hr}$. Let $a_i$ be the label of row $i$. In that row of
# $G$, only the entry at the code $v[a_i]$ is 1, and the others are 0. So only one term of the sum
# remains, and row $i$ of $X$ is a copy of one row of $C$:
#
# $$\mathbf x_i = C[\,v[a_i]\,] . \tag{5}$$
#
# This is a **lookup**. (Equation (3) puts it inside a neural network, which lesson 6 builds.
# Equation (4) is the same network with no lookup, and lesson 8 compares the two.)
#
# ### Exercise: look_up
#
# Compute $X$ without building $G$, and without multiplying anything. You may use a loop. Then try
# to write it without the loop: NumPy accepts an array of integers as an index.


# %%
def look_up(C, codes):
    """C: shape (k, p). codes: shape (n,). Return X, shape (n, p)."""
    # BEGIN ANSWER
    return C[codes]
    # END ANSWER


check("look_up", look_up)

# %% [markdown]
# The library's lookup is the class `Embedding`. We give it a $C$ with $p = 2$, and draw both ways
# to compute $X$.

# %%
C = np.array([[2.0, 1.0], [5.0, -3.0], [-1.0, 4.0], [3.0, 6.0]])
embedding = Embedding(k, p=2)
embedding.C.value = C
X = embedding.forward(codes)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), width_ratios=[13.6, 12.6])
canvas(left, width=11.2).set_title("Equation (2): multiply")
draw(left, G, 0, "$G$", codes)
write(left, 4.75, 3, "×")
draw(left, C, 5.5, "$C$", range(k), top=1)
write(left, 8.25, 3, "=")
draw(left, G @ C, 9, "$X$", codes)

canvas(right, width=10.2).set_title("Equation (5): look up")
draw(right, C, 3.5, "$C$", range(k), top=1)
draw(right, X, 8, "$X$", codes)
write(right, 0.4, -0.5, "code")
for i, h in enumerate(codes):
    write(right, 0.4, i + 0.5, h, size=10)
    arrow = {"arrowstyle": "->", "color": plots.PALETTE[h], "linewidth": 1.4}
    right.annotate("", (3.5, h + 1.5), (0.8, i + 0.5), arrowprops=arrow)
    right.annotate("", (8, i + 0.5), (5.5, h + 1.5), arrowprops=arrow)
# Picture: Two routes to the same 6 by 2 matrix X. On the left, the indicator matrix G is multiplied
# by the 4 by 2 table C. On the right, an arrow leads from each row's code to a row of C, and on to
# its row of X.
plt.show()
print("The two are equal:", np.array_equal(G @ C, X))

# %% [markdown]
# The product on the left is useful for proofs, and the lookup on the right is how we compute. $G$
# has $nk$ entries, and the product takes $nkp$ multiplications. The lookup only copies $np$
# numbers, however many categories there are.
#
# **Predict.** Take a million rows, 40,000 postcodes and 8 bytes for each number. How much memory
# does $G$ need? How much do the codes need, together with a $C$ of two columns?

# %%
many_rows = 1_000_000
many_codes = 40_000
print(f"G:           {8 * many_rows * many_codes / 1e9:.0f} GB")
print(f"codes and C: {8 * (many_rows + many_codes * 2) / 1e6:.1f} MB")

# %% [markdown]
# **Answer.** $G$ needs 320 GB. The codes and $C$ together need less than 9 MB.

# %% [markdown]
# ## Labels that you have never seen
#
# One real table returns throughout the course. It holds 15,402 stays at a resort hotel in Portugal,
# in order of arrival (Antonio, de Almeida and Nunes, *Hotel booking demand datasets*, 2019). It has
# eight **label columns**, which are categorical variables, and five **number columns**. The
# **target**, the column that we want to predict, is the price of a night. (The names of the agents
# and companies are not their real names.)
#
# We build a vocabulary from the first half of the stays, and use it to encode the second half.
# `Vocabulary` gives the code $-1$ to a label that it does not hold. We call such a label
# **unseen**.

# %%
hotel, price = datasets.hotel_rates()
for name, column in hotel.items():
    print(f"{name:<24}", *(f"{value!s:<22}" for value in column[:2]))
print(f"{'(the price)':<24}", *(f"{value!s:<22}" for value in price[:2]), end="\n\n")

half = len(price) // 2
unseen = {}
rare = {}
for name in ["meal", "country", "agent", "company"]:
    known = Vocabulary(hotel[name][:half])
    unseen[name] = np.sum(known.encode(hotel[name][half:]) == -1)
    rare[name] = np.mean(known.counts <= 5)
    print(
        f"{name:<8} k = {len(known):>3}   with 5 rows or fewer: {rare[name]:>4.0%}"
        f"   later stays with an unseen label: {unseen[name]:>3}"
    )

# %% [markdown]
# High cardinality brings two problems. Many categories have very few rows, and new categories
# continue to arrive. An unseen label has no row in $C$, so we must choose a row for it.
#
# ### Exercise: look_up_unseen
#
# Do the lookup again, but return the row `default` wherever the code is $-1$. Before you start, ask
# yourself what NumPy does with an index of $-1$.


# %%
def look_up_unseen(C, codes, default):
    """C: (k, p). codes: (n,), from -1 to k - 1. default: (p,). Return X, shape (n, p)."""
    # BEGIN ANSWER
    return np.where(codes[:, None] >= 0, C[codes], default)
    # END ANSWER


check("look_up_unseen", look_up_unseen)

# %% [markdown]
# For NumPy, the index $-1$ means the last row. So a careless lookup gives every new postcode the
# numbers of the last postcode in the vocabulary, with no warning. For that reason `Embedding`
# refuses the code $-1$, and each method in the library has its own rule for an unseen label.

# %% [markdown]
# ## Three families of encoders
#
# A rule for choosing $C$ is called an **encoder**. Section 2 of the paper sorts the common encoders
# into three families.
#
# 1. **Encoders that ignore the target.** The label encoder uses the code. The hashing encoder
#    assigns each label to one of a few groups, in a way that looks random. These numbers are
#    arbitrary: two categories that are close in $C$ need not be similar.
# 2. **Encoders that use only the target.** The target encoder gives each category its mean of the
#    target. A row's number then contains a part of that row's own target, which is the value that
#    we want to predict. The leave-one-out and CatBoost encoders try to prevent this.
# 3. **Encoders that use the indicators.** One-hot encoding takes $C = I$, the identity matrix, so
#    that $X = G$. It needs $k$ columns, and the model needs a weight for each. With so many
#    weights, a model can easily fit the noise in its training rows, which is called
#    **overfitting**.
#
# One-hot encoding does not look at the target either. But it loses no information, and it lets the
# model's weights choose the numbers. Optimal scaling and the paper's own method, the Low Embedding
# Encoder (**LEE**), come from this third family. They learn a $C$ with few columns *together with*
# the model. Lesson 2 tries all three families, and lesson 9 repeats the paper's comparison of them.
#
# ## What to keep
#
# - A code is a row number, and not a measurement. Build the vocabulary once, from the training
#   rows.
# - To quantify a variable is to choose a $k \times p$ matrix $C$. The data become $X = GC$.
# - $GC$ is a lookup, so we never need to build $G$.
# - $G$ copies numbers to the rows, and $G^\top$ adds them up by category. $G^\top G$ holds the
#   counts.
# - Label encoding is $C = (0, 1, \dots, k - 1)^\top$, and one-hot encoding is $C = I$.
# - **The methods of this course share the lookup. They differ in how they choose $C$, and in what
#   follows the lookup.**

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 1.1 (prove).** Suppose that every category has at least one row. Show that $G$ has rank
# $k$: its $k$ columns are linearly independent. Now add a column of ones, and show that the matrix
# $[\mathbf 1 \mid G]$ still has rank $k$. In a regression on an intercept and all $k$ indicators,
# are the coefficients unique? Are the predictions unique?
#
# **Question 1.2 (interpret).** Two label columns of one table have the indicator matrices $G_1$ and
# $G_2$. Say in words what $G_1^\top G_2$ and $G_1 G_1^\top$ hold, and give their shapes. For the
# six apartments, find the sum of all the entries of $G G^\top$ without writing down the matrix.
#
# **Question 1.3 (find the flaw).** "Label encoding fails only because the codes come in an
# arbitrary order. Sort the postcodes by their mean rent, and number them from 0 to 3. A line
# through those codes then fits as well as any $\mathbf c$ could." Test this claim on the six
# apartments. When is it true?

# %% [markdown]
# ## An open problem
#
# We chose the numbers in $C$ arbitrarily. Which $\mathbf c$ brings $G \mathbf c$ closest to the six
# rents? Find it by hand. Then look at the number that you gave to 80133. How many apartments is it
# based on? Would you trust it as a prediction for the next apartment there?
#
# ## Read next
#
# - Hancock and Khoshgoftaar (2020), *Survey on categorical data for neural networks*, Journal of
#   Big Data 7. The many encodings in use, sorted into families.
# - Gifi (1990), *Nonlinear Multivariate Analysis*, Wiley. The book that builds multivariate
#   analysis on indicator matrices and quantifications.
# - Guo and Berkhahn (2016), *Entity embeddings of categorical variables*, arXiv:1604.06737. A short
#   preview of this course: a network learns $C$ from the sales of shops.
#
# Next: [Lesson 2. Why not the category mean?](02_category_means.ipynb)

# %%
summary(1)

# %% tags=["solution"]
assert v.labels == ["00185", "20121", "40126", "80133"] and v["20121"] == 1
assert len(r2) == 24 and min(r2) < 0.05 and max(r2) > 0.9
assert np.array_equal(G.T @ G, np.diag(v.counts)) and np.array_equal(G @ C, X)
assert np.array_equal(G.T @ rent, [26, 36, 10, 8]) and np.mean(G == 0) == 1 - 1 / k
assert len(price) == 15_402 and list(hotel["arrival_date"]) == sorted(hotel["arrival_date"])
assert all(unseen[name] > 0 and rare[name] > 0.3 for name in ["country", "agent", "company"])
assert 8 * many_rows * many_codes == 320e9 and 8 * (many_rows + many_codes * 2) < 9e6
