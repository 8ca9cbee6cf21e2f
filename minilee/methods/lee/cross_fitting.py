"""C for the training rows. A fitted row of C has seen its rows' targets, and would leak them."""

from functools import partial

import numpy as np

from ...core.arrays import Array
from ...tables.warning import collected
from ...util.progress import Work
from ..common.quantifications import Quantifications, rows_of
from ..common.supervised import Sample
from .canonical import member_form, turn
from .checking import Fold
from .features import Features
from .model import Model
from .network import Options, Watch, train_member
from .predictor import Predictor
from .transforming import date_effects

FOLDS = 5


def cross_fitted(
    rows: Sample,
    options: Options,
    model: Model,
    tables: list[Quantifications],
    rng: np.random.Generator,
    work: Work,
) -> Array:
    """Each row's C from a fit that saw neither it nor its group, turned to the C of `tables`.

    The effects of any dates, from the same fit, follow in the last columns.
    """
    fold_of = rows.splitter().folds(FOLDS, rng)
    plan = model.plan
    assert plan is not None

    def block(f: int, seed: np.random.Generator, watch: Watch) -> Array:
        fold = Fold.of(rows, fold_of == f)
        with collected():  # it is for the fit to warn of copies
            kept = fold.kept if options.epochs else fold.kept.without_copies()
        features, x = Features.learn(kept, options.prior, plan.extra, seed)
        member = train_member(x, kept, options, plan.epochs, 1, seed, watch)[0]
        blocks = []
        for c, (q, present) in enumerate(zip(tables, fold.present, strict=True)):
            counts = np.bincount(kept.x.codes[:, c], kept.y.weights)
            C, _, _ = member_form(features, member, len(model.predictor.members), c, counts)
            C = C @ turn(C, q.values[present], counts)
            blocks.append(rows_of(C, fold.held.x.codes[:, c], q.unseen))
        predictor = Predictor(features, [member], options.fused, model.predictor.trends)
        return np.hstack(blocks + date_effects(model, predictor, fold.held.x))

    seeds = rng.spawn(fold_of.max() + 1)
    blocks = work.run([partial(block, f, seed) for f, seed in enumerate(seeds)])
    out = np.empty((len(rows), blocks[0].shape[1]))
    for f, found in enumerate(blocks):
        out[fold_of == f] = found
    return out
