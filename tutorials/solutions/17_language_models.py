# %% [markdown]
# # Lesson 17. From Gifi to language models
#
# *Next-word prediction: bigrams, correspondence analysis, word embeddings and attention*
#
# You have probably met the word "embedding" in connection with language models. A **language
# model** reads some words, and gives a probability to every word that could come next. That is a
# problem of this course: each word is a category, and there are thousands of them.
#
# We will build such a model in five steps, on one novel, and let it write. On the way we obtain a
# table $C$ of word vectors twice: once by Gifi's optimal scaling, which predicts nothing, and once
# by backpropagation. You will measure how far the two tables agree, and see why. At the end you
# will write the operation that turns our model into a transformer. You need lessons 2, 4, 6 and 7.
# (Albert Gifi is the name under which a group of statisticians in Leiden published their work on
# optimal scaling.)
#
# **In the square.** Our networks stay in the top row, with no prior on $C$. First we only add up
# what we look up. That is the corner of MORALS, although our target is a word and not a number, so
# the loss and the algorithm differ. Then we add a hidden layer, which gives the paper's LEE.
#
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | **MORALS (this lesson)** | **the paper's LEE (this lesson)** |
# | a prior | the additive model | LEE with a prior |

# %%
import textwrap
import warnings

import matplotlib.pyplot as plt
import numpy as np

from minilee import HOMALS, datasets, plots
from minilee.core import ELU, Adam, Concatenate, CrossEntropy, Dense, Embedding, Network, train
from minilee.exercises import check, summary

plt.rcParams.update({"figure.dpi": 90, "figure.constrained_layout.use": True})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=plots.PALETTE)

# %% [markdown]
# ## A novel is a table
#
# Our text is Jane Austen's *Pride and Prejudice* (1813), in lower case. Punctuation marks count as
# words. We keep the 999 most common words, and replace all others by one label, `[rare]`. The
# **vocabulary** then has $k = 1000$ categories.
#
# Now move a window of four words along the text. Each position gives one row of a table: three
# label columns, called the **context**, and the next word as the target.
#
# Neighbouring rows share words, so we do not split them at random. The first eight tenths of the
# book are the training rows. The ninth tenth holds the validation rows, on which we make choices.
# The last tenth holds the test rows.

# %%
words = datasets.novel()
parts = np.split(words, [len(words) * 8 // 10, len(words) * 9 // 10])

k = 1000
labels, counts = np.unique(parts[0], return_counts=True)
most_common = labels[np.argsort(-counts, kind="stable")[: k - 1]]
vocabulary = np.append(most_common, "[rare]")
code_of = {word: code for code, word in enumerate(vocabulary)}


def as_table(text):
    codes = np.array([code_of.get(word, k - 1) for word in text])
    windows = np.lib.stride_tricks.sliding_window_view(codes, 4)
    return windows[:, :3], windows[:, 3]


X, y = as_table(parts[0])
X_validation, y_validation = as_table(parts[1])
X_test, y_test = as_table(parts[2])
print(f"{len(words):,} words, of which {len(set(words)):,} are different")
print(f"{len(y):,} training rows, in which {np.mean(y == k - 1):.0%} of the targets are [rare]\n")
for i in range(24, 29):
    print(*(f"{word:<11}" for word in vocabulary[X[i]]), "->", vocabulary[y[i]])

# %% [markdown]
# ## Step 1: word frequencies
#
# The simplest model ignores the context. It gives each word $l$ its frequency $f_l$, which is its
# share of the training targets. This is the model that predicts the mean.
#
# How should we score a model? Squared error has no meaning for words. A good model gives a high
# probability to the word that really comes next. Call that probability $P_i$, in row $i$. The loss
# is the **cross-entropy**, and language models report its exponential, the **perplexity**:
#
# $$L = -\frac1n \sum_{i=1}^n \log P_i , \qquad \text{perplexity} = e^L .$$
#
# If a model always hesitates between 50 equally likely words, then $P_i = 1/50$ and the perplexity
# is 50. So you can read a perplexity as a number of words to choose from. Guessing with equal
# probabilities gives 1,000, and a perfect model gives 1.
#
# ### Exercise: perplexity
#
# Row $i$ of `P` holds the probabilities of all $k$ words, and `y[i]` is the code of the word that
# came. As a check by hand, two rows with $P_i = 1/2$ and $P_i = 1/8$ give 4.


# %%
def perplexity(P, y):
    """P: (n, k), and each row adds up to 1. y: (n,) codes. Return one number."""
    # BEGIN ANSWER
    of_the_true_word = P[np.arange(len(y)), y]
    return np.exp(-np.mean(np.log(of_the_true_word)))
    # END ANSWER


check("perplexity", perplexity)


# %%
def score(probabilities):  # the perplexity, from the n numbers P_i
    return 2 ** -np.log2(probabilities).mean()


f = np.bincount(y) / len(y)
results = {"word frequencies": score(f[y_test])}
print(f"test perplexity: {results['word frequencies']:.0f}")

# %% [markdown]
# ## Step 2: count the pairs
#
# Now use the last word of the context. A pair of neighbouring words is called a **bigram**. Let
# $N_{hl}$ count how often word $h$ is followed by word $l$, and let $n_h$ be the total of row $h$.
# The obvious estimate of the probability that $l$ follows $h$ is $N_{hl} / n_h$.
#
# You know this estimate from lesson 2. Write the target as $k$ columns of zeros and ones. The mean
# of column $l$ in category $h$ is then $N_{hl} / n_h$. So **a bigram model is target encoding**,
# with $k$ targets at once.
#
# **Predict.** This model knows much more than the word frequencies, whose perplexity is 157. What
# will its perplexity be on the test rows?

# %%
N = np.bincount(X[:, -1] * k + y, minlength=k * k).reshape(k, k)
n_h = N.sum(axis=1)
raw = N / n_h[:, None]
print(f"training perplexity: {score(raw[X[:, -1], y]):.0f}")
with np.errstate(divide="ignore"):
    print(f"test perplexity:     {score(raw[X_test[:, -1], y_test]):.0f}")
print(f"cells of N that are 0: {np.mean(N == 0):.1%}")
new_pairs = np.mean(N[X_test[:, -1], y_test] == 0)
print(f"test rows whose pair never occurred in training: {new_pairs:.0%}")

# %% [markdown]
# **Answer.** It is infinite. The table has a million cells and we have only 111,000 rows, so most
# cells are 0. In 12% of the test rows, the model gives probability 0 to the word that comes. One
# such row is enough to make the loss infinite.

# %% [markdown]
# The correction is also that of lesson 2: shrinkage, which people who work with text call
# smoothing. Give every word $\lambda$ imaginary rows, in which the next word follows the overall
# frequencies:
#
# $$P(l \mid h) = \frac{N_{hl} + \lambda f_l}{n_h + \lambda} .$$
#
# A common word has thousands of real rows, and hardly changes. With $\lambda = 50$, a word with ten
# rows moves most of the way to the overall frequencies.
#
# ### Exercise: bigram_table
#
# Count the pairs, and apply the formula. The same pair can occur many times, and some words may not
# occur at all. `penalty` is $\lambda$.


# %%
def bigram_table(x, y, k, penalty):
    """x, y: (n,) codes of a word and of the next word. Return P, (k, k), with a row for each x."""
    # BEGIN ANSWER
    pairs = np.zeros((k, k))
    np.add.at(pairs, (x, y), 1)
    frequencies = pairs.sum(axis=0) / len(y)
    return (pairs + penalty * frequencies) / (pairs.sum(axis=1, keepdims=True) + penalty)
    # END ANSWER


check("bigram_table", bigram_table)


# %%
def score_of_counts(penalty, contexts, targets):
    h = contexts[:, -1]
    return score((N[h, targets] + penalty * f[targets]) / (n_h[h] + penalty))


tried = {each: score_of_counts(each, X_validation, y_validation) for each in [1, 10, 50, 200, 1000]}
for penalty, found in tried.items():
    print(f"penalty {penalty:>4}: validation perplexity {found:.1f}")
best_penalty = min(tried, key=tried.get)
results["bigram counts"] = score_of_counts(best_penalty, X_test, y_test)
print(f"test perplexity with penalty {best_penalty}: {results['bigram counts']:.0f}")

# %% [markdown]
# One word of context reduces the choice from 157 words to 65.
#
# A model that predicts can also write. Draw a word at random with the model's probabilities, add it
# to the text, and repeat. This is called **sampling**, and it is how a chatbot writes its answers.
# With raw counts there is a short way to sample: choose at random one of the places where the
# context occurs in the book, and take the word that follows it. The next cell does so, with
# contexts of one, two and four words. It writes a new text each time.

# %% tags=["page"]
book = datasets.novel()
rng = np.random.default_rng()
for m in [1, 2, 4]:
    text = ["it", "is", "a", "truth"]
    for _ in range(30):
        places = np.arange(m, len(book))
        for back in range(1, m + 1):  # keep the places that come after the last m words
            places = places[book[places - back] == text[-back]]
        text.append(book[rng.choice(places)] if len(places) else ".")
    print(textwrap.fill(f"context of {m}: " + " ".join(text), 80), end="\n\n")

# %% [markdown]
# With one word, each pair is good English and the whole is nonsense. With four words the text is
# excellent, because it is copied: nearly every context of four words occurs only once in the book.
# Counting cannot go further. Three words of context already need $1000^4$ cells.
#
# The deeper problem is that the rows of the table share nothing. What we learn about "could" tells
# us nothing about "would". We need to describe each word by a few numbers, so that similar words
# get similar numbers. That is a table $C$, and we know two ways to find one.
#
# ## Step 3: optimal scaling of the pairs
#
# Treat the word and the next word as two label columns, and give them to HOMALS (lesson 4), with
# $p = 16$ dimensions. HOMALS with two columns is known as **correspondence analysis**. It puts each
# word at the centroid of the words that follow it, apart from a scale factor in each dimension. So
# two words lie close together if the same words follow them.
#
# To list a word's neighbours, we must remember lesson 7: a table $C$ is only defined up to a change
# of basis, and a change of basis alters distances. Lesson 7 solved this with the weights of the
# next layer, but HOMALS has no next layer. So we **standardise** the table, as lesson 4 did with
# the object scores. Over the training rows, its columns get mean 0 and variance 1, and become
# uncorrelated. Only a rotation is then left free, and a rotation changes no angle. The neighbours
# of a word are the words whose vectors make the smallest angle with its own.
#
# **Predict.** HOMALS knows no grammar and no meanings. Which words will it put next to "could"?
# And next to "Longbourn", which is the name of a house?

# %%
p = 16
pairs = {"word": vocabulary[X[:, -1]], "next word": vocabulary[y]}
with warnings.catch_warnings():  # it warns of rare categories, and we will look at those below
    warnings.filterwarnings("ignore", "dimension .* only isolates")
    homals = HOMALS(p=p).fit(pairs)
C_homals = np.array([homals.quantifications_["word"][word] for word in vocabulary])
shares = n_h / n_h.sum()


def standardised(C):
    """Each word counts as often as it occurs in the training rows."""
    root = np.sqrt(shares)[:, None]
    return np.linalg.qr((C - shares @ C) * root)[0] / root


def neighbours(C, word):
    Z = standardised(C)
    directions = Z / np.linalg.norm(Z, axis=1, keepdims=True)
    cosines = directions @ directions[code_of[word]]
    return vocabulary[np.argsort(-cosines)[1:6]].tolist()


examples = ["could", "she", "said", "very", "longbourn"]
for word in examples:
    print(f"{word:<10}", *neighbours(C_homals, word))

# %% [markdown]
# **Answer.** "Could" is next to "will", "would", "should" and "shall". "Longbourn" is near Hunsford
# and Pemberley, two other places in the story. Not every neighbour makes sense, but HOMALS has
# found classes of words, from nothing except which word follows which.

# %% [markdown]
# HOMALS gives a map, and no probabilities, so it has no perplexity.
#
# ## Step 4: a lookup and a softmax
#
# The other way to find $C$ is to train it to predict. Look up the row $\mathbf c_h$ of the last
# word. A dense layer turns these $p$ numbers into $k$ scores, one for each possible next word.
# Scores can be negative, and do not add up to 1. The **softmax** function repairs both: it takes
# the exponential of each score, and divides by the total.
#
# $$P(l \mid h) = \frac{\exp(\mathbf c_h^\top \mathbf w_l + b_l)}
# {\sum_{l'} \exp(\mathbf c_h^\top \mathbf w_{l'} + b_{l'})} .$$
#
# Here $\mathbf w_l$ is column $l$ of the dense layer's weights $W$, and $b_l$ is its bias. Training
# is that of lesson 6, with the cross-entropy as the loss. The gradient with respect to a row's
# scores is again "prediction minus truth": the $k$ probabilities, minus 1 at the true word. From
# there it goes back through the dense layer, and the scatter adds it to the rows of $C$.
#
# In lesson 7, a model with no hidden layer gained nothing from $p > 1$. That proof was for a single
# output. Here there are $k$ outputs, and each uses the $p$ numbers in its own way, so $p$ matters.
#
# The function below can also take more words of context and a hidden layer, which we need later.
#
# **Predict.** The table of counts has a million cells. This model has 33,000 parameters, and sees
# the same single word. Will its perplexity be above or below 65?


# %%
def trained(m, hidden_units=None):
    """A model of the next word, from the last m words."""
    rng = np.random.default_rng(0)
    lookups = Concatenate([Embedding(k, p, scale=0.1, seed=rng) for _ in range(m)])
    if hidden_units is None:
        rest = [Dense(m * p, k, seed=rng)]
    else:
        rest = [Dense(m * p, hidden_units, seed=rng), ELU(), Dense(hidden_units, k, seed=rng)]
    rest[-1].b.value[:] = np.log(f)  # so that training starts from the model of step 1
    net = Network([lookups, *rest], CrossEntropy())
    train(net, X[:, -m:], y, optimizer=Adam(0.015), epochs=2, batch_size=256, cosine=True, seed=0)
    return net


def probabilities(net, contexts, temperature=1.0):
    m = len(net.layers[0].columns)
    scores = net.forward(contexts[:, -m:]) / temperature
    positive = np.exp(scores - scores.max(axis=1, keepdims=True))  # the shift avoids an overflow
    return positive / positive.sum(axis=1, keepdims=True)


def score_of_network(net):
    return score(probabilities(net, X_test)[range(len(y_test)), y_test])


one_word = trained(m=1)
C_lookup = one_word.layers[0].columns[0].C.value
results["one word, a lookup"] = score_of_network(one_word)
print(f"{one_word.n_parameters:,} parameters")
print(f"test perplexity: {results['one word, a lookup']:.0f}\n")
for word in examples:
    print(f"{word:<10}", *neighbours(C_lookup, word))

# %% [markdown]
# **Answer.** Below: about 60. The small model wins because it must share. With only 16 numbers for
# each word, it has to give "could" and "would" similar rows. A word that followed only "would" in
# the training rows then becomes likely after "could" too. (The difference is small, and we gave the
# counts only the simplest smoothing. A better one, such as Kneser-Ney smoothing, might remove it.
# We have not tried that.)
#
# For common words, the neighbours are much like those of HOMALS. For "Longbourn" they are worse. It
# has only 75 rows, and without a prior nothing protects its vector from their noise.

# %% [markdown]
# ## The two tables, side by side
#
# We have two tables of 1,000 rows and 16 columns. One comes from taking means, and the other from
# gradient descent. Do they say the same?
#
# We cannot compare them column by column. If we replace $C$ by $CT$ and $W$ by $T^{-1}W$, the
# network predicts exactly as before, so its first column has no meaning of its own. We need a
# comparison that no change of basis can alter.
#
# **Canonical correlation analysis** (Hotelling, 1936) is such a comparison. It looks for the
# combination of the first table's columns and the combination of the second table's columns that
# have the highest correlation. Then it finds the best pair that is uncorrelated with the first
# pair, and so on. The result is $p$ **canonical correlations**. All of them are 1 if one table is
# the other in a different basis. It takes three steps:
#
# 1. Centre the columns of each table.
# 2. Make the columns of each table orthonormal, with `np.linalg.qr` as in lesson 4. Call the
#    results $Q_A$ and $Q_B$. This removes the choice of basis, except for a rotation.
# 3. $Q_A^\top Q_B$ holds the correlations between the two sets of columns. Its **singular value
#    decomposition** $U S V^\top$ finds the rotations $U$ and $V$ that make this matrix diagonal.
#    The diagonal of $S$ holds the canonical correlations.
#
# ### Exercise: canonical_correlations
#
# Every row counts once here. `np.linalg.svd(M)` returns $U$, the diagonal of $S$, and $V^\top$.


# %%
def canonical_correlations(A, B):
    """A, B: (n, p), two tables for the same n rows. Return p numbers, the largest first."""
    # BEGIN ANSWER
    Q_A = np.linalg.qr(A - A.mean(axis=0))[0]
    Q_B = np.linalg.qr(B - B.mean(axis=0))[0]
    return np.linalg.svd(Q_A.T @ Q_B)[1]
    # END ANSWER


check("canonical_correlations", canonical_correlations)

# %% [markdown]
# We compare the two tables over the training rows, so a common word counts more than a rare one.
# The method searches for high correlations, and will find some by chance. To see how high chance
# goes, we also shuffle the rows of one table, so that each word gets the vector of another word.


# %%
def compared(C_one, C_other):
    """The canonical correlations, and each table in the basis that gives them."""
    Z_one = standardised(C_one)
    Z_other = standardised(C_other)
    U, correlations, V_transposed = np.linalg.svd(Z_one.T @ (shares[:, None] * Z_other))
    return correlations, Z_one @ U, Z_other @ V_transposed.T


agreement, map_homals, map_lookup = compared(C_homals, C_lookup)
rng = np.random.default_rng(0)
by_chance = np.array([compared(C_homals, rng.permutation(C_lookup))[0] for _ in range(20)])
print("canonical correlations:", agreement.round(2))

another_basis = C_lookup @ rng.normal(size=(p, p))
print("the same in another basis:", np.allclose(compared(C_homals, another_basis)[0], agreement))

# %%
fig, ax = plt.subplots(figsize=(7, 3.6))
pair = np.arange(1, p + 1)
ax.plot(pair, agreement, "o-", label="HOMALS and the trained lookup")
ax.fill_between(pair, by_chance.min(0), by_chance.max(0), color="0.85", label="20 shuffles")
ax.set(xlabel="pair of directions", ylabel="canonical correlation", xticks=pair, ylim=(0, 1.03))
ax.legend()
# Picture: The 16 canonical correlations, from the largest. The first five are near 0.9 or above,
# far over the grey band of shuffled tables. They fall quickly after the eighth, and the last ones
# are near 0.
plt.show()

# %% [markdown]
# The tables share about half of their dimensions. The first four correlations are above 0.9, and
# the first eight are all high, and clearly above chance. In the last six they have little in
# common.
#
# Now draw each table in its first two canonical directions. Each map uses only the numbers of its
# own table. We coloured some words by their class in English grammar, which neither method saw.

# %%
classes = {
    "before a noun": "the a his my every your their",
    "prepositions": "of in at from with by",
    "pronouns": "i she he we they",
    "names": "elizabeth wickham darcy jane",
    "before a clause": "if but that when though",
    "auxiliary verbs": "could had must would was",
}
fig, axes = plt.subplots(1, 2, figsize=(10.5, 5.4), sharex=True, sharey=True)
titles = ["HOMALS: never trained to predict", "The lookup: trained by backpropagation"]
for ax, title, points in zip(axes, titles, [map_homals, map_lookup], strict=True):
    ax.scatter(*points[:300, :2].T, s=7, color="0.8", linewidths=0)
    named = []
    for name, members in classes.items():
        chosen = points[[code_of[word] for word in members.split()], :2]
        ax.scatter(*chosen.T, s=40, edgecolors="white", linewidths=0.5, label=name)
        for word, point in zip(members.split(), chosen, strict=True):
            has_room = all(np.any(np.abs(point - other) > [0.5, 0.16]) for other in named)
            if has_room:
                ax.annotate(word, point, (4, 2), textcoords="offset points")
                named.append(point)
    ax.set(title=title, xlabel="canonical direction 1")
    ax.margins(0.1)
axes[0].set_ylabel("canonical direction 2")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
# Picture: Two maps of the 300 most common words, one from HOMALS and one from the trained lookup.
# They look almost the same. In both, words such as the and his form one group, prepositions a
# second, names and pronouns a third, and words that start a clause a fourth.
plt.show()

# %% [markdown]
# It is nearly the same map. Remember that we chose the two directions in which the tables agree
# best. But we did not choose what these directions mean, and we find that they describe grammar.
#
# ## Why they agree, and why not everywhere
#
# Both methods compress the same matrix. For each pair of words, ask how many times more likely $l$
# becomes when we know that $h$ came before it:
#
# $$r_{hl} = \frac{P(l \mid h)}{f_l} .$$
#
# If the two words are independent, this ratio is 1. Each method describes the million ratios by dot
# products of short vectors. We write $\hat r$ for its estimate of a ratio.
#
# | | correspondence analysis | a lookup and a softmax |
# |---|---|---|
# | $\mathbf c_h^\top \mathbf w_l$ stands for | $\hat r - 1$ | $\log \hat r - a_h - b'_l$ |
# | the loss of one pair | $\frac12 (r - \hat r)^2$ | $r \log (r / \hat r) - r + \hat r$ |
#
# In both, the loss of a pair has the weight $f_h f_l$. The left column is a classical property of
# correspondence analysis, which we do not prove here. The right column is step 4, rewritten. Take
# the logarithm of the softmax and subtract $\log f_l$: then $a_h$ comes from the divisor, and
# $b'_l = b_l - \log f_l$. Its weighted losses add up to the cross-entropy, apart from a constant.
# The quantity $\log r$ is known as **pointwise mutual information**.
#
# Now suppose that all the ratios are near 1. Then $\log \hat r \approx \hat r - 1$, so the two
# models are nearly the same. The two losses are too: their Taylor series agree to the second order.
# **Correspondence analysis is the linear approximation of the softmax model**, and that is why they
# agree.
#
# But in a language, some ratios are very far from 1. There the first loss grows like $r^2$, and the
# second only like $r \log r$. To see what each method cares about most, start both from
# independence, $\hat r = 1$, and list the pairs with the largest loss.

# %%
expected = np.outer(shares, f)
r = N / len(y) / expected
r_log_r = r * np.log(np.where(r > 0, r, 1))
losses = {"correspondence analysis": (r - 1) ** 2 / 2, "the softmax": r_log_r - r + 1}
costly = {}
for method, loss in losses.items():
    largest = np.argsort(-expected * loss, axis=None)[:4]
    costly[method] = [f"{vocabulary[cell // k]} {vocabulary[cell % k]}" for cell in largest]
    print(method)
    for name, cell in zip(costly[method], largest, strict=True):
        print(f"    {name:<17} {N.flat[cell]:>5,} rows, ratio {r.flat[cell]:>5,.0f}")

# How much of each HOMALS dimension can be predicted from the lookup's table?
cross = standardised(C_homals).T @ (shares[:, None] * standardised(C_lookup))
in_lookup = np.sum(cross**2, axis=1)
leaders = vocabulary[np.argmax(shares[:, None] * C_homals**2, axis=0)]
print("\nHOMALS dimension   its main word   R² from the lookup's table")
for dimension in range(7):
    print(f"{dimension + 1:>16}   {leaders[dimension]:<13}   {in_lookup[dimension]:.2f}")

# %% [markdown]
# Correspondence analysis cares most about rare words that nearly always occur together, such as the
# name "de Bourgh". HOMALS spends its whole first dimension on the word "de", and three of the next
# four on "colonel", "lady" and "thousand". The library warns of such dimensions, and we switched
# that warning off in step 3. The lookup has almost nothing of those dimensions. It cares about
# pairs such as ", and", which help to predict many rows.
#
# So the agreement has limits. HOMALS with $p = 2$ would not give the map above. Most of the grammar
# comes from its sixth dimension onwards, and there the lookup agrees with it.
#
# ## Step 5: more words, and a hidden layer
#
# Here the network can do something that the table of counts cannot. A further word of context makes
# the table of counts a thousand times larger, but it costs the network only one more lookup. With
# three words and a hidden layer, the scores are
#
# $$\mathbf b + \operatorname{ELU}\Big( \sum_{j=1}^3 G_j C_j W_j + \mathbf w_0 \Big) B .$$
#
# Here $W_j$ holds the weights from position $j$ to the hidden units, and $\mathbf w_0$ the biases
# of those units. $B$ and $\mathbf b$ are the weights and the biases of the output layer. This is
# **equation (3) of the paper**, with $k$ outputs in place of one. It is also the neural language
# model of Bengio and others (2003), except that they used one table $C$ for all three positions,
# and another activation function.
#
# We change two things, the context and the hidden layer. To see what each is worth, we also train a
# model that only adds up the scores from the three words.

# %%
three_words = trained(m=3)
with_hidden = trained(m=3, hidden_units=64)
results["three words, a sum"] = score_of_network(three_words)
results["three words, a hidden layer"] = score_of_network(with_hidden)

# %%
fig, ax = plt.subplots(figsize=(7, 2.8))
colours = ["0.7", "0.7", plots.PALETTE[0], plots.PALETTE[0], plots.PALETTE[1]]
ax.bar_label(ax.barh(list(results), list(results.values()), color=colours), fmt="%.1f", padding=3)
ax.invert_yaxis()
ax.set(xlabel="perplexity on the last tenth of the novel (lower is better)", xlim=(0, 175))
# Picture: Bars of test perplexity for five models. Word frequencies have 157 and bigram counts 65.
# The lookup of one word has about 60, and the two models of three words have a little over 50.
plt.show()

# %% [markdown]
# Most of the gain comes from the longer context: from 60 to about 54. The hidden layer, which lets
# the words interact, gives a little more, about 52. Interactions need many rows (lesson 10), and
# one novel is very little text.
#
# Now let the last model write. Before the softmax, we can divide the scores by a **temperature**.
# Below 1, the likely words become still more likely, and the text has few mistakes but repeats
# itself. Above 1, the text is more surprising and has more mistakes. We never draw `[rare]`.


# %%
def write(net, start, temperature=1.0, length=40, seed=0):
    """Continue `start`, which must have at least three words, in lower case."""
    rng = np.random.default_rng(seed)
    text = start.split()
    for _ in range(length):
        context = np.array([[code_of.get(word, k - 1) for word in text[-3:]]])
        chances = probabilities(net, context, temperature)[0, :-1]
        text.append(rng.choice(most_common, p=chances / chances.sum()))
    return " ".join(text)


for temperature in [0.3, 0.8, 1.5]:
    written = write(with_hidden, "mr darcy was", temperature)
    print(textwrap.fill(f"temperature {temperature}: {written}", 80), end="\n\n")

# %% [markdown]
# In the notebook, try your own `start` and other values of `seed`, or pass `one_word` as the model.
# The phrases are often correct, but a sentence forgets how it began. It must, because the model
# sees only three words.
#
# ## What a transformer adds, and what it keeps
#
# Why not use a window of a thousand words? In our model each position has its own weights $W_j$.
# What it learns about a name that is 20 words back does not help when the name is 21 words back. We
# would like the model to find the important earlier words by *what they are*, wherever they stand.
#
# **Attention** does that. Look up the $n$ words of a text, which gives an $n \times p$ matrix.
# Three dense layers turn it into three matrices of the same shape. For each position, they hold:
#
# - a **query** $\mathbf q_i$, which describes what this position is looking for;
# - a **key** $\mathbf k_i$, which describes what it has to offer;
# - a **value** $\mathbf v_i$, which is what it passes on if it is chosen.
#
# Position $i$ compares its query with the key of every position $j$ up to itself. A softmax turns
# these scores into weights, and the result is a weighted mean of the values:
#
# $$\text{output}_i = \sum_{j \le i} a_{ij} \mathbf v_j , \qquad
# a_{ij} = \frac{\exp(\mathbf q_i^\top \mathbf k_j / \sqrt p)}
# {\sum_{j' \le i} \exp(\mathbf q_i^\top \mathbf k_{j'} / \sqrt p)} .$$
#
# Later positions are left out, because they contain the word that we want to predict. To use them
# would be the target leakage of lesson 2. The divisor $\sqrt p$ keeps the scores of a similar size,
# whatever $p$ is.
#
# ### Exercise: attention
#
# A loop over the positions is fine. As a check by hand, the first row of the result is always the
# first row of `V`. If all the queries are 0, row $i$ is the plain mean of the values up to $i$.


# %%
def attention(Q, K, V):
    """Q, K, V: (n, p), with a row for each position in the text. Return (n, p)."""
    # BEGIN ANSWER
    n, p = Q.shape
    scores = np.where(np.tri(n) == 1, Q @ K.T / np.sqrt(p), -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True) @ V
    # END ANSWER


check("attention", attention)

# %% [markdown]
# A **transformer** repeats two steps many times: attention, and then a hidden layer at each
# position. Each step adds its result to the vector of that position. So the vector of "miss" starts
# as its row of $C$, and ends up different in "Miss Bennet" and in "I shall miss you". Here is our
# last model next to the smallest version of GPT-2, a transformer from 2019.
#
# | | This lesson | GPT-2, smallest version |
# |---|---|---|
# | Categories | 1,000 words | 50,257 pieces of words, so that none is `[rare]` |
# | First layer | a lookup, with $p = 16$ | a lookup, with $p = 768$ |
# | Context | 3 words | up to 1,024 pieces |
# | Order of the words | a table for each position | the position is one more label column |
# | In the middle | one hidden layer | 12 times attention and a hidden layer |
# | Last layer | dot products and a softmax | dot products and a softmax |
# | Training | cross-entropy, backpropagation, a scatter into $C$ | the same, on far more text |
#
# The middle is new. The two ends are those of this course: a language model still begins with
# equation (5), which gives each category a row of $C$.
#
# ## What to keep
#
# - Predicting the next word is a problem with label columns that have many categories.
# - A bigram model is target encoding, and it needs the same shrinkage.
# - A table $C$ with few columns can predict better than the full table of counts, because similar
#   words share what is learned about them.
# - Compare two embeddings by their canonical correlations, and never column by column.
# - Correspondence analysis fits the ratios $r$, and a softmax fits their logarithms. They agree on
#   common patterns, and differ on rare pairs that are strongly tied together.
# - A transformer adds attention, which is a weighted mean over the context. It keeps the lookup,
#   the softmax and the loss.

# %% [markdown]
# ## Written questions
#
# Answer these on paper. Each is worth four marks.
#
# **Question 17.1 (derive).** In the model of step 4, the loss from the rows of word $h$ is
# $-\sum_l N_{hl} \log P(l \mid h)$. Find its gradient with respect to $\mathbf c_h$. Show that it
# is 0 exactly when two means of the vectors $\mathbf w_l$ are equal, and say in words what the two
# means are. Which of them does HOMALS compute?
#
# **Question 17.2 (prove).** Two tables $A$ and $B$ have $p$ columns and one row for each of $k$
# words. After centring, each has rank $p$. Show that their canonical correlations do not change
# when $A$ is replaced by $AT$, for an invertible $T$. Then show that all of them are 1 if
# $p = k - 1$, whatever the tables contain. What does that mean for a comparison of two embeddings?
#
# **Question 17.3 (find the flaw).** "I reduced the vocabulary from 1,000 categories to 100, and the
# test perplexity of the bigram counts fell from 65 to 15. So my small model predicts the novel much
# better than the lesson's best network." What is wrong? What perplexity would a vocabulary of one
# category give? How could the two models be compared fairly?
#
# **Question 17.4 (interpret).** Let each query and each key be the one-hot vector of the word at
# that position, multiplied by a large number. Let each value be a number $y_j$. What does attention
# return at position $i$? Which method of lesson 2 is this, and what must change so that it does not
# leak the target $y_i$? What can learned queries and keys do that one-hot vectors cannot?

# %% [markdown]
# ## An open problem
#
# We explained the agreement of the two tables by an approximation that holds when all the ratios
# are near 1. An explanation should be tested. Invent a language in which every ratio is closer to
# 1, but the pattern is that of the novel: replace $r$ by $1 + \varepsilon (r - 1)$. What should
# happen to the canonical correlations as $\varepsilon$ goes to 0? How small must $\varepsilon$ be?
# Try it with a vocabulary of 100 words, which is small enough to fit the whole table at once.

# %% [markdown]
# ## Read next
#
# - Bengio, Ducharme, Vincent and Jauvin (2003), *A neural probabilistic language model*, Journal of
#   Machine Learning Research 3. The model of step 5.
# - Levy and Goldberg (2014), *Neural word embedding as implicit matrix factorization*, Advances in
#   Neural Information Processing Systems 27. Word2vec, too, compresses a matrix of log ratios.
# - Vaswani and others (2017), *Attention is all you need*, Advances in Neural Information
#   Processing Systems 30. The transformer.

# %%
summary(17)

# %% tags=["solution"]
assert round(len(y), -3) == 111_000 and abs(new_pairs - 0.12) < 0.005
frequencies, bigrams, one, three, hidden = results.values()
assert round(frequencies) == 157 and round(bigrams) == 65 and n_h.min() == 10
assert np.isclose(perplexity(np.array([[0.5, 0.5], [0.875, 0.125]]), np.array([0, 1])), 4)
assert np.isclose(
    perplexity(bigram_table(X[:, -1], y, k, best_penalty)[X_test[:, -1]], y_test), bigrams
)
contexts_of_four = [*zip(words, words[1:], words[2:], words[3:], strict=False)]
assert len(set(contexts_of_four)) > 0.9 * len(contexts_of_four)
assert neighbours(C_homals, "could")[:4] == ["will", "would", "should", "shall"]
assert {"hunsford", "pemberley"} <= set(neighbours(C_homals, "longbourn"))
assert one_word.n_parameters == 33_000 and abs(one - 60) < 1.5
assert "would" in neighbours(C_lookup, "could") and "he" in neighbours(C_lookup, "she")
assert not {"hunsford", "pemberley"} <= set(neighbours(C_lookup, "longbourn"))
assert n_h[code_of["longbourn"]] == 75

assert np.allclose(canonical_correlations(C_homals[X[:, -1]], C_lookup[X[:, -1]]), agreement)
assert agreement[3] > 0.9 and np.all(agreement[:8] > by_chance.max(axis=0)[:8] + 0.1)
assert agreement[7] > 0.6 and agreement[10] < 0.4
assert costly["correspondence analysis"][0] == "de bourgh" and costly["the softmax"][0] == ", and"
assert leaders[:6].tolist() == ["de", "mr", "colonel", "lady", "thousand", "the"]
assert np.all(in_lookup[[0, 2, 3, 4]] < 0.2) and in_lookup[5] > 0.85
# The left column of the table: HOMALS spans the leading singular vectors of the weighted r - 1.
leading = np.linalg.svd(np.sqrt(expected) * (r - 1))[0][:, :p] / np.sqrt(shares)[:, None]
assert np.allclose(compared(C_homals, leading)[0], 1)

assert abs(three - 54) < 1.5 and abs(hidden - 52) < 1.5 and one - three > three - hidden > 0
values = np.arange(6.0).reshape(3, 2)
assert np.allclose(attention(0 * values, values, values), [[0, 1], [1, 2], [2, 3]])
