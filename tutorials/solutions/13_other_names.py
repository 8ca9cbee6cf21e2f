# %% [markdown]
# # Lesson 13. Where else does C live?
#
# *Generalised linear models, mixed models, recommenders, word vectors and PyTorch*
#
# A table with a row of numbers for each category has been invented many times. People in insurance,
# statistics, online shopping and linguistics each have their own name for it. This lesson shows,
# each time by a computation, that their table is the $C$ that you know.
#
# By the end you will be able to fit $C$ to classes and to counts, to read the books of those
# fields, and to write and train the same model in PyTorch. The five parts can be read separately.
#
# **In the square.** This lesson visits several corners under other names. A generalised linear
# model is a sum with no prior, and a mixed model is a sum with a prior. The PyTorch model is the
# paper's LEE. A recommender puts a product after the lookup, which is a third choice beside a sum
# and a hidden layer.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | **the paper's LEE (this lesson)** |
# | a prior | **the additive model (this lesson)** | LEE with a prior |

# %%
from importlib.util import find_spec

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import PoissonRegressor, Ridge

from minilee import LEERegressor, TargetEncoder, datasets, plots
from minilee.core import (
    Adam,
    CrossEntropy,
    Dense,
    Embedding,
    Network,
    Poisson,
    Vocabulary,
    lee_network,
    train,
)
from minilee.exercises import check, results, summary
from minilee.exercises.lesson_13 import Dot as ReadyDot

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## Classes and counts: generalised linear models
#
# So far the target has been a number, and the loss has been the squared error. To predict a class
# or a count we need other losses. There is a general rule for finding them, and we can discover it
# by asking where the squared error comes from.
#
# The **likelihood** is the probability that a model gives to the data that we observed. Suppose
# that $y$ has a normal distribution around the network's output $z$, with variance 1. Its density
# is proportional to $e^{-(z - y)^2 / 2}$. Minus the logarithm of that is $\tfrac12 (z - y)^2$, plus
# a constant. So the smallest squared error gives the largest likelihood.
#
# That is the rule: **the loss is the negative log likelihood**. For another kind of target, we only
# need another distribution.
#
# **Classes.** Give the network one output $z_c$ for each class $c$, called its **score** or
# **logit**. Scores can be any numbers, but probabilities must be positive and add up to 1. So take
# $e$ to the power of each score, and divide by the total. This is the **softmax** function. The
# loss for a row of class $y$ is minus the logarithm of that class's probability, and is called the
# **cross-entropy**:
#
# $$\pi_c = \frac{e^{z_c}}{\sum_l e^{z_l}}, \qquad
# L = -\log \pi_y = \log \sum_l e^{z_l} - z_y .$$
#
# **Counts.** An insurer counts each driver's claims. The mean of a count cannot be negative, so let
# the number of claims per year be $e^z$. A driver who was insured for $u$ years has the mean
# $\hat y = u e^z$, and $u$ is called the **exposure**. The **Poisson** distribution gives $y$
# claims the probability $e^{-\hat y} \, \hat y^y / y!$. Take minus its logarithm, and leave out the
# terms that do not contain $z$:
#
# $$L = u e^z - y z .$$
#
# ### Exercise: softmax_backward
#
# Differentiate the cross-entropy with respect to each score. There are two cases: the score of the
# row's own class, and the score of any other class. The loss is summed over the rows.
#
# Be careful: `np.exp(1000)` is too large for a float, which is called an **overflow**. Adding the
# same number to all the scores of a row changes no probability. So first subtract each row's
# largest score.


# %%
def softmax_backward(scores, y):
    """scores is (n, classes), and y (n,) holds each row's class. Return d_scores, like scores."""
    # BEGIN ANSWER
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities = powers / powers.sum(axis=1, keepdims=True)
    return probabilities - np.eye(scores.shape[1])[y]
    # END ANSWER


check("softmax_backward", softmax_backward)

# %% [markdown]
# ### Exercise: poisson_backward
#
# Now differentiate the Poisson loss with respect to $z$.


# %%
def poisson_backward(z, y, exposure):
    """All three are (n,). Return d_z, of shape (n,)."""
    # BEGIN ANSWER
    return exposure * np.exp(z) - y
    # END ANSWER


check("poisson_backward", poisson_backward)

# %% [markdown]
# We try both losses on 2,000 of the hotel's stays, with no hidden layer. The class is the meal
# plan, and the count is the number of nights. Both are predicted from the market segment, which
# says how the stay was booked; the count also uses the room type. The lookup, the scatter and the
# training loop are those of lesson 5. Only the loss is new.
#
# **Predict.** When gradient descent has converged, every row of `d_C` is zero. What does that tell
# you about the predictions for all the stays of one market segment?

# %%
hotel, price = datasets.hotel_rates()
stays, _, some_prices, _ = datasets.split(hotel, price, test_size=1 - 2000 / len(price))
segments = Vocabulary(stays["market_segment"])
rooms = Vocabulary(stays["reserved_room_type"])
meals = Vocabulary(stays["meal"])
segment = segments.encode(stays["market_segment"])
meal = meals.encode(stays["meal"])
both = np.column_stack([segment, rooms.encode(stays["reserved_room_type"])])
nights = stays["stays_in_week_nights"] + stays["stays_in_weekend_nights"]
steps = {"epochs": 400, "batch_size": 2000, "cosine": True, "seed": 0}

classes = Network([Embedding(len(segments), len(meals), scale=0)], CrossEntropy())
train(classes, segment, meal, optimizer=Adam(0.2), **steps)
powers = np.exp(classes.predict(segment))
breakfast = meals["bed_and_breakfast"]
chance = powers[:, breakfast] / powers.sum(axis=1)

counts = Network(lee_network([len(segments), len(rooms)], hidden=(), seed=0).layers, Poisson())
train(counts, both, nights, optimizer=Adam(0.1), **steps)
mean_nights = np.exp(counts.predict(both))

totals = [np.bincount(segment, each) for each in (meal == breakfast, chance, nights, mean_nights)]
print(f"{'':<22}   bed and breakfast          nights")
print(f"{'':<22}  observed  predicted  observed  predicted")
for name, *row in zip(segments.labels, *totals, strict=True):
    print("{:<22}{:10.0f}{:11.1f}{:10.0f}{:11.1f}".format(name, *row))

# %% [markdown]
# **Answer.** In each segment, the predictions add up to the total that was observed.

# %% [markdown]
# The two exercises explain why. They have the same answer as the squared error:
#
# | Target | Prediction | Slope of the loss in $z$ |
# |---|---|---|
# | a number | $z$ | $z - y$ |
# | a class | $\pi_c$ | $\pi_c - 1$ for the row's own class, and $\pi_c - 0$ for the others |
# | a count | $u e^z$ | $u e^z - y$ |
#
# **The gradient is the prediction minus the observation.** The scatter adds these differences
# within each category, and descent stops when their sum is zero.
#
# No layer before the loss has changed, so all that you have built also works for classes and
# counts. In the library, use `LEEClassifier` and `LEERegressor(loss="poisson")`. (The library's
# Poisson loss is twice ours, just as its SSE is twice $\tfrac12 (z - y)^2$. It also adds a
# constant, so that a perfect fit has the loss 0. In this form the loss is called the **deviance**.)
#
# Lesson 7 showed that LEE with no hidden layer is a linear regression. With these losses it is a
# **generalised linear model**, or GLM (Nelder and Wedderburn, 1972). In the model for counts, a
# category with the effect $c_h$ multiplies the mean by $e^{c_h}$. Insurers call that number the
# category's **rating factor**. As a check, we fit scikit-learn's GLM to the indicators:

# %%
G_both = np.hstack([np.eye(len(segments))[both[:, 0]], np.eye(len(rooms))[both[:, 1]]])
glm = PoissonRegressor(alpha=0, tol=1e-8, max_iter=1000).fit(G_both, nights)
print("the same means, to 1%:", np.allclose(glm.predict(G_both), mean_nights, rtol=0.01))

# %% [markdown]
# ## Mixed models: a random effect
#
# Statisticians often have data in many small groups, such as pupils in schools, or stays booked by
# agents. For such data they use a **mixed model**:
#
# $$\mathbf y = b + G \mathbf c + \mathbf e, \qquad c_h \sim N(0, \tau^2), \qquad
# e_i \sim N(0, s^2) .$$
#
# The intercept $b$ has no prior, and is called a **fixed effect**. Each $c_h$ has lesson 10's
# prior, and is called a **random effect**. The model is "mixed" because it has both kinds. In the
# language R it is written `price ~ 1 + (1 | agent)`.
#
# To fit it, we look for the $b$ and $\mathbf c$ that are most probable. The negative log likelihood
# of the rows is $\lVert \mathbf y - b - G \mathbf c \rVert^2 / 2 s^2$, and the prior adds
# $\lVert \mathbf c \rVert^2 / 2 \tau^2$. (We leave out constants, and $\lVert \cdot \rVert^2$ is
# the sum of the squares of a vector's entries.) Multiply both by $2 s^2$, and the loss is
#
# $$\lVert \mathbf y - b - G \mathbf c \rVert^2 + \lambda \lVert \mathbf c \rVert^2, \qquad
# \lambda = s^2 / \tau^2 .$$
#
# This is a **ridge regression** on the indicators, with no penalty on $b$. Let
# $A = [\mathbf 1 \mid G]$ be $G$ with a column of ones in front. Setting the gradient to zero gives
# the **mixed model equations**:
#
# $$\big(A^\top A + \operatorname{diag}(0, \lambda, \dots, \lambda)\big)
# \begin{pmatrix} b \\ \mathbf c \end{pmatrix} = A^\top \mathbf y .$$
#
# ### Exercise: random_effects
#
# Solve these equations. The tables are small, so you may build $G$. `np.diag` makes a diagonal
# matrix from a list, and `np.linalg.solve(M, v)` finds the $\mathbf x$ with
# $M \mathbf x = \mathbf v$.


# %%
def random_effects(codes, y, k, s, tau):
    """codes and y are (n,); s and tau are standard deviations. Return b, and c of shape (k,)."""
    # BEGIN ANSWER
    A = np.column_stack([np.ones(len(y)), np.eye(k)[codes]])
    penalties = np.diag([0] + [s**2 / tau**2] * k)
    solved = np.linalg.solve(A.T @ A + penalties, A.T @ y)
    return solved[0], solved[1:]
    # END ANSWER


check("random_effects", random_effects)

# %% [markdown]
# Statistics textbooks derive the random effects in another way, which never mentions a penalty. The
# rows of one agent share the same $c_h$, so they are correlated. The covariance matrix of
# $\mathbf y$ is $V = \tau^2 G G^\top + s^2 I$. From it the books find the **best linear unbiased
# predictor** (BLUP) of $\mathbf c$, which is $\tau^2 G^\top V^{-1} (\mathbf y - b)$.
#
# We try this on 600 stays, with $s = 55$ and $\tau = 25$ euros. (A program for mixed models would
# estimate these two numbers. Lesson 14 shows how.)
#
# **Predict.** We compute each agent's price in three ways: as $b$ plus its BLUP, by ridge
# regression, and as lesson 2's shrunken mean with the same $\lambda$. Will the three differ? If so,
# for which agents will they differ most?

# %%
agents = Vocabulary(stays["agent"][:600])
G = np.eye(len(agents))[agents.encode(stays["agent"][:600])]
y = some_prices[:600]
s = 55
tau = 25
V = tau**2 * G @ G.T + s**2 * np.eye(600)
b = np.linalg.solve(V, y).sum() / np.linalg.solve(V, np.ones(600)).sum()
penalty = s**2 / tau**2
smoothed = TargetEncoder(smoothing=penalty, cv=None).fit({"agent": stays["agent"][:600]}, y)
ways = {
    "b + BLUP": b + tau**2 * G.T @ np.linalg.solve(V, y - b),
    "ridge regression": Ridge(alpha=penalty).fit(G, y).predict(np.eye(len(agents))),
    "shrunken mean": smoothed.transform({"agent": agents.labels})[:, 0],
}
own_mean = G.T @ y / agents.counts
apart = ways["shrunken mean"] - ways["b + BLUP"]
print(f"b is {b:.1f}, and the mean of y {y.mean():.1f}")
print(f"the shrunken mean is above b + BLUP by a median of {np.median(apart):.1f} euros")

# %%
fig, ax = plt.subplots(figsize=(8, 4.4))
ax.plot(agents.counts, own_mean, ".", color="0.6", label="the agent's own mean")
for (name, prices), marker in zip(ways.items(), "o+x", strict=True):
    ax.plot(agents.counts, prices, marker, markersize=8, fillstyle="none", label=name)
ax.axhline(b, color="C0", linewidth=0.8, label="b")
ax.axhline(y.mean(), color="C2", linewidth=0.8, linestyle="--", label="the mean of y")
ax.set(xscale="log", xlabel="stays of the agent (log scale)", ylabel="euros a night")
fig.legend(loc="outside right center")
# Picture: Each agent's price against its stays, on a log scale. The marks of the BLUP and of ridge
# regression coincide, and small agents are drawn towards the line b. The shrunken means lie higher,
# drawn towards the mean of y. For large agents all meet at the agent's own mean.
plt.show()

# %% [markdown]
# **Answer.** The BLUP and ridge regression agree for every agent. The shrunken mean is higher, by a
# median of 10.4 euros. The difference is largest for the agents with the fewest stays.

# %% [markdown]
# All three give the same weight, $a_h = n_h / (n_h + \lambda)$, to an agent's own mean $\bar y_h$.
# They differ in the centre that they shrink towards:
#
# $$\text{mixed model: } a_h \bar y_h + (1 - a_h) \, b, \qquad
# \text{lesson 2: } a_h \bar y_h + (1 - a_h) \, \bar y .$$
#
# The mean $\bar y$ is 102.7. It is the price of the average *stay*, and a few large and expensive
# agents pull it up. The intercept $b$ is 88.0, and estimates the price of the average *agent*. It
# is the mean of the $\bar y_h$ with the weights $a_h$, which are all below 1, so even the largest
# agent counts only once. (This estimate is called **generalised least squares**.) For an agent
# about whom we know little, the average agent is the better guess. The two centres are equal when
# all the categories have the same number of rows.
#
# With $b$ as the centre, four names mean the same number: a random effect, a ridge coefficient, a
# shrunken mean, and lesson 10's posterior mean. So you can think of LEE with a prior as a mixed
# model in which each category has $p$ random effects, and a network decides how they act. Lesson 14
# fits the mixed model itself, to many columns at once.
#
# ## Recommenders: latent factors
#
# A shop that sells films knows a few ratings from each customer, and wants to predict the others.
# Give each film a row $\mathbf b$, which might say how funny and how violent it is. Give each
# customer a row $\mathbf a$, which says how much they like each of those qualities. Predict the
# rating by the **dot product** of the two rows:
#
# $$\hat y = \sum_r a_r b_r .$$
#
# This is called **matrix factorisation**. The columns of $C$ are called **latent factors**;
# "latent" means that nobody observes them, and they are learned from the ratings. The model is
# lesson 11's network for airports, with a dot product in place of the distance. Customers and films
# can share one table, if the films' codes start where the customers' codes end.
#
# ### Exercise: dot_layer
#
# Write the layer, as you wrote `Distance` in lesson 11. For the backward pass, first ask: what is
# the slope of $\hat y$ with respect to $a_r$?


# %%
class Dot:
    def forward(self, x):
        """x is (n, 2, p): x[:, 0] are the customers and x[:, 1] the films. Return (n, 1)."""
        # BEGIN ANSWER
        self.x = x
        return np.sum(x[:, 0] * x[:, 1], axis=1, keepdims=True)
        # END ANSWER

    def backward(self, d_out):
        """d_out is (n, 1). Return d_x, of shape (n, 2, p)."""
        # BEGIN ANSWER
        return d_out[:, :, None] * self.x[:, ::-1]
        # END ANSWER


check("dot_layer", Dot)

# %% [markdown]
# We simulate 60 customers and 40 films, with two latent factors and noise of variance 0.09. In the
# notebook, the next cell uses your layer once it has passed.
#
# **Predict.** We hide 70% of the ratings. Can a sum, a customer's effect plus a film's effect,
# predict the hidden ones? And if no rating were hidden, which formula from lesson 8 would give the
# same result as gradient descent?

# %%
rng = np.random.default_rng(0)
tastes, traits = np.split(rng.normal(size=(100, 2)), [60])
tastes = tastes[np.argsort(np.arctan2(*tastes.T))]  # similar rows together, for the picture
traits = traits[np.argsort(np.arctan2(*traits.T))]
ratings = rng.normal(tastes @ traits.T, 0.3)
pairs = np.indices((60, 40)).reshape(2, -1).T
rating = ratings.ravel()
known = rng.random(2400) < 0.3


def filled(layers, codes, rows):
    net = Network(layers)
    train(net, codes[rows], rating[rows], optimizer=Adam(0.1), **steps | {"batch_size": 2400})
    return net.predict(codes).reshape(60, 40)


def factors(rows):
    last = Dot() if results()["dot_layer"] == "passed" else ReadyDot()
    return filled([Embedding(100, 2, scale=0.1, seed=0), last], pairs + [0, 60], rows)


sums = filled(lee_network([60, 40], hidden=(), seed=0).layers, pairs, known)
guesses = {"a sum of effects": sums, "a dot product": factors(known)}
missed = [np.mean((each.ravel() - rating)[~known] ** 2) for each in guesses.values()]

# %%
panels = {
    "all the ratings": ratings,
    "those known": np.where(known.reshape(60, 40), ratings, np.nan),
}
panels |= {f"{name}: MSE {e:.2f}": M for (name, M), e in zip(guesses.items(), missed, strict=True)}

fig, axes = plt.subplots(1, 4, figsize=(10, 3.6), sharey=True)
for ax, (title, M) in zip(axes, panels.items(), strict=True):
    image = ax.imshow(M, cmap="RdBu", vmin=-3, vmax=3)
    ax.set(xlabel="film", xticks=[], yticks=[], facecolor="0.75")
    ax.set_title(title, size=10)
axes[0].set_ylabel("customer")
fig.colorbar(image, ax=axes, label="rating minus the average", shrink=0.8)
# Picture: Four grids of customers by films. The full ratings form diagonal bands, and the known
# ones are a few dots of those bands. A sum of effects is almost blank. The dot product restores the
# bands.
plt.show()

U, sizes, Vt = np.linalg.svd(ratings)
same = np.allclose(factors(slice(None)), U[:, :2] * sizes[:2] @ Vt[:2], atol=0.01)
print("with nothing hidden, descent finds the first two pieces of the SVD:", same)

# %% [markdown]
# **Answer.** A sum does no better than a constant. No film here is good or bad for everybody, so
# the whole pattern is an interaction. The dot product predicts the hidden ratings with an error
# that is not far above the noise, 0.09.
#
# With no rating hidden, the result is the singular value decomposition (SVD) of lesson 8. But the
# SVD needs a complete table, while gradient descent simply leaves out the missing ratings.

# %% [markdown]
# ## Language: word vectors
#
# A word is a category, and a language has many thousands of them. But a text has no target column.
# The **skip-gram** model creates a target: from each word, it predicts the words near it. The model
# is a lookup, a dense layer and the cross-entropy, with one class for each word. After training,
# nobody uses the predictions. What is kept is $C$, and its rows are called **word vectors**.
#
# ### Exercise: context_pairs
#
# Make the training rows. Pair each word of a sentence with every other word that is at most
# `window` places before or after it. For example, with `window=1` the sentence `[7, 8, 9]` gives
# the pairs (7, 8), (8, 7), (8, 9) and (9, 8). The order of the pairs does not matter.


# %%
def context_pairs(codes, window):
    """codes is (n,), a sentence of two words or more. Return (word, neighbour) pairs, (any, 2)."""
    # BEGIN ANSWER
    places = range(len(codes))
    return [(codes[i], codes[j]) for i in places for j in places if 0 < abs(i - j) <= window]
    # END ANSWER


check("context_pairs", context_pairs)

# %% [markdown]
# Real word vectors need a long text, and lesson 17 uses one. Here we invent a very small language.
# It has eight people. Each sentence has one of them, and three words that describe that person, in
# any order. The sentences are so short that every word is in the window of every other.
#
# To compare two words, we follow the advice of lesson 7. A dense layer follows the lookup, so
# distances in the raw $C$ mean nothing. We measure distances in $CW$, whose rows are the scores
# that a word gives to its possible neighbours. We subtract the mean of each row, because the
# softmax ignores it.
#
# **Predict.** "King" and "queen" never occur in the same sentence. Why should their vectors be
# similar? Which person will be nearest to the point king − man + woman?

# %%
people = ["man", "woman", "boy", "girl", "king", "queen", "prince", "princess"]
descriptions = [  # three properties, and the words for each side of each
    (["he", "his", "sir"], ["she", "her", "madam"]),
    (["works", "old", "wise"], ["plays", "young", "small"]),
    (["village", "field", "cart"], ["palace", "crown", "throne"]),
]
sides = [(sex, age, rank) for rank, age, sex in np.ndindex(2, 2, 2)]  # of each of the people
sentences = []
for who in np.arange(1600) % 8:
    described = [rng.choice(descriptions[t][sides[who][t]]) for t in range(3)]
    sentences.append([people[who], *described])
text = np.array(sentences)
print(*(" ".join(rng.permutation(sentence)) for sentence in text[:8:3]), sep="\n")
words = Vocabulary(text.ravel())
coded = words.encode(text.ravel()).reshape(-1, 4)
word, neighbour = (coded[:, places].ravel() for places in np.nonzero(1 - np.eye(4)))

layers = [Embedding(len(words), 8, scale=0.1, seed=0), Dense(8, len(words), seed=0)]
options = {"epochs": 12, "batch_size": 256, "cosine": True, "seed": 0}
train(Network(layers, CrossEntropy()), word, neighbour, optimizer=Adam(0.02), **options)
scores = layers[0].C.value[words.encode(people)] @ layers[1].W.value
vector = dict(zip(people, scores - scores.mean(axis=1, keepdims=True), strict=True))


def nearest(point):
    return min(people, key=lambda name: np.linalg.norm(vector[name] - point))


print("\nking - man + woman =", nearest(vector["king"] - vector["man"] + vector["woman"]))
print("girl - woman + king =", nearest(vector["girl"] - vector["woman"] + vector["king"]))

# %%
rows = np.array(list(vector.values()))
rows -= rows.mean(axis=0)
seen = rows @ np.linalg.svd(rows)[2][:3].T @ [[1, 0], [0, 1], [0.5, 0.3]]  # three axes, on paper
fig, ax = plt.subplots(figsize=(6.5, 4.2))
styles = {"he → she": "-", "old → young": "--", "village → palace": ":"}
for t, (name, style) in enumerate(styles.items()):
    for n, who in enumerate(who for who in range(8) if sides[who][t] == 0):
        ends = seen[[who, who + 2**t]].T
        ax.plot(*ends, style, color=plots.PALETTE[t], lw=2, label=None if n else name)
for name, point in zip(people, seen, strict=True):
    ax.text(*point, name, ha="center", va="center", bbox={"fc": "white", "ec": "0.6"})
ax.set(title="Eight rows of C W", aspect="equal", xticks=[], yticks=[])
ax.margins(0.15)
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
# Picture: The eight people at the corners of a slanted box. One set of parallel edges leads from he
# to she, one from old to young, and one from village to palace.
plt.show()

# %% [markdown]
# **Answer.** The queen. Two words that have similar neighbours must make similar predictions, so
# they get similar scores. Each of the three properties changes a word's neighbours in the same way
# for every person. So each property becomes one direction, and the eight people are the corners of
# a box.

# %% [markdown]
# We designed the language to make this work. In real text, such analogies hold only roughly.
# Published word vectors are usually compared in the raw $C$, so the result depends on the basis
# that training happened to give. The first layer of a large language model is still this lookup.
#
# ## The same model in PyTorch
#
# **PyTorch** is a widely used library for neural networks. The course comes with two files, which
# must be in the same folder as this notebook. [lee.py](lee.py) is the paper's model in NumPy, much
# as you wrote it in lesson 12. [lee_torch.py](lee_torch.py) is the same model in PyTorch. Here they
# are side by side:
#
# | Step | lee.py | lee_torch.py |
# |---|---|---|
# | new table | `rng.normal(size=(k, p))` | `nn.Embedding(k, p)` |
# | new dense layer | `rng.normal(0, 1 / np.sqrt(n_in), (n_in, n_out))` | `nn.Linear(n_in, n_out)` |
# | look up | `C[codes[:, j]]` | `C(codes[:, j])` |
# | concatenate | `np.hstack` | `torch.hstack` |
# | dense | `z = x @ W + b` | `z = layer(x)` |
# | ELU | `np.maximum(z, 0) + np.expm1(np.minimum(z, 0))` | `nn.functional.elu(z)` |
# | loss | `np.sum((self.forward(codes) - y) ** 2)` | `torch.sum((self(codes) - y) ** 2)` |
# | backward | `gradients` and `scatter` | `net.loss(codes[rows], y[rows]).backward()` |
# | Adam | the inner loop of `train` | `optimizer.step()` |
#
# The forward passes match line by line. The difference is the backward pass, which nobody writes in
# PyTorch. While the forward pass runs, PyTorch records each operation. Each operation has its own
# backward function, like those of lesson 6, and `backward()` calls them in reverse order. This is
# called **automatic differentiation**.
#
# Two details often cause mistakes. `nn.Linear` stores the transpose of our $W$. And `backward()`
# *adds* to the stored gradients, where ours replaces them, so each step must begin with
# `optimizer.zero_grad()`.
#
# The course does not need PyTorch. Without it, the cells below run the NumPy side only. To install
# it, use `pip install torch`.
#
# **Predict.** We give both networks the same starting weights and the same batch of 250 rows. To
# how many digits will PyTorch's gradient for $C_1$ agree with our scatter?

# %%
import lee

if find_spec("torch"):
    import lee_torch
    import torch
else:
    torch = None
    print("PyTorch is not installed, so only lee.py will run.")

rng = np.random.default_rng(0)
train_codes, train_y = lee.simulation(10_000, rng)
test_codes, test_y = lee.simulation(10_000, rng)
standard = (train_y - train_y.mean()) / train_y.std()

ours = lee.lee(200, [8, 3], rng)
d_C = ours.gradients(train_codes[:250], standard[:250])[0]
first = train_codes[0, 0]
print("one row of d_C, by lee.py: ", d_C[first])

if torch:
    theirs = lee_torch.Network([200, 200, 200], [8, 3]).double()  # float64, as in NumPy
    for table, C in zip(theirs.tables, ours.C, strict=True):
        table.weight.data = torch.tensor(C)
    for layer, W in zip(theirs.layers, ours.W, strict=True):
        layer.weight.data = torch.tensor(W.T)  # the biases start at 0 in both
    theirs.loss(torch.tensor(train_codes[:250]), torch.tensor(standard[:250])).backward()
    their_d_C = theirs.tables[0].weight.grad.numpy()
    difference = np.abs(their_d_C - d_C).max() / np.abs(d_C).max()
    print("the same row, by PyTorch:  ", their_d_C[first])
    print(f"largest difference in d_C, relative to its largest entry: {difference:.0e}")

# %% [markdown]
# **Answer.** To about 15 digits, which is all that a float64 holds. Both programs apply the same
# chain rule, and differ only in rounding. A finite difference could confirm only about ten digits.

# %% [markdown]
# Now we train both on the paper's simulation, from those same starting weights. Each shuffles the
# rows with its own random numbers, so their errors will be close, but not equal.

# %%
lee.train(ours, train_codes, standard, rng)
outputs = {"lee.py": ours.forward(test_codes)}

if torch:
    torch.manual_seed(0)
    lee_torch.train(theirs, torch.tensor(train_codes), torch.tensor(standard))
    outputs["lee_torch.py"] = theirs(torch.tensor(test_codes)).detach().numpy()

test_errors = {}
for name, output in outputs.items():
    predicted = train_y.mean() + train_y.std() * output
    test_errors[name] = np.mean((predicted - test_y) ** 2)
    print(f"{name:<13} test MSE {test_errors[name]:.2f}")

# %% [markdown]
# Both are a little below the paper's 4.82. So PyTorch gives you the same model with less code. It
# is the better tool when you want to try a new architecture, or use a graphics card. What it does
# inside is what you have written.
#
# ### Exercise: with_unseen_row
#
# You may want to move a $C$ from minilee into a larger PyTorch network. There is one obstacle.
# `nn.Embedding` has no vocabulary, and it refuses the code $-1$, which we use for an unseen label.
# So add one more row for unseen labels, after the $k$ others, and change the code $-1$ to the
# number of that row.


# %%
def with_unseen_row(C, unseen, codes):
    """C is (k, p), unseen is (p,), and codes (n,) run from -1 to k - 1.

    Return a table of shape (k + 1, p), and codes from 0 to k.
    """
    # BEGIN ANSWER
    longer = np.vstack([C, unseen])
    return longer, np.where(codes < 0, len(C), codes)
    # END ANSWER


check("with_unseen_row", with_unseen_row)

# %% [markdown]
# The next cell fits a `LEERegressor` to the hotel, and takes out the $C$ of the countries. It looks
# up four countries, of which the last is unseen, and compares the result with the model's own
# `transform`.

# %%
columns = ["country", "arrival_date"]
model = LEERegressor(epochs=20, categorical=columns, verbose=False, random_state=0)
model.fit({name: hotel[name] for name in columns}, price)
new = {"country": ["prt", "gbr", "prt", "atlantis"], "arrival_date": ["2016-08-13"] * 4}

q = model.quantifications_["country"]
row_of = {label: h for h, label in enumerate(q.labels)}
table = np.append(q.values, [q.unseen], axis=0)
new_codes = [row_of.get(label, len(q)) for label in new["country"]]

if torch:
    embedding = torch.nn.Embedding.from_pretrained(torch.tensor(table), freeze=False)
    x = embedding(torch.tensor(new_codes)).detach().numpy()
    print(embedding)
else:
    x = table[new_codes]
print("the same rows as the model's:", np.allclose(x, model.transform(new)[:, :4], atol=1e-5))

# %% [markdown]
# Always keep `row_of` together with the table. Without its vocabulary, nobody knows which row of
# $C$ belongs to which label. Also remember lesson 7: `q.values` is in the canonical form, which has
# another basis than the table that was trained. So you must train new dense layers after it: the
# model's old ones do not fit it.
#
# ## What to keep
#
# | Field | Its name for a row of $C$ | Chosen so that |
# |---|---|---|
# | Psychometrics | quantification | a regression fits, or the columns agree |
# | Data mining | target encoding | it is the category's mean, shrunk towards $\bar y$ |
# | Insurance | rating factor | the predicted claims add up to the observed ones |
# | Statistics | random effect | it is most probable, given the data and a normal prior |
# | Recommenders | latent factors | dot products match the ratings |
# | Language | word vector | it predicts the words nearby |
# | Deep learning | embedding | any loss is small, after any layers |
#
# In each field, $G$ copies the rows of $C$ to the data, and $G^\top$ adds up the errors by
# category. When you meet a new method for categories, ask three questions. What is the loss? What
# follows the lookup? And is there a prior, to protect a category with few rows? The last two tell
# you where it stands in the square.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 13.1 (derive).** From the mixed model equations, show that $c_h = a_h (\bar y_h - b)$,
# and that the $c_h$ add up to 0. Conclude that $b$ is the mean of the $\bar y_h$ with the weights
# $a_h$. One agent has a single stay at the price 10, and another has nine stays with the mean
# price 20. With $\lambda = 1$, find the first agent's price by the mixed model, and by lesson 2's
# shrinkage.
#
# **Question 13.2 (prove).** All the drivers of one category have the same output $z$. Show that the
# Poisson loss is smallest when $e^z$ is their total number of claims divided by their total
# exposure. One driver had one claim in 0.1 years, and another had no claim in 1.9 years. Compare
# this rate with the mean of the two drivers' own rates. What happens to $z$ in a category with no
# claims, and what would prevent that?
#
# **Question 13.3 (find the flaw).** "My recommender has no dense layer, only a dot product. So
# lesson 7's warning about the basis does not apply. The first latent factor must be a real quality
# of films, and the row nearest to a film's row belongs to the most similar film." Show that this is
# wrong. Which distance between two films do the data determine?

# %% [markdown]
# ## An open problem
#
# Word vectors are learned with no target, and then used for other tasks. In the notebook, try that
# on the hotel. Treat each stay as a sentence whose words are its labels, learn a vector for each
# agent, and compare the map with that of HOMALS. Then keep the prices of only 300 stays. Do vectors
# that were learned from all 15,402 stays help to predict the other prices?
#
# ## Read next
#
# - Robinson (1991), *That BLUP is a good thing: the estimation of random effects*, Statistical
#   Science 6. Several derivations of one formula, and the many fields that found it.
# - Koren, Bell and Volinsky (2009), *Matrix factorization techniques for recommender systems*,
#   Computer 42. The dot product with effects and a penalty added, as used for the Netflix Prize.
# - Mikolov, Chen, Corrado and Dean (2013), *Efficient estimation of word representations in vector
#   space*, arXiv:1301.3781. The skip-gram model, and the analogies on real text.
#
# Next: [Lesson 14. What is each category worth?](14_additive.ipynb)

# %%
summary(13)

# %% tags=["solution"]
assert np.allclose(totals[0], totals[1], atol=0.3) and np.allclose(totals[2], totals[3], atol=0.5)
for loss, z, truth, backward in [
    (CrossEntropy(), classes.forward(segment), meal, softmax_backward),
    (Poisson(), counts.forward(both), nights, lambda z, y: 2 * poisson_backward(z, y[:, None], 1)),
]:
    loss.forward(z, truth)
    assert np.allclose(loss.backward(), backward(z, truth))
assert np.allclose(glm.predict(G_both), mean_nights, rtol=0.01)
intercept, effects = random_effects(G.argmax(axis=1), y, len(agents), s, tau)
assert np.isclose(intercept, b) and np.allclose(b + effects, ways["b + BLUP"])
assert np.allclose(ways["ridge regression"], ways["b + BLUP"])
assert np.allclose([b, y.mean(), np.median(apart)], [88.0, 102.7, 10.4], atol=0.05)
kept = agents.counts / (agents.counts + penalty)
assert np.allclose(ways["b + BLUP"], kept * own_mean + (1 - kept) * b)
assert np.allclose(apart, (1 - kept) * (y.mean() - b))
assert np.isclose(b, np.average(own_mean, weights=kept))
largest = np.argsort(agents.counts)[-4:]
assert agents.counts[largest].sum() > 300 and np.sum(own_mean[largest] > y.mean()) == 3
assert missed[0] > rating.var() and missed[1] < 0.16 and same
made = np.concatenate([context_pairs(sentence, 3) for sentence in coded])
assert np.array_equal(made, np.column_stack([word, neighbour]))
for who in range(8):  # every analogy between two parallel edges of the box
    for one, other in ((1, 2), (1, 4), (2, 4)):
        a, b, c, d = (people[who ^ change] for change in (0, one, other, one | other))
        assert nearest(vector[b] - vector[a] + vector[c]) == d
assert torch, "these claims need the extra `pytorch`"
assert difference < 1e-14 and np.any(d_C[first])
assert len(test_errors) == 2 and all(3.4 < error < 4.82 for error in test_errors.values())
assert np.allclose(x, model.transform(new)[:, :4], atol=1e-5)
assert new_codes[-1] == len(q) and new_codes[0] == new_codes[2]
