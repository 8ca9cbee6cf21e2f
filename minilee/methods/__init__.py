"""Four ways to choose C, the matrix that has a row for each category.

    encoders   C is set by a rule: one-hot, a number for each label, or a mean of the target
    scaling    optimal scaling: C by alternating least squares, in MORALS, HOMALS and PRINCALS
    additive   MORALS with a prior on C, which statisticians call a mixed model
    lee        C by backpropagation, through a hidden layer, with or without a prior

The last three differ in two choices: what follows the lookup, and whether C has a prior.

                      no prior           a prior on C
    a sum             MORALS             the additive model
    a hidden layer    the paper's LEE    LEE with a prior

`common` is machinery that they share. A first reading can skip it.
"""
