"""C for the training rows. A fitted row of C has seen its rows' targets, and would leak them."""

from functools import partial

import numpy as np

from ...core.arrays import Array
from ...evaluation.splitting import Splitter
from ...tables.warning import collected
from ...util.progress import Work
from ..common.quantifications import Quantifications, rows_of
from ..common.supervised import Sample
from .canonical import member_form, turn
from .checking import Fold
from .features import Features
from .model import Model
from .network import Options, Watch, train_member

FOLDS = 5


def cross_fitted(
    rows: Sample,
    options: Options,
    model: Model,
    tables: list[Quantifications],
    rng: np.random.Generator,
    work: Work,
) -> Array:
    """Each row's C from a fit that saw neither it nor its group, turned to the C of `tables`."""
    with collected():  # it is for the fit to warn of copies
        fold_of = Splitter.of(rows.x, rows.y.values, rows.groups).folds(FOLDS, rng)
    plan, members = model.plan, len(model.predictor.members)
    assert plan is not None

    def block(f: int, seed: np.random.Generator, watch: Watch) -> Array:
        fold, blocks = Fold.of(rows, fold_of == f), []
        with collected():
            kept = fold.kept if options.epochs else fold.kept.without_copies()
        features, x = Features.learn(kept, options.prior, plan.extra, seed)
        member = train_member(x, kept, options, plan.epochs, 1, seed, watch)[0]
        for c, (q, present) in enumerate(zip(tables, fold.present, strict=True)):
            counts = np.bincount(kept.x.codes[:, c], kept.y.weights)
            C, _, _ = member_form(features, member, members, c, counts)
            C = C @ turn(C, q.values[present], counts)
            blocks.append(rows_of(C, fold.held.x.codes[:, c], q.unseen))
        return np.hstack(blocks)

    out, seeds = np.empty((len(rows), len(tables) * options.p)), rng.spawn(fold_of.max() + 1)
    for f, found in enumerate(work.run([partial(block, *each) for each in enumerate(seeds)])):
        out[fold_of == f] = found
    return out
