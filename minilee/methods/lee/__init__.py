"""The Low Embedding Encoder as an estimator. Start with `fit`, which calls the next seven.

    fit           the default fit, top to bottom
    checking      networks trained on part of the rows, and judged on the rest
    length        how long to train, given those judgements
    features      what a network is given besides its labels; `encodings` is part of that
    network       how one network is trained
    ensemble      several of them, on all the rows
    predictor     their predictions, under draws of C
    intervals     how far y falls from them; `unknowns` has rows with an unseen label or a gap

Around the fit:

    estimators    the options and the public methods; `base` has those that both classes share
    model         all that a fit has learned; `saving` turns it into plain data and back
    plain_fit     the fits that climb no ladder, such as the paper's
    canonical     one readable C for all members; `cross_fitting` gives one that does not leak
    transforming  the columns that `transform` adds for dates
    trends        a date's trend, which comes from the additive model
    effects       what each category is worth
    interactions  which pairs of columns act together; `joint_effects` shows how
    diagnosis     signs that a fit should not be trusted
"""

from .estimators import LEEClassifier, LEERegressor

__all__ = ["LEEClassifier", "LEERegressor"]
