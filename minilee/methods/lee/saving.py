"""A model as plain lists, dicts and arrays: what a saved file and a pickle hold."""

from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from ...core import ELU, Concatenate, Dense, Embedding, Layer, Mixed, Network, NoisyEmbedding
from ...core.arrays import Array
from ...core.layers import Parameter
from ...core.training import History
from ...evaluation.conformal import Scores
from ...fused.layout import LOSSES, NotStock, take_apart
from ...storage import upgraded
from ...storage.archive import FORMAT, VERSION, Content
from ...storage.intervals import Noise
from ...tables.labels import Categories
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.warning import collected
from ..additive.fitted import AdditiveModel
from ..common.domain import TrainingDomain
from .checking import HeldOut
from .encodings import Pair
from .features import Features
from .intervals import Intervals
from .model import Model
from .predictor import Member, Predictions, Predictor


def describe(model: Model) -> Content:
    noise = None
    if isinstance(old := model.intervals, Noise):
        noise = vars(old) | {
            "variance_network": old.variance_network and _describe_predictor(old.variance_network)
        }
    return {
        "format": FORMAT,
        "version": VERSION,
        "columns": _describe_schema(model.schema),
        "y_scale": [float(model.y_scale.mean), float(model.y_scale.deviation)],
        "classes": model.classes,
        "predictor": _describe_predictor(model.predictor),
        "history": [model.history.train_loss, model.history.validation_loss],
        "held_out": model.held_out and asdict(model.held_out),
        "intervals": asdict(model.intervals) if isinstance(model.intervals, Intervals) else None,
        "noise": noise,
        "calibrated_on": model.calibrated_on and _describe_schema(model.calibrated_on),
        "additive": model.additive and model.additive.plain(),
        "domain": asdict(model.domain),
        "evidence": model.evidence,
        "effect_shown": model.effect_shown,
    }


def _describe_schema(schema: Schema) -> Content:
    return vars(schema) | {"categories": [[c.distinct, c.counts] for c in schema.categories]}


def _describe_predictor(predictor: Predictor) -> Content:
    features = predictor.features
    plain = {
        "scale": astuple(features.scale),
        "encodings": list(features.encodings.items()),
        "pairs": [vars(pair) for pair in features.pairs],
    }
    return {
        "features": vars(features) | plain,
        "members": [vars(m) | {"network": _describe_network(m.network)} for m in predictor.members],
        "fused": predictor.fused,
    }


def _describe_network(network: Network) -> Any:
    try:
        lookups, denses = take_apart(network)
    except NotStock:
        return network  # a pickle can hold it as it is
    return {
        "loss": network.loss.name,
        "lookups": [_describe_lookup(each) for each in lookups],
        "dense": [[each.W.value, each.b and each.b.value] for each in denses],
    }


def _describe_lookup(lookup: Any) -> Content:
    if not isinstance(lookup, NoisyEmbedding):
        return {"C": lookup.C.value}
    prior = {"rho": lookup.rho.value, "counts": lookup.counts, "strength": lookup.strength}
    return {"C": lookup.C.value, **prior}


def rebuild(content: Content) -> Model:
    """Raises an error of some kind if the parts do not fit together."""
    content = upgraded(content)
    schema, held_out, additive = (
        _rebuild_schema(content["columns"]),
        content["held_out"],
        content["additive"],
    )
    calibrated_on = content["calibrated_on"] and _rebuild_schema(content["calibrated_on"])
    model = Model(
        schema,
        Scale(*map(np.array, content["y_scale"])),
        content["classes"],
        _rebuild_predictor(content["predictor"]),
        History(*content["history"]),
        held_out=held_out and HeldOut(**held_out),
        intervals=_rebuild_intervals(content, calibrated_on or schema),
        calibrated_on=calibrated_on,
        additive=additive and AdditiveModel.from_plain(additive, *_shape(schema)),
        domain=TrainingDomain(**content["domain"]),
        evidence=content["evidence"],
        effect_shown=content["effect_shown"],
    )
    _check(model)
    return model


def _rebuild_schema(content: Content) -> Schema:
    categories: Content = {"categories": [Categories(*each) for each in content["categories"]]}
    schema = Schema(**content | categories)
    _agree("the columns", sorted(schema.labels + schema.numbers), list(range(len(schema.keys))))
    _agree("the names", len(set(schema.keys)), len(schema.keys))
    _agree("the labels and the columns", len(schema.categories), len(schema.labels))
    _agree("the means and the columns", np.isfinite(schema.means).sum(), len(schema.numbers))
    _agree("the gaps and the columns", set(schema.flagged) <= set(range(len(schema.means))))
    for each in schema.categories:
        kept = each.distinct  # a list of texts, or sorted whole numbers
        distinct = len(set(kept)) if isinstance(kept, list) else 1 + np.sum(np.diff(kept) > 0)
        _agree("the labels and their counts", (len(kept), distinct), (len(each),) * 2)
    return schema


def _shape(schema: Schema) -> tuple[list[int], int]:
    """Each label column's number of categories, and how many numbers a row has beside them."""
    width = len(schema.numbers) + len(schema.flagged) + len(schema.dates)
    return [len(each) for each in schema.categories], width


def _rebuild_intervals(content: Content, schema: Schema) -> Intervals | Noise | None:
    (sizes, width), noise, intervals = _shape(schema), content["noise"], content["intervals"]
    if noise is not None:
        variance_network = noise["variance_network"] and _rebuild_predictor(
            noise["variance_network"]
        )
        if variance_network:
            _check_predictor(variance_network, sizes, width + 1, 1)
        return Noise(**noise | {"variance_network": variance_network})
    if intervals is None:
        return None
    scores, variance = intervals["scores"], intervals["variance_model"]
    variance = variance and AdditiveModel.from_plain(variance, sizes, width + 1)
    return Intervals(
        **intervals | {"scores": scores and Scores(**scores), "variance_model": variance}
    )


def _rebuild_predictor(content: Content) -> Predictor:
    plain = content["features"]
    parts = {
        "scale": Scale(*plain["scale"]),
        "encodings": dict(plain["encodings"]),
        "pairs": [Pair(**each) for each in plain["pairs"]],
    }
    members = [
        Member(**m | {"network": _rebuild_network(m["network"])}) for m in content["members"]
    ]
    return Predictor(Features(**plain | parts), members, content["fused"])


def _rebuild_network(content: Any) -> Network:
    if isinstance(content, Network):
        return content
    layers: list[Layer] = [Concatenate([_rebuild_lookup(**each) for each in content["lookups"]])]
    for W, b in content["dense"]:
        dense = Dense(0, 0)
        dense.W, dense.b = Parameter(W), Parameter(b)
        _agree("a layer's weights and its bias", W.shape[1:], b.shape)
        layers += [dense, ELU()]
    return Network(layers[:-1], {kind.name: kind for kind in LOSSES}[content["loss"]]())


def _rebuild_lookup(C: Array, rho: Any = None, counts: Any = None, strength: Any = 1) -> Embedding:
    if rho is None:
        lookup = Embedding(0, 0)
    else:
        _agree("a lookup's arrays", (C.shape, len(C)), (rho.shape, len(counts)))
        lookup = noisy = NoisyEmbedding(counts, 0)
        noisy.rho, noisy.strength = Parameter(rho), strength
    lookup.C = Parameter(C)
    return lookup


def _agree(what: str, found: Any, expected: Any = True) -> None:
    if found != expected:
        raise ValueError(f"{what} do not agree")


def _first_row(sizes: list[int], width: int) -> Mixed:
    return Mixed(np.zeros((1, len(sizes)), np.int32), np.zeros((1, width)))


def _check(model: Model) -> None:
    schema, (sizes, width) = model.schema, _shape(model.schema)
    _agree(
        "the labels and their evidence",
        list(map(len, model.evidence)),
        [] if model.additive else sizes,
    )
    _agree(
        "the labels and their notes",
        {len(model.effect_shown), len(model.domain.unseen)},
        {len(sizes)},
    )
    _check_predictor(
        model.predictor, sizes, width, 1 if model.classes is None else len(model.classes)
    )
    for lookup, each in zip(model.predictor.members[0].lookups, schema.categories, strict=False):
        if isinstance(lookup, NoisyEmbedding):
            ours, theirs = (counts / counts.sum() for counts in (lookup.counts, each.counts))
            _agree("the labels and their lookup", np.allclose(ours, theirs, rtol=1e-4))
    _agree(
        "the target and its scale",
        np.isfinite(model.y_scale.undo(np.ones(()))) and model.y_scale.deviation >= 0,
    )
    _agree("the target and its intervals", model.intervals is None, model.classes is not None)
    if model.intervals is not None:  # try them on a row
        one = Predictions(
            _first_row(*_shape(model.calibrated_on or schema)), np.ones(1), np.zeros(1)
        )
        with collected(), np.errstate(invalid="raise"):
            model.intervals.deviation(one), model.intervals.interval(one, 0.5)


def _check_predictor(predictor: Predictor, sizes: list[int], width: int, outputs: int) -> None:
    features, scale = predictor.features, predictor.features.scale
    shapes = {
        scale.mean.shape,
        scale.deviation.shape,
        features.gains.shape,
        features.limits[1].shape,
    }
    _agree("the scale's arrays", len(shapes) == 1 and np.all(scale.deviation > 0))
    for c, table in features.encodings.items():
        _agree("the labels and their encodings", len(table), sizes[c] + 1)
    for pair in features.pairs:
        _agree("the pairs and their encodings", len(pair.table), len(pair.keys) + 1)
    for _, edges in (*features.edges, *features.knots):
        _agree("the edges of the bins", np.all(np.diff(edges) > 0))
    _agree("the numbers and their scale", len(features.spans) > 0 or len(scale.mean) == width)
    row, bins = features.apply(_first_row(sizes, width)), [len(e) + 1 for _, e in features.edges]
    for member in predictor.members:
        tables, s = [lookup.C.value for lookup in member.lookups], len(member.draws)
        _agree("the labels and their lookups", list(map(len, tables)), sizes + bins)
        _agree(
            "the draws and the lookups", member.draws.shape, (s, sum(C.shape[1] for C in tables))
        )
        _agree("the draws", 1 <= member.quick <= s and (s == 1 or s % 2 == 0))  # one pass, or pairs
        _agree("the network and the target", member.network.forward(row).shape, (1, outputs))
