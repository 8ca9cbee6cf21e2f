"""Optimal scaling (Gifi, 1990): C by alternating least squares. Start with `sweeps`.

    sweeps        the best quantification of one column, while the others are held still
    morals        regression; `directions` finds which ordinal effects rise and which fall, and
                  `nesting` shares an effect between nested columns
    homals        multiple correspondence analysis; `burt` is its solver
    princals      principal components; `components` is its solver, `imputation` fills its gaps,
                  and `rotation` is varimax

Around them:

    weighting     the rows to learn from, with their weights and gaps
    orders        where an ordinal column gets its order
    maps          what HOMALS and PRINCALS share; `diagnostics` has their warnings
"""
