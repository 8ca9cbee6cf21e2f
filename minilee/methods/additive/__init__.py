"""MORALS with a prior: link(mean) = base + sum_j c_j[category] + sum_j f_j(number).

Read in this order:

    terms        what each column adds to the sum: a table, and each row's place in it
    knots        where a number's line may bend
    design       the products with G, which is never built
    equations    (G'WG + prior) c = b, by conjugate gradients
    outputs      the rows' losses and slopes, averaged over what is not known about their effects
    fitting      rounds of Newton's steps, which also learn the priors and the noise
    posterior    the covariance of the effects, for their bounds
    classes      more than two classes, which take turns
    unknown      the prediction for an unseen label or a new group
    fitted       what a fit keeps: tables of effects
    tariff       from a table's rows to that
    slopes       a number's slope, and how its line goes on beyond its range
    effects      a column's effects and their bounds
    summary      the variance components and the slopes
    estimators   AdditiveRegressor and AdditiveClassifier

G has n rows and q columns, one for each coefficient. A term's table has k rows. Several
right-hand sides, r of them, are solved at once.
"""

from .estimators import AdditiveClassifier, AdditiveRegressor

__all__ = ["AdditiveClassifier", "AdditiveRegressor"]
